import json
import struct
import subprocess

import numpy as np
import pytest
from scipy import ndimage

import lamina
from conftest import decoded_by_ffmpeg

RED, BLUE = "#FF0000", "#0000FF"
FLAT = dict(legend=False, lighting={"enabled": False}, camera={"projection": "orthographic"})


def distances(shape, spacing_zyx, centre_zyx):
    return np.linalg.norm(np.moveaxis(np.indices(shape), 0, 3) * spacing_zyx - centre_zyx, axis=3)


def air(shape, **options):
    return lamina.Stack(np.full(shape, -1000, np.int16), modality="CT", **options)


def segmentation(voxels, colors, **options):
    return lamina.Segmentation(lamina.Stack(voxels.astype(np.uint8), **options), colors=colors)


def pure(picture, channel):
    """Where only this channel is bright."""
    pixels = np.asarray(picture)[..., :3].astype(int)
    return (pixels[..., channel] > 127) & (pixels.sum(axis=2) - pixels[..., channel] < 100)


def radii_of(mask):
    """Of the pixels on a shape's edge, from its middle."""
    edge = np.argwhere(mask & ~ndimage.binary_erosion(mask))
    return np.linalg.norm(edge - np.argwhere(mask).mean(axis=0), axis=1)


def test_a_ball_on_thick_slices_has_no_terraces_and_no_label_is_invented():
    shape, spacing = (15, 64, 64), (1, 1, 4)
    ball = distances(shape, spacing[::-1], (28, 31.5, 31.5)) < 25
    halves = ball * np.where(np.arange(15) < 7, 1, 3)[:, None, None]
    labels = segmentation(halves, {1: RED, 2: "#00FF00", 3: RED}, spacing_mm=spacing)
    scan, options = air(shape, spacing_mm=spacing), dict(labels=labels, size=(300, 300), label_opacity=1, **FLAT)
    picture = lamina.figure(scan, **options)
    del options["legend"], options["label_opacity"]
    stepped, smooth = radii_of(pure(lamina.render(scan, **options), 0)), radii_of(pure(picture, 0))
    assert smooth.std() < 0.65 * stepped.std()
    assert smooth.mean() == pytest.approx(stepped.mean(), rel=0.02)
    assert np.asarray(picture)[..., 1].max() == 0


@pytest.mark.parametrize("panel", ["axial", "mip"])
@pytest.mark.parametrize("width", [2, 6])
def test_an_outline_is_round_and_of_the_chosen_width(panel, width):
    labels = segmentation(distances((31, 31, 31), 1, 15) < 12, {1: RED})
    picture = lamina.figure(air((31, 31, 31)), labels=labels, panels=panel, label_outline=width, size=(310, 310),
                            legend=False, window={"width": 100, "level": 0})
    ring = np.asarray(picture)[..., 0] / 255
    radii = radii_of(ndimage.binary_fill_holes(ring > 0.5))
    # A voxel is ten pixels wide, so its steps would give the radius a deviation of three.
    assert radii.mean() == pytest.approx(120, abs=3) and radii.std() < 2.2
    assert ring.sum() / (2 * np.pi * (radii.mean() - width / 2)) == pytest.approx(width, rel=0.15)


def test_labels_that_overlap_are_each_outlined_whole():
    maps = [segmentation(label * (distances((3, 40, 60), (0, 1, 1), (0, 20, x)) < 14), {label: color}).maps[0]
            for label, x, color in ((1, 22, RED), (2, 38, BLUE))]
    picture = lamina.figure(air((3, 40, 60)), labels=maps, panels="axial", label_outline=3, size=(240, 160),
                            legend=False)
    is_dark = np.asarray(picture)[..., :3].max(axis=2) <= 60
    inside = ndimage.binary_fill_holes(pure(picture, 0) | pure(picture, 2)) & is_dark
    assert ndimage.label(inside)[1] == 3


def test_a_sheet_passes_through_a_label_in_a_corner_and_shows_it_in_3d():
    voxels = np.zeros((30, 30, 30))
    voxels[2:6, 24:28, 3:7] = 1
    sheet = pure(lamina.contact_sheet(air(voxels.shape), labels=segmentation(voxels, {1: RED}), size=(200, 200),
                                      label_opacity=1, legend=False), 0)
    assert all(quarter.sum() > 20 for half in np.split(sheet, 2) for quarter in np.split(half, 2, axis=1))


