"""Turns the arguments of an upload to a tensor into the library's conversion, and into views of the tensor."""

from __future__ import annotations

import math
from typing import Any, Sequence, Union

import numpy as np

from . import _structs
from ._device_array import ELEMENT_NAMES, DeviceArray, element_of
from ._errors import InvalidArgument
from ._layout import DTYPES, RGB, numbers
from ._native import Handle, warn_caller
from ._stack import Stack

#: A mean and a standard deviation, or True to map the clamp's range to 0 to 1.
Normalization = Union[Sequence[float], bool, None]


def conversion_of(stacks: Sequence[Stack], rescaled: bool | None, clamp: Sequence[float] | None,
                  normalize: Normalization) -> _structs.Conversion:
    has_limits = clamp is not None or (normalize is not None and normalize is not False)
    if rescaled is None and has_limits and any(pair != [1, 0] for stack in stacks for pair in stack._rescales):
        warn_caller("clamp and normalize apply to the stored numbers, and this stack's values differ from those; pass "
                    "rescaled=True for its values, such as HU, or rescaled=False")
    conversion = _structs.Conversion(rescaled=bool(rescaled))
    if clamp is not None:
        if len(clamp) != 2:
            raise InvalidArgument(f"clamp must be a low and a high value, and not {clamp!r}")
        conversion.has_clamp, conversion.low, conversion.high = True, *clamp
    if normalize is None or normalize is False:
        return conversion
    if normalize is True:
        if clamp is None:
            raise InvalidArgument("normalize=True maps the range of clamp to 0 to 1; give clamp, or (mean, deviation)")
        normalize = clamp[0], clamp[1] - clamp[0]
    conversion.mean, conversion.deviation = numbers(normalize, (2,), "normalize").tolist()
    if conversion.deviation == 0:
        raise InvalidArgument("values cannot be normalised with a deviation, or a range, of 0")
    return conversion


def default_element(stacks: Sequence[Stack], conversion: _structs.Conversion) -> int:
    """The type that keeps the converted values of all the stacks."""
    limits = [limit for limit in (conversion.low, conversion.high) if math.isfinite(limit)]
    has_fractions = conversion.rescaled or conversion.deviation != 0 or not all(map(float.is_integer, limits))
    return element_of("float32" if has_fractions else np.result_type(*{DTYPES[one._voxel_type] for one in stacks}))


def check_type(out: DeviceArray, dtype: Any, default: int) -> None:
    """An upload rounds to integers, or narrows them, only if `dtype` asks for that."""
    own, needed = ELEMENT_NAMES[out.element], ELEMENT_NAMES[default]
    if dtype is not None and element_of(dtype) != out.element:
        raise InvalidArgument(f"out holds {own}, and dtype asks for {ELEMENT_NAMES[element_of(dtype)]}")
    if dtype is not None or (needed == "float32" and "float" in own):
        return
    if own == "bfloat16" or not np.can_cast(needed, own):
        raise InvalidArgument(f"out holds {own}, which cannot keep {needed} values; to round them, pass dtype='{own}'")


def tensor_shape(stack: Stack) -> tuple[int, ...]:
    """The shape of `stack.to_numpy()`."""
    shape = stack.shape
    return (*(shape[stack._axes.index(axis)] for axis in "zyx"), *shape[3:])


def strides_for(array: DeviceArray, shape: Sequence[int]) -> list[int]:
    """The array's strides along the axes of `shape`, which must be its own but for axes of length 1."""
    own = [axis for axis in array.axes if axis[0] != 1]
    if [length for length, _ in own] != [length for length in shape if length != 1]:
        raise InvalidArgument(f"voxels of shape {tuple(shape)} do not fit a tensor of shape {array.shape}")
    return [own.pop(0)[1] if length != 1 else 0 for length in shape]


def view_for(stack: Stack, array: DeviceArray, shape: Sequence[int], strides: Sequence[int],
             offset_bytes: int = 0) -> Handle:
    """The view through which the stack's own slices, rows and columns fill an array of [z, y, x]."""
    is_color = stack._voxel_type == RGB
    if is_color and strides[3] != array.item_bytes:
        raise InvalidArgument("the tensor's colour channels must lie side by side")
    places = ["zyx".index(stack._axes[axis]) for axis in stack._layout.order]
    axes = [(shape[place], strides[place]) for place in places]
    if stack._layout.is_flipped:
        width, stride = axes[2]
        offset_bytes += (width - 1) * stride
        axes[2] = width, -stride
    return array.view(axes, 3 if is_color else 1, offset_bytes)
