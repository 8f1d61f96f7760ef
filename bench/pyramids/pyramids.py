"""Times pictures of a very large OME-Zarr store, and whole reads beside zarr-python. Usage: pyramids.py FOLDER [ROUNDS]

It needs zarr 3, the package lamina, and the program lamina on the PATH. It writes its stores, about 2 GiB, into FOLDER,
and keeps them for the next run. The files are read from the page cache.
"""

from __future__ import annotations

import importlib
import itertools
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Callable

import numpy as np

import lamina

zarr: Any = importlib.import_module("zarr")

SHAPE, CHUNK, LEVELS, VOXEL_UM = (2048, 16384, 16384), (32, 128, 128), 8, 0.5
#: Each level stores at most this much of its middle, so the levels from 4 on are whole.
STORED = (128, 1280, 1280)
WHOLE_SHAPE = (512, 1024, 1024)
CACHE_MIB = 512
#: A plane through the middle of a slice, at one voxel for each pixel.
ZOOMED_SLICE = ["--slice", "1040", "--zoom", str(16 * 1.04)]


def specimen(ranges: list[range], step: int, channel: int) -> Any:
    """Bright cells and their noise on a dim background. `step` is a voxel's size at level 0."""
    z, y, x = (np.cos((np.array(own, np.float32) * step + 90 * channel) / period) * np.cos(np.array(own) * step / 9)
               ** (2 if step < 8 else 0) for own, period in zip(ranges, (60, 110, 130)))
    cells = np.maximum(0, 6000 * z[:, None, None] * np.outer(y, x).astype(np.float32) - 1500).astype(np.uint16)
    return cells + np.random.default_rng(ranges[0].start).integers(100, 132, cells.shape, np.uint16)


def describe(group: Any, axes: str, levels: int) -> None:
    named = [{"name": axis, "type": "channel"} if axis == "c" else {"name": axis, "type": "space", "unit": "micrometer"}
             for axis in axes]
    datasets = [{"path": str(level), "coordinateTransformations": [
        {"type": "scale", "scale": [1 if axis == "c" else VOXEL_UM * 2**level for axis in axes]}]}
        for level in range(levels)]
    group.attrs["ome"] = {"version": "0.5", "multiscales": [{"axes": named, "datasets": datasets}]}


def write_sparse_store(path: Path) -> None:
    group = zarr.open_group(path, mode="w")
    blosc = zarr.codecs.BloscCodec(cname="zstd", clevel=1, shuffle="shuffle")
    for level in range(LEVELS):
        shape = [size >> level for size in SHAPE]
        array = group.create_array(str(level), shape=(3, *shape), dtype="u2", chunks=(1, *CHUNK), compressors=blosc)
        z, y, x = (range(max(0, size - most) // 2, min(size, (size + most) // 2)) for size, most in zip(shape, STORED))
        for channel, first in itertools.product(range(3), z[::CHUNK[0]]):
            slab = range(first, min(z.stop, first + CHUNK[0]))
            array[channel, slab.start:slab.stop, y.start:y.stop, x.start:x.stop] = specimen(
                [slab, y, x], 2**level, channel)
    describe(group, "czyx", LEVELS)


def write_whole_store(path: Path, compressor: Any) -> None:
    group = zarr.open_group(path, mode="w")
    array = group.create_array("0", shape=WHOLE_SHAPE, dtype="u2", chunks=CHUNK, compressors=compressor)
    for z in range(0, WHOLE_SHAPE[0], CHUNK[0]):
        array[z:z + CHUNK[0]] = specimen([range(z, z + CHUNK[0]), range(WHOLE_SHAPE[1]), range(WHOLE_SHAPE[2])], 1, 0)
    describe(group, "zyx", 1)


def is_written(path: Path) -> bool:
    return (path / "zarr.json").exists() and "multiscales" in (path / "zarr.json").read_text()


def seconds(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def render(store: Path, flags: list[str]) -> str:
    words = ["lamina", "render", str(store), "-o", str(store.with_name("picture.png")), "--timings", *flags]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def touched_bytes(store: Path) -> int:
    """Of the chunks that the zoomed slice passes through, which covers the middle 1024 x 1024 voxels."""
    rows = range((SHAPE[1] // 2 - 512) // CHUNK[1], (SHAPE[1] // 2 + 511) // CHUNK[1] + 1)
    places = itertools.product(range(3), [int(ZOOMED_SLICE[1]) // CHUNK[0]], rows, rows)
    return sum(store.joinpath("0", "c", *map(str, place)).stat().st_size for place in places)


def browse(store: Path) -> None:
    """Scrolls, pans, zooms and turns, until far more has been read than the cache holds."""
    image = lamina.load_channels(store, cache_bytes=CACHE_MIB << 20)
    middle = np.array(SHAPE[::-1]) * VOXEL_UM / 2000
    for step in range(60):
        camera = {"zoom": 2 ** (step % 5), "target_mm": middle + [0.01 * (step % 7), 0, 0.002 * (step - 30)]}
        lamina.render(image, plane=("xy", "xz", "yz")[step % 3], camera=camera)
        if step % 6 == 0:
            lamina.render(image, size=(512, 512), camera={**camera, "direction": [step / 60, 0, 1]})
    # Not from getrusage, whose peak includes that of the parent.
    print(int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1024)


def time_pictures(store: Path, rounds: int) -> None:
    cases: dict[str, list[str]] = {"first picture": [], "zoomed slice": ZOOMED_SLICE}
    for name, flags in cases.items():
        report = render(store, flags)
        median = statistics.median(seconds(lambda: render(store, flags)) for _ in range(rounds))
        [(level, fetched_mib)] = re.findall(r"level +(\d+) .*\(([\d.]+) MiB", report)
        print(f"{name:<28}{median:6.2f} s   level {level}, {fetched_mib} MiB fetched")
    print(f"{'bytes read over touched':<28}{float(fetched_mib) * 2**20 / touched_bytes(store):6.2f}")
    peak = subprocess.run([sys.executable, __file__, "--browse", store], check=True, capture_output=True, text=True)
    print(f"{'peak memory while browsing':<28}{int(peak.stdout):6} MiB, with a cache of {CACHE_MIB} MiB")


def time_whole_read(name: str, store: Path, rounds: int) -> None:
    if not np.array_equal(lamina.load(store).to_numpy(rescaled=False), zarr.open_array(store / "0", mode="r")[:]):
        sys.exit("the two readers disagree")
    pairs = [(seconds(lambda: lamina.load(store)), seconds(lambda: zarr.open_array(store / "0", mode="r")[:]))
             for _ in range(rounds)]
    own, peer = (statistics.median(times) for times in zip(*pairs))
    print(f"{'1 GiB of ' + name:<28}{own:6.2f} s   zarr-python {peer:.2f} s, {peer / own:.2f}x")


def main(folder: Path, rounds: int) -> None:
    sparse = folder / "sparse.ome.zarr"
    if not is_written(sparse):
        write_sparse_store(sparse)
    time_pictures(sparse, rounds)
    compressors = {"blosc": zarr.codecs.BloscCodec(cname="lz4", shuffle="shuffle"), "zstd": zarr.codecs.ZstdCodec()}
    for name, compressor in compressors.items():
        store = folder / f"{name}.ome.zarr"
        if not is_written(store):
            write_whole_store(store, compressor)
        time_whole_read(name, store, rounds)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    if sys.argv[1] == "--browse":
        browse(Path(sys.argv[2]))
    else:
        main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) == 3 else 3)
