#!/usr/bin/env bash
# wheel.sh PYTHON BUILD_FOLDER [CMAKE_OPTION...]: builds the wheel, and installs it in BUILD_FOLDER/installed.
# It compiles in a folder beside the build and with its options, so that ccache has every object.
set -euo pipefail
python=$1
build=$(realpath "$2")
shift 2
cd "$(dirname "$0")/../.."
source scripts/setup.sh
configure_ccache

rm -rf "$build/wheel" "$build/installed"
"$python" -m pip wheel --quiet --no-build-isolation --no-deps --wheel-dir "$build/wheel" . \
  "--config-settings=build-dir=$build-wheel" "${@/#/--config-settings=cmake.args=}"
"$python" -m pip install --quiet --no-deps --no-index --target "$build/installed" "$build"/wheel/reprise-*.whl
