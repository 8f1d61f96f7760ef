#!/usr/bin/env python3
"""Usage: seeds.py TEST_FILES CORPORA

Writes each target's first inputs to CORPORA/TARGET. TEST_FILES is where io_tests kept its files.
"""
import hashlib
import json
import random
import struct
import sys
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NEXT = b"\n<next>\n"
MOST_BYTES = 16384
MODES = ["composite", "mip", "minip", "mean", "iso", "slice", "cinematic"]

VP = "1\n1\n0.9\n0.1\n0.3\n12\n6 -1000 0 100 0 400 0.75\n4 0 0.25 80 1\n8 100 1 0 0 4e+02 1 0.5 0.25\n"
LASSO = {"outline_mm": [[-5, 0, -5], [8, 0, -4], [1, 0, 6]], "direction": [0, 1, 0]}
CONTENTS = [
    {"volume": {"id": "scan"}},
    {"volume": {"id": "scan", "frame": 0, "suv": False}, "labels": {"id": "labels"}, "fused": {"id": "scan"}},
    {"volume": {"id": "scan"}, "remove_table": True, "lassos": [LASSO]},
    {"volume": {"id": "scan"}, "lassos": [{**LASSO, "eye_mm": [0, -40, 0], "keep_inside": True}]},
]
SETTINGS = [
    {"camera": {"projection": "perspective", "direction": [0.2, 1, 0.1], "up": [0, 0, 1], "target_mm": [1, 0, 0],
                "distance_mm": 40, "field_of_view_deg": 30, "zoom": 1.5, "shift_right": 0.1, "shift_up": 0},
     "step_mm": 0.5, "supersampling": 2, "background": "#102030"},
    {"camera": {"projection": "orthographic", "height_mm": 20}, "background": "transparent",
     "crop": {"low_mm": [-8, -4, -5], "high_mm": [8, 4, 5]},
     "clip_planes": [{"point_mm": [0, 0, 0], "normal": [1, 1, 0]}], "slab": {"thickness_mm": 4, "mode": "mip"}},
    {"transfer_function": {"opacity": [[-100, 0], [500, 0.7]], "color": [[0, "#ff8000"], [900, [1, 1, 1]]],
                           "opacity_distance_mm": 2, "gradient_opacity": [[0, 0], [90, 1]]},
     "window": {"width": 400, "level": 40}, "color_map": "hot", "inverted": True,
     "isosurface": {"value": 300, "color": [1, 1, 0.5]},
     "lighting": {"enabled": True, "ambient": 0.2, "diffuse": 0.8, "specular": 0.3, "specular_power": 20},
     "cinematic": {"samples": 2, "seed": 7, "bounces": 2, "exposure": 1.5, "gloss": 0.5}},
    {"labels": {"opacity": 0.5, "outline": True, "others_visible": False,
                "styles": [{"label": 2, "color": [0, 1, 0], "opacity": 0.5, "visible": True}]},
     "fusion": {"window": {"width": 900, "level": 500}, "color_map": "gray", "opacity": 0.4}},
]
SCENES = [{"format_version": 1, "mode": mode, "size": [4, 3], **settings} for mode in MODES for settings in SETTINGS]
TURN = {"rotation": [[0, -1, 0], [1, 0, 0], [0, 0, 1]], "translation_mm": [1, 0, 0]}
CURVE = {"points_mm": [[-3, 0, -3], [0, 1, 0], [3, 0, 3]], "width_mm": 4}
REGION = {"source": {"id": "scan"}, "steps": [
    {"kind": "growth", "seed_mm": [0, 0, 0], "radius_mm": 4, "low": -2000, "high": 9000},
    {"kind": "growth", "seed_mm": [1, 0, 0], "radius_mm": 3, "share_of_maximum": 0.4},
    {"kind": "stroke", "points_mm": [[0, 0, 0], [2, 1, 0]], "radius_mm": 1, "normal": [0, 0, 1], "erases": True}]}
