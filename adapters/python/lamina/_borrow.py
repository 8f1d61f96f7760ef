"""Describes the caller's arrays, on the host or on a GPU, as the library's slices, and makes a stack of them."""

from __future__ import annotations

import os
from ctypes import byref, c_void_p
from typing import Any, Sequence, cast

import numpy as np

from . import _structs
from ._addresses import addresses_if_alike
from ._device_array import DeviceArray, export_on, is_on_device, stream_address
from ._errors import InvalidArgument
from ._layout import DTYPES, Array, Layout, NeedsCopy, repeated, slice_table, usable_copy, voxel_type_of
from ._native import Handle, Resource, check, create, encode, int32, library, remedy_for_stack
from ._tensor import Tensor, array_and_stream


def as_array(given: object, copy: bool) -> Array:
    if isinstance(given, (str, os.PathLike)):
        raise InvalidArgument(f"a path is no array{remedy_for_stack(given)}")
    if isinstance(given, np.ma.MaskedArray):
        raise InvalidArgument("a masked array's mask would be lost; pass array.filled(value)")
    if is_on_device(given):
        raise InvalidArgument("a list cannot hold CUDA arrays; join them, or make a Stack of each for a batch")
    if isinstance(given, Resource) and hasattr(type(given), "geometry"):
        raise InvalidArgument("a stack's geometry would be lost; pass stack.to_numpy(), with stack.geometry's fields")
    if copy:
        return usable_copy(np.asarray(given))
    if not isinstance(given, np.ndarray) and hasattr(given, "__dlpack__") and hasattr(np, "from_dlpack"):
        try:
            return np.asarray(np.from_dlpack(cast(Any, given)))
        except (BufferError, RuntimeError) as error:
            raise InvalidArgument(f"a tensor must be in host memory, and need no gradient: {error}") from None
    if not isinstance(given, np.ndarray):
        raise NeedsCopy(f"a {type(given).__name__} is no NumPy array")
    return np.asarray(given)


def image_in(layout: Layout, array: Array, voxel_type: int, shape: tuple[int, ...]) -> Array:
    """One of a list's arrays as [row, column], if it has the type and the shape of the others."""
    if array.shape != shape or voxel_type_of(array, 2) != voxel_type:
        raise InvalidArgument(f"a slice of {array.shape} {array.dtype} does not fit a stack whose slices are "
                              f"{shape} {DTYPES[voxel_type]}")
    image: Array = layout.view(array[(*[slice(None)] * layout.order[0], None)])[0]
    return image


def _widest_first(shape: Sequence[int], strides: Sequence[int]) -> list[int]:
    """The three axes, from the longest stride down. That of a lone slice means nothing, and more may be appended."""
    return sorted(range(3), key=lambda axis: (shape[axis] > 1, -abs(strides[axis])))


