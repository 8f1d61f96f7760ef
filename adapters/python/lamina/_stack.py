"""Stacks of slices in the caller's memory."""

from __future__ import annotations

import math
from ctypes import byref
from typing import Any, Sequence, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _structs
from ._borrow import DeviceSlices, DeviceVoxels, HostSlices, as_array, image_in
from ._device import Device
from ._device_array import DeviceArray, is_on_device
from ._errors import InvalidArgument, Unsupported
from ._images import FLIP_RAS, Grid, grid_of_affine, image_of
from ._layout import DTYPES, RGB, Array, Geometry, Layout, NeedsCopy, numbers, slice_of
from ._native import ForeignMemory, Handle, Resource, check, create, decode, int32, library
from ._tensor import Tensor

# As in the library's Placement::is_regular.
_REGULAR_TOLERANCE_VOXELS = 0.02
_IDENTITY = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]

AnyStack = TypeVar("AnyStack", bound="Stack")


def _steps(axes: str, spacing_mm: ArrayLike, direction: ArrayLike | None) -> Array:
    """The LPS vector from one voxel to the next, along each of the array's axes."""
    if sorted(axes) != ["x", "y", "z"]:
        raise InvalidArgument(f"axes must be x, y and z in the array's order, such as 'zyx', and not {axes!r}")
    lengths = numbers(spacing_mm, (3,), "spacing_mm").tolist()
    # In plain Python, as NumPy takes far longer for so few numbers.
    columns = _IDENTITY if direction is None else numbers(direction, (3, 3), "direction").T.tolist()
    if min(lengths) <= 0 or not all(map(any, columns)):
        raise InvalidArgument("each spacing must be above 0, and each column of the direction must have a length")
    along_xyz = [[part / math.hypot(*column) * length for part in column] for column, length in zip(columns, lengths)]
    steps: Array = np.array([along_xyz["xyz".index(axis)] for axis in axes])
    return steps


def _refuse_beside(source: str, **others: object) -> None:
    given = [name for name, value in others.items() if value is not None]
    if given:
        raise InvalidArgument(f"{source} already says what {' and '.join(given)} would; leave one of them out")


class _StackLock(Resource):
    """A snapshot or an edit: a lock on a stack, which `close` releases at once."""

    def close(self) -> None:
        """Unlocks the stack. An edit's changes are then published."""
        # At once, as a traceback may hold the handle for long.
        handle, self._live_handle = self._live_handle, None
        if handle is not None:
            handle.release()


class _Snapshot(_StackLock):
    """One version of a stack. Edits wait until it is closed."""

    def __init__(self, stack: Handle) -> None:
        self._live_handle = create(library.lamina_stack_snapshot, library.lamina_snapshot_release, stack, keep=stack)

    def size(self) -> tuple[int, int, int]:
        """Slices, rows and columns."""
        info = _structs.StackInfo()
        check(library.lamina_snapshot_get_info(self._handle, byref(info)))
        return info.depth, info.height, info.width

    def slice_at(self, z: int) -> _structs.Slice:
        result = _structs.Slice()
        check(library.lamina_snapshot_get_slice(self._handle, z, byref(result), None))
        return result

    def position_at(self, z: int) -> list[float]:
        position = _structs.Triple()
        check(library.lamina_snapshot_get_slice(self._handle, z, None, position))
        return list(position)


