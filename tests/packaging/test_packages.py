"""Uses the wheel and the archive in dist/ as their users would. `.ci/run package` makes them, and hides their build."""

import http.server
import json
import os
import re
import ssl
import subprocess
import sys
import tarfile
import threading
import urllib.request
import zipfile
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "docs"))

import scans  # noqa: E402

GLIBC = r"ld-linux.*|linux-vdso.*|lib(c|m|dl|pthread|resolv|rt|util)\.so\.\d"
CLEAN = {"PATH": os.environ["PATH"], "CUDA_VISIBLE_DEVICES": ""}
# A flat disc of 1000 in air, four slices thick.
DISC = np.broadcast_to(np.where(np.hypot(*np.mgrid[-8:8, -8:8]) < 5, 1000, -1000), (4, 16, 16)).astype(np.int16)


def run(*command, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env={**CLEAN, **variables}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def wheel():
    [path] = (ROOT / "dist").glob("*.whl")
    return path


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a venv")
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder)
    run(folder / "bin" / "python", "-m", "pip", "install", "--no-index", wheel)
    return folder / "bin"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    [path] = (ROOT / "dist").glob("*.tar.gz")
    with tarfile.open(path) as archive:
        archive.extractall(folder, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    [top] = folder.iterdir()
    return top


@pytest.fixture(params=["venv", "prefix"])
def commands(request):
    folder = request.getfixturevalue(request.param)
    return folder if request.param == "venv" else folder / "bin"


@pytest.fixture
def dicom(tmp_path):
    folder = tmp_path / "dicom"
    folder.mkdir()
    for name, content in scans.dicom_files(DISC, (0, 0, 0), "CT").items():
        (folder / name).write_bytes(content)
    return folder


def binaries_in(folder):
    return [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()
            and path.read_bytes()[:4] == b"\x7fELF"]


def test_the_wheel_is_small_and_for_old_systems(wheel):
    assert wheel.name.endswith("-py3-none-manylinux_2_28_x86_64.whl")
    assert wheel.stat().st_size < 55 * 2**20


def test_each_binary_needs_only_the_packages_own_libraries_and_glibc_2_28(venv, prefix):
    for top in venv.parent, prefix:
        binaries = binaries_in(top)
        assert len(binaries) > 20
        for binary in binaries:
            for name, path in re.findall(r"(\S+) => (.*?)(?: \(0x|$)", run("ldd", binary).stdout, re.MULTILINE):
                assert re.fullmatch(GLIBC, name) or Path(path).resolve().is_relative_to(top), (binary, name, path)
            content = binary.read_bytes()
            assert max(map(int, re.findall(rb"GLIBC_2\.(\d+)", content)), default=0) <= 28, binary
            assert bytes(ROOT / "build-conda") not in content, binary


def test_the_commands_read_dicom_and_have_the_gpu_back_end(commands, dicom, tmp_path):
    run(commands / "lamina", "convert", dicom, tmp_path / "disc.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "disc.npy"), DISC)
    run(commands / "lamina", "render", dicom, "--mode", "mip", "--size", "9x9", "-o", tmp_path / "mip.npy")
    assert np.load(tmp_path / "mip.npy")[4, 4] == 1000
    assert "12.9" in run(commands / "lamina", "doctor").stdout
    timed = run(commands / "lamina-bench", *"render --size 32x32 --slices 12 --frames 1 --scenes bone --json".split())
    assert json.loads(timed.stdout)["scenes"][0]["psnr_db"] > 40


def test_the_commands_make_surfaces(commands, dicom, tmp_path):
    run(commands / "lamina", "surface", dicom, "--isovalue", "0", "--decimation", "0.5", "-o", tmp_path / "disc.stl")
    corners = np.fromfile(tmp_path / "disc.stl", "(4,3)f4,u2", offset=84)["f0"][:, 1:]
    assert np.linalg.det(corners).sum() / 6 == pytest.approx((DISC > 0).sum() * scans.STRIDE**3, rel=0.1)


def test_python_aligns_a_shifted_copy_quietly(venv):
    program = """if True:
        import lamina, numpy as np
        points = np.moveaxis(np.mgrid[:32, :32, :32], 0, -1)
        balls = sum(np.exp(-((points - at) ** 2).sum(-1) / 30) for at in ([10, 9, 12], [20, 22, 10], [17, 12, 23]))
        fixed, moving = (lamina.Stack(balls.astype("f4"), origin_mm=at) for at in ((0, 0, 0), (40, -5, 3)))
        found = lamina.align(fixed, moving).transform
        print(*np.dot(found["rotation"], [56, 11, 19]) + found["translation_mm"])"""
    done = run(venv / "python", "-c", program)
    assert done.stderr == ""
    np.testing.assert_allclose(np.array(done.stdout.split(), float), [16, 16, 16], atol=0.3)


def test_the_commands_serve_the_viewer_and_end_on_a_signal(commands, dicom):
    command = [commands / "lamina", "view", dicom, "--no-open"]
    with subprocess.Popen(command, env=CLEAN, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            url = re.search(r"http://\S+", viewer.stdout.readline())[0]
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
                assert b"viewer.js" in page.read()
        finally:
            viewer.terminate()
        viewer.wait(10)


def test_python_shares_no_symbol_with_a_host_that_has_its_own_libraries(venv, dicom, tmp_path):
    program = """if True:
        import ctypes, ctypes.util, sys
        for name in "stdc++", "gcc_s", "z", "tiff", "curl", "png16", "jpeg", "freetype", "hwy", "gdcmjpeg12":
            ctypes.CDLL(ctypes.util.find_library(name) or f"{sys.base_prefix}/lib/lib{name}.so", ctypes.RTLD_GLOBAL)
        import lamina
        stack = lamina.load(sys.argv[1])
        assert stack.to_numpy().max() == 1000 and lamina.render(stack, size=(9, 9)).to_png().startswith(b"\\x89PNG")
        try:
            lamina.load("nothing")
        except lamina.FileError:
            print("refused")"""
    done = run(venv / "python", "-c", program, dicom, cwd=tmp_path, LD_BIND_NOW="1", LD_DEBUG="bindings")
    assert done.stdout == "refused\n"
    bindings = re.findall(r"binding file (.*?) \[0\] to (.*?) \[0\]: normal symbol `(.*?)'", done.stderr)
    ours = [binding for binding in bindings if "liblamina" in binding[0] + binding[1]]
    assert len(ours) > 5000
    # Python's own program passes some of glibc's symbols on.
    from_outside = {(Path(to).name, symbol) for _, to, symbol in ours if "liblamina" not in to and ".so" in to}
    assert [each for each in from_outside if not re.fullmatch(GLIBC, each[0])] == []
    assert [binding for binding in ours if "liblamina" not in binding[0]] == []


def test_https_trusts_the_systems_certificates_or_the_named_ones(venv, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    run(*"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(),
        "-keyout", key, "-out", certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    # With no handler for GET, it answers 501.
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [venv / "lamina", "info", f"https://127.0.0.1:{server.server_port}/studies/1.2"]
        untrusted, trusted = (subprocess.run(command, env={**CLEAN, **more}, capture_output=True, text=True).stderr
                              for more in ({}, {"SSL_CERT_FILE": certificate}))
        server.shutdown()
    assert "501" in trusted
    # That is libcurl's message for a certificate that it checked, and not for a missing list to check it against.
    assert "SSL peer certificate or SSH remote key was not OK" in untrusted


def test_a_c_program_finds_the_archive_quietly(prefix, tmp_path):
    example = ROOT / "examples" / "c_plug_in"
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(user C)
        find_package(lamina 1.0 REQUIRED)
        add_executable(host "{example}/host.c" "{example}/plug_in.c")
        set_target_properties(host PROPERTIES ENABLE_EXPORTS ON)
        target_link_libraries(host lamina::c ${{CMAKE_DL_LIBS}})""")
    configured = run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    assert configured.stderr == "" and "CUDA" not in configured.stdout
    run("cmake", "--build", "build", cwd=tmp_path)
    # 2 mm at an opacity of 0.4 a millimetre stop 1 - 0.6^2 of the light.
    assert run(tmp_path / "build" / "host", "").stdout.endswith("alpha 163\n")


def test_the_archive_exports_the_c_api_under_the_version_that_older_programs_ask_for(prefix):
    exported = run("nm", "--dynamic", "--defined-only", prefix / "lib" / "liblamina.so.1").stdout.split()
    promised = (ROOT / "tests" / "promises" / "1.0" / "c_symbols.txt").read_text().split()
    assert {name.split("@")[0] + "@@LAMINA_1" for name in promised} <= set(exported)


def test_both_carry_the_licences_of_what_they_bundle(wheel, prefix):
    folder = prefix / "share" / "doc" / "lamina" / "licenses"
    for name in "libstdcxx", "openssl", "gdcm", "libtiff", "cuda-cudart-static_linux-64", "preact", "fmt", "libitk":
        assert f"\n{name} " in (folder / "README.txt").read_text()
        assert sum(path.stat().st_size for path in (folder / name).iterdir()) > 500
    with zipfile.ZipFile(wheel) as archive:
        in_wheel = {name.partition(".dist-info/licenses/")[2] for name in archive.namelist()}
    assert in_wheel >= {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