OVERLAID = {"volume": {"id": "scan"}, "labels": {"id": "labels"}, "fused": {"id": "scan", "transform": TURN},
            "more_channels": [{"frame": 0}], "more_fused": [{"id": "scan"}], "region": REGION}
CONTENTS += [
    OVERLAID,
    {**OVERLAID, "lassos": [LASSO], "lassos_cut_labels": True, "lassos_cut_fused": True},
    {"volume": {"id": "scan"}, "region_cut": {**REGION, "keeps_region": True}},
    {"volume": {"id": "scan", "transform": TURN, "curve": CURVE}, "labels": {"id": "labels", "curve": CURVE}},
]
TOOL_REQUESTS = [
    {"type": "channels", "channels": [{"id": "scan", "frame": 0}]},
    {"type": "describe", "series": {"id": "scan", "curve": CURVE}},
    *({"type": "label_statistics", "content": OVERLAID, "as_csv": as_csv} for as_csv in (False, True)),
    {"type": "label_surfaces", "content": OVERLAID, "labels": [1, 2]},
    {"type": "ellipses", "content": OVERLAID,
     "ellipses": [{"center_mm": [0, 0, 0], "first_mm": [4, 0, 0], "second_mm": [0, 1, 2]}]},
    {"type": "region", "region": REGION},
    *({"type": "region_file", "region": {**REGION, "source": {"id": "scan", "transform": TURN}}, "format": name}
      for name in ("nii.gz", "seg.nrrd")),
    {"type": "curve", "points_mm": CURVE["points_mm"]},
    {"type": "align", "fixed": {"id": "scan"}, "moving": {"id": "scan", "transform": TURN}},
    {"type": "attributes", "series": {"id": "scan"}, "slice": 0},
    *({"type": "keep_work", "series": "scan", "tab": "a1", "text": work} for work in ("{}", None)),
    {"type": "kept_work", "series": "scan"},
    {"type": "frame", "content": OVERLAID, "scene": {"mode": "slice", "size": [4, 3]}, "finest_level": 1,
     "isolines": [{"series": {"id": "scan"}, "levels": [0, 300]}]},
]


def text(value):
    return json.dumps(value, separators=(",", ":")).encode()


def is_dicom(content):
    return content[128:132] == b"DICM" or content[:2] in (b"\2\0", b"\x08\0")


def scans(test_files):
    """Each folder that a test left, as a dictionary from names to contents."""
    for folder in sorted({path.parent for path in test_files.rglob("*") if path.is_file()}):
        yield {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if path.is_file()}


def alone_and_together(parts):
    return [*parts[:12], NEXT.join(parts[:12])] if len(parts) <= 40 else parts[:1]


def dicom(test_files):
    for files in scans(test_files):
        yield from alone_and_together([content for content in files.values() if is_dicom(content)])


def nrrd(rng):
    """A header whose fields agree on the number of axes, as changed bytes seldom leave them."""
    axes, space = rng.choice([1, 2, 3, 3, 4, 4, 5, 8, 9, 16]), rng.choice([1, 2, 3, 3, 4, 8])

    def each(words, count=axes):
        return " ".join(rng.choices(words, k=count))

    vectors = ["(" + ",".join("1" if i == j else "0" for i in range(space)) + ")" for j in range(space)]
    directions = (vectors + ["none"] * axes)[:axes]
    kinds = ["domain"] * 8 + ["list", "time", "RGB-color", "3-vector", "complex", "3D-masked-symmetric-matrix", "stub"]
    fields = {"type": "uchar", "encoding": "raw", "dimension": axes, "sizes": each("1111237")}
    optional = {"kinds": each(kinds), "centers": each(["cell", "node"]), "byte skip": rng.choice([-3, -1, 2]),
                "line skip": 1, "units": each(['"mm"', '"s"', '""'])}
    if rng.random() < 0.6:
        fields |= {"space dimension": space, "space directions": " ".join(rng.sample(directions, axes))}
        optional |= {"space origin": vectors[0], "measurement frame": each(vectors, space)}
    else:
        optional |= {"spacings": each(["2", "nan"]), "axis mins": each(["1", "nan"]), "axis maxs": each(["5", "1"])}
    fields |= {key: value for key, value in optional.items() if rng.random() < 0.5}
    lines = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return with_voxels(rng, f"NRRD0005\n{lines}", "\n", "data file: ")