class Stack(Resource):
    """Parallel slices of one size and type, with their place in the patient.

    It uses the arrays where they are, and keeps them alive. After you write to one, call `mark_changed`.

    Args:
        data: One 3D array in any memory order, or a list of 2D ones; of 8- or 16-bit integers, bools or float32, or of
            uint8 with a last axis of 3 for colour. A tensor in host memory, such as PyTorch's, counts as an array.
            Or an image of nibabel or SimpleITK, which brings its geometry, and is copied only if its type needs that.
            Or a 3D CUDA array of PyTorch, CuPy or JAX, which stays on its GPU; it may also hold float16, bfloat16,
            float64, int32 or int64, which are read as float32.
        axes: What the array's axes are: "zyx" as in SimpleITK and pydicom, or "xyz" as in nibabel. A list is axis 0.
            The default is "zyx", but "xyz" with `affine`.
        affine: A 4 x 4 matrix from a voxel's (x, y, z, 1) to RAS millimetres, as in NIfTI. It replaces the next four.
        spacing_mm: In millimetres along x, y and z, whatever `axes` says; 1 by default.
        origin_mm: The centre of the first voxel, in LPS millimetres.
        direction: A 3 x 3 matrix whose columns say where x, y and z point.
        slice_positions_mm: In place of `origin_mm`, each slice's first voxel along z, for uneven spacing or tilt.
        rescale: The slope and the intercept that turn stored numbers into values; or a pair for each slice along z.
        modality: Such as "CT", which chooses the default preset.
        copy: Takes a copy, in float32 if Lamina lacks the type. Otherwise, data that needs a copy raises.
        stream: For a CUDA array, the stream on which you write to it; by default the framework's current stream, now
            and at each `mark_changed`. Lamina reads the array in that stream's order, so you need not synchronize.
    """

    #: What a `Channel` last put into the metadata.
    _stored_channel: tuple[int, str, str, float, float] | None = None

    def __init__(self, data: Array | Sequence[Array] | Any, *, axes: str | None = None,
                 affine: ArrayLike | None = None, spacing_mm: ArrayLike | None = None,
                 origin_mm: ArrayLike | None = None, direction: ArrayLike | None = None,
                 slice_positions_mm: ArrayLike | None = None, rescale: ArrayLike | None = None, modality: str = "",
                 unit: str = "", copy: bool = False, stream: Any = None) -> None:
        placing = dict(spacing_mm=spacing_mm, origin_mm=origin_mm, direction=direction,
                       slice_positions_mm=slice_positions_mm)
        foreign = image_of(data)
        if foreign is not None:
            _refuse_beside("the image", axes=axes, affine=affine, rescale=rescale, **placing)
            data, axes, grid, rescale = foreign.voxels, foreign.axes, foreign.grid, foreign.rescale
            modality = modality or foreign.modality
        elif affine is not None:
            _refuse_beside("affine", **placing)
            grid = grid_of_affine(affine)
        else:
            grid = Grid((1, 1, 1) if spacing_mm is None else spacing_mm, (0, 0, 0) if origin_mm is None else origin_mm,
                        direction)
        if axes is None:
            axes = "zyx" if affine is None else "xyz"
        if rescale is None:
            rescale = (1, 0)
        self._steps: Array | None = _steps(axes, grid.spacing_mm, grid.direction)
        self._axes = axes
        has_many_rescales = np.asarray(rescale).ndim == 2
        slice_axis = axes.index("z") if slice_positions_mm is not None or has_many_rescales else None
        is_device_array = is_on_device(data)
        if is_device_array and copy:
            raise InvalidArgument("a CUDA array is used where it is; for a copy, clone it, or call lamina.to_host")
        if not is_device_array and stream is not None:
            raise InvalidArgument("only an array on a GPU has a stream")
        slices: DeviceSlices | HostSlices = (DeviceSlices(data, slice_axis, stream) if is_device_array
                                             else HostSlices(data, slice_axis, copy))
        self._layout, (depth, _, width) = slices.layout, slices.size

        pairs = numbers(rescale, (depth, 2) if has_many_rescales else (2,), "rescale")
        listed = pairs.reshape(-1, 2).tolist()
        if not all(map(any, listed)):
            raise InvalidArgument("a rescale of 0 and 0 would leave no values")
        self._rescales: list[list[float]] = listed if has_many_rescales else listed * depth
        positions = (None if slice_positions_mm is None
                     else numbers(slice_positions_mm, (depth, 3), "slice_positions_mm"))
        geometry = self._layout.geometry(self._steps, numbers(grid.origin_mm, (3,), "origin_mm"), positions, width)
        self._live_handle = slices.make_stack(pairs, geometry, modality, unit)
        self._voxel_type = int(self._info().voxel_type)

    @classmethod
    def _adopt(cls: type[AnyStack], handle: Handle, device: Device | None = None, *,
               is_pyramid: bool = False) -> AnyStack:
        """`device` is the GPU that the stack is on, if it is on one. A pyramid's slices are left unread."""
        stack = cls.__new__(cls)
        stack._live_handle, stack._layout, stack._steps, stack._axes = handle, Layout(), None, "zyx"
        stack._voxel_type = int(stack._info().voxel_type)
        if device is not None:
            stack._rescales, handle.keep = [], DeviceVoxels(DeviceArray.of_stack(handle, device))
            return stack
        with _Snapshot(handle) as snapshot:
            depth = snapshot.size()[0]
            slices = [] if is_pyramid else [snapshot.slice_at(z) for z in range(depth)]
        stack._rescales = [[one.slope, one.intercept] for one in slices] or [[1.0, 0.0]] * depth
        handle.keep = [None] * depth
        return stack

    def _take_axes(self, layout: Layout | None, axes: str) -> None:
        """Presents an adopted stack as an array with these axes. Without `layout`, its columns run along x."""
        self._layout, self._axes = layout or Layout([axes.index(axis) for axis in "zyx"]), axes
        own = _structs.Geometry()
        check(library.lamina_stack_get_geometry(self._handle, byref(own)))
        self._steps = self._layout.own_steps(own)[np.argsort(self._layout.order)]
        if self._on_device is not None:
            self._on_device.array.turn(np.argsort(self._layout.order).tolist(), self._layout.is_flipped)

    @property
    def _on_device(self) -> DeviceVoxels | None:
        kept = self._handle.keep
        return kept if isinstance(kept, DeviceVoxels) else None

    def _info(self) -> _structs.StackInfo:
        info, handle = _structs.StackInfo(), self._handle
        check(library.lamina_stack_get_info(handle, byref(info)))
        info.modality, info.unit = info.modality, info.unit  # Copies, which outlive the handle.
        return info

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the array that the stack was made from; for a loaded scan, (slices, rows, columns)."""
        info = self._info()
        own = (info.depth, info.height, info.width)
        return (*(own[self._layout.order.index(axis)] for axis in range(3)), *[3] * (info.voxel_type == RGB))

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the stored numbers, before the rescale."""
        return DTYPES[int(self._info().voxel_type)]

    @property
    def device(self) -> Device | None:
        """The GPU that the voxels are on; `None` in host memory."""
        voxels = self._on_device
        return None if voxels is None else voxels.array.device

    @property
    def tensor(self) -> Tensor:
        """The stored numbers of a stack that is on a GPU, with the axes of `shape`, and without a copy."""
        voxels = self._on_device
        if voxels is None:
            raise InvalidArgument("this stack is not on a GPU; lamina.to_device sends it there")
        return Tensor._of(voxels.array)

    @property
    def modality(self) -> str:
        return decode(self._info().modality)

    @property
    def unit(self) -> str:
        """The unit of the rescaled values, such as "HU"."""
        return decode(self._info().unit)

    @property
    def geometry(self) -> Geometry:
        """Where the voxels of `to_numpy()` lie in the patient."""
        own = _structs.Geometry()
        with _Snapshot(self._handle) as snapshot:
            check(library.lamina_snapshot_get_geometry(snapshot._handle, byref(own)))
            size = snapshot.size()
            positions = np.array([snapshot.position_at(z) for z in range(size[0])])
        return self._layout.restore_geometry(own, positions, size, self._axes)

    @property
    def affine(self) -> Array:
        """The 4 x 4 matrix from a voxel's (x, y, z, 1) to RAS millimetres. With `to_numpy().T`, it suits nibabel.

        Raises `Unsupported` for unevenly placed slices.
        """
        geometry = self.geometry
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = geometry.direction * geometry.spacing_mm, geometry.origin_mm
        on_grid = np.linalg.solve(matrix[:3, :3], (np.array(geometry.slice_positions_mm) - geometry.origin_mm).T)
        on_grid[2] -= np.arange(on_grid.shape[1])
        if np.abs(on_grid).max() > _REGULAR_TOLERANCE_VOXELS:
            raise Unsupported("the slices are unevenly placed, which an affine cannot say; use lamina.resample first")
        affine: Array = FLIP_RAS @ matrix
        return affine

    def to_numpy(self, *, rescaled: bool = True) -> Array:
        """A copy as [z, y, x], whatever the array's own axes. `rescaled` gives float32, except for colour.

        It is of one version of the stack: another thread's edit comes wholly before it or wholly after it.
        """
        dtype, is_color = DTYPES[self._voxel_type], self._voxel_type == RGB
        rescaled = rescaled and not is_color
        with _Snapshot(self._handle) as snapshot:
            depth, height, width = snapshot.size()
            shape = (height, width, *[3] * is_color)
            result = np.empty((depth, *shape), np.float32 if rescaled else dtype)
            for z in range(depth):
                one = snapshot.slice_at(z)
                strides = (one.row_stride_bytes, 3, 1) if is_color else (one.row_stride_bytes, dtype.itemsize)
                stored = np.asarray(ForeignMemory(None, one.data, shape, dtype.str, writable=False, strides=strides))
                try:
                    result[z] = stored.astype(float) * one.slope + one.intercept if rescaled else stored
                finally:
                    # A traceback must not keep a view of memory that the next edit may free.
                    del stored
        return self._layout.restore(result, self._axes)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> Array:
        """`numpy.asarray(stack)` is `stack.to_numpy()`."""
        if copy is not None and not copy:
            raise InvalidArgument("a stack's slices cannot be made one array without a copy")
        return np.asarray(self.to_numpy(), dtype)

    def mark_changed(self, index: Any = ...) -> None:
        """Says that you wrote to `data[index]`, so that only that is sent again.

        `index` is a number, a list, a slice or a tuple of them, as `numpy.s_[10:20, :, 5]` makes; the box around it
        counts. With none, all has changed.
        """
        info, handle = self._info(), self._handle
        box = self._layout.box(index, (info.depth, info.height, info.width), info.voxel_type == RGB)
        if isinstance(handle.keep, DeviceVoxels):
            handle.keep.follow_current_stream(handle)
        check(library.lamina_stack_mark_box_changed(handle, byref(box)))

    def edit(self) -> Edit:
        """Waits until nothing reads the slices, and keeps readers out until the end of your `with` block."""
        return Edit(self)

    def __repr__(self) -> str:
        return "<lamina.Stack, closed>" if self.closed else f"<lamina.Stack of {self.shape} {self.dtype}>"


