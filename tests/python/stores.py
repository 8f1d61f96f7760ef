"""Writes OME-Zarr stores with zarr-python, and runs the program on them."""

import json
import subprocess

import numpy as np
import pytest

from conftest import BUILD

zarr = pytest.importorskip("zarr", "3", reason="needs zarr-python 3, which scripts/test gets if it finds micromamba")

TYPES = {"t": "time", "c": "channel"}


def noise(shape, dtype="u2", seed=0):
    return np.random.default_rng(seed).integers(1, 100, shape).astype(dtype)


def set_attributes(group, attributes):
    group.attrs.update({"ome": {"version": "0.5", **attributes}} if group.metadata.zarr_format == 3 else attributes)


def write_image(group, levels, axes="czyx", *, scale=None, transforms=(), attributes=None, **array_options):
    """Each level's voxels are as much larger than the first's as its size is smaller."""
    datasets = []
    for index, voxels in enumerate(levels):
        own = {"chunks": tuple(1 if axis in TYPES else 8 for axis in axes), "dtype": voxels.dtype, **array_options}
        group.create_array(str(index), shape=voxels.shape, **own)[:] = voxels
        steps = np.round(np.divide(levels[0].shape, voxels.shape)) * (scale or 1)
        datasets.append({"path": str(index),
                         "coordinateTransformations": [{"type": "scale", "scale": steps.tolist()}, *transforms]})
    named = [{"name": axis, "type": TYPES[axis]} if axis in TYPES
             else {"name": axis, "type": "space", "unit": "micrometer"} for axis in axes]
    set_attributes(group, {"multiscales": [{"axes": named, "datasets": datasets}], **(attributes or {})})


def write_store(path, levels, axes="czyx", *, version="0.5", **options):
    write_image(zarr.open_group(path, mode="w", zarr_format=3 if version == "0.5" else 2), levels, axes, **options)
    return path


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def run(*words, status=0):
    done = subprocess.run([BUILD / "bin" / "lamina", *map(str, words)], capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done