def metaimage(rng):
    axes = rng.randint(1, 4)
    matrix = ["1" if i == j else "0" for i in range(axes) for j in range(axes)]
    fields = {"NDims": axes, "DimSize": " ".join(rng.choices("11237", k=axes)),
              "ElementType": rng.choice(["MET_UCHAR", "MET_SHORT", "MET_DOUBLE"])}
    optional = {"TransformMatrix": " ".join(matrix), "ElementSpacing": "2 " * axes, "Offset": "-1 " * axes,
                "ElementNumberOfChannels": rng.randint(1, 3), "HeaderSize": rng.choice([-1, 3]),
                "BinaryDataByteOrderMSB": True}
    fields |= {key: value for key, value in optional.items() if rng.random() < 0.5}
    lines = "".join(f"{key} = {value}\n" for key, value in fields.items())
    return with_voxels(rng, lines, "ElementDataFile = LOCAL\n", "ElementDataFile = ")


def with_voxels(rng, header, attached, detached):
    """A folder in which the voxels follow the header, or lie in three data files."""
    voxels = "x\n" * 150
    if rng.random() < 0.6:
        return f"Fa\n{header}{attached}{voxels}".encode()
    names = rng.choice(["d01", "d%02d 1 3 1", "d%.2d 3 1 -1 2", "d%02i", "LIST\nd01\nd02", "LIST 1D\nd01\nd02\nd03"])
    files = [f"Fa\n{header}{detached}{names}\n", *(f"d0{number}\n{voxels}" for number in (1, 2, 3))]
    return NEXT.join(file.encode() for file in files)


def headers(test_files):
    yield from (nrrd(random.Random(seed)) for seed in range(500))
    yield from (metaimage(random.Random(seed)) for seed in range(200))
    for files in scans(test_files):
        named = [name.encode(errors="replace") + b"\n" + content
                 for name, content in files.items() if not is_dicom(content)]
        yield from (b"F" + seed for seed in alone_and_together(named))
    yield b'Mmultipart/related; boundary="b"\n--b\r\nA: b\r\n\r\none\r\n--b\r\n\r\ntwo\r\n--b--\r\n'
    tube = [[0, 0, -9, 2], [1, 2, 9, 3]]
    ball = {"ellipsoid": [0, 0, 0], "radii": [9, 8, 7], "turn_deg": [0, 10, 0]}
    phantom = json.loads((ROOT / "data/phantom.json").read_text())
    for shape in [{"tube": tube, "stretch": [1, 2, 1], "mirror": True}, {"tubes": [tube, tube], "count": 3},
                  {"along": tube, "count": 2, "shapes": [ball]},
                  {"tree": tube[0], "fills": "a", "tips": 4, "seed": 1}]:
        parts = [{"name": name, "layers": [[0, 40]], "blend_mm": 1, "shapes": [one]}
                 for name, one in (("a", ball), ("b", shape))]
        yield b"P" + text({**phantom, "parts": parts})


def labels(test_files):
    for files in scans(test_files):
        yield from (content for name, content in files.items() if name in ("rs.dcm", "table.txt", "dataset.json"))


def scene():
    yield from (path.read_bytes() for path in (ROOT / "data/presets").glob("*.json"))
    yield from (text(one) + padding for one in SCENES for padding in (b"", b" "))


