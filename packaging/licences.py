"""Collects the licences of all that the packages hold of other people's work."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Sequence

#: The conda packages whose headers, static libraries or fonts are compiled into Lamina's own files.
COMPILED_IN = ("cli11", "cuda-cudart-static_linux-64", "cuda-cccl_linux-64", "dlpack", "eigen", "fmt",
               "font-ttf-dejavu-sans-mono", "libboost-headers", "nlohmann_json")
#: The packages that lack their licence's text, and one that has it. GCC's have only their exception to the GPL.
TEXT_ELSEWHERE = {"libfreetype6": "freetype", "libgcc": "ld_impl_linux-64", "libstdcxx": "ld_impl_linux-64"}
#: The npm packages in the viewer's page.
IN_THE_PAGE = ("@preact/signals", "@preact/signals-core", "preact", "valibot")

INTRODUCTION = """\
Lamina holds these works of others. The folder of each has its licence.

The shared libraries are conda-forge's builds. Lamina's scripts/package has renamed their files and symbols, and left
out ICU's data; run it to build Lamina with other versions. https://github.com/conda-forge has the recipe of each, which
names its source.

"""


def _conda_licences(package: dict[str, Any], environment: Path) -> list[Path]:
    cached = Path(package["extracted_package_dir"])
    if not cached.exists():
        raise SystemExit(f"The licences are in conda's cache, which was emptied. Delete {environment}, and try again.")
    in_cache = (cached / "info" / "licenses").rglob("*")
    installed = (environment / name for name in package["files"] if name.startswith("share/licenses/"))
    return [path for path in (*in_cache, *installed) if path.is_file()]


def collect(libraries: Sequence[Path], environment: Path, node_modules: Path) -> dict[str, bytes]:
    """Returns the texts by their relative paths, with an index. `libraries` are files of the conda environment."""
    packages = [json.loads(path.read_bytes()) for path in (environment / "conda-meta").glob("*.json")]
    by_name = {package["name"]: package for package in packages}
    owners = {name: package["name"] for package in packages for name in package["files"]}
    names = {*COMPILED_IN, *(owners[str(library.resolve().relative_to(environment))] for library in libraries)}
    works = [(by_name[name], [path for source in {name, TEXT_ELSEWHERE.get(name, name)}
                              for path in _conda_licences(by_name[source], environment)]) for name in sorted(names)]
    works += [(json.loads((folder / "package.json").read_bytes()), list(folder.glob("LICENSE*")))
              for folder in map(node_modules.joinpath, IN_THE_PAGE)]

    texts: dict[str, bytes] = {}
    index = INTRODUCTION
    for package, paths in works:
        if not paths:
            raise SystemExit(f"The package {package['name']} has no licence file, so it cannot be bundled.")
        index += f"{package['name']} {package['version']}: {package['license']}\n"
        for path in paths:
            name = f"{package['name']}/{path.name}"
            texts[name] = texts.get(name, b"") + path.read_bytes()
    return {"README.txt": index.encode(), **texts}
