#!/usr/bin/env bash
# cmake_package.sh BUILD_FOLDER [COMPONENT...]: packs the build, and uses it from elsewhere in each way that a C++ project
# can. The components are the optional ones that the build has.
set -euo pipefail
build=$(realpath "$1")
shift
here=$(dirname "$(realpath "$0")")
root=$(realpath "$here/../..")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
cp -r "$here/consumer" .

configure() { cmake -S consumer -G Ninja --log-level=WARNING -B "$@"; }
refused() { ! configure refused "-DCMAKE_PREFIX_PATH=$prefix" "-DCOMPONENTS=$1" >log 2>&1 && tr -s '\n ' ' ' <log | grep -q "$2"; }
needs_shared() { readelf -d "$1" | grep -q 'libreprise\.so'; }

echo "== The manual names the packages that the scripts install"
source "$root/scripts/setup.sh"
diff <(printf '%s\n' "${build_packages[@]}") <(sed -n '/^sudo apt-get install/,/```/p' "$root/docs/install.md" |
  grep -oE '[a-z0-9+-]+' | tail -n +4)

echo "== The .deb and the archive hold the same files, and the command runs"
cpack --config "$build/CPackConfig.cmake" -B packages >log 2>&1 || { cat log; exit 1; }
dpkg-deb --field packages/*.deb Depends | grep libfmt
dpkg-deb --extract packages/*.deb deb
prefix=$folder/archive
mkdir "$prefix"
tar -xzf packages/*.tar.gz -C "$prefix" --strip-components=1
diff <(cd deb/usr && find . | sort) <(cd "$prefix" && find . | sort)
deb/usr/bin/reprise devices | grep reference
if grep -rlF -e "$root" -e "$build" --include='*.cmake' --include='*.pc' "$prefix"; then exit 1; fi
libraries=$(dirname "$(find "$prefix" -name libreprise.a)")
python3 "$here/exports.py" "$prefix/include" "$build/libreprise.a" "$libraries/libreprise.so"

echo "== find_package, shared from the .deb and static from the archive"
configure shared "-DCMAKE_PREFIX_PATH=$folder/deb/usr" "-DCOMPONENTS=$(IFS=';'; echo "$*")"
cmake --build shared
needs_shared shared/consumer
shared/consumer
if [[ -e shared/ranks ]]; then shared/ranks; fi
configure static "-DCMAKE_PREFIX_PATH=$prefix" -DCOMPONENTS=static
cmake --build static
if needs_shared static/consumer; then exit 1; fi
static/consumer
refused tensors "there are only shared, static"
refused "shared;static" "already the static library"

echo "== pkg-config"
export PKG_CONFIG_PATH=$libraries/pkgconfig
read -ra flags <<<"$(pkg-config --cflags --libs reprise)"
c++ -std=c++20 consumer/main.cpp "${flags[@]}" -o found
LD_LIBRARY_PATH=$libraries ./found
read -ra flags <<<"$(pkg-config --static --libs reprise)"
c++ static/CMakeFiles/consumer.dir/main.cpp.o "${flags[@]/#-lreprise/-l:libreprise.a}" -o found
./found

echo "== Every numbered example links with the shared library"
for object in "$build"/examples/CMakeFiles/[0-9]*.dir/*.cpp.o; do
  c++ "$object" -L"$libraries" -lreprise -o example
done

if ! tag=$(git -C "$root" rev-parse HEAD 2>/dev/null); then
  echo "This is no git checkout, so FetchContent is not tried."
  exit
fi
echo "== FetchContent"
configure fetched "-DREPOSITORY=file://$root" "-DTAG=$tag"
if ninja -C fetched -t targets all | grep -E '(^|/)(test_\w+|reprise_command|reprise_module)[.:]'; then exit 1; fi
# Compiling the library again would take most of a build, so the one that is built already stands in for it.
cp "$build/libreprise.a" fetched/_deps/reprise-build/
mkdir -p fetched/CMakeFiles/consumer.dir
ninja -C fetched -t commands consumer | grep -F consumer.dir/main.cpp.o | (cd fetched && sh -e)
fetched/consumer
