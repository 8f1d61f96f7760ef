"""What was written or stored against a release goes on working. The viewer's tests open its sessions in the page."""

import csv
import hashlib
import inspect
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import interface
from interface import BIN, HERE

RELEASES = sorted((path.name for path in HERE.iterdir() if re.fullmatch(r"1\.\d+", path.name)),
                  key=lambda name: int(name[2:]))
FAKE_GPU = {"LD_PRELOAD": str(BIN / "liblamina_c_double.so")}
every_release = pytest.mark.parametrize("release", RELEASES)
releases_after_the_first = pytest.mark.parametrize("release", RELEASES[1:])


@pytest.fixture
def run(release, tmp_path):
    """Runs a program in a copy of the release's folder."""
    interface.copy_inputs(HERE / release, tmp_path)

    def run_there(*command, variables={}, **options):
        done = subprocess.run(command, cwd=tmp_path, env={**os.environ, **variables}, stdout=subprocess.PIPE, **options)
        assert done.returncode == 0, done.stdout
        return done.stdout
    return run_there


def lines_of(release, name):
    return (HERE / release / name).read_text().splitlines()


def is_within(stored, now):
    if isinstance(stored, dict):
        return all(key in now and is_within(value, now[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(now) and all(map(is_within, stored, now))
    return stored == now


def middle_of(run, *flags):
    run(BIN / "lamina", "render", "steps.nrrd", "-o", "out.png", "--size", "65x49", *flags)
    pixels = run(*"ffmpeg -v error -i out.png -f rawvideo -pix_fmt rgba -".split())
    return list(np.frombuffer(pixels, np.uint8).reshape(49, 65, 4)[24, 32])


def test_this_release_is_pinned():
    assert RELEASES[0] == "1.0" and interface.lamina.__version__.rpartition(".")[0] in RELEASES


@every_release
@pytest.mark.parametrize("language", ["cpp", "c", "py"])
def test_a_client_still_works(run, release, language):
    client = [sys.executable, "-B", "client.py"] if language == "py" else [BIN / f"promised_{language}_{release}"]
    assert run(*client, "steps.nrrd") == b"kept\n"


@every_release
@pytest.mark.parametrize("has_fake_gpu", [False, True], ids=["own_gpu_or_none", "fake_gpu"])
def test_a_program_that_was_compiled_against_the_releases_own_header_runs(run, release, has_fake_gpu):
    arguments, variables = (["fake-gpu"], FAKE_GPU) if has_fake_gpu else ([], {})
    assert run(BIN / f"promised_binary_{release}", "steps.nrrd", *arguments, variables=variables) == b"kept\n"


@every_release
def test_those_programs_call_every_c_function(release):
    programs = [BIN / f"promised_binary_{one}" for one in RELEASES[:RELEASES.index(release) + 1]]
    imported = subprocess.check_output(["nm", "-D", "--undefined-only", *programs], text=True).split()
    assert set(lines_of(release, "c_symbols.txt")) <= set(imported)


@pytest.mark.parametrize("release", ["1.0"])
def test_a_program_that_was_compiled_against_the_first_bridge_runs(run):
    assert run(BIN / "promised_bridge_1.0", BIN / "lamina") == b"kept\n"


def test_the_copies_of_the_first_headers_are_exact():
    # As `git rev-parse 9f07a78:PATH` gives them.
    for name, blob in (("lamina.h", "5ed1c14f3f7303351830dec1c847622403202226"),
                       ("lamina_bridge.h", "a734f95743b1a29b24055822f1b17fd311811e62")):
        content = (HERE / "1.0-binary" / "include" / name).read_bytes()
        assert hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == blob


@every_release
def test_every_c_symbol_is_still_exported_at_its_version(release):
    assert len(lines_of(release, "c_symbols.txt")) > 70
    assert set(lines_of(release, "c_symbols.txt")) <= set(interface.c_symbols())


@every_release
def test_every_c_field_and_constant_is_where_it_was(run, release):
    source = "".join(f"_Static_assert({line}, \"\");\n" for line in lines_of(release, "c_layout.txt"))
    assert source.count("offsetof") > 100
    run("cc", "-fsyntax-only", "-include", interface.C_HEADERS[0], "-include", interface.C_HEADERS[-1], "-xc", "-",
        input=source.encode())


@every_release
def test_every_command_still_has_its_flags(release):
    for command, *flags in map(str.split, lines_of(release, "flags.txt")):
        assert set(flags) <= set(interface.flags_of(command))


@releases_after_the_first
def test_every_python_name_still_takes_its_arguments(release):
    def parameters_in(text):
        return list(inspect.signature(eval(f"lambda {text[1:-1]}: 0")).parameters.values())

    api, stored = interface.python_api(), lines_of(release, "python_api.txt")
    assert len(stored) > 200
    for name, text in (re.match(r"([\w.]+)(.*)", line).groups() for line in stored):
        then, now = parameters_in(text), parameters_in(api[name])
        positional = [one for one in then if one.kind == one.POSITIONAL_OR_KEYWORD]
        assert now[:len(positional)] == positional and all(one in now for one in then), name
        assert all(one in then or one.default is not one.empty or one.kind == one.VAR_KEYWORD for one in now), name


@releases_after_the_first
def test_every_json_key_and_csv_column_is_still_written(run, release, tmp_path):
    for arguments, file, names in map(json.loads, lines_of(release, "outputs.jsonl")):
        now = interface.output_names(arguments, file, tmp_path)
        # New columns go at the end.
        assert now[:len(names)] == names if file and file.endswith(".csv") else set(names) <= set(now), arguments


@every_release
def test_a_scene_opens_whole(run, release, tmp_path):
    volumes = ["--volume", "steps.nrrd"] * len(json.loads((tmp_path / "scene.json").read_text()).get("volumes", ()))
    run(BIN / "lamina", "render", "steps.nrrd", *volumes, "-o", "out.png", "--scene", "scene.json",
        "--save-scene", "again.json")
    assert is_within(*(json.loads((tmp_path / name).read_text()) for name in ("scene.json", "again.json")))


@pytest.mark.parametrize("release", ["1.0"])
def test_the_scene_and_the_session_of_1_0_give_their_pictures(run):
    # The least value from 13.5 to 18.5 mm is 168.75, in an inverted window from 0 to 1000.
    assert middle_of(run, "--scene", "scene.json") == pytest.approx([0, 255 * (1 - 0.16875), 0, 255], abs=1)
    session = ("--scene", "session.lamina.json", "--labels", "steps.nrrd", "--fuse", "steps.nrrd")
    # The axial plane holds 100, in a window from 0 to 1020. Over it lies half of the red that is a third into "hot".
    expected = [(25 + 255) / 2, 25 / 2, 25 / 2, 255]
    assert middle_of(run, *session, "--pane", "axial", "--label-opacity", "0") == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("release", ["1.1"])
def test_the_scene_and_the_session_of_1_1_give_their_pictures(run):
    # The plane at 8 mm shows the scan, moved up by 2 mm, in red from 0 to 1020. It shows the volume, moved down by
    # 2 mm, in green from 0 to 1000 with a gamma of 2. The other two volumes are hidden.
    expected = [255 * 300 / 1020, 255 * (500 / 1000)**2, 0, 255]
    assert middle_of(run, "--scene", "scene.json", *["--volume", "steps.nrrd"] * 3) == pytest.approx(expected, abs=1)
    # The axial plane holds 300, in a window from 0 to 1020. Over it lies a fifth of the block's blue.
    session = ("--scene", "session.lamina.json", "--labels", "block.seg.nrrd", "--pane", "axial")
    assert middle_of(run, *session) == pytest.approx([0.8 * 75, 0.8 * 75, 0.8 * 75 + 51, 255], abs=1)


@pytest.mark.parametrize("release", ["1.1"])
def test_the_curve_and_the_poses_of_1_1_give_their_numbers(run, tmp_path):
    # From (3, 7, 2) to (9, 7, 10).
    printed = run(BIN / "lamina", *"straighten steps.nrrd --points curve.csv --width 4 -o curve.png --json".split())
    assert json.loads(printed)["length"] == pytest.approx(10)
    run(BIN / "lamina", *"render steps.nrrd --poses poses.json --size 1x1 -o water_mm.npy".split())
    # 20 mm of 350 HU, and of 500 HU.
    assert np.load(tmp_path / "water_mm.npy").ravel() == pytest.approx([20 * 1.35, 20 * 1.5], abs=0.01)


@releases_after_the_first
def test_a_gallery_is_not_drawn_again(run, release, tmp_path):
    gallery = tmp_path / "gallery"
    (gallery / ".finished").mkdir(parents=True)
    shutil.copy(tmp_path / "gallery_record.json", gallery / ".finished" / "steps.json")
    shutil.copy(tmp_path / "gallery_picture.png", gallery / "steps.png")
    [arguments] = {one for one, _, _ in map(json.loads, lines_of(release, "outputs.jsonl")) if one.startswith("batch")}
    assert b"skipping 1 of 1" in run(BIN / "lamina", *arguments.split(), stderr=subprocess.STDOUT)
    [row] = csv.DictReader((gallery / "statistics.csv").read_text().splitlines())
    assert (row["name"], row["volume_ml"], row["mean"]) == ("block", "0.8", "350")
