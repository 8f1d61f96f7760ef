"""Stacks from files."""

from __future__ import annotations

import os
import sys
from ctypes import Array, byref, c_char_p, c_int32, c_void_p
from dataclasses import dataclass
from typing import Union

from numpy.typing import ArrayLike

from . import _structs
from ._errors import InvalidArgument
from ._layout import Vector, numbers
from ._native import (
    LIBRARY_PATH, Handle, Resource, check, create, decode, encode, int32, interruptible, library, take_text,
    text_array, warn_caller)
from ._stack import Stack

Path = Union[str, bytes, "os.PathLike[str]"]


def decoder_command() -> Array[c_char_p]:
    """The command of a decoder process, which isolates codec crashes. Empty in an embedded Python."""
    if not os.path.basename(sys.executable or "").startswith("python"):
        return (c_char_p * 1)()
    serve = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).lamina_serve_decoder())"
    return text_array(map(os.fsencode, (sys.executable, "-I", "-S", "-c", serve, LIBRARY_PATH)))


@dataclass(frozen=True)
class Series:
    """One volume, or a time series of them, as far as its headers tell."""

    description: str
    format: str
    modality: str
    #: Slices, rows and columns.
    shape: tuple[int, ...]
    frames: int
    #: Along x, y and z, in millimetres.
    spacing_mm: Vector
    warnings: tuple[str, ...]
    #: The pixels are indices into a palette, which `palette_indices` loads as labels.
    has_palette: bool = False


class Catalog(Resource):
    """What a file, a folder or a zip archive holds. Opening reads headers only.

    Args:
        spacing_mm: Replaces the spacing in the files, along x, y and z.
        confined: Refuses a header that names a data file outside its folder. Set it for files that someone else sent.

    Attributes:
        series: The largest volume first.
        skipped: The files that are in no series, each with its cause.
    """

    def __init__(self, path: Path, *, spacing_mm: ArrayLike | None = None, confined: bool = False,
                 threads: int = 0) -> None:
        options = _structs.OpenOptions(threads=int32(threads), confined=bool(confined))
        if spacing_mm is not None:
            options.spacing_mm = tuple(numbers(spacing_mm, (3,), "spacing_mm"))
            if min(options.spacing_mm) <= 0:
                raise InvalidArgument("each spacing must be above 0")

        def open_catalog(stop: int | None) -> Handle:
            options.stop = stop
            return create(library.lamina_catalog_open, library.lamina_catalog_release, encode(os.fsencode(path)),
                          byref(options))

        self._live_handle = interruptible(open_catalog)
        count, skipped = c_int32(), c_char_p()
        check(library.lamina_catalog_get_series_count(self._live_handle, byref(count)))
        check(library.lamina_catalog_get_skipped(self._live_handle, byref(skipped)))
        self.series = [self._describe(index) for index in range(count.value)]
        self.skipped = decode(skipped.value).splitlines()

    def _describe(self, index: int) -> Series:
        info = _structs.SeriesInfo()
        check(library.lamina_catalog_get_series(self._handle, index, byref(info)))
        x, y, z = info.spacing_mm
        return Series(decode(info.description), decode(info.format), decode(info.modality),
                      (info.depth, info.height, info.width), info.frames, (x, y, z),
                      tuple(decode(info.warnings).splitlines()), bool(info.has_palette))

    def _load(self, series: int, frame: int, suv: bool, map_large_files: bool, threads: int, palette_indices: bool,
              notes: list[str]) -> Stack:
        options = _structs.LoadOptions(series=int32(series), frame=int32(frame), threads=int32(threads), suv=bool(suv),
                                       map_large_files=bool(map_large_files), decoder_command=decoder_command(),
                                       palette_indices=bool(palette_indices))
        stack, text = Handle(library.lamina_stack_release), c_void_p()

        def load_stack(stop: int | None) -> None:
            options.stop = stop
            check(library.lamina_catalog_load(self._handle, byref(options), stack.result, byref(text)))

        interruptible(load_stack)
        warn_caller("\n".join([*notes, take_text(text)]))
        return Stack._adopt(stack)

    def load(self, series: int = 0, *, frame: int = 0, suv: bool = False, map_large_files: bool = False,
             threads: int = 0, palette_indices: bool = False) -> Stack:
        """Decodes one frame of one series, PET in body-weight SUV if `suv`, with a `ScanWarning` for each problem.

        With `map_large_files`, 64 MiB or more of uncompressed voxels are mapped and may exceed RAM; but Python is then
        killed by SIGBUS if the file is cut short while the stack lives.

        With `palette_indices`, pictures that have a palette load as a label map of its indices, and not in colour.
        """
        return self._load(series, frame, suv, map_large_files, threads, palette_indices, [])


def load(path: Path, series: int = 0, *, frame: int = 0, suv: bool = False, spacing_mm: ArrayLike | None = None,
         confined: bool = False, map_large_files: bool = False, threads: int = 0,
         palette_indices: bool = False) -> Stack:
    """`Catalog(path).load(series)`, with a `ScanWarning` for each skipped file too."""
    with Catalog(path, spacing_mm=spacing_mm, confined=confined, threads=threads) as catalog:
        return catalog._load(series, frame, suv, map_large_files, threads, palette_indices, catalog.skipped)


def phantom() -> Stack:
    """A synthetic chest CT, for trying Lamina without a scan."""
    return Stack._adopt(create(library.lamina_stack_phantom, library.lamina_stack_release))
