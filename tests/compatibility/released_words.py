"""Checks that the project has just the headers, variables, options and operations that the releases list.

Usage: released_words.py [--list]

Variables and options are read from the manual's tables, which tests/docs holds to the code.
"""

import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
FIRST_COLUMN = r"^\| `(REPRISE_\w+)`"
SOURCES = {
    "variable": ("docs/environment.md", FIRST_COLUMN),
    "option": ("docs/install.md", FIRST_COLUMN),
    # A saved kernel names its operations, so renaming one would strand files.
    "operation": ("src/ir/op.cpp", r'"(\w+)"(?=[,}])'),
}


def operations_unsaved(release: Path) -> list[str]:
    """Those that the release's saved recording does not name. Only a back end's own passes make `native`."""
    saved = (release / "saved.recording").read_bytes()
    names = re.findall(r"^operation (\w+)", (release / "words.txt").read_text(), re.MULTILINE)
    return [name for name in names if name != "native" and len(name).to_bytes(4, "little") + name.encode() not in saved]


def main() -> int:
    today = {
        f"{kind} {word}"
        for kind, (path, pattern) in SOURCES.items()
        for word in re.findall(pattern, (ROOT / path).read_text(encoding="utf-8"), re.MULTILINE)
    }
    headers = (path for path in (ROOT / "include").rglob("*.hpp") if path.parent.name != "detail")
    today |= {f"header {path.relative_to(ROOT / 'include')}" for path in headers}
    if sys.argv[1:] == ["--list"]:
        print("\n".join(sorted(today)))
        return 0
    released = {line for path in HERE.glob("*/words.txt") for line in path.read_text().splitlines()}
    faults = [f"lost: {line}" for line in released - today] + [f"in no list: {line}" for line in today - released]
    faults += [f"not saved: {name}" for path in HERE.glob("*/words.txt") for name in operations_unsaved(path.parent)]
    print("\n".join(sorted(faults)) or f"all {len(released)} words are there")
    return 1 if faults or not released else 0


if __name__ == "__main__":
    sys.exit(main())
