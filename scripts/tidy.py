"""Runs clang-tidy on each file of a build, except those that passed before and have not changed.

Usage: tidy.py CLANG_TIDY BUILD_FOLDER CACHE_FOLDER [FILE...]
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The commands are GCC's, and the stable sorts of its library 12 call a function that it has itself deprecated.
EXTRA_ARGUMENTS = ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-deprecated-declarations"]


@functools.cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def inputs_by_source(build: Path) -> dict[Path, list[Path]]:
    """Each source file with all that it includes, as the build recorded them."""
    listing = subprocess.run(["ninja", "-C", build, "-t", "deps"], capture_output=True, text=True, check=True).stdout
    resolve = functools.cache(lambda name: (build / name).resolve())
    inputs = {}
    for entry in listing.split("\n\n"):
        heading, *names = entry.strip().splitlines() or [""]
        if names and heading.endswith("(VALID)"):
            paths = [resolve(name.strip()) for name in names if "cmake_pch" not in name]
            inputs[paths[0]] = paths
    return inputs


def plain_commands(build: Path) -> list[dict[str, str]]:
    """Without GCC's precompiled headers, which Clang cannot read, and which would hide a missing include."""
    entries = json.loads((build / "compile_commands.json").read_text())
    return [
        entry | {"command": re.sub(r" -Winvalid-pch -include \S+", "", entry["command"])}
        for entry in entries
        if "cmake_pch" not in entry["file"] and "/nanobind/src/" not in entry["file"]
    ]


def main() -> int:
    tidy, build, cache = sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3])
    cache.mkdir(parents=True, exist_ok=True)
    setup = subprocess.run([tidy, "--version"], capture_output=True, check=True).stdout + digest(ROOT / ".clang-tidy")
    inputs = inputs_by_source(build)
    entries = plain_commands(build)
    database = build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(entries))
    if sys.argv[4:]:
        chosen = {Path(name).resolve() for name in sys.argv[4:]}
        entries = [entry for entry in entries if Path(entry["file"]).resolve() in chosen]

    def passes(entry: dict[str, str]) -> bool:
        source = Path(entry["file"]).resolve()
        key = hashlib.sha256(setup + entry["command"].replace(str(ROOT), "").encode())
        for path in inputs.get(source, []):
            key.update(digest(path))
        passed = cache / key.hexdigest()
        if source in inputs and passed.exists():
            return True
        command = [tidy, "--quiet", "-p", str(database), *EXTRA_ARGUMENTS, str(source)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
        elif source in inputs:
            passed.touch()
        return result.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(passes, entries)).count(False)
    print(f"clang-tidy: {failures} of {len(entries)} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
