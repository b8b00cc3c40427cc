# Sourced by the other scripts, from the project's root: installs what is missing, and builds.

demo_packages=(g++ cmake ninja-build libfmt-dev libxxhash-dev libcli11-dev nlohmann-json3-dev libvulkan-dev spirv-headers)
demo_packages+=(zlib1g-dev libzstd-dev libexpat1-dev)
build_packages=("${demo_packages[@]}" libasio-dev libssl-dev libflatbuffers-dev flatbuffers-compiler)
test_packages=(ccache libgtest-dev libgmock-dev spirv-tools libvulkan1 mesa-vulkan-drivers vulkan-validationlayers)
test_packages+=(libopenmpi-dev openmpi-bin)
test_packages+=(xz-utils openssl)
test_packages+=(python3-networkx python3-scipy)
test_packages+=(dpkg-dev file git pkg-config python3-dev python3-venv)
python_packages=(nanobind==3.1.0 scikit-build-core==1.2.1 numpy==2.4.6 scipy==1.17.1 networkx==3.6.1 pytest==9.2.0)
python_packages+=(mypy==1.14.1 ruff==0.8.6)
# The cpu back end takes any of these, and each release of Debian and Ubuntu has a different few. CI tests both ends.
any_llvm=$(printf '|libllvm%s' {22..15} | cut -c2-)
if [[ -n ${CI:-} ]]; then test_packages+=(libllvm15 libllvm22); else test_packages+=("$any_llvm"); fi

is_installed() {
  local choice
  for choice in ${1//|/ }; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$choice" 2>/dev/null) != installed ]] || return 0
  done
  return 1
}

# `a|b` is either, and a if apt has both. Without apt it only says what is needed, and leaves it to CMake to name what it
# cannot find.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. Install your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "As root, run: apt-get satisfy ${missing[*]@Q}" >&2; return 1; }
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get satisfy -y -qq --no-install-recommends "${missing[@]}" >&2
}

# python_with REQUIREMENT...: prints the interpreter of an environment that has them, which it makes if need be.
python_with() {
  local folder
  folder=${XDG_CACHE_HOME:-$HOME/.cache}/reprise-tools/$({ python3 -VV; echo "$*"; } | cksum | cut -d' ' -f1)
  if [[ ! -e $folder/complete ]]; then
    python3 -m venv --clear "$folder" >&2 && "$folder/bin/python" -m pip install --quiet "$@" >&2 || return
    touch "$folder/complete"
  fi
  echo "$folder/bin/python"
}

configure_ccache() {
  # With relative paths in its keys, the cache serves every clone.
  export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
  # What it needs to take precompiled headers, and to run no preprocessor of its own.
  export CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1
}

# build PRESET [TARGET...], with any further options for CMake in the array `cmake_options`
cmake_options=()
build() {
  local preset=$1 launcher=
  shift
  command -v ccache >/dev/null && launcher=ccache
  configure_ccache
  cmake --preset "$preset" --log-level=WARNING "-DCMAKE_CXX_COMPILER_LAUNCHER=$launcher" "${cmake_options[@]}" >&2
  cmake --build --preset "$preset" --parallel "$(getconf _NPROCESSORS_ONLN)" ${1:+--target "$@"} >&2
}
