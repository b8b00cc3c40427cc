"""Checks that the shared library exports all that the public headers declare, and nothing else.

Usage: exports.py INCLUDE_FOLDER STATIC_LIBRARY SHARED_LIBRARY
"""

import re
import subprocess
import sys
from pathlib import Path


def functions(*arguments: str) -> set[str]:
    """Those that are compiled once. An inline function or a template is compiled by whoever calls it."""
    listing = subprocess.run(
        ["nm", "--demangle", "--defined-only", *arguments], capture_output=True, text=True, check=True
    )
    return set(re.findall(r"^\w+ T (.*)$", listing.stdout, re.MULTILINE))


def main() -> int:
    include, static, shared = sys.argv[1:]
    headers = {path: path.read_text() for path in Path(include).rglob("*.hpp")}
    text = re.sub(r"//.*", "", "\n".join(headers.values()))
    classes = set(re.findall(r"\b(?:class|struct) (\w+)[^;(){]*\{", text))
    declared = set(re.findall(r"(\w+)\(", text))

    def names(function: str) -> list[str]:
        return re.sub(r"\[abi:\w+]", "", function).split("(")[0].split("::")

    def is_public(function: str) -> bool:
        first, *scopes, name = names(function)
        owners = [scope for scope in scopes if scope[0].isupper()]
        return first == "reprise" and set(owners) <= classes and (name.strip("~") in declared or "operator" in name)

    # A private function may share its name with a public one, so what the compiler saw as public decides.
    symbols = subprocess.run(
        ["readelf", "-sW", "--demangle", static], capture_output=True, text=True, check=True
    ).stdout
    visible = set(re.findall(r"FUNC +GLOBAL +DEFAULT +\d+ (reprise::.*)$", symbols, re.MULTILINE))
    exported = functions("--dynamic", shared)
    everything = subprocess.run(
        ["nm", "-D", "--defined-only", shared], capture_output=True, text=True, check=True
    ).stdout

    faults = [f"not exported: {each}" for each in visible - exported if is_public(each)]
    faults += [f"exported, but private: {each}" for each in exported if not is_public(each)]
    faults += [f"exported, but not ours: {each}" for each in everything.splitlines() if "7reprise" not in each]
    faults += [
        f"{path} leaves its declarations hidden"
        for path, header in headers.items()
        if "\nnamespace " in header
        and "#pragma GCC visibility push(default)" not in header.split("\nnamespace ")[0]
        and path.name != "states.hpp"
    ]
    print("\n".join(sorted(faults)) or f"{len(exported)} functions are exported, all public")
    return 1 if faults or not exported else 0


if __name__ == "__main__":
    sys.exit(main())
