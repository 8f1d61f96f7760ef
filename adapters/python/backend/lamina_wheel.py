"""Builds the wheel for pip (PEP 517): CMake makes the C library, and it is zipped with the package.

It needs nothing from a package index, so it also works on machines that cannot reach one. CMAKE_ARGS adds options for
CMake, and LAMINA_BUILD_DIR names a build folder to keep.
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "lamina"
ROOT = PACKAGE.parents[2]
SOURCES = ("CMakeLists.txt LICENSE README.md adapters apps cmake data docs examples libstack libupload package.json "
           "package-lock.json pyproject.toml render").split()


def _version() -> str:
    return str(re.findall(r"project\(lamina VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text("utf-8"))[0])


def _build_library(folder: Path) -> bytes:
    if shutil.which("cmake") is None:
        raise SystemExit("Building Lamina needs CMake and some libraries; scripts/run installs them on Debian 12.")
    if not (folder / "CMakeCache.txt").exists():
        generator = ["-G", "Ninja"] if shutil.which("ninja") else []
        options = ["-DCMAKE_UNITY_BUILD=ON", *shlex.split(os.environ.get("CMAKE_ARGS", ""))]
        subprocess.run(["cmake", "-S", ROOT, "-B", folder, "--log-level=NOTICE", *generator, *options], check=True)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    subprocess.run(["cmake", "--build", folder, "--target", "lamina_c", "--parallel", jobs], check=True)
    return (folder / "bin" / "liblamina.so").read_bytes()


def _record(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def _metadata() -> bytes:
    return (
        f"Metadata-Version: 2.1\nName: lamina\nVersion: {_version()}\n"
        "Summary: Uploads and ray-casts stacks of CT, MR and microscope slices\n"
        "License: MIT\nRequires-Python: >=3.9\nRequires-Dist: numpy>=1.20\nDescription-Content-Type: text/markdown\n\n"
    ).encode() + (ROOT / "docs" / "python.md").read_bytes()


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    top = f"lamina-{_version()}"
    with tarfile.open(Path(sdist_directory) / f"{top}.tar.gz", "w:gz") as archive:
        for name in SOURCES:
            archive.add(ROOT / name, f"{top}/{name}", filter=lambda one: None if "__pycache__" in one.name else one)
        metadata = tarfile.TarInfo(f"{top}/PKG-INFO")
        metadata.size = len(_metadata())
        archive.addfile(metadata, io.BytesIO(_metadata()))
    return f"{top}.tar.gz"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    # The package reaches the library through ctypes, so one wheel serves every Python.
    tag = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
    info = f"lamina-{_version()}.dist-info"
    files = {f"lamina/{path.name}": path.read_bytes() for path in sorted(PACKAGE.glob("*.py"))}
    files["lamina/py.typed"] = b""
    with tempfile.TemporaryDirectory() as scratch:
        files["lamina/liblamina.so"] = _build_library(Path(os.environ.get("LAMINA_BUILD_DIR") or scratch))
    files[f"{info}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: lamina\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    files[f"{info}/METADATA"] = _metadata()
    files[f"{info}/RECORD"] = ("".join(_record(*file) for file in files.items()) + f"{info}/RECORD,,\n").encode()

    name = f"lamina-{_version()}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory) / name, "w", zipfile.ZIP_DEFLATED) as wheel:
        for member, content in files.items():
            wheel.writestr(member, content)
    return name
