"""`align`, which finds where one scan lies in another, and `moved`, which puts it there."""

from __future__ import annotations

from ctypes import byref, c_double
from typing import Any, Mapping, Union

import numpy as np
from numpy.typing import ArrayLike

from . import _structs
from ._errors import InvalidArgument
from ._layout import Array, numbers
from ._native import call_with_warnings, create, int32, library
from ._segmentation import as_stack
from ._stack import Stack, _Snapshot

_Rows = c_double * 12


class Alignment:
    """A rotation and a translation that take a point of the moving scan to the same anatomy in the fixed scan.

    Attributes:
        matrix: 4 x 4, for a column of (x, y, z, 1) in LPS millimetres.
    """

    def __init__(self, matrix: ArrayLike) -> None:
        self.matrix: Array = numbers(matrix, (4, 4), "matrix")

    @property
    def transform(self) -> dict[str, Any]:
        """The matrix as the `transform` of a scene or of a volume's style."""
        return {"rotation": self.matrix[:3, :3].tolist(), "translation_mm": self.matrix[:3, 3].tolist()}

    @property
    def angle_deg(self) -> float:
        """The angle of the rotation about its own axis."""
        return float(np.degrees(np.arccos(np.clip((np.trace(self.matrix[:3, :3]) - 1) / 2, -1, 1))))

    def __repr__(self) -> str:
        x, y, z = self.matrix[:3, 3]
        return f"<lamina.Alignment, {self.angle_deg:.2f} degrees about the origin, then {x:.2f}, {y:.2f}, {z:.2f} mm>"


#: An `Alignment`, its `transform` or its `matrix`.
Transform = Union[Alignment, Mapping[str, Any], ArrayLike]


def _rows_of(transform: Transform) -> Any:
    """The C API's 3 x 4 matrix."""
    if isinstance(transform, Mapping):
        if not transform.keys() <= {"rotation", "translation_mm"}:
            raise InvalidArgument(f"a transform has the keys rotation and translation_mm, and not {list(transform)}")
        rotation = numbers(transform.get("rotation", np.eye(3)), (3, 3), "rotation")
        translation = numbers(transform.get("translation_mm", (0, 0, 0)), (3,), "translation_mm")
        return _Rows(*np.column_stack([rotation, translation]).flat)
    matrix = transform.matrix if isinstance(transform, Alignment) else numbers(transform, (4, 4), "the matrix")
    if not np.allclose(matrix[3], (0, 0, 0, 1)):
        raise InvalidArgument("the last row of a transform's matrix must be 0, 0, 0, 1; it may need transposing")
    return _Rows(*matrix[:3].flat)


def align(fixed: Stack | Any, moving: Stack | Any, *, start: Transform | None = None, threads: int = 0) -> Alignment:
    """Finds the rotation and the translation that lay `moving` over `fixed`, by mutual information. Ctrl-C ends it.

    The two may differ in grid and modality. What may make the result wrong comes as a `ScanWarning`.

    Args:
        fixed, moving: Each a stack, or an image of nibabel or SimpleITK.
        start: Where the search begins. By default it is chosen from the two scans.
        threads: The most threads to use; 0 for all cores.
    """
    handles = as_stack(fixed)._handle, as_stack(moving)._handle
    options = _structs.AlignOptions(start=None if start is None else _rows_of(start), threads=int32(threads))
    rows = _Rows()
    call_with_warnings(options, library.lamina_align, *handles, byref(options), rows)
    return Alignment(np.reshape([*rows, 0, 0, 0, 1], (4, 4)))


def moved(stack: Stack | Any, transform: Transform) -> Stack:
    """The same voxels in another place. Nothing is copied or resampled, and `stack` stays where it is.

    The two share their arrays, so after you write to those, call `mark_changed` on both. The result is in host memory.

    Args:
        stack: A stack, or an image of nibabel or SimpleITK.
        transform: An `Alignment`, its `transform`, or a 4 x 4 matrix in LPS millimetres.
    """
    stack = as_stack(stack)
    source, rows = stack._handle, _rows_of(transform)
    # No edit may replace an array between the library's look at the slices and ours.
    with _Snapshot(source):
        handle = create(library.lamina_stack_moved, library.lamina_stack_release, source, rows)
        result = Stack._adopt(handle)
        handle.keep = list(source.keep) if isinstance(source.keep, list) else [source] * len(handle.keep)
    result._take_axes(stack._layout, stack._axes)
    return result
