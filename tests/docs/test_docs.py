"""Runs the commands and snippets of the Markdown pages as they stand, but on tiny scans and with small pictures.

A new name for an input goes into scans.py, and a new variable that a snippet assumes into its language's prelude.
"""

import http.client
import http.server
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import types
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

import pages
import scans
from pages import PAGES, ROOT

BIN = Path(os.environ.get("LAMINA_BUILD_DIR", ROOT / "build")).resolve() / "bin"
# No GPU, no browser and no proxy, so that every machine does the same.
os.environ.update(LAMINA_LIBRARY=str(BIN / "liblamina.so"), PATH=f"{BIN}:{os.environ['PATH']}", CUDA_VISIBLE_DEVICES="",
                  DISPLAY="", WAYLAND_DISPLAY="", BROWSER="", no_proxy="*", SLURM_CPUS_PER_TASK="1")
sys.path.insert(0, str(ROOT / "adapters" / "python"))

import lamina  # noqa: E402

# How a shell command or a whole block begins, and why it is not run here.
NOT_RUN = {
    r"scripts/(run$|test|lint|fuzz|package)|\.ci/run": "installs and builds; it is what runs this test",
    r"micromamba |rattler-build ": "fetches compilers and builds everything again",
    r"pip install|tar xf|cmake --install|cpack |find_package\(": "tests/python/test_installation.py covers it",
    r"cmake (-B|--build) build-32": "tests/bridge covers the 32-bit build",
    r"compute-sanitizer |lamina-bench slabs": "needs a GPU",
    r"python3 bench/|\S+ npm run bench": "a benchmark that has no small form",
    r"export LAMINA_DICOMWEB_TOKEN=": "a placeholder; tests/io covers the token",
    r"ssh -L ": "needs a second machine",
}
# The flags that make each benchmark small.
SMALLEST = {
    "upload": {"--size": "64x64", "--slices": "4", "--rounds": "1"},
    "load": {"--files": "2", "--rounds": "1"},
    "resample": {"--spacing": "12", "--rounds": "1"},
    "labels": {"--rounds": "1"},
    "align": {"--rounds": "1"},
    "render": {"--size": "32x32", "--slices": "12", "--frames": "1"},
}
# Shared memory alone, so that the ranks need neither the network nor ssh.
MPIRUN = "--allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1 --mca plm_rsh_agent false".split()
# Open MPI 4 keeps its launcher to loopback by this. Version 5 cannot, and would refuse it as a flag.
os.environ["OMPI_MCA_oob_tcp_if_include"] = "lo"
OUTPUT_FLAGS = ("-o", "--output", "--save-scene", "--depth", "--svg", "--trace", "--pictures", "--stats", "--dvh")
PICTURES = (".png", ".jpg", ".tif", ".gif", ".mp4")
PROGRAM = r"(lamina|lamina-mpi|lamina-bench|mpirun|scripts/run) "


def is_excused(code):
    return any(re.match(start, code) for start in NOT_RUN)


def kind_of(snippet):
    """A sentence may name a command without giving it an input, as in `lamina render --timings`."""
    if snippet.language != "inline":
        return "excused" if snippet.language != "sh" and is_excused(snippet.code) else snippet.language
    if not re.match(PROGRAM, snippet.code):
        return "excused"
    return "mention" if re.fullmatch(r"lamina\S* \S+( -.*)?", snippet.code) else "sh"


# The blocks of these two pages make up whole programs, so each page has a test of its own.
PLUG_IN_RECIPE, TENSOR_RECIPE = (ROOT / "docs" / "recipes" / name for name in ("plug-in.md", "tensor.md"))
SNIPPETS = [snippet for page in PAGES for snippet in pages.snippets(page)]


def all_of(kind):
    return [snippet for snippet in SNIPPETS if kind_of(snippet) == kind
            and (snippet.language == "inline" or snippet.page not in (PLUG_IN_RECIPE, TENSOR_RECIPE))]


def blocks_of(page, language):
    return [snippet for snippet in SNIPPETS if (snippet.page, snippet.language) == (page, language)]


def commands_of(snippet):
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in snippet.code.replace("\\\n", " ").splitlines())
    return [line for line in lines if line and not is_excused(line)]


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, timeout=120, **options)
    assert done.returncode == 0, f"{shlex.join(map(str, words))}\n{done.stderr.decode()}"
    return done


@pytest.fixture(scope="module")
def inputs():
    scene = next(snippet for snippet in all_of("json") if snippet.page.name == "scenes.md")
    return {**scans.make_inputs(lamina.phantom()), "scene.json": scene.code.encode()}


@pytest.fixture(scope="module")
def pacs(inputs):
    with http.server.HTTPServer(("127.0.0.1", 0), scans.Pacs) as server:
        server.files = inputs["ct"]
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def provide(names, inputs):
    for name in inputs.keys() & {*names, *(name.split("/")[0] for name in names)}:
        if not Path(name).exists():
            scans.write(Path(name), inputs[name])


