"""Stacks from files."""

from __future__ import annotations

import os
import sys
from ctypes import Array, byref, c_char_p, c_int32, c_void_p
from dataclasses import dataclass
from typing import Any, Union

from numpy.typing import ArrayLike

from . import _structs
from ._channels import Channel, Channels
from ._errors import InvalidArgument
from ._layout import Vector, numbers
from ._native import (
    Handle, LIBRARY_PATH, Resource, call_with_warnings, check, create, decode, encode, int32, interruptible, library,
    text_array, warn_caller)
from ._stack import Stack

Path = Union[str, bytes, "os.PathLike[str]"]
#: Ranges along z, y and x, as `numpy.s_[10:20, :512, :512]` makes.
Box = Union[slice, tuple[slice, ...]]
_MAX_SKIPPED_WARNINGS = 5


def decoder_command() -> Array[c_char_p]:
    """The command of a decoder process, which isolates codec crashes. Empty in an embedded Python."""
    if not os.path.basename(sys.executable or "").startswith("python"):
        return (c_char_p * 1)()
    serve = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).lamina_serve_decoder())"
    return text_array(map(os.fsencode, (sys.executable, "-I", "-S", "-c", serve, LIBRARY_PATH)))


@dataclass(frozen=True)
class Level:
    """One resolution of a series that is stored in chunks."""

    #: Slices, rows and columns, of the level and of each chunk.
    shape: tuple[int, ...]
    chunk_shape: tuple[int, ...]
    #: Along x, y and z, in millimetres.
    spacing_mm: Vector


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
    #: The channels' names, which may be empty texts; none unless it has several, or is from a microscope.
    channels: tuple[str, ...] = ()
    #: How many time points there are. `frames` counts each channel of each time point.
    times: int = 1
    #: The finest first; none unless it is stored in chunks.
    levels: tuple[Level, ...] = ()


@dataclass(frozen=True)
class Attribute:
    """One DICOM attribute of an image."""

    #: The group in the high 16 bits and the element in the low, as in 0x00180050.
    tag: int
    #: Such as "Slice Thickness"; empty for a private or unknown tag.
    name: str
    vr: str
    #: One line. A long value is cut short, and a binary value is given only by its length.
    value: str
    #: How many sequences enclose it. A sequence's items, and their attributes, follow it in the list.
    depth: int


class Catalog(Resource):
    """What a file, a folder, a zip archive or the URL of an OME-Zarr store holds. Opening reads headers only.

    Args:
        spacing_mm: Replaces the spacing in the files, along x, y and z.
        confined: Refuses a header that names a data file outside its folder. Set it for files that someone else sent.
        cache_bytes: The bound of the cache for OME-Zarr's chunks; 0 for 1 GiB.

    Attributes:
        series: The largest volume first.
        skipped: The files that are in no series, each with its cause.
    """

    def __init__(self, path: Path, *, spacing_mm: ArrayLike | None = None, confined: bool = False,
                 threads: int = 0, cache_bytes: int = 0) -> None:
        if not 0 <= cache_bytes < 2**63:
            raise InvalidArgument(f"a cache cannot have {cache_bytes} bytes")
        options = _structs.OpenOptions(threads=int32(threads), confined=bool(confined), cache_bytes=int(cache_bytes))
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
                      tuple(decode(info.warnings).splitlines()), bool(info.has_palette),
                      tuple(decode(self._channel(index, one).name) for one in range(info.channel_count)), info.times,
                      tuple(self._level(index, one) for one in range(info.level_count)))

    def _channel(self, series: int, index: int) -> _structs.ChannelInfo:
        info = _structs.ChannelInfo()
        check(library.lamina_catalog_get_channel(self._handle, series, index, byref(info)))
        return info

    def _level(self, series: int, index: int) -> Level:
        info = _structs.LevelInfo()
        check(library.lamina_catalog_get_level(self._handle, series, index, byref(info)))
        x, y, z = info.spacing_mm
        return Level(tuple(info.size[::-1]), tuple(info.chunk[::-1]), (x, y, z))

    def _frame(self, series: int, time: int, channel: int) -> int:
        frame = c_int32()
        check(library.lamina_catalog_get_frame(self._handle, int32(series), int32(time), channel, byref(frame)))
        return frame.value

    def _load_options(self, series: int, level: int, box: Box | None, **fields: Any) -> _structs.LoadOptions:
        options = _structs.LoadOptions(series=int32(series), level=int32(level), decoder_command=decoder_command(),
                                       **fields)
        # The library says what is wrong with a series or a level that is not there.
        if box is None or not 0 <= series < len(self.series):
            return options
        levels = self.series[series].levels
        shape = levels[level].shape if 0 <= level < len(levels) else self.series[series].shape
        ranges = box if isinstance(box, tuple) else (box,)
        if len(ranges) > 3 or not all(isinstance(one, slice) and one.step in (None, 1) for one in ranges):
            raise InvalidArgument("a box is up to three ranges with no step, such as numpy.s_[10:20, :512, :512]")
        taken = [range(size)[one] for size, one in zip(shape, (*ranges, slice(None), slice(None), slice(None)))][::-1]
        if not all(taken):
            raise InvalidArgument(f"the box holds no voxel of the level, whose shape is {shape}")
        options.box_first, options.box_count = tuple(one.start for one in taken), tuple(map(len, taken))
        return options

    def attributes(self, series: int = 0, *, slice: int = 0, frame: int = 0) -> list[Attribute]:
        """The DICOM attributes of the image that holds a slice, in the file's order. They may identify the patient.

        Slices count as in the loaded stack. Other formats than DICOM have no attributes.
        """
        listed = create(library.lamina_catalog_read_attributes, library.lamina_attributes_release, self._handle,
                        int32(series), int32(frame), int32(slice))
        count, one, found = c_int32(), _structs.Attribute(), []
        check(library.lamina_attributes_get_count(listed, byref(count)))
        for index in range(count.value):
            check(library.lamina_attributes_get(listed, index, byref(one)))
            found.append(Attribute(one.tag, decode(one.name), decode(one.vr), decode(one.value), one.depth))
        return found

    def load(self, series: int = 0, *, frame: int = 0, suv: bool = False, map_large_files: bool = False,
             threads: int = 0, palette_indices: bool = False, level: int = 0, box: Box | None = None,
             as_needed: bool = False) -> Stack:
        """Decodes one frame of one series, PET in body-weight SUV if `suv`, with a `ScanWarning` for each problem.

        With `map_large_files`, 64 MiB or more of uncompressed voxels are mapped and may exceed RAM; but Python is then
        killed by SIGBUS if the file is cut short while the stack lives.

        With `palette_indices`, pictures that have a palette load as a label map of its indices, and not in colour.

        `level` is one of a pyramid's, and `box` a part of it, such as `numpy.s_[10:20, :512, :512]`. With `as_needed`
        and neither of those, a pyramid is not read yet. Each picture of it then reads only what it shows.
        """
        options = self._load_options(
            series, level, box, frame=int32(frame), threads=int32(threads), suv=bool(suv), as_needed=bool(as_needed),
            map_large_files=bool(map_large_files), palette_indices=bool(palette_indices))
        stack = Handle(library.lamina_stack_release)
        call_with_warnings(options, library.lamina_catalog_load, self._handle, byref(options), stack.result)
        return Stack._adopt(stack, is_pyramid=bool(self.series[series].levels))

    def load_channels(self, series: int = 0, *, time: int = 0, level: int | None = None, box: Box | None = None,
                      map_large_files: bool = False, threads: int = 0) -> Channels:
        """All channels of one time point, with the names, colours and ranges that the file gives them.

        A pyramid is read as needed, unless `level` or `box` is given. See `load`.
        """
        options = self._load_options(series, level or 0, box, frame=self._frame(series, time, 0),
                                     as_needed=level is None, map_large_files=bool(map_large_files),
                                     threads=int32(threads))
        own = self.series[series]
        addresses = (c_void_p * max(1, len(own.channels)))()
        try:
            call_with_warnings(options, library.lamina_catalog_load_channels, self._handle, byref(options), addresses,
                               len(addresses))
        finally:
            handles = [Handle(library.lamina_stack_release, address=address) for address in addresses]
        channels = []
        for index, handle in enumerate(handles):
            info = self._channel(series, index) if own.channels else _structs.ChannelInfo(color=0xFFFFFF)
            stack = Stack._adopt(handle, is_pyramid=bool(own.levels))
            channels.append(Channel(stack, decode(info.name), f"#{info.color:06X}"))
            channels[-1]._file_range = (info.low, info.high)
        return Channels._of(channels)


