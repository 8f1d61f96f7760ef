"""Lists the interface of the built Lamina, in the form in which a release's folder stores it.

To pin a release, make its folder with clients and inputs like those of the last one. Then run `interface.py FOLDER`,
which adds the lists, a copy of the C headers, and a gallery.
"""

import inspect
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BIN = Path(os.environ.get("LAMINA_BUILD_DIR", ROOT / "build")) / "bin"
os.environ.update(LAMINA_LIBRARY=str(BIN / "liblamina.so"), PYTHONPATH=str(ROOT / "adapters" / "python"))
sys.path.insert(0, os.environ["PYTHONPATH"])

import lamina  # noqa: E402

C_HEADERS = [*sorted((ROOT / "adapters/c/include").glob("*.h")), ROOT / "adapters/bridge/include/lamina_bridge.h"]
BATCH = "batch cohort -o gallery --size 16x16 --mode mip --labels block.seg.nrrd"
#: Commands that run in order, each with the file that it writes, or None for JSON on standard output.
OUTPUTS = [
    ("info block.seg.nrrd --json --at 5,5,6", None),
    ("info slice.dcm --attributes --json", None),
    ("info channel.ome.zarr --json", None),
    ("stats steps.nrrd --labels block.seg.nrrd --reference block.seg.nrrd --peak --dvh dvh.csv --json", None),
    ("stats steps.nrrd --labels block.seg.nrrd -o block.csv", "block.csv"),
    ("stats steps.nrrd --labels block.seg.nrrd --dvh dvh.csv", "dvh.csv"),
    ("grow steps.nrrd --seed 5,5,12 --share-of-maximum 0.5 --json", None),
    ("straighten steps.nrrd --points curve.csv --width 4 -o curve.png --json", None),
    ("align block.seg.nrrd block.seg.nrrd --json", None),
    (BATCH, "gallery/results.csv"),
    (BATCH, "gallery/statistics.csv"),
]
#: The classes that only Lamina makes, so that their constructors are not promised.
RESULTS = {"Edit", "Frame", "Picture", "Plane", "Region", "Statistics", "Surfaces", "Ticket"}


def copy_inputs(release, folder):
    """Fills a folder to run in. A gallery's record holds the times of its inputs, so those are fixed."""
    shutil.copytree(release, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("include"))
    (folder / "cohort").mkdir()
    shutil.copy(release / "steps.nrrd", folder / "cohort")
    for path in folder.rglob("*"):
        os.utime(path, (10**9, 10**9))


def run_lamina(arguments, folder=None):
    return subprocess.check_output([BIN / "lamina", *shlex.split(arguments)], cwd=folder, text=True)


def c_symbols():
    listed = subprocess.check_output(["nm", "-D", "--defined-only", BIN / "liblamina.so.1"], text=True)
    return re.findall(r"lamina_\w+@\w+", listed.replace("@@", "@"))


def c_layout():
    """The offset and the size of each field, and the value of each constant, as C expressions that hold."""
    text = re.sub(r"/\*.*?\*/", "", "".join(map(Path.read_text, C_HEADERS)), flags=re.DOTALL)
    expressions = []
    for struct, body in re.findall(r"typedef struct (\w+) {(.*?)}", text, re.DOTALL):
        for declaration in body.split(";")[:-1]:
            field = re.search(r"(\w+)(\)\(.*|(\[\d+\])*)$", declaration)[1]
            expressions += [f"offsetof({struct}, {field})", f"sizeof((({struct}*)0)->{field})"]
    expressions += re.findall(r"(LAMINA_\w+)(?: =| \d)", text)
    prints = "".join(f'printf("{one} == %lld\\n", (long long){one});' for one in expressions)
    with tempfile.TemporaryDirectory() as folder:
        includes = [word for header in (*C_HEADERS, "stdio.h") for word in ("-include", header)]
        source = f"int main() {{{prints}}}"
        subprocess.run(["cc", *includes, "-xc", "-"], input=source, cwd=folder, text=True, check=True)
        return subprocess.check_output(["./a.out"], cwd=folder, text=True).splitlines()


def flags_of(command):
    listed = re.findall(r"^  (-\S+)", run_lamina(f"{command} --help"), re.MULTILINE)
    return re.findall(r"-[-\w]+", " ".join(listed))


def commands():
    return re.findall(r"^  (\w+)", run_lamina("--help").partition("Subcommands:")[2], re.MULTILINE)


def key_paths(value, prefix=""):
    """Such as "series.size". The entries of a list share their paths."""
    if isinstance(value, list):
        return list(dict.fromkeys(path for item in value for path in key_paths(item, prefix)))
    if isinstance(value, dict):
        return [path for key, item in value.items() for path in (prefix + key, *key_paths(item, f"{prefix}{key}."))]
    return []


def output_names(arguments, file, folder):
    """The columns of the CSV, or the keys of the JSON, that a command writes."""
    text = run_lamina(arguments, folder)
    text = text if file is None else (folder / file).read_text()
    is_csv = file is not None and file.endswith(".csv")
    return text.splitlines()[0].replace('"', "").split(",") if is_csv else key_paths(json.loads(text))


def _parameters(function):
    own = [one.replace(annotation=one.empty) for one in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(own))


def python_api():
    """Each public name, with its parameters in brackets if it is called. Annotations are left out."""
    api = {}
    for name in lamina.__all__:
        value = getattr(lamina, name)
        is_class = inspect.isclass(value)
        api[name] = "" if name in RESULTS or (is_class and issubclass(value, Exception)) else _parameters(value)
        own_classes = [one for one in value.__mro__ if one.__module__.startswith("lamina")] if is_class else []
        members = {key for one in own_classes for key in (*vars(one), *vars(one).get("__annotations__", ()))}
        for member in sorted(members):
            found = getattr(value, member, None)
            is_protocol = re.fullmatch(r"__(array|dlpack.*|cuda_array_interface|[gs]etitem|iter|len|enter)__", member)
            if is_protocol or not member.startswith("_"):
                api[f"{name}.{member}"] = _parameters(found) if inspect.isfunction(found) else ""
    return api


def pin(release):
    def write(name, lines):
        (release / name).write_text("".join(f"{line}\n" for line in lines))

    write("c_symbols.txt", c_symbols())
    write("c_layout.txt", c_layout())
    write("flags.txt", (" ".join([command, *flags_of(command)]) for command in commands()))
    write("python_api.txt", (name + parameters for name, parameters in python_api().items()))
    (release / "include").mkdir(exist_ok=True)
    for header in C_HEADERS:
        shutil.copy(header, release / "include")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copy_inputs(release, folder)
        write("outputs.jsonl", [json.dumps([*output, output_names(*output, folder)]) for output in OUTPUTS])
        [picture], [record] = folder.glob("gallery/*.png"), folder.glob("gallery/.finished/*.json")
        shutil.copy(picture, release / "gallery_picture.png")
        shutil.copy(record, release / "gallery_record.json")


if __name__ == "__main__":
    pin(Path(sys.argv[1]))