class Edit(_StackLock):
    """Sole access to a stack, for a writer that runs beside renders. Its changes are published as one."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._rescales = stack._rescales
        # Read now, so that another thread's `stack.close()` cannot end the edit halfway.
        self._slice_shape = stack.shape[1:]
        own = stack._handle
        self._live_handle = create(library.lamina_stack_edit, library.lamina_edit_release, own, keep=own)

    def _check_in_host_memory(self) -> None:
        if isinstance(self._handle.keep.keep, DeviceVoxels):
            raise InvalidArgument("a stack on a GPU has the slices of its tensor; write to that, and call mark_changed")

    def _prepare(self, array: Array, rescale: ArrayLike) -> tuple[Array, _structs.Slice]:
        stack = self._stack
        if stack._layout.order[0] != 0:
            raise InvalidArgument("this stack's memory is not in slices along its first axis; make it of a list")
        voxel_type = stack._voxel_type
        try:
            image = image_in(stack._layout, as_array(array, False), voxel_type, self._slice_shape)
            return image, slice_of(image, voxel_type, numbers(rescale, (2,), "rescale").tolist())
        except NeedsCopy as error:
            raise InvalidArgument(f"{error.cause}; give a slice of the stack's own type and memory order") from None

    def replace(self, index: int, array: Array, *, rescale: ArrayLike | None = None) -> None:
        """Points a slice at another array, without a copy. Without `rescale`, the slice keeps its old one."""
        self._check_in_host_memory()
        if not 0 <= index < len(self._rescales):
            raise InvalidArgument(f"there is no slice {index} in a stack of {len(self._rescales)} slices")
        image, described = self._prepare(array, self._rescales[index] if rescale is None else rescale)
        handle = self._handle
        images = handle.keep.keep
        # Held from before the call, in case Ctrl-C comes right after it.
        images.append(image)
        status = library.lamina_edit_replace(handle, int32(index), byref(described))
        if status == 0:
            images[index] = image
            self._rescales[index] = [described.slope, described.intercept]
        images.pop()
        check(status)

    def append(self, array: Array, *, position_mm: ArrayLike | None = None, rescale: ArrayLike | None = None) -> None:
        """Adds a slice without a copy. By default it goes one step past the last, and has that one's rescale."""
        self._check_in_host_memory()
        image, described = self._prepare(array, self._rescales[-1] if rescale is None else rescale)
        handle, stack = self._handle, self._stack
        place = None
        if position_mm is not None:
            offset = 0 if stack._steps is None else stack._layout.column_offset(stack._steps, image.shape[1])
            place = _structs.Triple(*(numbers(position_mm, (3,), "position_mm") + offset))
        handle.keep.keep.append(image)
        status = library.lamina_edit_append(handle, byref(described), place)
        if status != 0:
            handle.keep.keep.pop()
        check(status)
        self._rescales.append([described.slope, described.intercept])
