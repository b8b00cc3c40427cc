"""Writes the manual's C++ as two programs: the README's as it stands, and one that runs any other page by its name."""

import argparse
import re
from pathlib import Path

from pages import Block, Page, read_pages

INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)
MAIN = "int main() {\n"


def located(block: Block, code: str, skipped: str = "") -> str:
    """With the page's own lines, for the compiler's messages and a kernel's faults."""
    line = block.line + skipped.count("\n")
    return f'#line {line} "{block.page}"\n{code}'


def as_function(page: Page, blocks: list[Block], start: str) -> str:
    """Each block opens a scope that lasts to the end, so it sees the names before it and may use them anew."""
    steps = [
        f'{{ std::cout << "\\f{block.place}\\n";\n{located(block, INCLUDE.sub("", block.code))}' for block in blocks
    ]
    return f'{{"{page.name}", [] {{\n{start}{"".join(steps)}stream.sync();\n{"}" * len(steps)}}}}},\n'


def pages_program(pages: dict[str, Page], features: list[str]) -> str:
    frame = pages["docs/tutorial.md"].tested("cpp")[0]
    head, _, body = frame.code.partition(MAIN)
    start = located(frame, body.removesuffix("}\n"), head + MAIN)
    includes = {"#include <functional>", "#include <iostream>", "#include <map>", "#include <string>"}
    functions = []
    for page in pages.values():
        blocks = [block for block in page.tested("cpp") if block.notes.get("needs") in (None, *features)]
        blocks = [block for block in blocks if block is not frame and page.name != "README.md"]
        includes.update(line for block in blocks for line in INCLUDE.findall(block.code))
        functions += [as_function(page, blocks, start)] if blocks else []
    return (
        "\n".join(sorted(includes))
        + f"\n{located(frame, head)}"
        + f"const std::map<std::string, std::function<void()>> pages{{\n{''.join(functions)}}};\n"
        + "int main(int, char** words) { pages.at(words[1])(); }\n"
    )


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--has", nargs="*", default=[], help="the optional parts that were built")
    arguments = parser.parse_args()
    pages = read_pages()
    (readme,) = pages["README.md"].tested("cpp")
    write_if_changed(arguments.folder / "docs_readme.cpp", located(readme, readme.code))
    write_if_changed(arguments.folder / "docs_pages.cpp", pages_program(pages, arguments.has))


if __name__ == "__main__":
    main()
