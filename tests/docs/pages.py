"""The manual's pages, divided into prose and fenced blocks. docs/testing.md says what each kind of block means."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LANGUAGES = ("cpp", "python", "console", "output", "sh", "cmake", "text")
NOTES = ("needs", "untested")
FENCE = re.compile(r"^```(.*)\n((?:.*\n)*?)```$", re.MULTILINE)


@dataclass
class Block:
    page: str
    line: int
    """That of the first line of code."""
    language: str
    code: str
    notes: dict[str, str]
    output: str | None = None
    """What the page says that it prints."""

    @property
    def place(self) -> str:
        return f"{self.page}:{self.line}"


@dataclass
class Page:
    name: str
    """Its path from the project's root."""
    text: str
    prose: str
    """The text with each block's lines left empty."""
    blocks: list[Block]

    def tested(self, language: str) -> list[Block]:
        return [block for block in self.blocks if block.language == language and "untested" not in block.notes]


def parse_block(name: str, line: int, heading: str, code: str) -> Block:
    language, *words = shlex.split(heading) or [""]
    if language not in LANGUAGES:
        raise ValueError(f"{name}:{line}: expected one of {', '.join(LANGUAGES)} after the fence, found {language!r}")
    notes = dict(word.partition("=")[::2] for word in words)
    if not all(key in NOTES and value for key, value in notes.items()):
        raise ValueError(f'{name}:{line}: expected needs=WHAT or untested="WHY" after the language, found {words}')
    return Block(name, line, language, code, notes)


def parse(name: str, text: str) -> Page:
    blocks: list[Block] = []
    for fence in FENCE.finditer(text):
        block = parse_block(name, text.count("\n", 0, fence.start()) + 2, fence[1], fence[2])
        if block.language != "output":
            blocks.append(block)
        elif blocks and blocks[-1].language in ("cpp", "python") and blocks[-1].output is None:
            blocks[-1].output = block.code
        else:
            raise ValueError(f"{block.place}: expected a block of C++ or Python before this output")
    prose = FENCE.sub(lambda fence: "\n" * fence[0].count("\n"), text)
    if stray := re.search("```|~~~", prose):
        line = prose.count("\n", 0, stray.start()) + 1
        raise ValueError(f"{name}:{line}: expected a fence of ``` at the start of a line, and another that closes it")
    return Page(name, text, prose, blocks)


def read_pages() -> dict[str, Page]:
    names = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/*.md"))]
    return {name: parse(name, (ROOT / name).read_text(encoding="utf-8")) for name in names}
