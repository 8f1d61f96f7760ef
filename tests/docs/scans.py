"""Tiny scans under the names that the docs use for inputs, and a DICOMweb server that has one."""

import gzip
import io
import json
import struct
import zipfile
from http.server import BaseHTTPRequestHandler

import numpy as np

# The phantom takes over a second to make, so commands get a coarse copy of it, in the same place.
STRIDE = 6
SERIES_UID = "1.2.3.4"
# What the viewer calls that series, from its UID and its size.
SERIES_ID = "426031788f0b9287"


def element(tag, kind, value):
    if isinstance(value, str):
        value = value.encode() + (b"\0" if kind == "UI" else b" ") * (len(value) % 2)
    layout = "<HH2sxxI" if kind in ("OW", "SQ") else "<HH2sH"
    return struct.pack(layout, tag >> 16, tag & 0xFFFF, kind.encode(), len(value)) + value


def data_set(elements):
    return b"".join(element(*fields) for fields in sorted(elements))


def dicom_file(elements):
    syntax = element(0x00020010, "UI", "1.2.840.10008.1.2.1")
    start = bytes(128) + b"DICM" + element(0x00020000, "UL", struct.pack("<I", len(syntax))) + syntax
    return start + data_set(elements)


def structure_set(centre):
    """A box with sides of 60 mm."""
    def sequence(tag, *items):
        return tag, "SQ", b"".join(struct.pack("<HHI", 0xFFFE, 0xE000, len(one)) + one for one in map(data_set, items))

    squares = [np.add(centre, [(-30, -30, z), (30, -30, z), (30, 30, z), (-30, 30, z)]) for z in range(-30, 30, STRIDE)]
    contours = [[(0x30060042, "CS", "CLOSED_PLANAR"), (0x30060050, "DS", "\\".join(f"{mm:g}" for mm in square.flat))]
                for square in squares]
    return dicom_file([(0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.481.3"),
                       sequence(0x30060020, [(0x30060022, "IS", "1"), (0x30060026, "LO", "GTV")]),
                       sequence(0x30060039, [(0x30060084, "IS", "1"), sequence(0x30060040, *contours)])])


def dicom_files(voxels, origin, modality):
    """A file's name and content for each slice."""
    def words(tags):
        return [(tag, "US", struct.pack("<H", value)) for tag, value in tags.items()]

    return {f"IM{z}": dicom_file([
        (0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.2"), (0x00080018, "UI", f"{SERIES_UID}.{z}"),
        (0x00080060, "CS", modality), (0x0020000D, "UI", "1.2.3"), (0x0020000E, "UI", SERIES_UID),
        (0x00200032, "DS", "\\".join(f"{mm:g}" for mm in np.add(origin, (0, 0, z * STRIDE)))),
        (0x00200037, "DS", r"1\0\0\0\1\0"), (0x00280004, "CS", "MONOCHROME2"),
        *([(0x00541001, "CS", "GML")] if modality == "PT" else []),
        (0x00280030, "DS", rf"{STRIDE}\{STRIDE}"), (0x7FE00010, "OW", image.astype("<i2").tobytes()),
        *words({0x00280002: 1, 0x00280010: image.shape[0], 0x00280011: image.shape[1], 0x00280100: 16,
                0x00280101: 16, 0x00280102: 15, 0x00280103: 1})]) for z, image in enumerate(voxels)}


def nifti(frames, origin):
    header = bytearray(352)
    struct.pack_into("<i36x8h14x2h", header, 0, 348, 4, *np.shape(frames)[::-1], 1, 1, 1, 4, 16)
    struct.pack_into("<9f11xB", header, 76, 1, *[STRIDE] * 3, 1, 1, 1, 1, len(header), 2)
    to_ras = np.diag([-1, -1, 1]) @ np.column_stack([STRIDE * np.eye(3), origin])
    struct.pack_into("<h24x12f16x4s", header, 254, 1, *to_ras.flat, b"n+1")
    return gzip.compress(header + np.array(frames, "<i2").tobytes(), 1)


def nrrd(voxels):
    return (f"NRRD0004\ntype: int16\ndimension: 3\nsizes: {' '.join(map(str, voxels.shape[::-1]))}\nspace: LPS\n"
            f"space directions: ({STRIDE},0,0) (0,{STRIDE},0) (0,0,{STRIDE})\nendian: little\nencoding: raw\n\n"
            ).encode() + voxels.astype("<i2").tobytes()


def tiff(images, description=b""):
    """One page, after whose pixels ImageJ's description may promise more."""
    height, width = images.shape[-2:]
    content = images.astype("<u2").tobytes() + struct.pack("<II", 2, 1) + description
    tags = {256: width, 257: height, 258: 16, 262: 1, 273: 8, 279: 2 * width * height}
    entries = [(tag, 4, 1, tags[tag]) for tag in tags]
    if description:
        resolution = 8 + 2 * images.size
        entries += [(270, 2, len(description), resolution + 8), (282, 5, 1, resolution), (283, 5, 1, resolution)]
    return (struct.pack("<2sHI", b"II", 42, 8 + len(content)) + content + struct.pack("<H", len(entries))
            + b"".join(struct.pack("<HHII", *entry) for entry in sorted(entries)) + bytes(4))


def hyperstack(*channels):
    depth = len(channels[0])
    counts = f"images={len(channels) * depth}\nchannels={len(channels)}\nslices={depth}"
    return tiff(np.stack(channels, axis=1), f"ImageJ=1.54\n{counts}\nunit=micron\nspacing=0.5\n\0".encode())


def ome_zarr(voxels):
    axes = [{"name": name, "type": "space", "unit": "micrometer"} for name in "zyx"]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [1, 1, 1]}]}
    array = {"zarr_format": 2, "shape": voxels.shape, "chunks": voxels.shape, "dtype": "<u2", "order": "C",
             "compressor": None, "fill_value": 0}
    return {".zattrs": json.dumps({"multiscales": [{"version": "0.4", "axes": axes, "datasets": [level]}]}).encode(),
            "0": {".zarray": json.dumps(array).encode(), "0.0.0": voxels.astype("<u2").tobytes()}}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def session():
    pane = {"content": {"volume": {"id": SERIES_ID}}, "scene": {}}
    return json.dumps({"format": "lamina-session", "format_version": 1, "pane": "3d",
                       "panes": dict.fromkeys(["axial", "coronal", "sagittal", "3d"], pane)}).encode()


