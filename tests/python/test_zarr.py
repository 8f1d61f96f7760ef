"""OME-Zarr, against zarr-python: reading, writing, and what is wrong with a store."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import lamina
from conftest import BUILD
from stores import edit_json, noise, run, set_attributes, write_image, write_store, zarr

numcodecs = pytest.importorskip("numcodecs")
codecs = zarr.codecs
pytestmark = pytest.mark.filterwarnings("error::lamina.ScanWarning")
VERSIONS = ["0.4", "0.5"]


def voxels_of(image):
    return np.stack([channel.stack.to_numpy(rescaled=False) for channel in image])


@pytest.mark.parametrize("version, options", [
    ("0.4", {"compressors": None}),
    ("0.4", {"compressors": numcodecs.Blosc("lz4", shuffle=2), "order": "F"}),
    ("0.4", {"compressors": numcodecs.Blosc("zstd"), "chunk_key_encoding": {"name": "v2", "separator": "/"}}),
    ("0.4", {"compressors": numcodecs.Zstd(), "dtype": ">u2"}),
    ("0.4", {"compressors": numcodecs.GZip()}),
    ("0.4", {"compressors": numcodecs.Zlib(), "chunks": (3, 5, 7, 30)}),
    ("0.5", {"compressors": None, "chunk_key_encoding": {"name": "v2"}}),
    ("0.5", {"compressors": [codecs.ZstdCodec(checksum=True), codecs.Crc32cCodec()]}),
    ("0.5", {"compressors": [codecs.GzipCodec(), codecs.BloscCodec()],
             "chunk_key_encoding": {"name": "default", "separator": "."}}),
    ("0.5", {"filters": [codecs.TransposeCodec(order=(2, 0, 3, 1))], "serializer": codecs.BytesCodec(endian="big"),
             "chunks": (2, 3, 4, 5)}),
    ("0.5", {"shards": (3, 8, 16, 16)}),
    ("0.5", {"shards": {"shape": (1, 16, 8, 24), "index_location": "start"}, "compressors": codecs.BloscCodec()}),
], ids=str)
def test_reads_what_zarr_python_writes(tmp_path, version, options):
    voxels = noise((3, 11, 19, 21)) * 300
    voxels[:, :8, :16, :16] = 7
    store = write_store(tmp_path / "a.ome.zarr", [voxels], version=version, fill_value=7, **options)
    assert np.array_equal(voxels_of(lamina.load_channels(store, level=0)), voxels)
    assert np.array_equal(voxels_of(lamina.load_channels(store)), voxels)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_reads_each_type(tmp_path, version, dtype):
    voxels = (noise((9, 10), "i2") - (50 if dtype[0] in "if" else 1)).astype(dtype)
    stack = lamina.load(write_store(tmp_path / "a.zarr", [voxels], "yx", version=version))
    assert np.array_equal(stack.to_numpy(), voxels[None])


def test_warns_of_rounded_values_and_fills_with_nan(tmp_path):
    voxels = np.full((9, 9), np.nan)
    voxels[8, 8] = 0.1
    with pytest.warns(lamina.ScanWarning, match="rounded"):
        stack = lamina.load(write_store(tmp_path / "a.zarr", [voxels], "yx", fill_value=np.nan))
    assert np.array_equal(stack.to_numpy()[0], voxels.astype("f4"), equal_nan=True)


@pytest.mark.parametrize("seed", range(12))
def test_any_box_of_any_level_has_its_voxels_and_its_place(tmp_path, seed):
    dice = np.random.default_rng(seed)
    levels = [noise((2, 2, 12 >> level, 20 >> level, 28 >> level), seed=level) for level in range(3)]
    chunks = tuple(dice.integers(1, (3, 3, 9, 9, 9)).tolist())
    shards = {"shards": tuple(2 * size for size in chunks)} if seed % 2 else {}
    store = write_store(tmp_path / "a.zarr", levels, "tczyx", chunks=chunks, scale=[1, 1, 3, 0.5, 0.25], **shards,
                        transforms=[{"type": "translation", "translation": [0, 0, 30, 20, 10]}])
    level, time_point = dice.integers(3), dice.integers(2)
    box = tuple(slice(*sorted(dice.choice(size + 1, 2, replace=False))) for size in levels[level].shape[2:])
    image = lamina.load_channels(store, time=time_point, level=level, box=box)
    assert np.array_equal(voxels_of(image), levels[level][(time_point, slice(None), *box)])
    steps_um = np.array([0.25, 0.5, 3]) * 2**level
    geometry = image[1].stack.geometry
    assert geometry.spacing_mm == pytest.approx(steps_um / 1000)
    assert geometry.origin_mm == pytest.approx(([10, 20, 30] + steps_um * [one.start for one in box[::-1]]) / 1000)


def test_transforms_of_the_whole_image_follow_those_of_a_level_and_may_mirror(tmp_path):
    store = write_store(tmp_path / "a.zarr", [noise((3, 4, 5))], "zyx", version="0.4", scale=[-2, 1, 1],
                        transforms=[{"type": "translation", "translation": [5, 0, 1]}])
    edit_json(store / ".zattrs", lambda own: own["multiscales"][0].update(coordinateTransformations=[
        {"type": "scale", "scale": [10, 10, 10]}, {"type": "translation", "translation": [0, 3, 0]}]))
    assert np.array(lamina.load(store).geometry.slice_positions_mm) * 1000 == pytest.approx(
        np.array([[10, 3, 50], [10, 3, 30], [10, 3, 10]]))


@pytest.mark.parametrize("version", VERSIONS)
def test_channels_have_the_names_colours_and_ranges_of_the_store(tmp_path, version):
    channels = [{"label": "DAPI", "color": "0000FF", "window": {"start": 0, "end": 200}},
                {"label": "GFP", "color": "#00ff00", "window": {"start": 50, "end": 150}}]
    store = write_store(tmp_path / "a.zarr", [np.full((2, 2, 4, 4), 100, "u2")], version=version,
                        attributes={"omero": {"channels": channels}})
    [series] = json.loads(run("info", store, "--json").stdout)["series"]
    assert (series["frames"], series["times"], series["channels"]) == (2, 1, 2)
    assert series["channel_info"] == [{"name": "DAPI", "color": "#0000FF", "range": [0, 200]},
                                      {"name": "GFP", "color": "#00FF00", "range": [50, 150]}]
    assert np.asarray(lamina.render(lamina.load_channels(store), size=(3, 3)))[1, 1] == pytest.approx(
        [0, 127.5, 127.5, 255], abs=1)


@pytest.mark.parametrize("version", VERSIONS)
def test_label_images_are_series_that_follow_the_time(tmp_path, version):
    voxels, labels = noise((2, 2, 4, 8, 8)), np.zeros((2, 1, 4, 8, 8), "u4")
    labels[0, 0, :2], labels[1, 0, :1] = 3, 3
    store = write_store(tmp_path / "a.zarr", [voxels], "tczyx", version=version)
    group = zarr.open_group(store).create_group("labels")
    set_attributes(group, {"labels": ["cells"]})
    write_image(group.create_group("cells"), [labels], "tczyx", attributes={"image-label": {
        "colors": [{"label-value": 3, "rgba": [1, 2, 3, 255]}], "properties": [{"label-value": 3, "name": "nucleus"}]}})
    assert [one.description for one in lamina.Catalog(store).series] == ["a.zarr", "a.zarr: labels/cells"]
    for named in (store, store / "labels" / "cells"):
        [row] = json.loads(run("stats", store, "--frame", 3, "--labels", named, "--json").stdout)["labels"]
        assert (row["name"], row["voxels"], row["mean"]) == ("nucleus", 64, pytest.approx(voxels[1, 1, 0].mean()))
    run("render", store, "--labels", store, "--label-opacity", 1, "--size", "9x9", "--no-scale-bar", "-o",
        tmp_path / "a.png")
    with pytest.warns(lamina.ScanWarning):
        assert lamina.load(tmp_path / "a.png").to_numpy()[0, 4, 4].tolist() == [1, 2, 3]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("inside", [".", "a.ome.zarr"])
def test_reads_a_zip_archive(tmp_path, version, inside):
    voxels = noise((2, 9, 9, 9))
    options = {"shards": (1, 16, 16, 16)} if version == "0.5" else {}
    store = write_store(tmp_path / "a.ome.zarr", [voxels], version=version, **options)
    archive = shutil.make_archive(tmp_path / "packed", "zip", store if inside == "." else tmp_path, inside)
    assert np.array_equal(voxels_of(lamina.load_channels(archive)), voxels)


def test_a_folder_of_stores_and_the_series_of_bioformats2raw_are_listed(tmp_path):
    root = zarr.open_group(tmp_path / "b.zarr", mode="w", zarr_format=2)
    root.attrs["bioformats2raw.layout"] = 3
    for index in range(2):
        write_image(root.create_group(str(index)), [noise((5 - index, 4, 4))], "zyx")
    write_store(tmp_path / "a.zarr", [noise((6, 4, 4))], "zyx")
    assert [one.description for one in lamina.Catalog(tmp_path).series] == ["a.zarr", "b.zarr: 0", "b.zarr: 1"]
    run("batch", tmp_path / "a.zarr", "-o", tmp_path / "gallery", "--size", "32x32")
    assert (tmp_path / "gallery" / "a.png").exists()


def dataset(attributes):
    return attributes["attributes"]["ome"]["multiscales"][0]["datasets"][0]


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-9])


def replace_with_link(path, target):
    shutil.move(path, target)
    path.symlink_to(target)


CHUNK = "0/c/0/0/0"
FAULTS = {
    "no metadata": (lambda store: (store / "zarr.json").unlink(), "neither a zarr.json nor a .zattrs"),
    "cut metadata": (lambda store: cut_short(store / "zarr.json"), "zarr.json that is not valid JSON"),
    "no level": (lambda store: (store / "0/zarr.json").unlink(), "lacks 0/zarr.json"),
    "no shape": (lambda store: edit_json(store / "0/zarr.json", lambda own: own.pop("shape")), '"shape" is missing'),
    "more axes": (lambda store: edit_json(store / "zarr.json", lambda own: dataset(own).update(
        coordinateTransformations=[{"type": "scale", "scale": [1, 1, 1, 1]}])), "a list of 3 numbers"),
    "rotation": (lambda store: edit_json(store / "zarr.json", lambda own: dataset(own).update(
        coordinateTransformations=[{"type": "affine"}])), "transform of the type .affine."),
    "unknown codec": (lambda store: edit_json(store / "0/zarr.json", lambda own: own["codecs"].append(
        {"name": "jpegxl"})), "codec .jpegxl."),
    "short chunk": (lambda store: (store / CHUNK).write_bytes(numcodecs.Zstd().encode(bytes(100))),
                    f"{CHUNK}, which holds 100 bytes, where a chunk has 1024"),
    "long chunk": (lambda store: (store / CHUNK).write_bytes(numcodecs.Zstd().encode(bytes(10**7))),
                   "holds more than the 1024 bytes"),
    "empty chunk": (lambda store: (store / CHUNK).write_bytes(b""), f"{CHUNK}, which holds 0 bytes"),
    "cut chunk": (lambda store: cut_short(store / CHUNK), "damaged zstd"),
    "path upwards": (lambda store: edit_json(store / "zarr.json", lambda own: dataset(own).update(path="../a.zarr/0")),
                     "lead out of the store"),
    "absolute path": (lambda store: edit_json(store / "zarr.json", lambda own: dataset(own).update(
        path=str(store / "0"))), "lead out of the store"),
    "linked chunk": (lambda store: replace_with_link(store / CHUNK, store.parent / "chunk"), "leads out of the store"),
    "linked level": (lambda store: replace_with_link(store / "0", store.parent / "level"), "leads out of the store"),
    "broken link": (lambda store: (replace_with_link(store / CHUNK, store / "chunk"), (store / "chunk").unlink()),
                    f"{CHUNK}, which cannot be read"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_nothing_is_drawn(tmp_path, fault):
    store = write_store(tmp_path / "a.zarr", [noise((8, 8, 16))], "zyx")
    spoil, message = FAULTS[fault]
    spoil(store)
    with pytest.raises(lamina.Error, match=message):
        lamina.load(store)
    assert "a.zarr" in run("render", store, "-o", tmp_path / "a.png", status=1).stderr
    assert not (tmp_path / "a.png").exists()


def test_a_bare_array_and_a_plate_say_what_to_open(tmp_path):
    store = write_store(tmp_path / "a.zarr", [noise((8, 8))], "yx")
    assert "open the OME-Zarr image around it" in run("info", store / "0", status=1).stderr
    set_attributes(zarr.open_group(tmp_path / "plate.zarr", mode="w"), {"plate": {"wells": [{"path": "A/1"}]}})
    assert "A/1" in run("info", tmp_path / "plate.zarr", status=1).stderr


def test_a_level_that_is_larger_than_memory_is_refused_but_drawn(tmp_path):
    store = write_store(tmp_path / "a.zarr", [noise((1, 8, 8))], "zyx")
    edit_json(store / "0/zarr.json", lambda own: own.update(shape=[10_000, 200_000, 200_000]))
    with pytest.raises(lamina.FileError, match="choose a box"):
        lamina.load(store)
    camera = {"target_mm": [0.003, 0.003, 0], "height_mm": 0.003}
    frame = lamina.render(lamina.load(store, as_needed=True), plane="xy", camera=camera, size=(3, 3), values=True)
    assert np.asarray(frame.values()) == pytest.approx(noise((1, 8, 8))[0, 2:5, 2:5], abs=0.01)


def attributes_of(store):
    attributes = zarr.open_group(store, mode="r").attrs.asdict()
    return attributes.get("ome", attributes)


@pytest.mark.parametrize("version", VERSIONS)
def test_zarr_python_reads_what_is_written_and_its_levels_are_means(tmp_path, version):
    voxels = noise((2, 2, 6, 260, 521)) * 8
    voxels[1, 1] = 0
    times = [lamina.Channels(one, spacing_um=(0.5, 0.5, 1.5), names=["a", "b"], ranges=[(3, 9), None])
             for one in voxels]
    lamina.save(tmp_path / "a.ome.zarr", times, zarr_version=version)
    group, ome = zarr.open_group(tmp_path / "a.ome.zarr", mode="r"), attributes_of(tmp_path / "a.ome.zarr")
    assert group.metadata.zarr_format == (3 if version == "0.5" else 2)
    [multiscale] = ome["multiscales"]
    assert (ome if version == "0.5" else multiscale)["version"] == version
    assert [(axis["name"], axis.get("unit")) for axis in multiscale["axes"]] == [
        ("t", None), ("c", None), *((name, "micrometer") for name in "zyx")]
    assert [(one["label"], one["color"], one["window"]["end"]) for one in ome["omero"]["channels"]] == [
        ("a", "FF00FF", 9), ("b", "00FF00", voxels[:, 1].max())]
    assert np.array_equal(group["0"][:], voxels)
    # Slices are halved only once they are about as thin as the voxels are wide.
    assert [group[level].shape[2:] for level in "12"] == [(6, 130, 261), (3, 65, 131)]
    assert np.array_equal(group["1"][..., :260], voxels[..., :520].reshape(2, 2, 6, 130, 2, 260, 2).mean((4, 6)))
    assert np.array_equal(group["1"][..., 260], voxels[..., 520].reshape(2, 2, 6, 130, 2).mean(4))
    scale, translation = multiscale["datasets"][2]["coordinateTransformations"]
    assert scale["scale"] == pytest.approx([1, 1, 3, 2, 2])
    assert translation["translation"] == pytest.approx([0, 0, 0.75, 0.75, 0.75])


def test_a_scan_keeps_its_place_and_modality_and_colours_become_channels(tmp_path):
    scan = lamina.Stack(noise((3, 4, 5), "i2"), spacing_mm=(1, 2, 3), origin_mm=(7, 8, 9), rescale=(1, -1024),
                        direction=[[0, 0, 1], [-1, 0, 0], [0, 1, 0]], modality="CT", unit="HU")
    lamina.save(tmp_path / "ct.zarr", scan)
    back = lamina.load(tmp_path / "ct.zarr")
    assert (back.modality, back.unit, lamina.Catalog(tmp_path / "ct.zarr").series[0].channels) == ("CT", "HU", ())
    assert np.array_equal(back.to_numpy(), scan.to_numpy()) and back.affine == pytest.approx(scan.affine)
    colors = noise((2, 4, 5, 3), "u1")
    lamina.save(tmp_path / "ct.zarr", lamina.Stack(colors))
    assert np.array_equal(zarr.open_array(tmp_path / "ct.zarr/0")[:], np.moveaxis(colors, 3, 0))


def test_convert_takes_a_time_a_level_and_a_box_and_invents_no_label(tmp_path):
    levels = [noise((2, 2, 4, 20, 600)), noise((2, 2, 4, 10, 300), seed=1)]
    store = write_store(tmp_path / "a.zarr", levels, "tczyx", chunks=(1, 2, 3, 7, 100))
    run("convert", store, tmp_path / "b.zarr", "--time", 1, "--level", 1, "--box", "5,2,1,290x7x3",
        "--zarr-version", 0.4)
    assert np.array_equal(zarr.open_array(tmp_path / "b.zarr/0")[:], levels[1][1, :, 1:, 2:9, 5:295])
    labels = np.random.default_rng(0).choice(np.array([0, 10, 200], "u1"), (4, 8, 600))
    write_store(tmp_path / "l.zarr", [labels], "zyx", chunks=(4, 8, 100), attributes={"image-label": {}})
    lamina.convert(tmp_path / "l.zarr", tmp_path / "m.zarr")
    assert set(np.unique(zarr.open_array(tmp_path / "m.zarr/2")[:])) <= {0, 10, 200}


def test_wide_labels_stay_integers_and_none_is_lost_in_silence(tmp_path):
    def labels_up_to(label):
        voxels = np.full((2, 8, 8), label, "u4")
        return write_store(tmp_path / "l.zarr", [voxels], "zyx", attributes={"image-label": {}})

    run("convert", labels_up_to(70_000), tmp_path / "m.zarr")
    written = zarr.open_array(tmp_path / "m.zarr/0")
    assert written.dtype == "u4" and np.all(written[:] == 70_000)
    image = write_store(tmp_path / "a.zarr", [noise((2, 8, 8))], "zyx")
    drawn = run("render", image, "--labels", tmp_path / "l.zarr", "--size", "9x9", "-o", tmp_path / "a.png")
    assert "up to 65535" in drawn.stderr
    assert "2^24" in run("convert", labels_up_to(20_000_001), tmp_path / "n.zarr", status=1).stderr


def test_convert_replaces_only_another_store_and_never_its_input(tmp_path):
    store = write_store(tmp_path / "a.zarr", [noise((8, 8))], "yx")
    (tmp_path / "notes.zarr").mkdir()
    (tmp_path / "notes.zarr" / "thesis.txt").write_text("kept")
    assert "no Zarr store" in run("convert", store, tmp_path / "notes.zarr", status=1).stderr
    assert "is the input" in run("convert", store, store / "inner.zarr", status=1).stderr
    run("convert", store, f"{store}/", status=2)
    run("convert", store, tmp_path / "b.zarr")
    (store / "0/c/0/0").write_bytes(b"spoilt")
    run("convert", store, tmp_path / "b.zarr", status=1)
    assert np.array_equal(lamina.load(tmp_path / "b.zarr").to_numpy()[0], noise((8, 8)))
    assert sorted(os.listdir(tmp_path)) == ["a.zarr", "b.zarr", "notes.zarr"]


def large_file(path, gibibytes):
    """Zeros that take no room on the disk, but for a last voxel of 9."""
    header = f"NRRD0004\ntype: ushort\ndimension: 3\nsizes: 1024 1024 {512 * gibibytes}\nspacings: 1 1 1\n"
    with open(path, "wb") as file:
        file.write(f"{header}encoding: raw\nendian: little\n\n".encode())
        file.seek((gibibytes << 30) - 2, os.SEEK_CUR)
        file.write(b"\x09\0")
    return path


def test_convert_holds_far_less_than_its_input(tmp_path):
    measure = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
               "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
    words = [BUILD / "bin" / "lamina", "convert", large_file(tmp_path / "a.nrrd", 1), tmp_path / "a.zarr"]
    assert int(subprocess.check_output([sys.executable, "-S", "-c", measure, *words])) < 400 << 10
    assert zarr.open_array(tmp_path / "a.zarr/0")[-1, -1, -2:].tolist() == [0, 9]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_convert_leaves_no_store(tmp_path, ending):
    source = large_file(tmp_path / "a.nrrd", 64)
    with subprocess.Popen([BUILD / "bin" / "lamina", "convert", source, tmp_path / "a.zarr"],
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while not list(tmp_path.glob(".lamina-*/new/zarr.json")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(ending)
    assert process.returncode == -ending and not (tmp_path / "a.zarr").exists()
    if ending == signal.SIGKILL:
        run("convert", source, tmp_path / "a.zarr", "--box", "0,0,0,4x4x4")
    assert not list(tmp_path.glob(".lamina-*"))


@pytest.mark.parametrize("version", VERSIONS)
def test_the_real_stores(real_scans, version):
    store = real_scans / f"five-axes-{version}.ome.zarr"
    with pytest.warns(lamina.ScanWarning, match="voxel size"):
        for level in range(2):
            read = [voxels_of(lamina.load_channels(store, time=time_point, level=level)) for time_point in range(4)]
            assert np.array_equal(read, zarr.open_array(store / str(level), mode="r")[:])