class HostSlices:
    """A 3D array or a list of 2D ones. `slice_axis` is the axis that the slices must run along, if one must."""

    layout: Layout
    #: Slices, rows and columns.
    size: Sequence[int]

    def __init__(self, data: Any, slice_axis: int | None, copy: bool) -> None:
        is_list = isinstance(data, (list, tuple))
        self._arrays = list(data) if is_list else [data]
        addresses = addresses_if_alike(self._arrays) if is_list and not copy else None
        if addresses is None:
            self._arrays = [as_array(one, copy) for one in self._arrays]
        # The first of arrays that are alike stands for all.
        distinct = self._arrays if addresses is None else self._arrays[:1]
        if not distinct or any(array.size == 0 for array in distinct):
            raise InvalidArgument("a stack needs at least one voxel")
        self._voxel_type = voxel_type_of(distinct[0], 2 if is_list else 3)
        if is_list:
            self._take_list(distinct, addresses, slice_axis)
        else:
            self._take_volume(distinct[0], slice_axis, copy)

    def _take_volume(self, volume: Array, slice_axis: int | None, copy: bool) -> None:
        if copy and slice_axis is not None:
            volume = np.moveaxis(np.ascontiguousarray(np.moveaxis(volume, slice_axis, 0)), 0, slice_axis)
        candidates = _widest_first(volume.shape, volume.strides) if slice_axis is None else [slice_axis]
        self.layout = Layout.find(volume.shape, volume.strides, self._voxel_type, candidates)
        own = self.layout.view(volume)
        self._table = repeated(slice_table(own[:1], self._voxel_type), own.strides[0] * np.arange(len(own)))
        self.size, self._arrays = own.shape[:3], [own] * len(own)

    def _take_list(self, distinct: Sequence[Array], addresses: Array | None, slice_axis: int | None) -> None:
        if slice_axis not in (None, 0):
            raise InvalidArgument("with a position or a rescale for each slice, a list must run along z")
        first = distinct[0]
        self.layout = Layout.find((1, *first.shape), (0, *first.strides), self._voxel_type, [0])
        images = [image_in(self.layout, array, self._voxel_type, first.shape) for array in distinct]
        table = slice_table(images, self._voxel_type)
        self._table = table if addresses is None else repeated(table, addresses - addresses[0])
        self.size = len(self._arrays), *images[0].shape[:2]

    def make_stack(self, rescales: Array, geometry: _structs.Geometry, modality: str, unit: str) -> Handle:
        """The handle keeps a list with each slice's array."""
        depth, height, width = map(int32, self.size)
        self._table["slope"], self._table["intercept"] = rescales.T
        info = _structs.StackInfo(voxel_type=self._voxel_type, width=width, height=height, depth=depth,
                                  modality=encode(modality), unit=encode(unit))
        return create(library.lamina_stack_borrow, library.lamina_stack_release, byref(info),
                      c_void_p(self._table.ctypes.data), byref(geometry), keep=self._arrays)


class DeviceVoxels:
    """What the handle of a stack on a GPU keeps: its array, with the axes of `Stack.shape`, and the writer's stream."""

    def __init__(self, array: DeviceArray, stream: Any = None, follows_framework: bool = True) -> None:
        self.array, self.stream, self._follows_framework = array, stream, follows_framework

    def follow_current_stream(self, stack: Handle) -> None:
        """Orders the stack's next read after the work that the array's framework has queued."""
        stream = array_and_stream(Tensor._of(self.array), None)[1] if self._follows_framework else None
        if stream is None:
            return
        if hasattr(self.array.foreign, "__dlpack__"):
            export_on(self.array.foreign, stream)
        check(library.lamina_stack_set_stream(stack, c_void_p(stream_address(stream))))
        self.stream = stream


class DeviceSlices:
    """A 3D array on a GPU, with the members of `HostSlices`."""

    def __init__(self, data: Any, slice_axis: int | None, stream: Any) -> None:
        array, found_stream = array_and_stream(data, stream)
        self._voxels = DeviceVoxels(array, found_stream, stream is None)
        is_color = array.shape[3:] == (3,) and array.element == 0 and array.strides[3] == 1
        if len(array.shape) != 3 and not is_color:
            raise InvalidArgument(f"a tensor of shape {array.shape} is neither 3D, nor 3D with a last axis of 3 uint8 "
                                  "colours; index its batch and its channel first")
        self.layout = Layout(sorted(_widest_first(array.shape, array.strides), key=lambda axis: axis != slice_axis))
        self.size: Sequence[int] = [array.shape[axis] for axis in self.layout.order]
        self._buffer = array.view([array.axes[axis] for axis in self.layout.order], 3 if is_color else 1)

    def make_stack(self, rescales: Array, geometry: _structs.Geometry, modality: str, unit: str) -> Handle:
        """The handle keeps a `DeviceVoxels`."""
        pairs, stream = np.ascontiguousarray(np.broadcast_to(rescales, (self.size[0], 2))), self._voxels.stream
        options = _structs.DeviceStackOptions(stream=None if stream is None else stream_address(stream),
                                              rescales=pairs.ctypes.data, modality=encode(modality), unit=encode(unit))
        return create(library.lamina_stack_borrow_buffer, library.lamina_stack_release, self._buffer, byref(options),
                      byref(geometry), keep=self._voxels)
