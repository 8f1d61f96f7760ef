# shellcheck shell=bash
# Gets the compilers and libraries, from apt or from conda-forge. Sourced by common.sh.

# Debian's names, which Ubuntu shares. CUDA is not among them: the build uses nvcc if it finds one.
build_packages=(
  g++ cmake ninja-build libgdcm-dev libhwy-dev libcli11-dev libfmt-dev nlohmann-json3-dev
  libpng-dev zlib1g-dev libjpeg-dev libfreetype-dev fonts-dejavu-core libtiff-dev libzip-dev libcurl4-openssl-dev
  libdlpack-dev libboost-dev libcharls-dev libopenjp2-7-dev libisal-dev libdeflate-dev libpugixml-dev libvtk9-dev
  libblosc-dev libzstd-dev libinsighttoolkit5-dev
)
# Many have a Node.js that is not Debian's.
command -v npm >/dev/null || build_packages+=(nodejs npm)
test_packages=(
  "${build_packages[@]}" ccache libgtest-dev libgmock-dev librapidcheck-dev ffmpeg orthanc orthanc-dicomweb locales
  libvtk9-qt-dev libegl-dev libegl-mesa0 libgl1-mesa-dri libglx-mesa0 xvfb xauth
  python3-numpy python3-pip python3-pytest python3-nibabel python3-scipy python3-pil python3-websocket
  dpkg-dev file git pkgconf libopenmpi-dev openmpi-bin
)
if grep -qsiE '^ID(_LIKE)?=.*ubuntu' /etc/os-release; then
  test_packages+=(chromium-browser)
else
  test_packages+=(chromium firefox-esr)
fi
[[ $(uname -m) != x86_64 ]] || test_packages+=(g++-multilib)
# shellcheck disable=SC2034
lint_packages=("${test_packages[@]}" clang-format clang-tidy shellcheck flake8 mypy)

# The conda environment that is in use; empty with the system's packages.
environment=

is_installed() { [[ $(dpkg-query --show --showformat='<${db:Status-Status}>' "$1" 2>/dev/null) == *'<installed>'* ]]; }

# list_missing PACKAGE...
list_missing() {
  local package
  for package; do
    is_installed "$package" || printf '%s\n' "$package"
  done
}

# as_root COMMAND...
as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_missing PACKAGE...: with apt.
install_missing() {
  if ! command -v apt-get >/dev/null; then
    say "This system has no apt, so nothing is installed. It needs its own versions of these Debian packages: $*"
    command -v cmake >/dev/null || die "Install them, then run this again."
    return
  fi

  local missing
  mapfile -t missing < <(list_missing "$@")
  ((${#missing[@]})) || return 0

  local by_hand="apt-get update && apt-get install --no-install-recommends ${missing[*]}"
  ((EUID == 0)) || command -v sudo >/dev/null || die "Packages are missing, and there is no sudo. As root, run: $by_hand"

  say "Installing as root: ${missing[*]}"
  local apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  # One unreachable source fails the update, though the others may have all that we need.
  "${apt[@]}" update </dev/null >&2 || true
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" </dev/null >&2 ||
    die "The packages could not be installed. As root, run: $by_hand"
}

# apt_obstacle PACKAGE...: prints why apt cannot give them, or nothing.
apt_obstacle() {
  if ! command -v apt-get >/dev/null; then
    echo "this system has no apt"
  # Ubuntu 22.04 says "bookworm/sid" here, and 24.04 "trixie/sid".
  elif grep -qsE '^((9|10|11)\.|(stretch|buster|bullseye|bookworm)/)' /etc/debian_version; then
    echo "this system's packages are older than Debian 12's and Ubuntu 24.04's"
  elif [[ $(list_missing "$@") ]] && ((EUID != 0)) && ! sudo -n true 2>/dev/null &&
    ! [[ " $(id -nG) " =~ \ (sudo|admin|wheel)\  ]]; then
    echo "packages are missing, and you are not root"
  fi
}

# Sets conda_tool to a command that takes conda's arguments, and fails if there is none. Their installers make micromamba
# and conda shell functions, which a script does not inherit, and leave the programs' paths in variables.
find_conda_tool() {
  local tool
  for tool in micromamba "${MAMBA_EXE:-}" conda "${CONDA_EXE:-}" pixi; do
    command -v "$tool" >/dev/null || continue
    conda_tool=("$tool")
    [[ $tool != pixi ]] || conda_tool=(pixi exec --channel conda-forge micromamba)
    return 0
  done
  return 1
}

# use_environment build|test|package|peers: makes build-conda/NAME from conda-forge if it is stale, and activates it.
use_environment() {
  local files=("$root/environment.yml") specs alone
  [[ $1 != peers ]] || files=()
  [[ $1 == build ]] || files+=("$root/packaging/environment-$1.yml")
  [[ $1 != test ]] || files+=("$root/packaging/environment-peers.yml")
  # The tools differ in how they take several files, but not in how they take packages.
  mapfile -t specs < <(sed -sn '/^dependencies:/,$s/^  - //p' "${files[@]}")
  # Such a package takes the place of the one with its name, and is installed by itself.
  alone=$(sed -n 's/^without_dependencies: //p' "${files[@]}")
  [[ -z $alone ]] || mapfile -t specs < <(printf '%s\n' "${specs[@]}" | grep -v "^${alone%%=*}")
  environment=$root/build-conda/$1
  if [[ $(cat "$environment/specs.txt" 2>/dev/null) != "${specs[*]} $alone" ]]; then
    find_conda_tool || die "This needs micromamba, conda or pixi, and none was found."
    say "Installing from conda-forge in $environment"
    rm -rf "$environment"
    local options=(--yes --quiet --prefix "$environment" --override-channels --channel conda-forge)
    {
      "${conda_tool[@]}" create "${options[@]}" "${specs[@]}" &&
        { [[ -z $alone ]] || "${conda_tool[@]}" install "${options[@]}" --no-deps "$alone"; }
    } </dev/null >&2 || die "The packages could not be installed from conda-forge."
    printf '%s\n' "${specs[*]} $alone" >"$environment/specs.txt"
  fi

  export CONDA_PREFIX=$environment PATH=$environment/bin:$PATH
  local script
  # These set the compilers and their flags, and are not written for a strict shell.
  set +eu
  for script in "$environment"/etc/conda/activate.d/*.sh; do
    # shellcheck disable=SC1090
    [[ ! -e $script ]] || source "$script" >/dev/null
  done
  set -eu
}

# use_packages build|test: from apt if it can serve, and else from conda-forge. LAMINA_PACKAGES=apt or conda decides.
use_packages() {
  local -n packages=$1_packages
  local obstacle
  # Both share the folder build/, which would otherwise be built anew at each change between them.
  if [[ $1 == build && ${LAMINA_PACKAGES:-} != apt && $(cat "$root/build/environment.txt" 2>/dev/null) == */test ]]; then
    use_environment test
    return
  fi
  case ${LAMINA_PACKAGES:-} in
    conda) use_environment "$1" ;;
    apt) install_missing "${packages[@]}" ;;
    '')
      obstacle=$(apt_obstacle "${packages[@]}")
      if [[ $obstacle ]] && find_conda_tool; then
        use_environment "$1"
      else
        [[ -z $obstacle ]] || say "With micromamba, conda or pixi this would use conda-forge's packages, as $obstacle."
        install_missing "${packages[@]}"
      fi
      ;;
    *) die "LAMINA_PACKAGES is $LAMINA_PACKAGES; choose apt or conda." ;;
  esac
}
