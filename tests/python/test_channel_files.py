"""Channels in TIFF files, against tifffile, and in the other formats."""

import json

import numpy as np
import pytest

import lamina
from stores import noise, run

tifffile = pytest.importorskip("tifffile")
pytestmark = pytest.mark.filterwarnings("ignore::lamina.ScanWarning")
VOXELS = noise((2, 3, 4, 5, 6))  # times, channels, slices, rows and columns


def read(path, times):
    return np.array([[one.stack.to_numpy() for one in lamina.load_channels(path, time=time)] for time in range(times)])


def series_of(path):
    return json.loads(run("info", path, "--json").stdout)["series"][0]


def picture(tmp_path, *words):
    run("render", *words, "-o", tmp_path / "out.png")
    return lamina.load(tmp_path / "out.png").to_numpy()[0]


@pytest.mark.parametrize("byteorder", "<>")
def test_imagej_gives_colours_and_ranges(tmp_path, byteorder):
    luts = [np.outer(color, np.arange(256)).astype("u1") for color in ([0, 1, 1], [1, 0, 1], [1, 1, 0])]
    tifffile.imwrite(tmp_path / "a.tif", VOXELS.swapaxes(1, 2), imagej=True, byteorder=byteorder,
                     metadata={"axes": "TZCYX", "LUTs": luts, "Ranges": (1, 50, 2.5, 60, 3, 70)})
    series = series_of(tmp_path / "a.tif")
    assert (series["frames"], series["times"], series["channels"]) == (6, 2, 3)
    assert [(one["color"], one["range"]) for one in series["channel_info"]] == [
        ("#00FFFF", [1, 50]), ("#FF00FF", [2.5, 60]), ("#FFFF00", [3, 70])]
    assert "patient" not in json.dumps(series) and np.array_equal(read(tmp_path / "a.tif", 2), VOXELS)
    tifffile.imwrite(tmp_path / "b.tif", VOXELS[0, :2, 0], imagej=True, byteorder=byteorder,
                     metadata={"axes": "CYX", "Labels": ["DAPI", "α-tubulin\nmore"]})
    assert lamina.Catalog(tmp_path / "b.tif").series[0].channels == ("DAPI", "α-tubulin")


def test_ome_tiff_gives_names_and_colours(tmp_path):
    channels = {"Name": ["DAPI", "GFP", "RFP"], "Color": [0x0000FFFF, 0x00FF00FF, 0xFF8000FF - 2**32]}
    tifffile.imwrite(tmp_path / "a.ome.tif", VOXELS, photometric="minisblack",
                     metadata={"axes": "TCZYX", "Channel": channels})
    assert [(one["name"], one["color"]) for one in series_of(tmp_path / "a.ome.tif")["channel_info"]] == [
        ("DAPI", "#0000FF"), ("GFP", "#00FF00"), ("RFP", "#FF8000")]
    assert np.array_equal(read(tmp_path / "a.ome.tif", 2), VOXELS)


def test_a_folder_of_pictures_has_the_channels_that_its_names_count(tmp_path):
    for t, c, z in np.ndindex(VOXELS.shape[:3]):
        tifffile.imwrite(tmp_path / f"cell_ch{c}_t{t:02}_z{z + 8}.tif", VOXELS[t, c, z])
    assert np.array_equal(read(tmp_path, 2), VOXELS)
    assert np.array_equal(lamina.load(tmp_path, 1).to_numpy(), VOXELS[1, 0]), "a later series keeps its number"
    (tmp_path / "cell_ch2_t01_z9.tif").unlink()
    assert lamina.Catalog(tmp_path).series[0].channels == ()


def write_nrrd(path, axes):
    voxels = VOXELS.transpose(["tczyx".index(axis) for axis in reversed(axes)])
    kinds = " ".join({"t": "time", "c": "vector"}.get(axis, "domain") for axis in axes)
    header = f"NRRD0004\ntype: ushort\ndimension: 5\nsizes: {' '.join(map(str, voxels.shape[::-1]))}\nkinds: {kinds}\n"
    path.write_bytes(f"{header}encoding: raw\nendian: little\n\n".encode() + voxels.tobytes())


@pytest.mark.parametrize("axes", ["cxyzt", "xyzct", "xyztc", "txyzc", "xyczt"])
def test_nrrd_has_its_channels_on_any_axis(tmp_path, axes):
    write_nrrd(tmp_path / "a.nrrd", axes)
    assert np.array_equal(read(tmp_path / "a.nrrd", 2), VOXELS)


