"""`Channels` made of arrays."""

import numpy as np
import pytest

import lamina
from conftest import decoded_by_ffmpeg
from lamina import _native


def two_squares():
    """Channel 0 fills the left half at 100, and channel 1 the top half at 50, each in a slice of its own."""
    voxels = np.zeros((2, 3, 8, 8), "u2")
    voxels[0, 0, :, :4], voxels[1, 2, :4] = 100, 50
    return voxels


def image_of(voxels, **options):
    return lamina.Channels(voxels, names=["DAPI", "GFP"], colors=["#FF0000", "#00FF00"], ranges=[(0, 100), (0, 200)],
                           **options)


def quarters(picture):
    pixels = np.asarray(picture)
    height, width = pixels.shape[:2]
    return pixels[[height // 4] * 2 + [3 * height // 4] * 2, [width // 4, 3 * width // 4] * 2, :3]


@pytest.mark.parametrize("axes", ["czyx", "zcyx", "cxyz"])
def test_channels_add_up_from_above(axes):
    image = image_of(two_squares().transpose(["czyx".index(axis) for axis in axes]), axes=axes)
    assert quarters(lamina.render(image, size=(16, 16))) == pytest.approx(
        np.array([[255, 64, 0], [0, 64, 0], [255, 0, 0], [0, 0, 0]]), abs=1)


def test_each_channel_has_its_own_look_and_switch():
    image = image_of(list(two_squares()))
    image["gfp"].gamma, image["DAPI"].color, image[0].range = 0.5, "#0000FF", (0, 400)
    assert quarters(lamina.render(image, size=(16, 16)))[0] == pytest.approx([0, 128, 64], abs=1)
    assert quarters(lamina.render(image, plane=0, size=(16, 16)))[0] == pytest.approx([0, 0, 64], abs=1)
    image[0].visible = False
    assert quarters(lamina.render(image, size=(16, 16)))[0] == pytest.approx([0, 128, 0], abs=1)
    image[1].visible = False
    with pytest.raises(lamina.InvalidArgument, match="no channel is visible"):
        lamina.render(image)


def test_a_split_figure_has_each_channel_and_their_merge():
    picture = lamina.figure(image_of(two_squares()), split_channels=True, size=(600, 230), scale_bar=False)
    corners = [quarters(panel)[0] for panel in np.split(np.asarray(picture)[30:], 3, axis=1)]
    assert np.array(corners) == pytest.approx(np.array([[255, 0, 0], [0, 64, 0], [255, 64, 0]]), abs=1)


def test_a_time_movie_changes_every_channel(tmp_path):
    times = [image_of(two_squares()), image_of(two_squares() * np.array([0, 4], "u2").reshape(2, 1, 1, 1))]
    lamina.movie(tmp_path / "a.gif", times, size=(32, 32), legend=False, scale_bar=False)
    frames = np.frombuffer(decoded_by_ffmpeg(tmp_path / "a.gif"), "u1").reshape(-1, 32, 32, 4)
    assert frames[[0, -1], 8, 8, :3] == pytest.approx(np.array([[255, 64, 0], [0, 255, 0]]), abs=6)


def test_a_store_keeps_the_looks_and_its_stacks_can_be_restyled(tmp_path):
    lamina.save(tmp_path / "a.ome.zarr", image_of(two_squares(), spacing_um=(0.5, 0.5, 2)))
    image = lamina.load_channels(tmp_path / "a.ome.zarr")
    assert [(channel.name, channel.color) for channel in image] == [("DAPI", "#FF0000"), ("GFP", "#00FF00")]
    assert image[0].stack.geometry.spacing_mm == pytest.approx((0.0005, 0.0005, 0.002))
    image[0].range = (0, 200)
    frame = lamina.render(image, size=(16, 16))
    assert quarters(frame)[0] == pytest.approx([128, 64, 0], abs=1) and frame.report().level == 0


def test_a_look_is_stored_once_and_again_when_it_changes_or_another_image_took_the_stack(monkeypatch):
    first = image_of(two_squares())
    second = lamina.Channels([channel.stack for channel in first], names=["a", "b"])
    stored, store = [], _native.library.lamina_stack_set_channel
    monkeypatch.setattr(_native.library, "lamina_stack_set_channel",
                        lambda stack, info: stored.append(info._obj.name) or store(stack, info))
    for image in (second, second, first, first):
        lamina.render(image, size=(4, 4))
    first[1].name = "RFP"
    lamina.render(first, size=(4, 4))
    assert stored == [b"DAPI", b"GFP", b"RFP"]


@pytest.mark.parametrize("options, message", [
    ({"axes": "zyx"}, "axes must name"), ({"names": ["a"]}, "one entry for each"),
    ({"colors": ["red", "blue"]}, "RRGGBB"),
    ({"ranges": [(5, 1), None]}, "does not rise"), ({"spacing_um": (1, 1, 1), "spacing_mm": (1, 1, 1)}, "not both")])
def test_wrong_arguments_are_named(options, message):
    with pytest.raises(lamina.InvalidArgument, match=message):
        lamina.Channels(two_squares(), **options)


def test_channels_are_an_array_with_a_first_axis_more():
    assert np.array_equal(np.asarray(image_of(two_squares())), two_squares())


def test_an_empty_channel_is_dark_and_a_few_spots_set_the_range_of_a_noisy_one():
    voxels = np.zeros((2, 40, 256, 256), "u2")
    voxels[1] = np.random.default_rng(1).normal(100, 8, voxels.shape[1:])
    voxels[1, 7, 100, 100] = 4000
    image = lamina.Channels(voxels, colors=["#FF0000", "#00FF00"])
    pixels = np.asarray(lamina.render(image, size=(256, 256), camera={"height_mm": 256}))
    assert pixels[..., 0].max() == 0 and pixels[100, 100, 1] == 255 and np.median(pixels[..., 1]) < 8
