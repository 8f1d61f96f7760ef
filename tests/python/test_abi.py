import ctypes
import re
import subprocess
from pathlib import Path

from conftest import BUILD, ROOT
from lamina import _native, _structs

HEADERS = sorted((ROOT / "adapters" / "c" / "include").glob("*.h"))


def test_the_library_exports_the_headers_functions_and_nothing_else():
    declared = set(re.findall(r"^[a-z].*\b(lamina_\w+)\(", "".join(map(Path.read_text, HEADERS)), re.MULTILINE))
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "bin" / "liblamina.so"], text=True)
    assert {line.split()[2].split("@")[0] for line in symbols.splitlines()} == declared | {"LAMINA_1"}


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
