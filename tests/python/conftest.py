import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LAMINA_BUILD_DIR", ROOT / "build"))
# The tests import the package from the checkout, and give it the build of the C library that has a fake GPU.
os.environ["LAMINA_LIBRARY"] = str(BUILD / "bin" / "liblamina_c_double.so")
os.environ["PYTHONPATH"] = str(ROOT / "adapters" / "python")
sys.path.insert(0, os.environ["PYTHONPATH"])

import lamina  # noqa: E402
from lamina import _native  # noqa: E402


def open_device(kind, hollow=False):
    if kind == "cuda":
        try:
            return lamina.Device()
        except lamina.DeviceUnavailable as error:
            pytest.skip(f"needs a GPU: {str(error).split(';')[0]}")
    device = lamina.Device.__new__(lamina.Device)
    library = _native.library
    device._adopt(_native.create(library.lamina_test_open_double, library.lamina_device_release, hollow))
    return device


@pytest.fixture(params=["double", "cuda"])
def device(request):
    opened = open_device(request.param)
    yield opened
    opened.set_budget(None)


@pytest.fixture
def real_scans():
    if not os.environ.get("LAMINA_TEST_DATA"):
        pytest.skip("set LAMINA_TEST_DATA to a folder of real scans to run this test")
    return Path(os.environ["LAMINA_TEST_DATA"])


def decoded_by_ffmpeg(path):
    """The RGBA bytes of a picture, or of all frames of a movie."""
    return subprocess.check_output(["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgba", "-"])


def fog(**fields):
    """A scene in which every value over 50 stops a tenth of the light in each millimetre."""
    return lamina.Scene(size=(3, 3), background="transparent", camera={"projection": "orthographic"},
                        transfer_function={"opacity": [(50, 0), (50, 0.1)]}).replace(**fields)


def alpha_through(millimetres):
    return pytest.approx(255 * (1 - 0.9**millimetres), abs=1)
