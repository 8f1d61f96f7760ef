"""`save` and `convert`, which write stacks and series to files."""

from __future__ import annotations

import os
import sys
from ctypes import byref
from typing import Any, Sequence

import numpy as np

from . import _structs
from ._channels import Channels
from ._conversion import tensor_shape
from ._errors import InvalidArgument, Unsupported
from ._files import Box, Catalog, Path
from ._native import address_array, call_with_warnings, encode, int32, library
from ._resample import resample
from ._segmentation import as_stack
from ._stack import Stack

_ALL_FRAMES, _ONE_TIME, _ONE_FRAME = range(3)


def _in_file_order(stack: Stack) -> Stack:
    """The stack, or a copy whose memory runs along x, y and z. So the file's axes do not depend on the memory order."""
    if stack._layout.xyz_order(stack._axes) == [0, 1, 2] and not stack._layout.is_flipped:
        return stack
    try:
        geometry = stack.geometry
    except Unsupported:
        return stack  # Uneven slices across z can be written only in their own order.
    # Resampling onto the same voxel centres copies each value exactly, and keeps the metadata, such as labels' names.
    shape = tensor_shape(stack)[:3]
    grid = Stack(np.broadcast_to(np.empty(shape[1:], np.uint8), shape), spacing_mm=geometry.spacing_mm,
                 direction=geometry.direction, slice_positions_mm=geometry.slice_positions_mm)
    return resample(stack, like=grid, interpolation="nearest", max_bytes=sys.maxsize)


def _frames_of(image: Stack | Channels | Any) -> list[Stack]:
    if not isinstance(image, Channels):
        return [_in_file_order(as_stack(image))]
    image._store()
    return [_in_file_order(channel.stack) for channel in image]


def save(path: Path, stack: Stack | Channels | Sequence[Stack | Channels] | Any, *, threads: int = 0,
         zarr_version: str = "0.5") -> None:
    """Writes the rescaled values of a stack, of `Channels`, or of a list of time frames of either.

    The path's ending chooses the format: .nii, .nii.gz, .nrrd, .mha, .tif, .npy or .ome.zarr. The file appears whole or
    not at all. Each thing that the format cannot hold comes as a `ScanWarning`. An image of nibabel or SimpleITK counts
    as a stack, and so does a `Segmentation` that has one label map. Ctrl-C ends it.
    """
    if isinstance(path, Stack):
        raise TypeError("the path comes first: lamina.save(path, stack)")
    name = encode(os.fsencode(path))
    given = stack if isinstance(stack, Sequence) else [stack]
    frames = [frame._handle for one in given for frame in _frames_of(one)]
    options = _structs.SaveOptions(threads=int32(threads), zarr_version=encode(zarr_version))
    call_with_warnings(options, library.lamina_save, name, address_array(frames), int32(len(frames)), byref(options))


def convert(source: Path | Catalog, path: Path, series: int = 0, *, time: int | None = None, frame: int | None = None,
            level: int = 0, box: Box | None = None, zarr_version: str = "0.5", threads: int = 0) -> None:
    """Writes a series in the format that `path` ends in, as `lamina convert` does. Ctrl-C ends it.

    OME-Zarr is written box by box, with a pyramid, so the series may be larger than memory.

    Args:
        time, frame: Only the channels of this time point, or only this frame.
        level, box: As for `Catalog.load`.
    """
    if time is not None and frame is not None:
        raise InvalidArgument("give a time or a frame, and not both")
    catalog = source if isinstance(source, Catalog) else Catalog(source, threads=threads)
    first = int32(frame or 0) if time is None else catalog._frame(series, time, 0)
    loading = catalog._load_options(series, level, box, frame=first)
    saving = _structs.SaveOptions(threads=int32(threads), zarr_version=encode(zarr_version))
    frames = _ONE_FRAME if frame is not None else _ONE_TIME if time is not None else _ALL_FRAMES
    call_with_warnings(saving, library.lamina_convert, catalog._handle, encode(os.fsencode(path)), byref(loading),
                       frames, byref(saving))