def shrunk(command, pacs):
    """The command's words, with small sizes, with paths inside the current folder, and with addresses on loopback."""
    words = [re.sub(r"^https?://[^/]+", pacs, word).lstrip("/") for word in shlex.split(os.path.expandvars(command))]
    words = [{"phantom": "coarse-phantom", "scripts/run": "lamina"}.get(word, word) for word in words]
    flags = {flag: value for flag, value in {"--movie-frames": "3", "--address": "127.0.0.1"}.items() if flag in words}
    if words[0] == "lamina-bench":
        assert words[1] in SMALLEST, "add this benchmark to SMALLEST"
        flags = SMALLEST[words[1]]
    elif "view" in words:
        flags["--port"] = "0"
    elif {"render", "batch"} & set(words) and not {"--pick", "--explain-pixel"} & set(words):
        flags |= {"--dpi": "50"} if "--dpi" in words else {"--size": "96x96"}
        flags |= {"--samples": "2"} if "cinematic" in words else {}
        flags |= {"--movie-frames": "3"} if {"turntable", "sweep"} & set(words) else {}
    for flag, value in flags.items():
        at = words.index(flag) if flag in words else len(words)
        words[at:at + 2] = flag, value
    if words[0] == "mpirun":
        words[1:1] = MPIRUN if {"-n", "-np"} & set(words) else [*MPIRUN, "-n", "2"]
    return words


def outputs_of(words):
    named = [value for flag, value in zip(words, words[1:]) if flag in OUTPUT_FLAGS]
    return named + [words[3]] if words[1] == "convert" else named


def expect_not_blank(pixels):
    _, counts = np.unique(pixels, return_counts=True)
    assert counts.max() < 0.99 * counts.sum(), "the picture is blank"


def grey_pixels(path):
    return np.frombuffer(run(*f"ffmpeg -v error -i {path} -f rawvideo -pix_fmt gray -".split()).stdout, np.uint8)


def expect_output(path):
    if "{" in path.name:
        assert list(path.parent.glob(f"*{path.suffix}"))
    elif path.suffix in (".nii", ".gz", ".nrrd", ".mha", ".zarr"):
        run("lamina", "info", path)
    elif path.is_dir():
        pictures = [file for file in path.iterdir() if file.suffix in PICTURES]
        assert pictures, f"{path} has no pictures"
        expect_output(min(pictures))
    elif path.suffix in PICTURES:
        first = path if path.exists() else path.with_stem(f"{path.stem}-0000")
        expect_not_blank(grey_pixels(first))
    else:
        assert path.stat().st_size > 0


def expect_viewer(words):
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            address = urlsplit(viewer.stdout.readline().strip())
            assert address.hostname == "127.0.0.1", "the viewer printed no address"
            connection = http.client.HTTPConnection(address.netloc, timeout=60)
            connection.request("GET", f"/?{address.query}")
            page = connection.getresponse().read()
            connection.close()
            assert b"<title>Lamina" in page
            viewer.send_signal(signal.SIGINT)
            assert viewer.wait(60) == 0
        finally:
            viewer.kill()


@pytest.mark.parametrize("snippet", list(filter(commands_of, all_of("sh"))), ids=str)
def test_commands(snippet, inputs, pacs):
    for command in commands_of(snippet):
        assert re.match(PROGRAM, command), f"cannot run `{command}`; if that is right, add it to NOT_RUN"
        words = shrunk(command, pacs)
        outputs = outputs_of(words)
        provide(set(words) - set(outputs), inputs)
        if words[1] == "view":
            expect_viewer(words)
            continue
        done = run(*words)
        assert not re.search("only its background|no effect", done.stderr.decode())
        assert outputs or done.stdout
        for output in outputs:
            expect_output(Path(output))


@pytest.mark.parametrize("snippet", all_of("console"), ids=str)
def test_transcripts_are_what_the_program_prints(snippet):
    """At full size and on the real phantom. A line of ... stands for any lines."""
    before, *transcripts = re.split(r"^\$ ", snippet.code, flags=re.MULTILINE)
    assert not before
    for command, *lines in map(str.splitlines, transcripts):
        assert command.startswith("lamina ") and "://" not in command
        expected = "".join(r"(.*\n)*" if line.strip() == "..." else re.escape(line) + "\n" for line in lines)
        printed = run(*shlex.split(command)).stdout.decode()
        assert re.fullmatch(expected, printed), printed


@pytest.mark.parametrize("mention", sorted({snippet.code for snippet in all_of("mention")}))
def test_mentioned_commands_and_flags_exist(mention):
    program, command, *rest = mention.split()
    usage = run(program, command, "--help").stdout.decode()
    assert {command, *(word for word in rest if word.startswith("-"))} <= set(re.findall(r"[\w-]+", usage))


def shrunk_python(code):
    for pattern, small in {r"dpi=300": "dpi=50", r"size=\(\d{3,}, \d{3,}\)": "size=(192, 128)",
                           r"frames=\d\d+": "frames=3", r"spacing_mm=1\.5": "spacing_mm=6"}.items():
        code = re.sub(pattern, small, code)
    return code


# tests/python/test_frameworks.py runs this page, which needs a GPU.
PYTHON_PAGES = sorted({snippet.page for snippet in all_of("python")} - {ROOT / "docs" / "tensors.md"})


