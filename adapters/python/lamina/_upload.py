"""Uploads stacks to the GPU, for your own kernels. A `Renderer` uploads by itself."""

from __future__ import annotations

from ctypes import byref, c_int32, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any, Sequence

import numpy as np

from . import _structs
from ._conversion import (
    Normalization, check_type, conversion_of, default_element, strides_for, tensor_shape, view_for)
from ._device import Device, device_of
from ._device_array import check_writable, stream_address
from ._errors import InvalidArgument
from ._layout import DTYPES, RGB, Array, Layout
from ._native import Handle, Resource, check, enum_index, create, decode, handle_of, int32, library
from ._stack import Stack
from ._tensor import Tensor, array_and_stream

STRATEGIES = ("auto", "ring", "packed", "gather", "batch")


def _stream(stream: Any) -> c_void_p:
    return c_void_p(stream_address(stream))


@dataclass(frozen=True)
class UploadReport:
    """What one upload did, and why it took as long as it did."""

    strategy: str
    reason: str
    slices: int
    bytes_in: int
    bytes_on_wire: int
    total_ms: float
    bottleneck: str


@dataclass(frozen=True)
class Texture:
    """CUDA's handles, for a CuPy `RawKernel` or the like. Valid while their ticket is open."""

    #: A cudaTextureObject_t that filters; times `linear_scale` it gives stored numbers.
    linear: int
    linear_scale: float
    #: A cudaTextureObject_t that gives texels exactly.
    nearest: int
    #: A cudaEvent_t.
    ready_event: int
    #: Columns, rows and slices.
    size: tuple[int, ...]
    #: The 3 x 4 matrix from LPS millimetres to column, row and slice; `None` if the slices are unevenly placed.
    to_grid: Array | None


@dataclass(frozen=True)
class _LastUpload:
    device: Device
    voxel_type: int
    layout: Layout
    axes: str


class DeviceVolume(Resource):
    """A stack's voxels on one GPU. It starts empty, and is never evicted.

    Args:
        capacity: Room for this many slices, for a stack that will grow.
        double_buffered: Lets an upload run while the previous ticket's array is sampled.
    """

    def __init__(self, *, capacity: int = 0, double_buffered: bool = False) -> None:
        options = _structs.VolumeOptions(capacity=int32(capacity), double_buffered=bool(double_buffered))
        self._live_handle = create(library.lamina_volume_create, library.lamina_volume_release, byref(options))
        self._sent: _LastUpload | None = None

    @property
    def device_bytes(self) -> int:
        count = c_uint64()
        check(library.lamina_volume_get_device_bytes(self._handle, byref(count)))
        return count.value

    def _last_upload(self) -> _LastUpload:
        if self._sent is None:
            raise InvalidArgument("nothing has been uploaded to this volume")
        return self._sent

    def _size(self) -> tuple[int, int, int]:
        """Slices, rows and columns."""
        size = (c_int32 * 3)()
        check(library.lamina_volume_get_size(self._handle, size))
        return size[2], size[1], size[0]

    def download(self) -> Array:
        """Waits for the last upload, and returns its stored numbers, with the axes of `Stack.to_numpy`."""
        sent, (depth, height, width) = self._last_upload(), self._size()
        result = np.empty((depth, height, width, *[3] * (sent.voxel_type == RGB)), DTYPES[sent.voxel_type])
        check(library.lamina_volume_download(self._handle, 0, depth, c_void_p(result.ctypes.data),
                                             c_size_t(result.nbytes)))
        return sent.layout.restore(result, sent.axes)


class Ticket(Resource):
    """An upload in progress, from `Uploader.upload`. Closing or dropping it waits until the source is free."""

    @classmethod
    def _of(cls, handle: Handle) -> Ticket:
        ticket = cls()
        ticket._live_handle = handle
        return ticket

    def wait_source_free(self) -> None:
        """Returns once the arrays may be written to."""
        check(library.lamina_ticket_wait_source_free(self._handle))

    def wait(self) -> None:
        """Returns once the volume can be sampled."""
        check(library.lamina_ticket_wait(self._handle))

    def is_ready(self) -> bool:
        ready = c_int32()
        check(library.lamina_ticket_is_ready(self._handle, byref(ready)))
        return bool(ready)

    def enqueue_wait(self, stream: Any) -> None:
        """Makes later work on a stream, of PyTorch or CuPy or by its address, wait for the volume."""
        check(library.lamina_ticket_enqueue_wait(self._handle, _stream(stream)))

    def protect_until_done(self, stream: Any) -> None:
        """Makes later uploads to the volume, and its release, wait for the work that is now queued on `stream`."""
        check(library.lamina_ticket_protect_until_done(self._handle, _stream(stream)))

    def texture(self) -> Texture:
        own = _structs.Texture()
        check(library.lamina_ticket_get_texture(self._handle, byref(own)))
        return Texture(own.linear, own.linear_scale, own.nearest, own.ready_event or 0,
                       (own.width, own.height, own.depth),
                       np.array([list(row) for row in own.to_grid]) if own.is_regular else None)

    def report(self) -> UploadReport:
        """Waits for the upload to finish, and returns its report."""
        own, handle = _structs.UploadReport(), self._handle
        check(library.lamina_ticket_get_report(handle, byref(own)))
        return UploadReport(STRATEGIES[own.strategy], decode(own.reason), own.slices, own.bytes_in, own.bytes_on_wire,
                            own.total_ms, decode(own.bottleneck))


