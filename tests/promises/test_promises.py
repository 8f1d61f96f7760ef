"""What was written or stored against a release goes on working. The viewer's tests open its sessions in the page."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BIN = Path(os.environ.get("LAMINA_BUILD_DIR", ROOT / "build")) / "bin"
RELEASE = HERE / "1.0"
SCAN = RELEASE / "steps.nrrd"


@pytest.fixture
def run(tmp_path):
    def run_there(*command, **options):
        variables = {**os.environ, "LAMINA_LIBRARY": BIN / "liblamina.so", "PYTHONPATH": ROOT / "adapters" / "python"}
        return subprocess.check_output(command, cwd=tmp_path, env=variables, **options)
    return run_there


def lines_of(name):
    return (RELEASE / name).read_text().splitlines()


def is_within(stored, now):
    if isinstance(stored, dict):
        return all(key in now and is_within(value, now[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(now) and all(map(is_within, stored, now))
    return stored == now


def middle_of(run, *flags):
    run(BIN / "lamina", "render", SCAN, "-o", "out.png", "--size", "65x49", *flags)
    pixels = run(*"ffmpeg -v error -i out.png -f rawvideo -pix_fmt rgba -".split())
    return list(np.frombuffer(pixels, np.uint8).reshape(49, 65, 4)[24, 32])


@pytest.mark.parametrize("client", [[BIN / "promised_cpp_client"], [BIN / "promised_c_client"],
                                    [sys.executable, "-B", RELEASE / "client.py"]], ids=["C++", "C", "Python"])
def test_a_client_still_works(run, client):
    assert run(*client, SCAN) == b"kept\n"


def test_every_c_symbol_is_still_exported_at_its_version(run):
    exported = run("nm", "-D", "--defined-only", BIN / "liblamina.so.1").decode().replace("@@", "@").split()
    assert len(lines_of("c_symbols.txt")) > 70
    assert set(lines_of("c_symbols.txt")) <= set(exported)


def test_every_c_field_and_constant_is_where_it_was(run):
    source = "".join(f"_Static_assert({line}, \"\");\n" for line in lines_of("c_layout.txt"))
    assert source.count("offsetof") > 100
    run("cc", "-fsyntax-only", "-include", ROOT / "adapters/c/include/lamina.h", "-include",
        ROOT / "adapters/bridge/include/lamina_bridge.h", "-xc", "-", input=source.encode())


def test_every_command_still_has_its_flags(run):
    for command, *flags in map(str.split, lines_of("flags.txt")):
        assert set(flags) <= set(re.findall(r"-[-\w]+", run(BIN / "lamina", command, "--help").decode()))


def test_a_scene_opens_whole_and_gives_its_picture(run, tmp_path):
    stored = RELEASE / "scene.json"
    run(BIN / "lamina", "render", SCAN, "-o", "out.png", "--scene", stored, "--save-scene", "again.json")
    assert is_within(json.loads(stored.read_text()), json.loads((tmp_path / "again.json").read_text()))
    # The least value from 13.5 to 18.5 mm is 168.75, in an inverted window from 0 to 1000.
    assert middle_of(run, "--scene", stored) == pytest.approx([0, 255 * (1 - 0.16875), 0, 255], abs=1)


def test_a_session_gives_its_picture(run):
    session = ("--scene", RELEASE / "session.lamina.json", "--labels", SCAN, "--fuse", SCAN)
    # The axial plane holds 100, in a window from 0 to 1020. Over it lies half of the red that is a third into "hot".
    expected = [(25 + 255) / 2, 25 / 2, 25 / 2, 255]
    assert middle_of(run, *session, "--pane", "axial", "--label-opacity", "0") == pytest.approx(expected, abs=1)
