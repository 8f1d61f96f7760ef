import gc
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest

import lamina
from conftest import ROOT, alpha_through, decoded_by_ffmpeg, fog


@pytest.fixture
def cube():
    return lamina.Stack(np.full((8, 8, 8), 100, np.int16))


def test_the_example_shows_its_changed_slice():
    output = subprocess.check_output([sys.executable, "-B", ROOT / "examples" / "numpy_slices.py"], text=True)
    assert output == "air: alpha 0\n2 mm of bone: alpha 163\n"


def test_pixels_and_depth_are_views_that_outlive_their_frame(cube):
    with lamina.Renderer("cpu") as renderer:
        with renderer.render(cube, fog(mode="iso", size=(5, 3), camera={"distance_mm": 20}), depth=True) as frame:
            pixels, depth, tensor = np.asarray(frame), np.asarray(frame.depth), np.from_dlpack(frame)
            assert frame.report().backend == "cpu"
    del frame
    gc.collect()
    assert pixels.shape == (3, 5, 4) and pixels[1, 2, 3] == 255 and not pixels.flags.writeable
    assert np.shares_memory(pixels, tensor)
    assert depth[1, 2] == pytest.approx(16, abs=0.3) and depth[1, 0] == np.inf
    with pytest.raises(lamina.InvalidArgument, match="no depth"):
        lamina.render(cube, fog()).depth


def test_jupyter_gets_a_png_that_ffmpeg_reads_back(cube, tmp_path):
    frame = lamina.render(cube, fog(size=(7, 5)).orbit(30, 20))
    (tmp_path / "a.png").write_bytes(frame._repr_png_())
    assert decoded_by_ffmpeg(tmp_path / "a.png") == np.asarray(frame).tobytes()


def test_a_scene_is_a_value(cube):
    scene = lamina.Scene("bone", size=np.array([30, 20]), view="left")
    assert scene.to_dict()["camera"]["direction"] == [-1, 0, 0]
    assert pickle.loads(pickle.dumps(scene)) == scene != scene.replace(mode="mip")
    assert scene.resolved(cube).to_dict()["camera"]["target_mm"] == [3.5, 3.5, 3.5]
    for fields, cause in (({"sise": 1}, "sise"), ({"view": "top"}, "superior"), ({"preset": "x"}, "soft-tissue")):
        with pytest.raises(lamina.InvalidArgument, match=cause):
            lamina.render(cube, **fields)


def test_a_renderer_sends_each_voxel_once(cube, device):
    renderer = lamina.Renderer(device=device)
    assert renderer.backend == "cuda" and renderer.upload(cube) == 1024
    frame = renderer.render(cube, fog())
    assert frame.report().bytes_in == 0 and np.asarray(frame)[1, 1, 3] == alpha_through(8)
    assert frame.__dlpack_device__() == (2, device.index)


def test_a_capsule_that_nobody_took_is_freed(cube, device):
    renderer = lamina.Renderer(device=device)
    held = renderer.render(cube, fog()).__dlpack__()
    for _ in range(5):
        renderer.render(cube, fog()).__dlpack__()
    assert device.memory().by_purpose["frames"].live_bytes == 2 * 36
    del held
    lamina._dlpack.free_abandoned()
    assert device.memory().by_purpose["frames"].live_bytes == 0


def test_a_common_mistake_gets_its_remedy():
    array = np.ones((2, 2, 2), np.uint8)
    cube = lamina.Stack(array)
    for call, remedy in [(lambda: lamina.render("scan.nii"), "lamina.load"),
                         (lambda: lamina.view("scan"), "lamina.load"),
                         (lambda: lamina.render(cube, labels="mask.nii"), "lamina.load_labels"),
                         (lambda: lamina.render(array), r"lamina.Stack\(array"),
                         (lambda: lamina.Stack(array[None]), "drop the axes of length 1"),
                         (lambda: lamina.render(cube, zoom=2), 'camera={"zoom"'),
                         (lambda: lamina.render(cube, azimuth=20), "Scene.orbit"),
                         (lambda: lamina.view(cube, lables=cube), "unexpected keyword argument 'lables'"),
                         (lambda: lamina.view(cube, backend="gpu"), "there is no back end 'gpu'")]:
        with pytest.raises((TypeError, lamina.InvalidArgument), match=remedy):
            call()
    assert repr(lamina.render(cube, size=(3, 2))) == "<lamina.Frame of (2, 3, 4)>"


def test_a_scene_names_an_argument_of_the_wrong_type():
    with pytest.raises(TypeError, match="lamina.Stack, and not a ndarray"):
        lamina.Scene.for_stack(np.ones((2, 2, 2), np.uint8))
    with pytest.raises(TypeError, match="lamina.Scene, and not a str"):
        lamina.Scene.from_json("{}", "bone")


@pytest.mark.parametrize("role", ["mask", "labels", "fused"])
def test_a_layer_outside_the_scan_warns_at_the_callers_line(cube, role):
    far = lamina.Stack(np.ones((8, 8, 8), np.uint8), origin_mm=(500, 0, 0))
    for render in (lamina.render, lamina.Renderer("cpu").render):
        with pytest.warns(lamina.ScanWarning, match="wholly outside") as caught:
            render(cube, fog(), **{role: far})
        assert [one.filename for one in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        lamina.render(cube, fog(), **{role: cube})


def taken_with(plane, **options):
    class Exporter:
        def __dlpack__(self, **_):
            return plane.__dlpack__(**options)
    return np.from_dlpack(Exporter())


def test_dlpack_gives_a_copy_when_asked(cube, device):
    on_cpu = lamina.Renderer("cpu").render(cube, fog(), depth=True)
    on_gpu = lamina.Renderer(device=device).render(cube, fog(), depth=True)
    for plane in (on_cpu, on_cpu.depth, on_gpu, on_gpu.depth):
        copy = taken_with(plane, copy=True, dl_device=(1, 0))
        assert not np.shares_memory(copy, np.asarray(plane))
        np.testing.assert_array_equal(copy, np.asarray(plane))
    before = device.memory().by_purpose["frames"].live_bytes
    held = on_gpu.__dlpack__(copy=True)
    assert device.memory().by_purpose["frames"].live_bytes == before + 36
    del held
    lamina._dlpack.free_abandoned()
    with pytest.raises(BufferError, match="without a copy"):
        on_gpu.__dlpack__(copy=False, dl_device=(1, 0))