def test_nifti_has_its_channels_on_the_fifth_axis_and_a_time_movie_keeps_them_together(tmp_path):
    values = np.arange(1, 7, dtype="u2").reshape(3, 2, 1, 1, 1) * np.ones((4, 4, 4), "u2")
    lamina.save(tmp_path / "a.nii", [lamina.Stack(one) for one in values.reshape(6, 4, 4, 4)])
    content = bytearray((tmp_path / "a.nii").read_bytes())
    content[40:52] = np.array([5, 4, 4, 4, 2, 3], "<i2").tobytes()
    (tmp_path / "a.nii").write_bytes(content)
    assert np.array_equal(read(tmp_path / "a.nii", 2), values.swapaxes(0, 1))
    run("render", tmp_path / "a.nii", "--channel", 2, "--channel", 0, "--movie", "time", "--mode", "mip",
        "--size", "3x3", "-o", tmp_path / "a.npy")
    assert np.load(tmp_path / "a.npy")[:, 1, 1].tolist() == [[5, 1], [6, 2]]
    run("convert", tmp_path / "a.nii", tmp_path / "a.tif")
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        assert tiff.series[0].axes == "TZCYX" and tiff.asarray()[:, 0, :, 0, 0].tolist() == [[1, 3, 5], [2, 4, 6]]


def test_by_default_all_channels_show_from_above_with_a_scale_bar(tmp_path):
    voxels = np.zeros((5, 2, 40, 40), "u2")
    voxels[0, 0, :20, 20:], voxels[4, 1, :20] = 800, 800
    tifffile.imwrite(tmp_path / "a.tif", voxels, imagej=True, resolution=(2, 2),
                     metadata={"axes": "ZCYX", "unit": "um", "spacing": 1, "Ranges": (0, 800, 0, 1600)})
    words = [tmp_path / "a.tif", "--size", "200x200"]
    assert "patient" not in run("render", *words, "-o", tmp_path / "a.png").stderr
    shown = picture(tmp_path, *words)
    assert shown[50, [50, 150]] == pytest.approx(np.array([[0, 128, 0], [255, 128, 255]]), abs=1)
    # A bar of 5 um, in a picture that is 20 um and a margin wide.
    assert np.all(shown[150:] == 255, axis=2).sum(axis=1).max() == round(5 / (20 * 1.04) * 200)
    assert not picture(tmp_path, *words, "--no-scale-bar")[110:].any()
    restyled = picture(tmp_path, *words, "--channel", "1:#ff0000:0,3200:gamma=0.5")
    assert restyled[50, 50] == pytest.approx([128, 0, 0], abs=1)
    assert picture(tmp_path, *words, "--frame", 0)[50, [50, 150]].tolist() == [[0, 0, 0], [255, 0, 255]]
    assert "no channel 2" in run("render", *words, "--channel", 2, "-o", tmp_path / "a.png", status=1).stderr


@pytest.mark.parametrize("name, axes", [("dna-two-channels.tif", "zcyx"), ("hela-three-channels.tif", "yxc")])
def test_the_real_files(real_scans, name, axes):
    path = real_scans / name
    with tifffile.TiffFile(path) as tiff:
        assert np.array_equal(read(path, 1)[0].squeeze(), np.moveaxis(tiff.asarray(), axes.index("c"), 0))
        ranges = [end for channel in series_of(path)["channel_info"] for end in channel["range"]]
        assert ranges == pytest.approx(tiff.imagej_metadata["Ranges"])


def test_a_written_tiff_has_imagej_s_colours_and_ranges(tmp_path):
    lamina.save(tmp_path / "a.tif", lamina.Channels(VOXELS[0, :2], colors=["#0000FF", "#FF8000"],
                                                    ranges=[(1, 50), (2.5, 60)]))
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert file.imagej_metadata["Ranges"] == (1, 50, 2.5, 60)
        assert [list(table[:, 255]) for table in file.imagej_metadata["LUTs"]] == [[0, 0, 255], [255, 128, 0]]


def test_a_saved_scene_keeps_each_look_with_its_channel(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", VOXELS.swapaxes(1, 2), imagej=True, metadata={"axes": "TZCYX"})
    scan, scene = tmp_path / "a.tif", tmp_path / "scene.json"
    first = picture(tmp_path, scan, "--size", "40x40", "--channel", 2, "--channel", "0:#FFFF00", "--save-scene", scene)
    assert np.array_equal(picture(tmp_path, scan, "--scene", scene), first)
    surface = run("render", scan, "--mode", "iso", "--size", "8x8", "-o", tmp_path / "a.png")
    assert "first of 3 channels" in surface.stderr