def session():
    for i, one in enumerate(SCENES):
        pane = {"content": CONTENTS[i // 3 % len(CONTENTS)], "scene": one}
        yield text({"format": "lamina-session", "format_version": 1 + i % 3, "pane": "3d", "panes": {"3d": pane}})


def slicer_vp():
    yield VP.encode()
    yield ("\ufeff" + VP.replace("\n", " => a remark\r\n")).encode()


def packed():
    rng = random.Random(0)
    for voxel_type in range(6):
        for values in (2, 16, 256):
            yield struct.pack("<H", voxel_type) + rng.randbytes(14) + bytes(rng.choices(range(values), k=300))


def bridge():
    def request(kind, a=0, b=0):
        return struct.pack("<3iI", kind, a, b, 0)

    for i, one in enumerate(SCENES):
        voxel_type = i % 6
        stack = struct.pack("<15d6i", 1, 2, 3, -2, -2, -2, 1, 0, 0, 0, 1, 0, 0, 0, i % 2,
                            voxel_type, 4, 3, 3, i // 6 % 2, 0)
        slices = b"".join(struct.pack("<5d", 8, -1000, 0, z / 2, z * z) for z in range(3))
        voxels = struct.pack("<i", 1) + bytes(range(60, 60 + 12 * [1, 1, 2, 2, 4, 3][voxel_type]))
        yield NEXT.join([request(1, 1) + b"cpu", request(2) + stack + slices + b"CT", request(3, 1, 1) + voxels,
                         request(4), request(5, 3, 2) + text(one if i % 3 else {"mode": one["mode"]})])


def viewer():
    marks = {"scale_bar": True, "color_bar": True, "orientation": True}
    ellipses = [{"center_mm": [2, 0, 0], "first_mm": [4, 0, 0], "second_mm": second}
                for second in ([0, 3, 0], [0, 1, 2])]
    drawings = [{"type": "frame", "lossless": True}, {"type": "frame", "may_reduce": True}, {"type": "figure", **marks},
                {"type": "pick", "x": 1, "y": 1}, {"type": "movie", "frames": 2, "axis": [0, 0, 1], "is_gif": True}]
    requests = [
        {"type": "greet"}, {"type": "inputs", "known": 0}, {"type": "abandon_drop", "drop": "a1"},
        {"type": "read_look", "text": VP, "is_vp": True}, {"type": "read_look", "text": json.dumps(SCENES[2])},
        {"type": "describe", "series": {"id": "scan"}}, {"type": "labels", "series": {"id": "labels"}},
        {"type": "watch", "series": {"id": "scan"}, "version": -1}, {"type": "thumbnail", "series": "scan"},
        {"type": "ellipses", "content": CONTENTS[1], "ellipses": ellipses},
        *({"type": "probe", "content": content, "point_mm": [1, 2, 3]} for content in CONTENTS),
        *({**drawings[i % 5], "content": CONTENTS[i // 3 % len(CONTENTS)], "scene": one}
          for i, one in enumerate(SCENES)),
        *TOOL_REQUESTS,
    ]
    yield from (text({"id": 1, **request}) for request in requests)
    yield NEXT.join([text({"id": 1, "type": "inputs", "known": 9}), text({"id": 1, "type": "cancel"})])
    for host in (b"localhost:80", b"127.0.0.1", b"[::1]:80"):
        yield NEXT.join([b"/upload?token=00&drop=a1&name=ct%2F1.dcm&host=" + host,
                         text({"id": 1, "type": "open_drop", "drop": "a1", "name": "ct"})])


def zarr_array(rng, version, shape):
    """The metadata of an array of 16-bit voxels, and the name and the bytes of its first file."""
    chunk = [rng.randint(1, 2) for _ in shape]
    plain = rng.randbytes(2 * 2 ** sum(size - 1 for size in chunk))
    # These two hold their bytes as they are: a raw block of zstd, and blosc with its flag for a plain copy.
    zstd = b"\x28\xb5\x2f\xfd\x20" + bytes([len(plain)]) + (8 * len(plain) + 1).to_bytes(3, "little") + plain
    blosc = struct.pack("<4B3I", 2, 1, 2, 2, len(plain), len(plain), len(plain) + 16) + plain
    codec, encoded = rng.choice([("zstd", zstd), ("blosc", blosc), ("zlib", zlib.compress(plain)), (None, plain)])
    if version == 2:
        array = {"zarr_format": 2, "shape": shape, "chunks": chunk, "dtype": rng.choice(["<u2", ">i2"]),
                 "fill_value": 3, "order": rng.choice("CF"), "filters": None, "compressor": codec and {"id": codec}}
        return array, ".".join("0" * len(shape)), encoded
    codecs = [{"name": "transpose", "configuration": {"order": rng.sample(range(len(shape)), len(shape))}},
              {"name": "bytes", "configuration": {"endian": "big"}}, *([{"name": codec}] if codec else [])]
    if rng.random() < 0.6:
        codecs = [{"name": "sharding_indexed", "configuration": {
            "chunk_shape": chunk, "codecs": codecs, "index_codecs": ["bytes"], "index_location": "end"}}]
        chunk, encoded = [*chunk[:-1], 2 * chunk[-1]], encoded + struct.pack("<2Q2q", 0, len(encoded), -1, -1)
    array = {"zarr_format": 3, "node_type": "array", "shape": shape, "data_type": "uint16", "fill_value": 0,
             "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk}}, "codecs": codecs,
             "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}}}
    return array, "/".join("c" + "0" * len(shape)), encoded


def zarr_store(rng):
    version, axes = rng.choice([2, 3]), rng.choice(["yx", "zyx", "cyx", "tczyx"])
    named = [{"name": axis, "type": {"t": "time", "c": "channel"}.get(axis, "space"), "unit": "micrometer"}
             for axis in axes]
    transforms = [{"type": kind, kind: [2] * len(axes)} for kind in ("scale", "translation")]
    image = {"multiscales": [{"axes": named, "datasets": [{"path": "0", "coordinateTransformations": transforms}] * 2}]}
    image |= rng.choice([
        {"omero": {"channels": [{"label": "a", "color": "FF8000", "window": {"start": 0, "end": 9}}]}},
        {"image-label": {"colors": [{"label-value": 1, "rgba": [1, 2, 3, 4]}],
                         "properties": [{"label-value": 2, "name": "b"}]}}])
    own = {"format_version": 1, "modality": "CT", "orientation": {"x": [0, 1, 0], "y": [1, 0, 0], "z": [0, 0, 1]}}
    folder, parent = rng.choice([("", {}), ("", {}), ("0/", {"bioformats2raw.layout": 3}), ("a/", {"labels": ["a"]}),
                                 ("a/", {"well": {"images": [{"path": "a"}]}})])
    array, name, encoded = zarr_array(rng, version, [rng.randint(1, 3) for _ in axes])
    files = {f"{folder}0/{'.zarray' if version == 2 else 'zarr.json'}": text(array), f"{folder}0/{name}": encoded}
    for place, ome in {"": parent, folder: image}.items():
        group = {"zarr_format": 3, "node_type": "group", "attributes": {"ome": ome, "lamina": own}}
        files[place + (".zattrs" if version == 2 else "zarr.json")] = text(ome if version == 2 else group)
    return NEXT.join(name.encode() + b"\n" + content for name, content in files.items())


def main(test_files, corpora):
    seeds = {"bridge": bridge(), "dicom": dicom(test_files), "headers": headers(test_files),
             "labels": labels(test_files), "packed": packed(), "scene": scene(), "session": session(),
             "slicer_vp": slicer_vp(), "viewer": viewer(),
             "zarr": (zarr_store(random.Random(seed)) for seed in range(300))}
    for target, inputs in seeds.items():
        (corpora / target).mkdir(parents=True, exist_ok=True)
        for seed in inputs:
            if 1 < len(seed) <= MOST_BYTES:
                (corpora / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
