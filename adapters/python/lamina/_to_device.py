"""`to_device`, which fills a tensor from slices."""

from __future__ import annotations

from ctypes import c_void_p
from typing import Any, Sequence

from ._conversion import (
    Normalization, check_type, conversion_of, default_element, strides_for, tensor_shape, view_for)
from ._device import Device, device_of
from ._device_array import check_writable, element_of, is_on_device, stream_address
from ._errors import InvalidArgument
from ._images import is_image
from ._layout import NeedsCopy
from ._native import check, library
from ._stack import Stack
from ._tensor import Tensor, array_and_stream
from ._upload import default_uploader


def _as_stack(data: Any) -> Stack:
    try:
        return data if isinstance(data, Stack) else Stack(data)
    except NeedsCopy:
        return Stack(data, copy=True)


def to_device(data: Any, dtype: Any = None, rescaled: bool | None = None, out: Any = None, stream: Any = None, *,
              clamp: Sequence[float] | None = None, normalize: Normalization = None,
              device: Device | int | None = None) -> Any:
    """Sends slices to the GPU as one array of [z, y, x], and returns a `Tensor`, or `out`.

    The bus carries the stored voxels, packed, and the GPU rescales, clamps, normalises and converts them, in that
    order. The slices may be reused when the call returns. Raises `DeviceUnavailable` without a GPU.

    Args:
        data: A `Stack`, or what a `Stack` can be made of. A list of stacks of one shape gives a batch, [n, z, y, x].
            An array that a stack cannot use in place is copied first, as float32 if a stack lacks its type.
        dtype: A type of NumPy or PyTorch, or its name, such as "bfloat16". Integers are rounded and saturate. By
            default the stack's own, or float32 if the steps below give fractions.
        rescaled: Gives values in the stack's unit, such as HU, in place of the stored numbers. If you leave it
            out with `clamp` or `normalize`, and the two differ, you get the stored numbers and a `ScanWarning`.
        out: A `Tensor` or a CUDA array of PyTorch or CuPy to fill, with any strides. It may have more axes of length 1.
        stream: A stream of PyTorch or CuPy, or its address. Later work on it sees the voxels, and earlier work the old
            content of `out`. By default the current stream of the framework of `out`.
        clamp: The lowest and the highest value.
        normalize: A mean and a standard deviation, or True to map the range of `clamp` to 0 to 1.
        device: By default the GPU of `out` or of the stack, or else the first usable one.
    """
    is_batch = isinstance(data, (list, tuple)) and len(data) > 0 and (isinstance(data[0], Stack) or is_image(data[0]))
    stacks = [_as_stack(one) for one in (data if is_batch else [data])]
    shapes = [tensor_shape(stack) for stack in stacks]
    for other in shapes:
        if other != shapes[0]:
            raise InvalidArgument(f"a batch cannot have both {shapes[0]} and {other} voxels; resample them first")
    conversion = conversion_of(stacks, rescaled, clamp, normalize)
    default = default_element(stacks, conversion)

    if out is None:
        uploader = default_uploader(stacks[0].device if device is None else device)
        result = Tensor._allocate(uploader.device, (len(stacks), *shapes[0]) if is_batch else shapes[0],
                                  default if dtype is None else element_of(dtype))
        # New memory need not wait for the stream's earlier work.
        array, after = result._array, None
    else:
        if not isinstance(out, Tensor) and not is_on_device(out):
            # If there is no GPU at all, that is the error to name.
            device_of(device)
        result = out
        array, after = array_and_stream(out, stream, device)
        check_writable(array.foreign)
        check_type(array, dtype, default)
        if device is not None and device_of(device).index != array.device.index:
            raise InvalidArgument(f"out is on GPU {array.device.index}, and not on GPU {device_of(device).index}")
        uploader = default_uploader(array.device)
        if isinstance(out, Tensor):
            out.mark_overwritten()

    item_stride, *strides = strides_for(array, (len(stacks), *shapes[0]))
    if item_stride == 0 and len(stacks) > 1:
        raise InvalidArgument("the tensor repeats its elements along an axis; make it contiguous first")
    views = [view_for(stack, array, shapes[0], strides, i * item_stride) for i, stack in enumerate(stacks)]
    for ticket in [uploader._start(stack, view, conversion, after) for stack, view in zip(stacks, views)]:
        # A new tensor makes each consumer wait, but `out` may have consumers already.
        (ticket.wait_source_free if out is None else ticket.wait)()
    if out is None and stream is not None:
        check(library.lamina_buffer_enqueue_wait(array.buffer, c_void_p(stream_address(stream))))
    return result
