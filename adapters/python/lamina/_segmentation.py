"""`Segmentation`, and `load_labels`, which reads one."""

from __future__ import annotations

import json
import os
from ctypes import byref, c_int32, c_void_p
from typing import Any, Iterable, Mapping, Sequence, Union

import numpy as np

from . import _structs
from ._errors import InvalidArgument
from ._files import Path, decoder_command
from ._images import is_image
from ._layout import Array
from ._native import (
    Handle, address_array, call_with_warnings, check, encode, handle_of, int32, library, take_text, text_array,
    warn_caller)
from ._stack import Stack

_MAX_LABEL_MAPS, _MAX_LABEL = 32, 65535

#: A label's number, or a text such as "liver", "3-7" or "rib*"; or several of those.
Selectors = Union[int, str, Iterable[Union[int, str]]]


def as_stack(given: Stack | Any) -> Stack:
    """An image of nibabel or SimpleITK counts as a stack, and so does a `Segmentation` that has one label map."""
    if isinstance(given, Segmentation):
        if len(given.maps) > 1:
            raise InvalidArgument(f"the segmentation has {len(given.maps)} label maps, as its labels overlap or lie on "
                                  "different grids; pass each of its maps by itself")
        return given.maps[0]
    stack = Stack(given) if is_image(given) else given
    handle_of(stack, Stack)
    return stack


def _laid_over(voxels: Array, scan: Stack | Any) -> Stack:
    if scan is None:
        raise InvalidArgument("an array has no voxel size; give lamina.Stack(array, spacing_mm=...)")
    scan = as_stack(scan)
    shape, grid = tuple(scan.shape[scan._axes.index(axis)] for axis in "zyx"), scan.geometry
    if voxels.shape != shape:
        raise InvalidArgument(f"the labels have the shape {voxels.shape}, and the scan as [z, y, x] has {shape}; "
                              "give a lamina.Stack with their geometry")
    # A network's argmax has 64 bits.
    rows = np.ascontiguousarray(voxels, np.float32 if voxels.itemsize > 2 else None)
    return Stack(rows, spacing_mm=grid.spacing_mm, direction=grid.direction, slice_positions_mm=grid.slice_positions_mm)


class Segmentation:
    """Labels with their names and colours. Every call that takes labels takes this, or just a label map.

    Args:
        maps: A label map, as a stack or an image of nibabel or SimpleITK. Or a list of those, if labels overlap.
        names: For each label, its name. It is stored in the stack, as is its colour.
        colors: For each label, its colour as "#RRGGBB".

    Attributes:
        maps: The label maps. Each label is in one of them.
    """

    def __init__(self, maps: Stack | Sequence[Stack] | Any, *, names: Mapping[int, str] | None = None,
                 colors: Mapping[int, str] | None = None) -> None:
        self.maps = tuple(map(as_stack, maps if isinstance(maps, (list, tuple)) else [maps]))
        if not self.maps:
            raise InvalidArgument("a segmentation needs a label map")
        names, colors = names or {}, colors or {}
        for stack in self.maps:
            for label in sorted({*names, *colors}):
                name, color = (encode(texts[label]) if label in texts else None for texts in (names, colors))
                check(library.lamina_stack_describe_label(stack._handle, int32(label), name, color))

    def _addresses(self) -> tuple[Any, int]:
        return address_array([stack._handle for stack in self.maps]), len(self.maps)

    @property
    def names(self) -> dict[int, str]:
        """The labels that have a voxel, each with its name or an empty text."""
        shapes, text = Handle(library.lamina_statistics_release), c_void_p()
        check(library.lamina_statistics_create(*self._addresses(), None, shapes.result, None))
        check(library.lamina_statistics_to_text(shapes, 0, byref(text)))
        return {row["label"]: row["name"] for row in json.loads(take_text(text))["labels"] if row["voxels"]}

    def find(self, selectors: Selectors) -> list[int]:
        """The labels that match, with a `ScanWarning` for each selector that no voxel has."""
        listed = selectors if isinstance(selectors, Iterable) and not isinstance(selectors, str) else [selectors]
        labels, count, text = (c_int32 * _MAX_LABEL)(), c_int32(), c_void_p()
        check(library.lamina_choose_labels(*self._addresses(), text_array(map(str, listed)), labels, byref(count),
                                           byref(text)))
        warn_caller(take_text(text))
        return list(labels[:count.value])

    def _choose(self, options: _structs.Struct, selectors: Selectors | None) -> None:
        """Sets the `labels` of a struct, which then keeps their array alive."""
        if selectors is not None:
            chosen = self.find(selectors)
            options.labels, options.label_count = (c_int32 * (len(chosen) + 1))(*chosen), len(chosen)

    def __repr__(self) -> str:
        return f"<lamina.Segmentation in {len(self.maps)} label map{'s' * (len(self.maps) > 1)}>"


#: A `Segmentation`, or what one can be made of.
Labels = Union[Segmentation, Stack, Sequence[Stack], Any]


def as_segmentation(labels: Labels, scan: Stack | Any = None) -> Segmentation:
    """An array is laid over `scan`, as `[z, y, x]`."""
    if isinstance(labels, np.ndarray):
        labels = _laid_over(labels, scan)
    return labels if isinstance(labels, Segmentation) else Segmentation(labels)


def load_labels(paths: Path | Sequence[Path], scan: Stack | Any = None, *, table: Path | None = None,
                confined: bool = False, threads: int = 0) -> Segmentation:
    """Reads a label map, a DICOM segmentation, an RT structure set, a folder of masks, or a list of those.

    Labels that overlap stay whole. Each problem comes as a `ScanWarning`. Ctrl-C ends it.

    Args:
        scan: The scan that the labels are for. A structure set needs it, as contours have no voxels.
        table: A file of names and colours from 3D Slicer or ITK-SNAP.
        confined: As for a `Catalog`.
    """
    listed = [paths] if isinstance(paths, (str, bytes, os.PathLike)) else paths
    grid = None if scan is None else as_stack(scan)._handle
    options = _structs.LabelOptions(scan=grid.address if grid else None, decoder_command=decoder_command(),
                                    table=None if table is None else encode(os.fsencode(table)),
                                    threads=int32(threads), confined=bool(confined))
    addresses, count = (c_void_p * _MAX_LABEL_MAPS)(), c_int32()
    try:
        call_with_warnings(options, library.lamina_load_labels, text_array(map(os.fsencode, listed)), byref(options),
                           addresses, byref(count))
    finally:
        handles = [Handle(library.lamina_stack_release, address=address) for address in addresses[:count.value]]
    return Segmentation([Stack._adopt(handle) for handle in handles])
