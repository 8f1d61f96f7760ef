import ctypes
import re
import subprocess
from pathlib import Path

import lamina
from conftest import BUILD, ROOT
from lamina import _native, _structs

HEADERS = sorted((ROOT / "adapters" / "c" / "include").glob("*.h"))


def functions_in(files):
    return set(re.findall(r"^(?:[a-z][\w ]*\*? )(lamina_\w+)\(", "".join(map(Path.read_text, files)), re.MULTILINE))


def test_the_library_exports_the_headers_functions_and_nothing_else():
    declared = functions_in(HEADERS)
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "bin" / "liblamina.so"], text=True)
    assert {line.split()[2].split("@")[0] for line in symbols.splitlines()} == declared | {"LAMINA_1"}


def test_lamina_h_includes_every_part():
    assert re.findall(r'#include "(.*)"', HEADERS[0].read_text()) == [header.name for header in HEADERS[1:]]


def test_a_build_of_only_the_core_defines_every_function():
    folder = ROOT / "adapters" / "c"
    core = re.findall(r"src/\w+\.cpp", (folder / "CMakeLists.txt").read_text().partition("if(")[0])
    stubs = ["src/no_files.cpp", "src/no_viewer.cpp"]
    assert functions_in(folder / name for name in core + stubs) == functions_in(HEADERS)


def test_the_conda_recipe_has_the_librarys_version():
    assert f"version: {lamina.__version__}\n" in (ROOT / "packaging" / "conda" / "recipe.yaml").read_text()


def test_the_header_is_c99_and_pythons_structs_and_errors_are_its_own():
    checks = []
    for struct in _structs.Struct.__subclasses__():
        name = "lamina" + re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), struct.__name__)
        checks.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        # A later field in such padding would not change the struct's size.
        last = getattr(struct, struct._fields_[-1][0])
        assert last.offset + last.size == ctypes.sizeof(struct), name
        for field, kind in struct._fields_:
            checks.append(f"offsetof({name}, {field}) == {getattr(struct, field).offset}")
            checks.append(f"sizeof((({name}*)0)->{field}) == {ctypes.sizeof(kind)}")
    for status, error in _native._ERRORS.items():
        name = "OutOfHostMemory" if error is MemoryError else error.__name__
        checks.append(f"LAMINA{re.sub('(?=[A-Z])', '_', name).upper()} == {status}")
    source = "".join(f"typedef char check_{i}[{check} ? 1 : -1];\n" for i, check in enumerate(checks))
    assert len(checks) > 150
    includes = [word for header in HEADERS for word in ("-include", header)]
    subprocess.run(["cc", "-std=c99", "-pedantic-errors", "-fsyntax-only", *includes, "-xc", "-"],
                   input=source, text=True, check=True)