def make_inputs(phantom):
    """For each name, a file's bytes, or a folder as a dict."""
    voxels = phantom.to_numpy(rescaled=True)[::STRIDE, ::STRIDE, ::STRIDE]
    origin = phantom.geometry.origin_mm
    ct = dicom_files(voxels, origin, "CT")
    organs = {"liver.nii.gz": nifti([abs(voxels - 50) < 30], origin), "rib_1.nii.gz": nifti([voxels > 500], origin)}
    case = {"ct.nii.gz": nifti([voxels], origin), "segmentations": organs}
    # A hot ball where the real sarcoma is.
    sarcoma = np.clip(100 - STRIDE * np.linalg.norm(np.mgrid[-14:15, -14:15, -14:15], axis=0) * 1.2, 0, None)
    kinds = {
        "ct.nii.gz": case["ct.nii.gz"],
        "segmentations truth": organs,
        "cases": {"s01": case, "s02": case},
        "imagesTs": {"s01_0000.nii.gz": case["ct.nii.gz"]},
        "predicted labelsTs": {"s01.nii.gz": organs["liver.nii.gz"]},
        "contours.dcm": structure_set(origin + np.array(voxels.shape[::-1]) * STRIDE / 2),
        "coarse-phantom chest-ct ct current my-scan scan scans/chest thigh-ct": ct,
        "pet thigh-pet": dicom_files(np.clip(voxels / 40, 0, 10), origin, "PT"),
        "earlier": dicom_files(voxels, np.add(origin, (12, -8, 10)), "CT"),
        "sarcoma-pet": dicom_files(sarcoma, np.subtract((70, 12, -790), 14 * STRIDE), "PT"),
        "spine.csv": b"x,y,z\n0,32,118\n0,56,58\n0,66,-10\n0,56,-110\n",
        "scan.zip": zipped(ct),
        "studies data/studies": {"first": ct, "second.zip": zipped(ct)},
        "tumour.nii.gz thigh-tumour.nii.gz": nifti([voxels > 500], origin),
        "fmri.nii.gz": nifti([voxels + 1000, voxels + 1200], origin),
        "huge.nrrd micro-ct.nrrd": nrrd(voxels),
        "cells": {f"z{z}.tif": tiff(image + 1100) for z, image in enumerate(voxels)},
        "cells.tif": hyperstack(voxels + 1100, voxels[:, ::-1] + 1100),
        "embryo.ome.zarr": ome_zarr(voxels + 1100),
        "session.lamina.json": session(),
    }
    return {name: content for names, content in kinds.items() for name in names.split()}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        for name, part in content.items():
            write(path / name, part)
    else:
        path.write_bytes(content)


class Pacs(BaseHTTPRequestHandler):
    """Finds one series in every search, and sends the server's `files` for it."""

    def do_GET(self):
        if "multipart" in self.headers["Accept"]:
            kind = 'multipart/related; type="application/dicom"; boundary=next'
            body = b"".join(b"--next\r\nContent-Type: application/dicom\r\n\r\n" + file + b"\r\n"
                            for file in self.server.files.values()) + b"--next--\r\n"
        else:
            kind = "application/dicom+json"
            body = json.dumps([{"0020000D": {"Value": ["1.2.3"]}, "0020000E": {"Value": [SERIES_UID]}}]).encode()
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
