"""`grow`, which makes a region from a seed and corrects it with a brush."""

from __future__ import annotations

import math
from ctypes import byref, c_double
from dataclasses import dataclass
from typing import Any, Iterable

from numpy.typing import ArrayLike

from . import _structs
from ._errors import InvalidArgument
from ._layout import numbers, point_array, positive
from ._native import Handle, call_with_warnings, int32, library
from ._segmentation import as_stack
from ._stack import Stack

_GROW, _PAINT, _ERASE = range(3)


@dataclass(frozen=True)
class Stroke:
    """Adds or erases the voxels whose centres are within a radius of a line through points in LPS millimetres."""

    points_mm: ArrayLike
    radius_mm: float = 3
    erases: bool = False
    #: If given, the brush is a disc with this normal, one voxel thick, and not a ball.
    normal: ArrayLike | None = None

    def _step(self) -> _structs.RegionStep:
        points, count = point_array(self.points_mm)
        step = _structs.RegionStep(points_mm=points, point_count=int32(count), action=_ERASE if self.erases else _PAINT,
                                   radius_mm=positive(self.radius_mm, "radius_mm"))
        if self.normal is not None:
            step.normal = tuple(numbers(self.normal, (3,), "normal"))
            positive(math.hypot(*step.normal), "the normal's length")
        return step


class Region(Stack):
    """What `grow` returns: a label map of 0 and 1 with the scan's grid and axes.

    Attributes:
        threshold: The least value that the growth took, or `None` if it had no such bound.
    """

    threshold: float | None = None


def grow(scan: Stack | Any, seed_mm: ArrayLike, *, low: float | None = None, high: float | None = None,
         share_of_maximum: float | None = None, radius_mm: float = 30, strokes: Iterable[Stroke] = ()) -> Region:
    """The voxels that are within a sphere, have a value in a range, and join the seed through their faces.

    `statistics`, `render` and `save` take the result. What may make it mislead, such as a sphere that cut the growth
    short, comes as a `ScanWarning`. Ctrl-C ends it.

    Args:
        scan: A stack, or an image of nibabel or SimpleITK.
        seed_mm: The sphere's centre, in LPS millimetres.
        low, high: The least and the greatest rescaled value that belongs.
        share_of_maximum: In place of `low`, a share of the maximum of the hot spot that the seed is on, such as 0.4.
        radius_mm: The sphere's radius.
        strokes: Corrections, which are applied in order after the growth.
    """
    if low is None and high is None and share_of_maximum is None:
        raise InvalidArgument("say which values belong to the region, with low, high or share_of_maximum")
    if low is not None and share_of_maximum is not None:
        raise InvalidArgument("give low or share_of_maximum, and not both")
    scan = as_stack(scan)
    growth = _structs.RegionStep(
        points_mm=_structs.Triple(*numbers(seed_mm, (3,), "seed_mm")), point_count=1, action=_GROW,
        radius_mm=positive(radius_mm, "radius_mm"), has_low=low is not None, low=float(low or 0),
        has_high=high is not None, high=float(high or 0),
        share_of_maximum=0 if share_of_maximum is None else positive(share_of_maximum, "share_of_maximum"))
    # The list keeps each step's points alive.
    steps = [growth, *(stroke._step() for stroke in strokes)]
    array, options = (_structs.RegionStep * len(steps))(*steps), _structs.RegionOptions()
    result, threshold = Handle(library.lamina_stack_release), c_double()
    call_with_warnings(options, library.lamina_make_region, scan._handle, array, len(array), byref(options),
                       result.result, byref(threshold))
    region = Region._adopt(result)
    region._take_axes(scan._layout, scan._axes)
    region.threshold = None if math.isnan(threshold.value) else threshold.value
    return region
