"""Pictures, and their way to NumPy, PyTorch, CuPy and Jupyter."""

from __future__ import annotations

from ctypes import byref, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _dlpack, _structs
from ._errors import InvalidArgument
from ._files import Path
from ._layout import Array
from ._native import ForeignMemory, Handle, Resource, check, decode, int32, library
from ._picture import png_of, write_picture

BACKENDS = ("auto", "cuda", "cpu", "reference")
_PIXELS, _DEPTH, _VALUES = 0, 1, 256
_DLPACK_CPU, _DLPACK_CUDA = 1, 2


def _info(frame: Handle) -> _structs.FrameInfo:
    info = _structs.FrameInfo()
    check(library.lamina_frame_get_info(frame, byref(info)))
    return info


@dataclass(frozen=True)
class FrameReport:
    """How a frame was made."""

    backend: str
    reason: str
    #: The bytes of voxels that were uploaded for this frame.
    bytes_in: int
    upload_ms: float
    prepare_ms: float
    cast_ms: float
    #: What may make the picture mislead.
    warnings: tuple[str, ...]
    #: The level of a pyramid that it shows; 0 is the finest.
    level: int = 0


class Plane(Resource):
    """A frame's colours, depths or values, one for each pixel, with the top row first.

    `numpy.asarray` gives a read-only view in host memory. `torch.from_dlpack` and `cupy.from_dlpack` give one where the
    picture is, so on the GPU if that drew it; do not write to it. Each waits for the picture, and outlives this object.
    With `copy=True` they give a copy, which you may write to.
    """

    def __init__(self, frame: Handle, plane: int) -> None:
        self._live_handle = frame
        self._plane = plane

    @property
    def shape(self) -> tuple[int, ...]:
        """Rows and columns; before them the poses of a batch, and after them 4 for colours. Waits for the picture."""
        info = _info(self._handle)
        rows = (info.pose_count, info.height // info.pose_count) if info.pose_count else (info.height,)
        return (*rows, info.width, *[4] * (self._plane == _PIXELS))

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> Array:
        handle, data = self._handle, c_void_p()
        check(library.lamina_frame_get_host_plane(handle, self._plane, byref(data)))
        typestr = "|u1" if self._plane == _PIXELS else "<f4"
        view = np.asarray(ForeignMemory(handle, data.value, self.shape, typestr, writable=False))
        return np.array(view, dtype) if copy else np.asarray(view, dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        index = _info(self._handle).device_index
        return (_DLPACK_CPU, 0) if index < 0 else (_DLPACK_CUDA, index)

    def __dlpack__(self, *, stream: Any = None, max_version: Any = None, dl_device: tuple[int, int] | None = None,
                   copy: bool | None = None) -> object:
        # The picture is complete when this returns, so no stream has to wait for it.
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(dl_device)
        if wanted not in (own, (_DLPACK_CPU, 0)):
            raise BufferError("a frame can be exported where it is, or in host memory; move the tensor that you get")
        if wanted != own and copy is not None and not copy:
            raise BufferError("the frame is on the GPU, and cannot reach host memory without a copy")
        tensor = c_void_p()
        export = library.lamina_frame_copy_to_dlpack if copy else library.lamina_frame_to_dlpack
        check(export(self._handle, self._plane, wanted != own, byref(tensor)))
        return _dlpack.make_capsule(tensor)

    def __repr__(self) -> str:
        name = f"lamina.{type(self).__name__}"
        return f"<{name}, closed>" if self.closed else f"<{name} of {self.shape}>"


class Frame(Plane):
    """A picture of rows x columns x 8-bit red, green, blue and straight alpha, which a GPU may still be drawing.

    See `Plane` for the ways to its pixels. Jupyter shows it.
    """

    def __init__(self, frame: Handle, value_planes: int = 0) -> None:
        super().__init__(frame, _PIXELS)
        self._value_planes = value_planes

    @property
    def depth(self) -> Plane:
        """Millimetres along each ray to what it shows; infinity for the background. Render with `depth=True`."""
        if library.lamina_frame_get_device_plane(self._handle, _DEPTH, byref(c_void_p())) != 0:
            self.wait()  # which raises if the GPU is the cause
            raise InvalidArgument("this frame has no depth; render with depth=True")
        return Plane(self._handle, _DEPTH)

    def values(self, volume: int = 0) -> Plane:
        """Each pixel's value before any window, as float32. Render with `values=True`.

        `volume` is 0 for the main stack, and 1 + i for `volumes[i]`. A value is NaN where the ray meets nothing of that
        volume. In "xray", volume 0 has the integral over all material, which is 0 for a ray that meets none.
        """
        handle, index = self._handle, int32(volume)
        if self._value_planes == 0:
            raise InvalidArgument("this frame has no values; render with values=True")
        if not 0 <= index < self._value_planes:
            raise InvalidArgument(f"this frame has no volume {index}; use 0 to {self._value_planes - 1}")
        return Plane(handle, _VALUES + index)

    def wait(self) -> None:
        """Returns once the picture is complete, without fetching it."""
        check(library.lamina_frame_wait(self._handle))

    def report(self) -> FrameReport:
        """Waits for the picture, and returns its back end, times and warnings."""
        handle = self._handle
        info = _info(handle)
        return FrameReport(BACKENDS[info.backend], decode(info.reason), info.bytes_in, info.upload_ms,
                           info.prepare_ms, info.cast_ms, tuple(decode(info.warnings).splitlines()), info.level)

    def _rows(self) -> Array:
        pixels = np.asarray(self)
        return pixels.reshape(-1, *pixels.shape[-2:])

    def to_png(self) -> bytes:
        """The bytes of a PNG file. The radiographs of a batch lie one below the other."""
        return png_of(self._rows())

    def save(self, path: Path, *, dpi: float | None = None, quality: int = 90) -> None:
        """Writes .png, .tif or .jpg. The file appears whole or not at all."""
        write_picture(path, self._rows(), dpi, quality)

    def _repr_png_(self) -> bytes | None:
        return None if self.closed else self.to_png()
