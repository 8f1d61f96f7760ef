"""Maps a NumPy array of any axis order and strides to Lamina's slices and geometry, without a copy."""

from __future__ import annotations

import ctypes
import math
from dataclasses import dataclass
from typing import Any, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _structs
from ._errors import InvalidArgument, Unsupported

Array = NDArray[Any]
Vector = tuple[float, float, float]

#: In the order of lamina_voxel_type. The last is RGB, with three channels.
DTYPES: tuple[np.dtype[Any], ...] = tuple(np.dtype(name) for name in ("u1", "i1", "u2", "i2", "f4", "u1"))
RGB = 5


class NeedsCopy(InvalidArgument):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}, so it cannot be used in place; pass copy=True")
        self.cause = cause


@dataclass(frozen=True)
class Geometry:
    """Where voxel [z, y, x] is, in LPS millimetres: at `slice_positions_mm[z]`, plus x and y steps along their axes."""

    spacing_mm: Vector
    origin_mm: Vector
    x_axis: Vector
    y_axis: Vector
    z_axis: Vector
    slice_positions_mm: tuple[Vector, ...]

    @property
    def direction(self) -> Array:
        """The axes as the columns of a matrix, as `Stack` takes them."""
        return np.array([self.x_axis, self.y_axis, self.z_axis]).T


def _vector(values: Array) -> Vector:
    x, y, z = values.tolist()
    return x, y, z


def numbers(given: ArrayLike, shape: tuple[int, ...], name: str) -> Array:
    array = np.array(given, dtype=float)
    if array.shape != shape or not all(map(math.isfinite, array.flat)):
        raise InvalidArgument(f"{name} must be {' x '.join(map(str, shape))} finite numbers")
    return array


def positive(given: float, name: str) -> float:
    """Refuses 0 too, which the C API would take for its default."""
    if not 0 < given < math.inf:
        raise InvalidArgument(f"{name} is {given}; it must be above 0")
    return float(given)


def point_array(given: ArrayLike) -> tuple[Any, int]:
    """A C array of the x, y and z of each point, and the number of points."""
    points = np.array(given, dtype=float, order="C")
    if points.ndim != 2 or points.shape[1] != 3:
        raise InvalidArgument(f"points_mm has the shape {points.shape}; each point must be a row of x, y and z")
    return (ctypes.c_double * points.size).from_buffer_copy(points.tobytes()), len(points)


def usable_copy(array: Array) -> Array:
    """A C-order copy, in the array's own type if Lamina supports that, and else in float32."""
    if array.dtype.kind not in "biuf":
        raise InvalidArgument(f"voxels cannot be {array.dtype}")
    native = np.dtype("u1") if array.dtype.kind == "b" else array.dtype.newbyteorder("=")
    return np.array(array, dtype=native if native in DTYPES else np.float32, order="C")


def voxel_type_of(array: Array, dimensions: int) -> int:
    """The lamina_voxel_type of an array with `dimensions` axes, or with one more for colour."""
    if array.ndim == dimensions + 1 and array.shape[-1] == 3 and array.dtype == np.uint8:
        if array.strides[-1] != 1:
            raise NeedsCopy("the array's colour channels do not lie side by side")
        return RGB
    if array.ndim != dimensions:
        has_spare_axis = array.ndim > dimensions and 1 in array.shape
        remedy = "; drop the axes of length 1, such as those of a batch and a channel" if has_spare_axis else ""
        raise InvalidArgument(f"an array of shape {array.shape} and type {array.dtype} is neither {dimensions}D, nor "
                              f"{dimensions}D with a last axis of 3 uint8 colours{remedy}")
    if array.dtype == np.bool_:
        return 0
    if array.dtype not in DTYPES:
        raise NeedsCopy(f"the array's type, {array.dtype}, is no native 8- or 16-bit integer and no float32")
    return DTYPES.index(array.dtype)


def voxel_bytes(voxel_type: int) -> int:
    return 3 if voxel_type == RGB else DTYPES[voxel_type].itemsize


