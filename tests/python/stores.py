"""Writes OME-Zarr stores with zarr-python, serves them on loopback, and runs the program on them."""

import collections
import http.server
import json
import os
import re
import subprocess
import threading
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest

from conftest import BUILD

zarr = pytest.importorskip("zarr", "3", reason="needs zarr-python 3, which scripts/test gets if it finds micromamba")

os.environ["no_proxy"] = "*"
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


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass

    def send(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": length or len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        server, name = self.server, unquote(urlsplit(self.path).path).lstrip("/")
        server.requests.append((self.path, dict(self.headers)))
        server.counts[name] += 1
        if server.interfere(self, name):
            return
        if not (server.folder / name).is_file():
            return self.send(404, b"not found")
        body = (server.folder / name).read_bytes()
        wanted = re.fullmatch(r"bytes=(\d*)-(\d+)", self.headers.get("Range", "")) if server.sends_ranges else None
        if wanted is None:
            server.sent[name] += len(body)
            return self.send(200, body)
        first, end = (int(wanted[1]), int(wanted[2]) + 1) if wanted[1] else (len(body) - int(wanted[2]), len(body))
        server.sent[name] += end - first
        self.send(206, body[first:end], Content_Range=f"bytes {first}-{end - 1}/{len(body)}")


class Server(http.server.ThreadingHTTPServer):
    """Serves a folder. `interfere(handler, name)` returns true if it has answered instead."""

    request_queue_size = 64

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.url, self.sends_ranges = folder, f"http://127.0.0.1:{self.server_port}", True
        self.requests, self.counts, self.sent = [], collections.Counter(), collections.Counter()
        self.interfere = lambda handler, name: False
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, request, address):
        """A client may hang up."""

    def chunks(self):
        return {name for name in self.counts if "/c/" in name}


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as own:
        yield own
        own.shutdown()
