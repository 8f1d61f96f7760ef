import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

import lamina


def write_nrrd(path, voxels, geometry=""):
    sizes = " ".join(map(str, voxels.shape[::-1]))
    header = f"NRRD0004\ntype: short\ndimension: 3\nsizes: {sizes}\nencoding: raw\nendian: little\n{geometry}\n"
    path.write_bytes(header.encode() + voxels.astype("<i2").tobytes())
    return path


def test_a_scan_comes_with_its_voxels_and_its_place(tmp_path):
    voxels = np.arange(24).reshape(2, 3, 4) - 5
    geometry = "space: RAS\nspace directions: (2,0,0) (0,3,0) (0,0,4)\nspace origin: (1,2,3)\n"
    stack = lamina.load(write_nrrd(tmp_path / "é.nrrd", voxels, geometry))
    np.testing.assert_array_equal(stack.to_numpy(), voxels)
    place = stack.geometry
    assert (place.origin_mm, place.spacing_mm, place.x_axis) == ((-1, -2, 3), (2, 3, 4), (-1, 0, 0))


def test_a_slice_has_the_attributes_of_its_own_file(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "docs")
    from scans import dicom_files, write
    write(tmp_path / "ct", dicom_files(np.zeros((3, 2, 2)), (1, 2, 3), "CT"))
    with lamina.Catalog(tmp_path / "ct") as catalog:
        position = lamina.Attribute(0x00200032, "Image Position (Patient)", "DS", r"1\2\15", 0)
        assert position in catalog.attributes(slice=2)
        with pytest.raises(lamina.InvalidArgument, match="slice 3"):
            catalog.attributes(slice=3)
    assert lamina.Catalog(write_nrrd(tmp_path / "a.nrrd", np.zeros((1, 1, 1)))).attributes() == []


def test_scan_problems_are_warnings_and_failures_are_errors(tmp_path):
    write_nrrd(tmp_path / "large.nrrd", np.zeros((3, 3, 3)))
    write_nrrd(tmp_path / "small.nrrd", np.zeros((1, 2, 3)))
    (tmp_path / "cut.nrrd").write_bytes((tmp_path / "large.nrrd").read_bytes()[:-1])
    with lamina.Catalog(tmp_path, spacing_mm=(1, 2, 3)) as catalog:
        assert [(one.shape, one.spacing_mm) for one in catalog.series] == [
            ((3, 3, 3), (1, 2, 3)), ((1, 2, 3), (1, 2, 3))]
        with pytest.raises(lamina.InvalidArgument, match="series 2"):
            catalog.load(2)
    with pytest.warns(lamina.ScanWarning) as notes:
        assert lamina.load(tmp_path, 1).shape == (1, 2, 3)
    assert "cut.nrrd" in str(notes[0].message) and notes[0].filename == __file__
    with pytest.raises(OSError, match="nowhere"):
        lamina.load(tmp_path / "nowhere")


def test_load_says_what_it_left_out_in_a_few_lines(tmp_path):
    lamina.save(tmp_path / "a.ome.zarr", lamina.Channels(np.ones((2, 3, 3, 3), "u1"), spacing_um=(1, 1, 1)))
    with pytest.warns(lamina.ScanWarning, match="first of 2 channels; use lamina.load_channels"):
        lamina.load(tmp_path / "a.ome.zarr")
    assert lamina.load(tmp_path / "a.ome.zarr", frame=0).shape == (3, 3, 3)
    folder = tmp_path / "scans"
    folder.mkdir()
    for side in 2, 3:
        lamina.save(folder / f"{side}.nrrd", lamina.Stack(np.ones((side,) * 3, "u1")))
    for number in range(20):
        (folder / f"cut{number}.nrrd").write_bytes((folder / "3.nrrd").read_bytes()[:-1])
    with pytest.warns(lamina.ScanWarning) as notes:
        assert lamina.load(folder).shape == (3, 3, 3)
    assert [str(note.message).split(";")[0] for note in notes[5:]] == [
        "20 files were skipped in all", "took the largest of 2 series"]


@pytest.mark.filterwarnings("ignore::lamina.ScanWarning")
def test_a_palette_gives_its_colours_or_its_indices(tmp_path):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", 3, 1, 8, 3, 0, 0, 0), b"PLTE" + bytes([0, 0, 0, 255, 0, 0, 0, 0, 255]),
              b"IDAT" + zlib.compress(bytes([0, 2, 0, 1])), b"IEND"]
    path = tmp_path / "mask.png"
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks))
    assert lamina.Catalog(path).series[0].has_palette
    assert lamina.load(path).to_numpy().tolist() == [[[[0, 0, 255], [0, 0, 0], [255, 0, 0]]]]
    assert lamina.load(path, palette_indices=True).to_numpy().tolist() == [[[2, 0, 1]]]


@pytest.mark.filterwarnings("ignore::lamina.ScanWarning")
@pytest.mark.parametrize("name", ["mr-jpeg2000", "thigh-pet"])
def test_real_scans_have_their_known_values(real_scans, name):
    case = next(one for one in json.loads((real_scans / "expected.json").read_text()) if one["input"] == name)
    stack = lamina.load(real_scans / name)
    geometry, voxels = stack.geometry, stack.to_numpy()
    steps = np.array([geometry.x_axis, geometry.y_axis, geometry.z_axis]).T * geometry.spacing_mm
    for probe in (one for one in case["probes"] if one["value"] is not None):
        x, y, z = np.linalg.solve(steps, np.subtract(probe["at"], geometry.origin_mm)).round().astype(int)
        assert voxels[z, y, x] == pytest.approx(probe["value"], rel=1e-4)
