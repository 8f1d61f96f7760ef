"""`save`, which writes stacks to files."""

from __future__ import annotations

import os
from ctypes import byref, c_void_p
from typing import Any, Sequence

from . import _structs
from ._errors import Unsupported
from ._files import Path
from ._layout import usable_copy
from ._native import address_array, check, encode, int32, interruptible, library, take_text, warn_caller
from ._segmentation import as_stack
from ._stack import Stack


def _in_file_order(stack: Stack) -> Stack:
    """The stack, or a copy whose memory runs along x, y and z. So the file's axes do not depend on the memory order."""
    if stack._layout.xyz_order(stack._axes) == [0, 1, 2] and not stack._layout.is_flipped:
        return stack
    try:
        geometry = stack.geometry
    except Unsupported:
        return stack  # Uneven slices across z can be written only in their own order.
    rescale = stack._rescales[0]
    is_shared = all(pair == rescale for pair in stack._rescales)
    return Stack(usable_copy(stack.to_numpy(rescaled=not is_shared)), spacing_mm=geometry.spacing_mm,
                 direction=geometry.direction, slice_positions_mm=geometry.slice_positions_mm,
                 rescale=rescale if is_shared else None, modality=stack.modality, unit=stack.unit)


def save(path: Path, stack: Stack | Sequence[Stack] | Any, *, threads: int = 0) -> None:
    """Writes the rescaled values of a stack, or of a list of time frames. The file appears whole or not at all.

    The path's ending chooses the format: .nii, .nii.gz, .nrrd, .mha, .tif or .npy. Each thing that the format cannot
    hold comes as a `ScanWarning`. An image of nibabel or SimpleITK counts as a stack. Ctrl-C ends it.
    """
    if isinstance(path, Stack):
        raise TypeError("the path comes first: lamina.save(path, stack)")
    name = encode(os.fsencode(path))
    given = stack if isinstance(stack, Sequence) else [stack]
    frames = [_in_file_order(as_stack(one))._handle for one in given]
    addresses = address_array(frames)
    options, text = _structs.SaveOptions(threads=int32(threads)), c_void_p()

    def write(stop: int | None) -> None:
        options.stop = stop
        check(library.lamina_save(name, addresses, int32(len(frames)), byref(options), byref(text)))

    interruptible(write)
    warn_caller(take_text(text))
