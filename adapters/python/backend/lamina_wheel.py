"""Builds the wheel for pip (PEP 517): CMake makes the C library and the programs, and they are zipped with the package.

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
import stat
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Mapping, Sequence

PACKAGE = Path(__file__).resolve().parents[1] / "lamina"
ROOT = PACKAGE.parents[2]
SOURCES = ("CMakeLists.txt LICENSE README.md CONTRIBUTING.md adapters apps bench cmake data docs environment.yml "
           "examples libstack libupload package.json package-lock.json pyproject.toml render").split()
PROGRAMS = {"lamina": "apps/cli", "lamina-bench": "bench"}


def version() -> str:
    return str(re.findall(r"project\(lamina VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text("utf-8"))[0])


def _cmake(*arguments: str | Path) -> None:
    if subprocess.run(["cmake", *arguments]).returncode != 0:
        raise SystemExit("Lamina was not built; the cause is above. environment.yml lists all that the build needs.")


def _build(folder: Path) -> tuple[Path, list[Path]]:
    """Returns the library and the programs."""
    if shutil.which("cmake") is None:
        raise SystemExit("Building Lamina needs CMake, which was not found. environment.yml lists all that it needs.")
    if not any((folder / name).exists() for name in ("build.ninja", "Makefile")):
        generator = ["-G", "Ninja"] if shutil.which("ninja") else []
        options = ["-DCMAKE_UNITY_BUILD=ON", *shlex.split(os.environ.get("CMAKE_ARGS", ""))]
        _cmake("-S", ROOT, "-B", folder, "--log-level=NOTICE", *generator, *options)
    # CMake makes a folder for each part that the options include.
    programs = [name for name, part in PROGRAMS.items() if (folder / part).is_dir()]
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    _cmake("--build", folder, "--parallel", jobs, "--target", "lamina_c", *programs)
    return folder / "bin" / "liblamina.so", [folder / "bin" / name for name in programs]


def _record(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def _metadata() -> bytes:
    return (
        f"Metadata-Version: 2.1\nName: lamina\nVersion: {version()}\n"
        "Summary: Uploads and ray-casts stacks of CT, MR and microscope slices\n"
        "License: MIT\nRequires-Python: >=3.9\nRequires-Dist: numpy>=1.20\nDescription-Content-Type: text/markdown\n\n"
    ).encode() + (ROOT / "docs" / "python.md").read_bytes()


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    top = f"lamina-{version()}"
    with tarfile.open(Path(sdist_directory) / f"{top}.tar.gz", "w:gz") as archive:
        for name in SOURCES:
            archive.add(ROOT / name, f"{top}/{name}", filter=lambda one: None if "__pycache__" in one.name else one)
        metadata = tarfile.TarInfo(f"{top}/PKG-INFO")
        metadata.size = len(_metadata())
        archive.addfile(metadata, io.BytesIO(_metadata()))
    return f"{top}.tar.gz"


def write_wheel(folder: Path, library: Path, programs: Sequence[Path], licences: Mapping[str, bytes]) -> str:
    """Returns the wheel's name. `licences` has those of other people's work in it, by their relative paths."""
    # The package reaches the library through ctypes, so one wheel serves every Python.
    tag = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
    info = f"lamina-{version()}.dist-info"
    files = {f"lamina/{path.name}": path.read_bytes() for path in sorted(PACKAGE.glob("*.py"))}
    files["lamina/py.typed"] = b""
    files["lamina/liblamina.so"] = library.read_bytes()
    files.update({f"lamina/bin/{path.name}": path.read_bytes() for path in programs})
    files["lamina_jupyter.py"] = PACKAGE.with_name("lamina_jupyter.py").read_bytes()
    # Jupyter enables the server extensions that this folder of its environment names.
    setting = "jupyter/jupyter_server_config.d/lamina.json"
    files[f"lamina-{version()}.data/data/etc/{setting}"] = (PACKAGE.parent / setting).read_bytes()
    if programs:
        files["lamina_commands.py"] = PACKAGE.with_name("lamina_commands.py").read_bytes()
        commands = (f"{path.name} = lamina_commands:{path.name.replace('-', '_')}\n" for path in programs)
        files[f"{info}/entry_points.txt"] = "".join(["[console_scripts]\n", *commands]).encode()
    files[f"{info}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files.update({f"{info}/licenses/{name}": text for name, text in licences.items()})
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: lamina\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    files[f"{info}/METADATA"] = _metadata()
    files[f"{info}/RECORD"] = ("".join(_record(*file) for file in files.items()) + f"{info}/RECORD,,\n").encode()

    name = f"lamina-{version()}-{tag}.whl"
    with zipfile.ZipFile(folder / name, "w") as wheel:
        for path, content in files.items():
            member = zipfile.ZipInfo(path)
            member.external_attr = (stat.S_IFREG | (0o755 if path.startswith("lamina/bin/") else 0o644)) << 16
            wheel.writestr(member, content, zipfile.ZIP_DEFLATED)
    return name


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        library, programs = _build(Path(os.environ.get("LAMINA_BUILD_DIR") or scratch))
        return write_wheel(Path(wheel_directory), library, programs, {})
