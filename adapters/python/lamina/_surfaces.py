"""`surfaces` and `isosurface`, which make triangle meshes."""

from __future__ import annotations

import os
from ctypes import byref, c_double, c_int32
from dataclasses import dataclass
from typing import Any, Callable, Iterator

import numpy as np

from . import _structs
from ._files import Path
from ._layout import Array
from ._native import ForeignMemory, Handle, check, create, decode, encode, int32, interruptible, library
from ._segmentation import Labels, Selectors, as_segmentation, as_stack
from ._stack import Stack


@dataclass(frozen=True, eq=False)
class Mesh:
    """A closed surface. Seen from outside, each triangle's corners run counter-clockwise. Its arrays are read-only."""

    label: int
    name: str
    color: str
    volume_ml: float
    #: (n, 3), in LPS millimetres.
    points_mm: Array
    #: (n, 3), of indices into `points_mm`.
    triangles: Array


class Surfaces:
    """A list of meshes, in the order of their labels."""

    def __init__(self, handle: Handle) -> None:
        self._handle, count = handle, c_int32()
        check(library.lamina_surfaces_get_count(handle, byref(count)))
        self._meshes = [self._describe(index) for index in range(count.value)]

    def _describe(self, index: int) -> Mesh:
        own = _structs.Mesh()
        check(library.lamina_surfaces_get_mesh(self._handle, index, byref(own)))
        points, triangles = (np.asarray(ForeignMemory(self._handle, address, (count, 3), kind, writable=False))
                             for address, count, kind in ((own.points_mm, own.point_count, "<f4"),
                                                          (own.triangles, own.triangle_count, "<u4")))
        return Mesh(own.label, decode(own.name), f"#{own.color:06X}", own.volume_ml, points, triangles)

    def save(self, path: Path) -> None:
        """Writes .stl, .ply or .glb. "{name}" or "{label}" in the file's name gives each mesh a file of its own."""
        check(library.lamina_surfaces_save(self._handle, encode(os.fsencode(path))))

    def __getitem__(self, index: int) -> Mesh:
        return self._meshes[index]

    def __iter__(self) -> Iterator[Mesh]:
        return iter(self._meshes)

    def __len__(self) -> int:
        return len(self._meshes)

    def __repr__(self) -> str:
        return f"<lamina.Surfaces of {[mesh.name or mesh.label for mesh in self]}>"


def _options(smoothing: float | None, decimation: float, threads: int) -> _structs.SurfaceOptions:
    return _structs.SurfaceOptions(has_smoothing=smoothing is not None, smoothing=float(smoothing or 0),
                                   decimation=float(decimation), threads=int32(threads))


def _make(make: Callable[..., int], options: _structs.SurfaceOptions, *arguments: Any) -> Surfaces:
    def run(stop: int | None) -> Handle:
        options.stop = stop
        return create(make, library.lamina_surfaces_release, *arguments, byref(options))

    return Surfaces(interruptible(run))


def surfaces(labels: Labels, *, only_labels: Selectors | None = None, smoothing: float | None = None,
             decimation: float = 0, threads: int = 0) -> Surfaces:
    """A closed mesh for each label, with the volume of its voxels. Ctrl-C ends it.

    Args:
        only_labels: The labels to take, as for `Segmentation.find`.
        smoothing: From 0, which leaves the voxels' steps, to 1; 0.5 by default.
        decimation: The share of the triangles to remove.
    """
    own, options = as_segmentation(labels), _options(smoothing, decimation, threads)
    own._choose(options, only_labels)
    return _make(library.lamina_surfaces_of_labels, options, *own._addresses())


def isosurface(stack: Stack | Any, value: float, *, smoothing: float | None = None, decimation: float = 0,
               threads: int = 0) -> Surfaces:
    """One closed mesh of all that is at or above a rescaled value. `smoothing` is 0.25 by default; see `surfaces`."""
    return _make(library.lamina_surfaces_of_isovalue, _options(smoothing, decimation, threads),
                 as_stack(stack)._handle, c_double(value))