@pytest.mark.parametrize("page", PYTHON_PAGES, ids=lambda page: page.name)
def test_python(page, inputs, monkeypatch):
    """A page's blocks run in turn, with NumPy as the taker of DLPack in place of PyTorch."""
    torch = types.SimpleNamespace(from_dlpack=np.from_dlpack)
    monkeypatch.setitem(sys.modules, "torch", torch)
    volume = np.pad(np.full((16, 16, 16), 1000, np.int16), 8)
    names = {"lamina": lamina, "np": np, "torch": torch, "volume": volume, "slices": list(volume.copy())}
    for snippet in (snippet for snippet in all_of("python") if snippet.page == page):
        provide(re.findall(r'"([^"]+)"', snippet.code), inputs)
        exec(compile("\n" * (snippet.line - 1) + shrunk_python(snippet.code), page, "exec"), names)
        for value in names.values():
            if isinstance(value, (lamina.Stack, lamina.Frame)) and not value.closed:
                frame = lamina.render(value, size=(32, 32)) if isinstance(value, lamina.Stack) else value
                expect_not_blank(np.asarray(frame)[..., 0])
    for value in names.values():
        if isinstance(value, lamina.Viewer):
            value.close()


def test_the_tensor_recipe_labels_the_bones(inputs):
    provide(["chest-ct"], inputs)
    script = shrunk_python("".join(snippet.code for snippet in blocks_of(TENSOR_RECIPE, "python")))
    run(sys.executable, "-B", Path(__file__).with_name("on_gpu_double.py"), input=script.encode())
    expect_output(Path("bone.jpg"))
    scan = lamina.load("chest-ct")
    patient = np.asarray(lamina.table_mask(scan)) > 0
    np.testing.assert_array_equal(np.asarray(lamina.load("bone.nii.gz")), (np.asarray(scan) > 200) & patient)


def test_the_plug_in_recipe_draws_the_hosts_edit(inputs):
    """The build's headers and library stand in for the archive."""
    provide(["chest-ct"], inputs)
    archive = Path("lamina-archive")
    archive.mkdir()
    (archive / "include").symlink_to(ROOT / "adapters" / "c" / "include")
    (archive / "lib").symlink_to(BIN)
    for snippet in blocks_of(PLUG_IN_RECIPE, "c"):
        name = re.match(r"/\* (\S+) \*/", snippet.code)[1]
        Path(name).write_text(snippet.code.replace("[600, 480]", "[96, 96]"), encoding="utf-8")
    commands = [command for snippet in blocks_of(PLUG_IN_RECIPE, "sh") for command in commands_of(snippet)]
    strict_compiler = 'cc() { command ${CC:-cc} -Wall -Werror "$@"; }'
    run("bash", "-ec", "\n".join([strict_compiler, *commands]))
    before, after = (grey_pixels(name).reshape(96, 96).astype(int) for name in ("before.jpg", "after.jpg"))
    expect_not_blank(after)
    assert (abs(after - before)[48:] > 50).mean() > 0.02, "the lower half of the chest has not changed"


@pytest.mark.parametrize("snippet", all_of("json"), ids=str)
def test_scenes(snippet, inputs):
    provide(["ct"], inputs)
    frame = lamina.render(lamina.load("ct"), lamina.Scene.from_json(snippet.code), size=(64, 64))
    expect_not_blank(np.asarray(frame)[..., 0])


@pytest.mark.parametrize("language, compiler, standard, prelude", [
    ("cpp", os.environ.get("CXX", "c++"), "c++20", "prelude.hpp"),
    ("c", os.environ.get("CC", "cc"), "c11", "prelude.h")], ids=["cpp", "c"])
def test_snippets_compile(language, compiler, standard, prelude):
    includes, functions = [f'#include "{Path(__file__).with_name(prelude)}"'], []
    for number, snippet in enumerate(all_of(language)):
        includes += re.findall(r"(?m)^#include.*", snippet.code)
        body = re.sub(r"(\w+)<<<(.*?)>>>", r"launch(\2), \1", re.sub(r"(?m)^#include.*", "", snippet.code))
        functions.append(f'void snippet_{number}(void) {{\n#line {snippet.line} "{snippet.page}"\n{body}}}')
    source = Path(f"snippets.{language}")
    source.write_text("\n".join(includes + functions) + "\n", encoding="utf-8")
    folders = [f"-I{one}" for top in ("lib*", "render", "apps", "adapters") for one in ROOT.glob(f"{top}/**/include")]
    run(compiler, f"-std={standard}", "-fsyntax-only", "-Wall", "-Werror", "-Wno-unused", *folders, source)


def test_every_block_is_run_or_excused():
    # A text block shows the output for a real scan, which these tests do not have.
    known = ("sh", "console", "mention", "python", "json", "cpp", "c", "text", "excused")
    assert [str(snippet) for snippet in SNIPPETS if kind_of(snippet) not in known] == []
    assert all(all_of(kind) for kind in known), "a kind of snippet is no longer found"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    def resolves(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in pages.anchors(target))

    assert [link for link in pages.relative_links(page) if not resolves(link)] == []
