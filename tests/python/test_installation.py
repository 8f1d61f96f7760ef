"""Each way of getting Lamina draws the phantom in a folder outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lamina
from conftest import BUILD, ROOT, decoded_by_ffmpeg

EXAMPLE = ROOT / "examples" / "fetch_content"
CLEAN = {name: value for name, value in os.environ.items() if name not in ("LAMINA_LIBRARY", "PYTHONPATH")}


def run(*command, cwd, **variables):
    done = subprocess.run(command, cwd=cwd, env={**CLEAN, **variables}, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout


def expect_phantom(rgba):
    picture = np.frombuffer(rgba[-128 * 128 * 4:], np.uint8).astype(int)
    expected = np.asarray(lamina.render(lamina.phantom(), preset="bone", size=(128, 128)))
    assert 0.1 < (expected[..., 0] > 50).mean() < 0.9
    assert np.abs(picture - expected.ravel()).mean() < 0.5


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    if (Path(sys.prefix) / "conda-meta").exists():
        run("cmake", "--install", BUILD, "--prefix", folder, cwd=folder)
        return folder
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
    [package] = folder.glob("lamina_*.deb")
    needs = run("dpkg-deb", "--field", package, "Depends", cwd=folder).decode()
    assert "libgdcm" in needs and not any(name in needs for name in ("libqt", "libx11", "libgl1"))
    linked = run("ldd", BUILD / "bin" / "lamina", BUILD / "bin" / "liblamina.so", cwd=folder).decode()
    assert "libvtkFiltersCore" in linked and not re.search("libX11|libGL|libEGL|libOpenGL|vtkRendering", linked)
    run("dpkg-deb", "--extract", package, folder, cwd=folder)
    return folder / "usr"


def configure(folder, prefix, lines, *options):
    (folder / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.25)\nproject(user CXX)\n" + lines)
    return subprocess.run(["cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", *options],
                          cwd=folder, env=CLEAN, capture_output=True, text=True)


def test_the_installed_program(prefix, tmp_path):
    run(prefix / "bin" / "lamina", "render", "phantom", "-o", "p.png", "--size", "128x128", cwd=tmp_path)
    expect_phantom(decoded_by_ffmpeg(tmp_path / "p.png"))


def test_find_package_needs_only_a_components_own_dependencies(prefix, tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in
              ("CUDAToolkit", "ITK", "VTK", "GDCM", "PNG", "nlohmann_json")]
    done = configure(tmp_path, prefix, f"""
        find_package(lamina 1.0 REQUIRED COMPONENTS render phantom OPTIONAL_COMPONENTS io)
        add_executable(draw "{EXAMPLE}/draw_phantom.cpp")
        target_link_libraries(draw lamina::render lamina::phantom)""", *hidden)
    assert done.returncode == 0, done.stderr
    run("cmake", "--build", "build", cwd=tmp_path)
    expect_phantom(run("build/draw", cwd=tmp_path))
    done = configure(tmp_path, prefix, "find_package(lamina REQUIRED COMPONENTS itk nothing)", *hidden)
    assert "itk needs ITK" in done.stderr and "nothing is not in this installation" in " ".join(done.stderr.split())


def test_find_package_prints_nothing_but_what_it_found(prefix, tmp_path):
    done = configure(tmp_path, prefix, "find_package(lamina REQUIRED COMPONENTS c io export viewer itk)")
    assert (done.returncode, done.stderr) == (0, "")
    assert "does not exist" not in done.stdout


def test_find_package_gives_every_other_component(prefix, tmp_path):
    (tmp_path / "main.cpp").write_text("""
        #include <lamina.h>
        #include <lamina/io.hpp>
        #include <lamina/itk.hpp>
        #include <lamina/png.hpp>
        #include <lamina/save.hpp>
        #include <lamina/statistics.hpp>
        #include <lamina/surfaces.hpp>
        #include <lamina/viewer.hpp>
        #include <lamina/vtk_mapper.hpp>
        int main() {
          (void)lamina::save("a.nrrd", lamina::Stack::allocate(lamina::VoxelType::uint8, {2, 2, 2}));
          const auto image = lamina::to_itk_image<float>(lamina::load("a.nrrd").stack);
          lamina::write_png("a.png", {2, 1}, std::vector<std::uint8_t>(image->GetBufferedRegion().GetNumberOfPixels()));
          (void)lamina::label_statistics({lamina::load("a.nrrd").stack});
          (void)lamina::label_surfaces({lamina::load("a.nrrd").stack});
          lamina::VtkVolumeMapper::New()->Delete();
          const lamina::Viewer viewer(lamina::load("a.nrrd").stack);
          return lamina_last_error()[0];
        }""")
    done = configure(tmp_path, prefix, """
        enable_language(C)
        find_package(VTK REQUIRED COMPONENTS RenderingVolumeOpenGL2)
        find_package(lamina REQUIRED COMPONENTS analysis c io export itk surfaces viewer vtk)
        if(NOT VTK::RenderingVolumeOpenGL2 IN_LIST VTK_LIBRARIES)
          message(FATAL_ERROR "Lamina changed VTK_LIBRARIES")
        endif()
        add_executable(main main.cpp)
        target_link_libraries(main lamina::c lamina::io lamina::export lamina::itk lamina::viewer lamina::vtk
                              lamina::analysis lamina::surfaces)""")
    assert done.returncode == 0, done.stderr
    run("cmake", "--build", "build", cwd=tmp_path)
    run("build/main", cwd=tmp_path)
    assert (tmp_path / "a.png").exists()


def test_every_installed_header_finds_its_own(prefix):
    headers = list((prefix / "include").rglob("*.h*"))
    included = {name for header in headers for name in re.findall(r'#include "(.*)"', header.read_text())}
    assert len(included) > 20 and not [name for name in included if not (prefix / "include" / name).exists()]


def test_pkg_config(prefix, tmp_path):
    [folder] = prefix.glob("lib*/**/pkgconfig")

    def flags(name):
        return shlex.split(run("pkg-config", "--cflags", "--libs", name, cwd=tmp_path, PKG_CONFIG_PATH=folder).decode())

    run("c++", "-std=c++20", EXAMPLE / "draw_phantom.cpp", *flags("lamina-core"), cwd=tmp_path)
    expect_phantom(run("./a.out", cwd=tmp_path))
    sources = (ROOT / "examples" / "c_plug_in").iterdir()
    libdir = run("pkg-config", "--variable=libdir", "lamina", cwd=tmp_path, PKG_CONFIG_PATH=folder).decode().strip()
    run("cc", *sources, "-rdynamic", *flags("lamina"), f"-Wl,-rpath,{libdir}", cwd=tmp_path)
    assert run("./a.out", "", cwd=tmp_path).endswith(b"alpha 163\n")


def test_fetch_content_from_a_git_url(tmp_path):
    origin = tmp_path / "origin"
    shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns(".*", "build", "build-*", "node_modules", "shared"))
    for arguments in ("init -q -b main", "add .", "-c user.name=test -c user.email=test@example.org commit -q -m all"):
        run("git", *arguments.split(), cwd=origin)
    # Unoptimised and without CUDA, it builds in a fraction of the time.
    run("cmake", "-S", EXAMPLE, "-B", "build", "-G", "Ninja", f"-DLAMINA_URL=file://{origin}", "-DLAMINA_CUDA=OFF",
        "-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    expect_phantom(run("build/draw_phantom", cwd=tmp_path))


def test_pip_install(tmp_path):
    run(sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--target", tmp_path, ROOT, cwd=tmp_path,
        LAMINA_BUILD_DIR=BUILD, PYTHONDONTWRITEBYTECODE="1")
    program = """if True:
        import sys, numpy, lamina
        assert lamina._native.LIBRARY_PATH.startswith(sys.argv[1])
        sys.stdout.buffer.write(numpy.asarray(lamina.render(lamina.phantom(), size=(128, 128))).tobytes())"""
    expect_phantom(run(sys.executable, "-c", program, tmp_path, cwd=tmp_path))
    version = run(tmp_path / "bin" / "lamina", "--version", cwd=tmp_path, PYTHONPATH=tmp_path)
    assert lamina.__version__.encode() in version


def test_pip_install_names_all_that_is_missing(tmp_path):
    options = "-DLAMINA_CUDA=OFF -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON -DCMAKE_DISABLE_FIND_PACKAGE_TIFF=ON"
    variables = {**CLEAN, "CMAKE_ARGS": options, "LAMINA_BUILD_DIR": "", "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run([sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path, ROOT],
                          env=variables, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "apt-get install libhwy-dev libtiff-dev" in done.stderr and "conda-forge libhwy libtiff" in done.stderr
