"""`resample`, which puts a stack on another grid."""

from __future__ import annotations

import operator
from ctypes import byref
from typing import Any, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _structs
from ._device import Device
from ._errors import InvalidArgument
from ._layout import DTYPES, RGB, numbers
from ._native import Handle, call_with_warnings, encode, enum_index, int32, library
from ._segmentation import as_stack
from ._stack import Stack
from ._upload import default_uploader

#: In the order of lamina_interpolation.
INTERPOLATIONS = ("auto", "nearest", "linear", "cubic", "labels")


def _set_grid(options: _structs.ResampleOptions, spacing_mm: ArrayLike | None, size: Sequence[int] | None,
              xyz_order: Sequence[int]) -> None:
    """`xyz_order` says which of the caller's x, y and z the result's columns, rows and slices run along."""
    if spacing_mm is not None:
        lengths = numbers(np.repeat(spacing_mm, 3) if np.ndim(spacing_mm) == 0 else spacing_mm, (3,), "spacing_mm")
        if not (lengths > 0).all():
            raise InvalidArgument(f"spacing_mm is {spacing_mm!r}; each spacing must be above 0")
        options.spacing_mm = tuple(lengths[axis] for axis in xyz_order)
    if size is not None:
        if np.shape(size) != (3,) or min(size) < 1:
            raise InvalidArgument(f"size is {size}; it must be three numbers of voxels, each at least 1")
        options.size = tuple(int32(size[axis]) for axis in xyz_order)


def _voxel_type(dtype: DTypeLike, source: Stack) -> int:
    wanted = np.dtype(dtype)
    if wanted not in DTYPES:
        raise InvalidArgument(f"a stack cannot hold {wanted}; use uint8, int8, uint16, int16 or float32")
    return RGB if source._voxel_type == RGB and wanted == np.uint8 else DTYPES.index(wanted)


def resample(stack: Stack | Any, spacing_mm: ArrayLike | None = None, *, size: Sequence[int] | None = None,
             orientation: str | None = None, like: Stack | Any = None, interpolation: str = "auto",
             smooth: bool = False, outside_value: float | None = None, dtype: DTypeLike | None = None,
             max_bytes: int | None = None, threads: int = 0, device: Device | int | None = None) -> Stack:
    """A new stack, interpolated onto another grid. Ctrl-C ends it.

    Without `like`, the grid is regular, has right angles, and shares its centre with the box around the stack. What may
    make the result mislead, such as a `like` that lies outside the stack, comes as a `ScanWarning`.

    Args:
        stack: A stack, or an image of nibabel or SimpleITK.
        spacing_mm: One distance, or one along each of x, y and z. Without it or `size`, the stack's own.
        size: The voxels along x, y and z. With `spacing_mm`, the box is cropped or padded.
        orientation: The sides of the patient towards which x, y and z grow, such as "RAS".
        like: A stack or an image whose grid and shape the result takes. It excludes the three above.
        interpolation: "nearest", "linear", "cubic" (Catmull-Rom) or "labels" (the label with the most weight). "auto"
            is "labels" for a stack that was loaded as a label map, and "linear" for any other.
        smooth: Blurs each axis that shrinks, to prevent aliasing.
        outside_value: The value outside the stack and in its gaps. By default its least value, or 0 for labels.
        dtype: The type of the result's rescaled values; integers are rounded and clamped. By default float32, but
            "nearest" and "labels" keep the stack's type and rescale where they can, and colour stays colour.
        max_bytes: A larger result raises `Unsupported`. By default half of the machine's memory.
        threads: The most threads to use; 0 for all cores.
        device: A GPU that does the work and keeps the result, as its `tensor`. Without it, the result is on the host.
    """
    stack, like = as_stack(stack), None if like is None else as_stack(like)
    source, grid = stack._handle, None if like is None else like._handle
    # The result's axes are in the memory order of the stack whose axes it keeps.
    model = like if like is not None else stack if orientation is None else None
    options = _structs.ResampleOptions(interpolation=enum_index(interpolation, INTERPOLATIONS, "interpolation"),
                                       like=grid.address if grid else None, smooth=bool(smooth), threads=int32(threads))
    _set_grid(options, spacing_mm, size, (0, 1, 2) if model is None else model._layout.xyz_order(model._axes))
    if orientation is not None:
        if not isinstance(orientation, str) or not orientation:
            raise InvalidArgument(f"orientation must be three letters such as 'RAS', and not {orientation!r}")
        options.orientation = encode(orientation)
    if outside_value is not None:
        options.has_outside_value, options.outside_value = True, float(outside_value)
    if dtype is not None:
        options.has_voxel_type, options.voxel_type = True, _voxel_type(dtype, stack)
    if max_bytes is not None:
        if operator.index(max_bytes) < 1:
            raise InvalidArgument(f"max_bytes is {max_bytes}; it must be at least 1")
        options.max_bytes = min(max_bytes, 2**63)
    uploader = None if device is None else default_uploader(device)
    options.uploader = uploader._handle.address if uploader else None
    result = Handle(library.lamina_stack_release)
    call_with_warnings(options, library.lamina_resample, source, byref(options), result.result)
    resampled = Stack._adopt(result, uploader.device if uploader else None)
    resampled._take_axes(model._layout if model else None, (model or stack)._axes)
    return resampled