def _warn_of_skipped(catalog: Catalog) -> None:
    listed, rest = catalog.skipped[:_MAX_SKIPPED_WARNINGS], catalog.skipped[_MAX_SKIPPED_WARNINGS:]
    if rest:
        listed.append(f"{len(catalog.skipped):,} files were skipped in all; Catalog(path).skipped lists them")
    warn_caller("\n".join(listed))


def load(path: Path, series: int | None = None, *, frame: int | None = None, suv: bool = False,
         spacing_mm: ArrayLike | None = None, confined: bool = False, map_large_files: bool = False, threads: int = 0,
         palette_indices: bool = False, level: int = 0, box: Box | None = None, as_needed: bool = False,
         cache_bytes: int = 0) -> Stack:
    """`Catalog(path).load(series)`. By default it takes the first frame of the largest series.

    It also gives a `ScanWarning` for skipped files, and if a default leaves out other series or channels.
    """
    with Catalog(path, spacing_mm=spacing_mm, confined=confined, threads=threads, cache_bytes=cache_bytes) as catalog:
        _warn_of_skipped(catalog)
        if series is None and len(catalog.series) > 1:
            warn_caller(f"took the largest of {len(catalog.series)} series; choose one with series=N, from "
                        "Catalog(path).series")
        series = 0 if series is None else series
        stack = catalog.load(series, frame=0 if frame is None else frame, suv=suv, map_large_files=map_large_files,
                             threads=threads, palette_indices=palette_indices, level=level, box=box,
                             as_needed=as_needed)
        channel_count = len(catalog.series[series].channels)
        if frame is None and channel_count > 1:
            warn_caller(f"took the first of {channel_count} channels; use lamina.load_channels for all of them, or "
                        "choose one with frame=N")
        return stack


def load_channels(path: Path, series: int = 0, *, time: int = 0, level: int | None = None, box: Box | None = None,
                  spacing_mm: ArrayLike | None = None, confined: bool = False, map_large_files: bool = False,
                  threads: int = 0, cache_bytes: int = 0) -> Channels:
    """`Catalog(path).load_channels(series)`, with a `ScanWarning` for skipped files too."""
    with Catalog(path, spacing_mm=spacing_mm, confined=confined, threads=threads, cache_bytes=cache_bytes) as catalog:
        _warn_of_skipped(catalog)
        return catalog.load_channels(series, time=time, level=level, box=box, map_large_files=map_large_files,
                                     threads=threads)


def phantom() -> Stack:
    """A synthetic chest CT, for trying Lamina without a scan."""
    return Stack._adopt(create(library.lamina_stack_phantom, library.lamina_stack_release))
