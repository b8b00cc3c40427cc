"""Checks that each folder includes only what the table in docs/architecture.md allows it. It needs no build.

A row holds for the folders in its first column, and a row for a folder within adds to it. Paths in its last column are
under src/.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PUBLIC = "include/reprise/"
CHECKED = ("include", "src", "python", "examples")
SEARCHED = ("src", "include", "python", "examples")

Table = dict[str, list[str]]


def read_table() -> Table:
    table: Table = {}
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    for folders, allowed in re.findall(r"^\| (`\S+/`[^|]*)\|[^|]*\|([^|]*)\|$", page, re.MULTILINE):
        paths = [os.path.normpath(f"src/{path}") + "/" * path.endswith("/") for path in re.findall(r"`(\S+)`", allowed)]
        for folder in re.findall(r"`(\S+)`", folders):
            table.setdefault(folder, []).extend(paths)
    return table


def included_by(source: Path) -> Iterator[tuple[int, str]]:
    """The line of each include of one of the project's own files, and that file."""
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        if written := re.match(r'\s*#\s*include\s*(["<])(.*?)[">]', line):
            folders = [source.parent] * (written[1] == '"') + [ROOT / folder for folder in SEARCHED]
            found = [path for folder in folders if (path := folder / written[2]).is_file()]
            if found:
                yield number, os.path.relpath(found[0], ROOT)


def faults(table: Table) -> Iterator[str]:
    used: set[tuple[str, str]] = set()
    for source in sorted(path for folder in CHECKED for path in (ROOT / folder).rglob("*.[ch]pp")):
        name = str(source.relative_to(ROOT))
        rows = [folder for folder in table if name.startswith(folder)]
        if not rows:
            yield f"{name}: the table has no row for its folder"
            continue
        given = (min(rows, key=len), PUBLIC, *["src/base/"] * name.startswith(("src/", "python/")))
        for number, header in included_by(source):
            grants = {(row, path) for row in rows for path in table[row] if header.startswith(path)}
            used |= grants
            if not grants and not header.startswith(given):
                yield f"{name}:{number}: the table does not let {max(rows, key=len)} include {header}"
    # A single header is named as an exception, which goes when its reason does.
    for path in {path for paths in table.values() for path in paths if path.endswith(".hpp")}:
        if all(path != each for _, each in used):
            yield f"the table allows {path}, which no file there includes"


if __name__ == "__main__":
    report = "\n".join(faults(read_table()))
    sys.exit(f"{report}\nSee docs/architecture.md." if report else 0)
