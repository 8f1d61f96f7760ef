"""`lamina.view` takes arrays and tensors, and follows them. The tests speak the page's protocol, with no browser."""

import io
import json
import os
import sys
import threading
import types
from pathlib import Path

import numpy as np
import pytest
import websocket
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
os.environ["LAMINA_LIBRARY"] = str(Path(os.environ.get("LAMINA_BUILD_DIR", ROOT / "build"), "bin", "liblamina.so"))
sys.path.insert(0, str(ROOT / "adapters" / "python"))

import lamina  # noqa: E402


class Tab:
    def __init__(self, viewer):
        url = viewer.url.replace("http", "ws", 1).replace("/?", "/socket?")
        self.socket = websocket.create_connection(url, timeout=60, http_no_proxy=["127.0.0.1"])
        self.last_id = 0
        start = self.ask("greet")[0]["start"]
        self.content = {"volume": start["volume"], "labels": start.get("labels"), "fused": start.get("fused")}
        self.version = -1
        self.wait_for_change()

    def ask(self, kind, **fields):
        self.last_id += 1
        self.socket.send(json.dumps({"id": self.last_id, "type": kind, **fields}))
        while True:
            message = self.socket.recv()
            end = 4 + int.from_bytes(message[:4], "little")
            header = json.loads(message[4:end])
            assert "error" not in header
            if "result" in header:
                return header["result"], message[end:]

    def wait_for_change(self):
        self.version = self.ask("watch", series=self.content["volume"], version=self.version)[0]["version"]

    def brightest(self):
        """The greatest value of the volume, as a grey level, and the back end that drew it."""
        scene = {"mode": "mip", "size": [64, 64], "window": {"width": 255, "level": 127.5}}
        report, png = self.ask("frame", content=self.content, scene=scene, lossless=True)
        return np.asarray(Image.open(io.BytesIO(png)))[..., 0].max(), report["backend"]


@pytest.fixture
def show(monkeypatch, tmp_path):
    for name in "DISPLAY", "WAYLAND_DISPLAY", "BROWSER":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    shown = []

    def start(*arguments, **options):
        viewer = lamina.view(*arguments, **options)
        shown.append((viewer, Tab(viewer)))
        return shown[-1]

    yield start
    for viewer, tab in shown:
        tab.socket.close()
        viewer.close()
    assert "lamina-follower" not in [thread.name for thread in threading.enumerate()]


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    if not module.cuda.is_available():
        pytest.skip("needs a GPU")
    return module


def test_an_array_is_shown_in_place_with_its_options(show):
    array = np.full((8, 9, 10), 20, np.int16)
    # Only the labels need the copy.
    viewer, tab = show(array, rescale=(2, 1), spacing_mm=(1, 2, 3), labels=np.zeros(array.shape, np.int64), copy=True)
    assert tab.ask("describe", series=tab.content["volume"])[0]["geometry"]["spacing_mm"] == [1, 2, 3]
    assert tab.brightest()[0] == 41
    array[2:6] = 100
    viewer.mark_changed()
    tab.wait_for_change()
    assert tab.brightest()[0] == 201


@pytest.mark.parametrize("heights", [(5, 7, 9), (5, 7, 12), (9, 7, 5)])
def test_an_array_as_a_layer_lies_on_the_scans_grid(show, heights):
    values = np.arange(3 * 4 * 5, dtype=np.int16).reshape(3, 4, 5)
    scan = lamina.Stack(values, spacing_mm=(2, 3, 1), slice_positions_mm=[(10, 20 + z / 2, z) for z in heights])
    _, tab = show(scan, labels=values.astype(np.int64) + 1, fused=values * 2, copy=True)
    point = [10 + 2 * 4, 20 + heights[2] / 2 + 3 * 1, heights[2]]
    probe = tab.ask("probe", content=tab.content, point_mm=point)[0]
    value = values[2, 1, 4]
    assert [probe["value"], probe["label"], probe["fused_value"]] == pytest.approx([value, value + 1, 2 * value])


def test_a_segmentation_is_shown_with_all_its_maps(show):
    first, second = np.zeros((2, 3, 4, 5), np.uint8)
    first[0], second[2] = 1, 2
    labels = lamina.Segmentation([lamina.Stack(first), lamina.Stack(second)])
    _, tab = show(np.zeros((3, 4, 5), np.int16), labels=labels)
    assert [tab.ask("probe", content=tab.content, point_mm=[1, 1, z])[0]["label"] for z in (0, 2)] == [1, 2]


def test_what_does_not_fit_is_refused():
    array = np.zeros((3, 4, 5), np.uint8)
    with pytest.raises(lamina.InvalidArgument, match=r"\(5, 4, 3\) does not fit the scan's \(3, 4, 5\)"):
        lamina.view(array, labels=array.T.copy())
    with pytest.raises(TypeError, match="spacing_mm only with an array"):
        lamina.view(lamina.Stack(array), spacing_mm=(1, 2, 3))
    with pytest.raises(lamina.InvalidArgument, match="copy=True"):
        lamina.view(array.astype(float))


def test_a_tensor_is_followed_by_its_count_of_changes(show, monkeypatch):
    class Counted(np.ndarray):
        """Stands in for PyTorch's tensor, so that this runs without it."""

        _version = 0

        def is_inference(self):
            return False

    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(Tensor=Counted))
    tensor = np.zeros((8, 8, 8), np.uint8).view(Counted)
    _, tab = show(tensor)
    assert tab.brightest()[0] == 0
    tensor[2:6] = 90
    tensor._version += 1
    tab.wait_for_change()
    assert tab.brightest()[0] == 90


@pytest.mark.parametrize("dtype", ["float32", "float16", "int64"])
@pytest.mark.parametrize("wrap", [lambda tensor: tensor, lamina.Stack], ids=["tensor", "stack"])
def test_a_cuda_tensor_is_followed_without_a_call(show, torch, dtype, wrap):
    tensor = torch.full((32, 32, 32), 10, dtype=getattr(torch, dtype), device="cuda")
    _, tab = show(wrap(tensor))
    assert tab.brightest() == (10, "cuda")
    for value in 60, 200, 30:
        # The write is still queued behind this when the viewer learns of it.
        torch.cuda._sleep(400_000_000)
        tensor[8:24].fill_(value)
        tab.wait_for_change()
        assert tab.brightest() == (value, "cuda")


def test_a_cuda_parameter_is_followed_as_it_is_optimised(show, torch):
    weights = torch.nn.Parameter(torch.zeros((16, 16, 16), device="cuda"))
    optimiser = torch.optim.SGD([weights], lr=50)
    _, tab = show(weights)
    for step in 1, 2, 3:
        optimiser.zero_grad()
        (-weights.sum()).backward()
        optimiser.step()
        tab.wait_for_change()
        assert tab.brightest() == (50 * step, "cuda")


def test_other_cuda_writes_need_mark_changed(show, torch):
    with torch.inference_mode(), torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.zeros((16, 16, 16), device="cuda")
        viewer, tab = show(tensor)
        assert tab.brightest() == (0, "cuda")
        torch.cuda._sleep(400_000_000)
        tensor += 70
        viewer.mark_changed()
    tab.wait_for_change()
    assert tab.brightest() == (70, "cuda")
