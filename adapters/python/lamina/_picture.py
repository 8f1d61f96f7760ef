"""Finished pictures in host memory, and their files."""

from __future__ import annotations

import os
import struct
import zlib
from ctypes import byref, c_void_p

import numpy as np
from numpy.typing import DTypeLike

from . import _structs
from ._files import Path
from ._layout import Array
from ._native import ForeignMemory, Handle, check, decode, encode, int32, library, warn_caller


def png_of(pixels: Array) -> bytes:
    """The bytes of a PNG file of rows x columns x 4. It needs no library, so every build can show a frame."""
    height, width = pixels.shape[:2]

    def chunk(name: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    # Each row begins with its filter, which is none.
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))
    return b"".join((b"\x89PNG\r\n\x1a\n", chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)),
                     chunk(b"IDAT", zlib.compress(rows.tobytes(), 3)), chunk(b"IEND", b"")))


def write_picture(path: Path, pixels: Array, dpi: float | None, quality: int) -> None:
    """`pixels` are rows x columns x 4, with no padding."""
    options = _structs.PictureFileOptions(dpi=float(dpi or 0), quality=int32(quality))
    check(library.lamina_write_picture(encode(os.fsencode(path)), pixels.shape[1], pixels.shape[0],
                                       c_void_p(pixels.ctypes.data), byref(options)))


class Picture:
    """A figure. `numpy.asarray` gives rows x columns x 8-bit red, green, blue and alpha, and Jupyter shows it.

    Attributes:
        dpi: The resolution that `save` states, or `None`.
    """

    def __init__(self, handle: Handle, dpi: float | None) -> None:
        info = _structs.PictureInfo()
        check(library.lamina_picture_get_info(handle, byref(info)))
        self.dpi = dpi
        self.shape = (info.height, info.width, 4)
        self._pixels: Array = np.asarray(ForeignMemory(handle, info.pixels, self.shape, "|u1", writable=False))
        warn_caller(decode(info.warnings))

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> Array:
        return np.array(self._pixels, dtype) if copy else np.asarray(self._pixels, dtype)

    def save(self, path: Path, *, quality: int = 90) -> None:
        """Writes .png, .tif or .jpg. The file appears whole or not at all."""
        write_picture(path, self._pixels, self.dpi, quality)

    def __repr__(self) -> str:
        return f"<lamina.Picture of {self.shape}>"

    def _repr_png_(self) -> bytes:
        return png_of(self._pixels)
