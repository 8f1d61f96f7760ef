"""The stacks that are drawn with the main one, and their way into a `lamina_frame_options`."""

from __future__ import annotations

from ctypes import c_void_p
from typing import Any, Optional, Sequence, Union

from . import _structs
from ._images import is_image
from ._native import Handle, create, int32, library
from ._segmentation import Labels, as_segmentation, as_stack
from ._stack import Stack

#: A stack, or a stack and its mask.
VolumeLayer = Union[Stack, tuple[Stack, Optional[Stack]]]


def _stack_and_mask(volume: object, index: int) -> tuple[Stack, Stack | None]:
    stack, mask = volume if isinstance(volume, (tuple, list)) and len(volume) == 2 else (volume, None)
    stack, mask = (Stack(one) if is_image(one) else one for one in (stack, mask))
    if isinstance(stack, Stack) and (mask is None or isinstance(mask, Stack)):
        return stack, mask
    wrong = mask if isinstance(stack, Stack) else stack
    hint = "; styles go into volume_styles, or the scene's volumes" if isinstance(wrong, dict) else ""
    raise TypeError(f"volumes[{index}] must be a lamina.Stack or a pair of a stack and its mask, "
                    f"but holds a {type(wrong).__name__}{hint}")


def set_layers(options: _structs.FrameOptions, scan: Stack, mask: Stack | None, labels: Labels | None,
               fused: Stack | None, volumes: Sequence[VolumeLayer]) -> list[Handle]:
    """Returns the stacks' handles. Hold them while `options` is in use, as another thread may close a stack."""
    handles: list[Handle] = []

    def address_of(stack: Stack | None) -> int | None:
        if stack is None:
            return None
        handles.append(as_stack(stack)._handle)
        return handles[-1].address

    options.mask, options.fused = address_of(mask), address_of(fused)
    if labels is not None:
        first, *more = as_segmentation(labels, scan).maps
        options.labels = address_of(first)
        options.more_labels, options.more_label_count = (c_void_p * len(more))(*map(address_of, more)), len(more)
    if isinstance(volumes, Stack):
        raise TypeError("volumes is a list; for one stack, write volumes=[stack]")
    pairs = [_stack_and_mask(volume, index) for index, volume in enumerate(volumes)]
    if pairs:
        layers = [_structs.VolumeLayer(stack=address_of(stack), mask=address_of(own_mask)) for stack, own_mask in pairs]
        # ctypes keeps the array alive with the struct that points to it.
        options.volumes = (_structs.VolumeLayer * len(layers))(*layers)
        options.volume_count = len(layers)
    return handles


def table_mask(ct: Stack | Any, *, threads: int = 0) -> Stack:
    """A `mask` that keeps the patient of a CT, and hides the table, the head rest and the air."""
    source = as_stack(ct)._handle
    return Stack._adopt(create(library.lamina_table_mask, library.lamina_stack_release, source, int32(threads)))