def test_a_label_shows_through_one_that_encloses_it():
    radii = distances((31, 31, 31), 1, 15)
    maps = [lamina.Stack((label * (radii < radius)).astype(np.uint8)) for label, radius in ((1, 14), (2, 5))]
    picture = lamina.figure(air(radii.shape), labels=maps, label_colors={1: BLUE, 2: RED}, size=(41, 41), **FLAT)
    red, _, blue, _ = np.asarray(picture)[20, 20].tolist()
    assert red > 2 * blue > 0


def test_the_legend_lists_only_the_labels_that_show():
    voxels = np.zeros((9, 9, 9))
    voxels[0, 0, :2] = 1, 2
    picture = lamina.figure(air(voxels.shape), labels=segmentation(voxels, {1: RED, 2: BLUE}), panels="axial@8",
                            only_labels=2, size=(200, 200))
    assert not pure(picture, 0).any() and np.argwhere(pure(picture, 2))[:, 0].min() > 170


def test_on_white_the_text_is_dark_and_the_colour_bar_is_beside_the_scan():
    scan = lamina.Stack(np.ones((9, 9, 9), np.float32), modality="PT", unit="g/ml")
    pixels = np.asarray(lamina.figure(scan, panels="axial=A title", size=(400, 300), background="white", color_bar=True,
                                      color_map="gray", inverted=True, window={"min": 0, "max": 2}))[..., 0]
    rows, columns = ndimage.find_objects(ndimage.binary_opening(np.abs(pixels - 127.5) < 1, np.ones((9, 9))) * 1)[0]
    assert np.ptp(pixels[rows, columns]) == 0
    assert pixels[0, 0] == 255 and pixels[:rows.start].min() < 60
    bar = max(pixels[rows, columns.stop:].T, key=lambda column: len(np.unique(column)))
    assert len(np.unique(bar)) > 100


def test_files_state_their_dpi(tmp_path):
    picture = lamina.figure(air((4, 4, 4)), panels="axial,coronal", dpi=100)
    assert picture.shape[1] == round(170 / 25.4 * 100)
    for name in "a.png", "a.TIF":
        picture.save(tmp_path / name)
        assert decoded_by_ffmpeg(tmp_path / name) == np.asarray(picture).tobytes()
    assert b"pHYs" + struct.pack(">IIB", 3937, 3937, 1) in (tmp_path / "a.png").read_bytes()
    tiff = (tmp_path / "a.TIF").read_bytes()
    [start] = struct.unpack_from("<I", tiff, 4)
    entries = (struct.unpack_from("<H6xI", tiff, start + 2 + 12 * i) for i in range(tiff[start]))
    tags = dict(entries)
    assert (np.divide(*struct.unpack_from("<II", tiff, tags[282])), tags[296]) == (100, 2)


def test_a_pet_opens_as_an_inverted_mip():
    voxels = np.zeros((21, 21, 21), np.float32)
    voxels[6:15, 2:5, 6:15] = 8
    pixels = np.asarray(lamina.figure(lamina.Stack(voxels, modality="PT"), size=(41, 31)))[..., 0]
    assert (pixels[15, 20], pixels[15, 11], pixels[0, 0]) == (0, 255, 255)


def test_a_movie_has_its_frames(tmp_path):
    lamina.movie(tmp_path / "a.mp4", air((5, 6, 7)), motion="sweep", plane="axial", size=(32, 32))
    probe = subprocess.run("ffprobe -v error -show_streams -of json a.mp4".split(), cwd=tmp_path, capture_output=True)
    assert json.loads(probe.stdout)["streams"][0]["nb_frames"] == "5"


def test_the_table_mask_keeps_the_body():
    y, x = np.indices((100, 100))
    body, table = np.hypot(x - 50, y - 40) < 30, (y == 86) & (abs(x - 50) < 40)
    scan = lamina.Stack(np.stack([np.where(body | table, 40, -1000).astype(np.int16)] * 6), spacing_mm=(3, 3, 3))
    kept = lamina.table_mask(scan).to_numpy()[3] != 0
    assert kept[body].all() and not kept[table].any()


@pytest.mark.parametrize("options, cause", [
    ({"panels": "axal"}, "axial"), ({"panels": "mip@3"}, "position"), ({"panels": "axial:fused"}, "fused"),
    ({"panels": "axial@99"}, "99"), ({"panels": "axial,mip", "size": (9, 9)}, "no room"), ({"dpi": -1}, "dpi")])
def test_mistakes_are_named(options, cause):
    with pytest.raises(lamina.InvalidArgument, match=cause):
        lamina.figure(air((4, 4, 4)), **options)