class Layout:
    """How the caller's three axes become Lamina's slices, rows and columns.

    Lamina needs only that a row's voxels follow each other. So whichever axis has them side by side is its columns,
    and the geometry is turned to match.
    """

    def __init__(self, order: Sequence[int] = (0, 1, 2), is_flipped: bool = False) -> None:
        #: The caller's axis for the slices, the rows and the columns.
        self.order = tuple(order)
        #: The columns run against the caller's axis.
        self.is_flipped = is_flipped

    @classmethod
    def find(cls, shape: Sequence[int], strides: Sequence[int], voxel_type: int, slice_axes: Sequence[int]) -> Layout:
        size = voxel_bytes(voxel_type)
        for slices in slice_axes:
            others = [axis for axis in range(3) if axis != slices]
            for rows, columns in (others, others[::-1]):
                if (shape[columns] == 1 or abs(strides[columns]) == size) and (
                        shape[rows] == 1 or abs(strides[rows]) >= size * shape[columns]):
                    return cls((slices, rows, columns), shape[columns] > 1 and strides[columns] < 0)
        if len(slice_axes) == 1 and shape[slice_axes[0]] > 1 and abs(strides[slice_axes[0]]) == size:
            raise NeedsCopy("a position or a rescale for each slice needs rows, and these voxels lie side by side in z")
        raise NeedsCopy("the array has no rows of voxels that lie side by side")

    def view(self, volume: Array) -> Array:
        """The caller's array of three axes as [slice, row, column]."""
        turned = volume.transpose(*self.order, *range(3, volume.ndim))
        return turned[:, :, ::-1] if self.is_flipped else turned

    def restore(self, own: Array, axes: str) -> Array:
        """The reverse of `view`, as [z, y, x] for a caller whose array has these axes."""
        unflipped = own[:, :, ::-1] if self.is_flipped else own
        return unflipped.transpose(*(self.order.index(axes.index(axis)) for axis in "zyx"), *range(3, own.ndim))

    def xyz_order(self, axes: str) -> list[int]:
        """Which of x, y and z the columns, the rows and the slices run along, for an array that has these axes."""
        return ["xyz".index(axes[axis]) for axis in reversed(self.order)]

    def own_steps(self, own: _structs.Geometry) -> Array:
        """The LPS vectors to the next slice, row and column, each in the direction of the caller's axis."""
        steps: Array = np.array([own.z_axis, own.y_axis, own.x_axis]) * np.array(own.spacing_mm)[::-1, None]
        if self.is_flipped:
            steps[2] *= -1
        return steps

    def restore_geometry(self, own: _structs.Geometry, positions: Array, size: Sequence[int], axes: str) -> Geometry:
        """The geometry of the array that `restore` gives, for a stack of `size` slices, rows and columns."""
        steps = self.own_steps(own)
        if self.is_flipped:
            positions = positions - steps[2] * (size[2] - 1)
        own_axes = [self.order.index(axes.index(axis)) for axis in "xyz"]
        if own_axes[2] != 0:
            if not np.allclose(np.diff(positions, axis=0), steps[0]):
                raise Unsupported("the slices are uneven, and do not run along z; a Geometry cannot say that")
            positions = positions[0] + np.outer(range(size[own_axes[2]]), steps[own_axes[2]])
        lengths = np.linalg.norm(steps[own_axes], axis=1)
        x, y, z = map(_vector, steps[own_axes] / lengths[:, None])
        return Geometry(_vector(lengths), _vector(positions[0]), x, y, z, tuple(map(_vector, positions)))

    def box(self, index: Any, size: Sequence[int], is_color: bool) -> _structs.Box:
        """The box around `array[index]`, in a stack of `size` slices, rows and columns."""
        parts = list(index) if isinstance(index, tuple) else [index]
        count = 4 if is_color else 3
        for at, part in enumerate(parts):
            if part is Ellipsis:
                parts[at:at + 1] = [slice(None)] * (count + 1 - len(parts))
                break
        if len(parts) > count:
            raise InvalidArgument(f"this stack has {count} axes")
        parts += [slice(None)] * (3 - len(parts))
        box = _structs.Box()
        for own, axis in enumerate(self.order):
            part, places = parts[axis], range(size[own])
            try:
                ends = ([*places[part][:1], *places[part][-1:]] if isinstance(part, slice)
                        else np.arange(size[own])[np.asarray(part)].ravel().tolist())
            except IndexError:
                raise InvalidArgument(f"there is no index {part} on an axis of {size[own]}") from None
            first, end = (min(ends), max(ends) + 1) if ends else (0, 0)
            box.first[2 - own] = size[own] - end if own == 2 and self.is_flipped else first
            box.count[2 - own] = end - first
        return box

    def column_offset(self, steps: Array, width: int) -> Array:
        """From the caller's first voxel of a slice to Lamina's. `steps` has a row for each of the caller's axes."""
        offset: Array = steps[self.order[2]] * (width - 1 if self.is_flipped else 0)
        return offset

    def geometry(self, steps: Array, origin_mm: Array, positions: Array | None, width: int) -> _structs.Geometry:
        z, y, x = (tuple(steps[axis].tolist()) for axis in self.order)
        offset = self.column_offset(steps, width)
        result = _structs.Geometry(
            spacing_mm=tuple(math.hypot(*step) for step in (x, y, z)), origin_mm=tuple((origin_mm + offset).tolist()),
            x_axis=tuple(-part for part in x) if self.is_flipped else x, y_axis=y, z_axis=z)
        if positions is not None:
            result.slice_positions_mm = (ctypes.c_double * positions.size)(*(positions + offset).ravel().tolist())
        return result


def slice_of(image: Array, voxel_type: int, rescale: Sequence[float]) -> _structs.Slice:
    """The lamina_slice that points to an image of [row, column], to which the layout has been applied."""
    height, width = image.shape[:2]
    size = voxel_bytes(voxel_type)
    if (width > 1 and image.strides[1] != size) or (height > 1 and abs(image.strides[0]) < size * width):
        raise NeedsCopy("a slice's voxels are in another order than the stack's")
    if not any(rescale):
        raise InvalidArgument("a rescale of 0 and 0 would leave no values")
    return _structs.Slice(data=image.ctypes.data, row_stride_bytes=image.strides[0] if height > 1 else 0,
                          slope=rescale[0], intercept=rescale[1])


_SLICE_RECORD = np.dtype([("struct_size", np.uintp), ("data", np.intp), ("row_stride_bytes", np.intp), ("slope", float),
                          ("intercept", float), ("release", np.intp), ("owner", np.intp)])


def slice_table(images: Sequence[Array] | Array, voxel_type: int) -> Array:
    """The `slice_of` each image, with no rescale, as a record array that the library can read."""
    records = bytearray().join(bytes(slice_of(image, voxel_type, (1, 0))) for image in images)
    return np.frombuffer(records, _SLICE_RECORD)


def repeated(table: Array, offsets_bytes: Array) -> Array:
    """A `slice_table` of one image, repeated with each of these offsets from that image."""
    # NumPy's own `repeat` copies records field by field.
    slices = np.frombuffer(bytearray(table.tobytes() * len(offsets_bytes)), _SLICE_RECORD)
    slices["data"] += offsets_bytes
    return slices