class Uploader(Resource):
    """Sends stacks to one GPU. Reuse it, as it tunes itself from its own timings.

    Args:
        strategy: "auto", "ring", "packed", "gather" or "batch".
        threads: The most threads to use; 0 for all cores.
        gpu_is_busy: Prefers the copy engines, as other work needs the GPU's cores.
    """

    def __init__(self, device: Device | int | None = None, *, strategy: str = "auto", threads: int = 0,
                 gpu_is_busy: bool = False) -> None:
        options = _structs.UploadOptions(strategy=enum_index(strategy, STRATEGIES, "strategy"), threads=int32(threads),
                                         gpu_is_busy=bool(gpu_is_busy))
        self.device = device_of(device)
        self._live_handle = create(library.lamina_uploader_create, library.lamina_uploader_release, self.device._handle,
                                   byref(options))

    def upload(self, stack: Stack, volume: DeviceVolume | Tensor, *, stream: Any = None, dtype: Any = None,
               rescaled: bool | None = None, clamp: Sequence[float] | None = None,
               normalize: Normalization = None) -> Ticket:
        """Starts sending what `volume` lacks, in the order of `stream` if there is one, and does not wait.

        A `Tensor` is filled as by `to_device`, which explains the last four arguments.
        """
        source = handle_of(stack, Stack)
        if isinstance(volume, Tensor):
            conversion, shape = conversion_of([stack], rescaled, clamp, normalize), tensor_shape(stack)
            array, stream = array_and_stream(volume, stream)
            check_writable(array.foreign)
            check_type(array, dtype, default_element([stack], conversion))
            return self._start(stack, view_for(stack, array, shape, strides_for(array, shape)), conversion, stream)
        if dtype is not None or rescaled or clamp is not None or normalize:
            raise InvalidArgument("a DeviceVolume holds the stored numbers; to convert them, upload to a Tensor")
        # An upload leaves the caches cold, so all that can wait runs after the call, while the last copies fly.
        handle = create(library.lamina_upload, library.lamina_ticket_release, self._handle, source,
                        handle_of(volume, DeviceVolume), None if stream is None else _stream(stream), keep=source)
        volume._sent = _LastUpload(self.device, stack._voxel_type, stack._layout, stack._axes)
        return Ticket._of(handle)

    def _start(self, stack: Stack, buffer: Handle, conversion: _structs.Conversion, stream: Any) -> Ticket:
        source = stack._handle
        return Ticket._of(create(library.lamina_upload_to_buffer, library.lamina_ticket_release, self._handle,
                                 byref(c_void_p(source.address)), 1, buffer, byref(conversion),
                                 None if stream is None else _stream(stream), keep=(source, buffer)))


class Registration(Resource):
    """Page-locks a stack's present arrays, so that the GPU reads them in place. It pays after dozens of uploads."""

    def __init__(self, stack: Stack, device: Device | int | None = None) -> None:
        source = stack._handle
        if stack.device is not None:
            raise InvalidArgument("this stack is on a GPU, so it has no pages to lock")
        self._live_handle = create(library.lamina_pinned_register, library.lamina_pinned_release,
                                   device_of(device)._handle, source, keep=list(source.keep))


_uploaders: dict[int | None, Uploader] = {}


def default_uploader(device: Device | int | None) -> Uploader:
    key = device.index if isinstance(device, Device) else device
    if key not in _uploaders:
        opened = device_of(device)
        _uploaders[key] = _uploaders[opened.index] = _uploaders.get(opened.index) or Uploader(opened)
    return _uploaders[key]


def upload(stack: Stack, volume: DeviceVolume | None = None, *, device: Device | int | None = None) -> DeviceVolume:
    """Brings `volume`, or a new one, up to date with the stack, and waits for that."""
    uploader = default_uploader(device)
    volume = DeviceVolume() if volume is None else volume
    with uploader.upload(stack, volume) as ticket:
        ticket.wait()
    return volume
