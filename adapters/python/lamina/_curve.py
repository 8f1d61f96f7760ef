"""`Curve`, and `straighten`, which makes a curved planar reformation."""

from __future__ import annotations

from ctypes import byref, c_double
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _structs
from ._layout import Array, point_array, positive
from ._native import Handle, call_with_warnings, check, create, int32, library
from ._segmentation import as_stack
from ._stack import Stack


class Station(NamedTuple):
    """A place on a curve, with three perpendicular unit vectors. `right` and `down` span the cross-section."""

    point_mm: Array
    tangent: Array
    right: Array
    down: Array


class Curve:
    """A smooth curve through 2 to 4096 points, each a row of x, y and z in LPS millimetres. It never changes."""

    def __init__(self, points_mm: ArrayLike) -> None:
        points, count = point_array(points_mm)
        self._handle = create(library.lamina_curve_create, library.lamina_curve_release, points, int32(count))

    @property
    def length_mm(self) -> float:
        length = c_double()
        check(library.lamina_curve_get_length(self._handle, byref(length)))
        return length.value

    def at(self, distance_mm: float) -> Station:
        """The station at an arc length from the first point, which is clamped to the curve."""
        station = _structs.Station()
        check(library.lamina_curve_get_station(self._handle, c_double(distance_mm), byref(station)))
        return Station(*(np.array(getattr(station, name)) for name in Station._fields))

    def __repr__(self) -> str:
        return f"<lamina.Curve of {self.length_mm:.6g} mm>"


def straighten(stack: Stack | Any, points_mm: Curve | ArrayLike, *, width_mm: float = 80,
               spacing_mm: float | None = None, angle_deg: float = 0, nearest: bool | None = None,
               threads: int = 0) -> Stack:
    """A new stack whose slices are the cross-sections of a curve. Ctrl-C ends it.

    The point at the arc length s lies at (0, 0, -s) in it. So its coronal slice is the straightened view, and its axial
    slice at the position -s is a cross-section. Points outside the stack give a `ScanWarning`.

    Args:
        stack: A stack, or an image of nibabel or SimpleITK.
        points_mm: A `Curve`, which also has the length, or the points for one.
        width_mm: The side of each square cross-section.
        spacing_mm: The distance between the result's voxels. By default the stack's least spacing.
        angle_deg: Turns the cross-sections about the curve.
        nearest: Takes the nearest voxel instead of interpolating. By default that is done for a known label map.
        threads: The most threads to use; 0 for all cores.
    """
    source = as_stack(stack)._handle
    curve = points_mm if isinstance(points_mm, Curve) else Curve(points_mm)
    options = _structs.StraightenOptions(
        width_mm=positive(width_mm, "width_mm"), angle_deg=float(angle_deg), threads=int32(threads),
        spacing_mm=0 if spacing_mm is None else positive(spacing_mm, "spacing_mm"),
        nearest=0 if nearest is None else 1 if nearest else -1)
    result = Handle(library.lamina_stack_release)
    call_with_warnings(options, library.lamina_straighten, source, curve._handle, byref(options), result.result)
    return Stack._adopt(result)
