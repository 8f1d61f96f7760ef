"""Copies the shared libraries that Lamina needs, and renames them so that they cannot clash with a host's own.

auditwheel gives bundled libraries new file names only. A host that has loaded its own libstdc++ or libtiff globally, as
PyTorch does, would still supply their symbols to ours. So every symbol and symbol version gets a new name too.
"""

from __future__ import annotations

import importlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator, Sequence

ELFFile: Any = importlib.import_module("elftools.elf.elffile").ELFFile

PREFIX = "lamina_bundled_"
GLIBC = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|pthread|resolv|rt|util))\.so\.\d+")


def _patchelf(*arguments: str | Path) -> str:
    return subprocess.check_output(["patchelf", *arguments], text=True)


def _needed(binary: Path) -> list[str]:
    return [name for name in _patchelf("--print-needed", binary).split() if not GLIBC.fullmatch(name)]


def _bundled_name(name: str) -> str:
    return "liblamina-" + name.removeprefix("lib")


def _defined_symbols(library: Path) -> Iterator[str]:
    with library.open("rb") as file:
        for symbol in ELFFile(file).get_section_by_name(".dynsym").iter_symbols():
            # The absolute symbols are the names of versions.
            if symbol["st_shndx"] not in ("SHN_UNDEF", "SHN_ABS") and symbol.name:
                yield symbol.name


def _symbols_from_glibc(binary: Path) -> list[str]:
    return re.findall(r"(\S+)@+GLIBC_", subprocess.check_output(["nm", "--dynamic", binary], text=True))


def _rename_versions(binary: Path, is_bundled: bool) -> None:
    """Writes in lower case the symbol versions of bundled libraries, where they are defined and where needed.

    auditwheel would otherwise take GLIBCXX_3.4.30 for something that the system must supply. The loader compares the
    stored hashes of the names only with each other, so they can stay.
    """
    with binary.open("r+b") as file:
        elf = ELFFile(file)
        versions = []
        if needs := elf.get_section_by_name(".gnu.version_r"):
            versions += [(version["vna_name"], version.name) for library, listed in needs.iter_versions()
                         if not GLIBC.fullmatch(library.name) for version in listed]
        if is_bundled and (definitions := elf.get_section_by_name(".gnu.version_d")):
            versions += [(version["vda_name"], version.name) for definition, listed in definitions.iter_versions()
                         if definition["vd_ndx"] > 1 for version in listed]
        strings = elf.get_section_by_name(".dynstr")["sh_offset"]
        for offset, name in versions:
            file.seek(strings + offset)
            file.write(name.lower().encode())


def _forget_environment(binary: Path, environment: Path) -> None:
    """OpenSSL and Kerberos would read settings from the environment's path, which anyone might create on a user's
    machine. Nothing can be created under /dev/null."""
    path = bytes(environment)
    binary.write_bytes(binary.read_bytes().replace(path, b"/dev/null".ljust(len(path), b"/")))


def _empty_icu_data(library: Path) -> None:
    """Replaces ICU's tables, which would add 12 MiB to each package, with a table of contents that has no entries.

    Only libpsl uses ICU. libcurl calls libpsl only for cookies, and Lamina does not turn those on.
    """
    with library.open("rb") as file:
        elf = ELFFile(file)
        [symbol] = (each for each in elf.get_section_by_name(".dynsym").iter_symbols() if each.name.endswith("_dat"))
        file.seek(next(elf.address_offsets(symbol["st_value"])))
        size = file.read(2)
        header = size + file.read(int.from_bytes(size, "little") - 2)
    source = f"_Alignas(16) const unsigned char {symbol.name}[{len(header) + 16}] = {{{str(list(header))[1:-1]}}};"
    subprocess.run([os.environ["CC"], "-shared", "-o", library, "-x", "c", "-"], input=source, text=True, check=True)


def bundle(binaries: Sequence[Path], environment: Path, folder: Path) -> list[Path]:
    """Fills `folder`, changes the binaries to use it, and returns the originals of the libraries."""
    folder.mkdir(parents=True)
    originals: dict[str, Path] = {}
    all_binaries = list(binaries)
    for binary in all_binaries:
        for name in _needed(binary):
            if name not in originals:
                originals[name] = environment / "lib" / name
                all_binaries.append(shutil.copyfile(originals[name], folder / _bundled_name(name)))
                if name.startswith("libicudata."):
                    _empty_icu_data(all_binaries[-1])
    libraries = all_binaries[len(binaries):]

    symbols = {symbol for library in libraries for symbol in _defined_symbols(library)}
    symbols -= {symbol for binary in all_binaries for symbol in _symbols_from_glibc(binary)}
    with tempfile.NamedTemporaryFile("w") as names:
        names.writelines(f"{symbol} {PREFIX}{symbol}\n" for symbol in sorted(symbols))
        names.flush()
        for binary in all_binaries:
            # First, since strip can damage a file that patchelf has rearranged.
            subprocess.run(["strip", "--strip-unneeded", binary], check=True)
            _rename_versions(binary, binary in libraries)
            _patchelf("--rename-dynamic-symbols", names.name, binary)
            for name in _needed(binary):
                _patchelf("--replace-needed", name, _bundled_name(name), binary)
            if binary in libraries:
                _patchelf("--set-soname", binary.name, binary)
            _patchelf("--set-rpath", f"$ORIGIN/{os.path.relpath(folder, binary.parent)}", binary)
            _forget_environment(binary, environment)
    return list(originals.values())
