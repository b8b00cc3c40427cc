"""The manual against the project: its links, the command's flags, the variables, and the paths that it names.

The command is $REPRISE_COMMAND, else the one in build/bin.
"""

import functools
import os
import re
import subprocess
import unittest
from collections.abc import Iterator
from pathlib import Path

from pages import ROOT, Page, parse, read_pages
from shown_output import agrees

COMMAND = os.environ.get("REPRISE_COMMAND", str(ROOT / "build/bin/reprise"))
PAGES = read_pages()
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
MOST_UNTESTED_BLOCKS = 3
BETWEEN_OUR_PROCESSES = {"REPRISE_TEST_TRACE"}


def anchors(page: Page) -> set[str]:
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.*)", page.prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page: Page) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each link within the project."""
    for link, image in re.findall(r'\]\(([^)]*)\)|src="([^"]*)"', re.sub(r"`[^`\n]*`", "", page.prose)):
        name, _, anchor = (link or image).partition("#")
        if "://" not in name:
            yield ((ROOT / page.name).parent / name).resolve() if name else ROOT / page.name, anchor


@functools.cache
def help_of(subcommand: str) -> str:
    return subprocess.check_output([COMMAND, *subcommand.split(), "--help"], text=True)


def subcommands(parent: str = "") -> Iterator[str]:
    yield parent
    for name in re.findall(r"^  (\S+)", help_of(parent).partition("Subcommands:")[2], re.MULTILINE):
        yield from subcommands(f"{parent} {name}".strip())


def flags_of(subcommand: str) -> set[str]:
    names = re.findall(r"^  (-\S+)", help_of(subcommand), re.MULTILINE)
    return set(FLAG.findall(" ".join(names))) - {"--help"}


def listed_flags() -> dict[str, set[str]]:
    """The rows of the table of flags, by each subcommand in their first column. `graph` stands for all of its own."""
    table = PAGES["docs/command.md"].prose.partition("## Flags")[2].partition("\n## ")[0]
    listed: dict[str, set[str]] = {}
    for names, flags in re.findall(r"^\|([^|]*)\|([^|]*)\|", table, re.MULTILINE):
        for name in re.findall(r"`([a-z-]+)`", names) or [names.strip()]:
            listed.setdefault(name, set()).update(FLAG.findall(flags))
    return listed


def sources(*folders: str) -> Iterator[str]:
    for folder in folders:
        for path in (ROOT / folder).rglob("*"):
            if path.is_file() and path.suffix in (".cpp", ".hpp", ".py", ".sh", ""):
                yield path.read_text(encoding="utf-8")


def variables(*folders: str) -> set[str]:
    """Ours, as strings or in a shell's expansions."""
    pattern = re.compile(r'"(REPRISE_\w+)"|\$\{?(REPRISE_\w+)')
    found = {quoted or expanded for text in sources(*folders) for quoted, expanded in pattern.findall(text)}
    return found - BETWEEN_OUR_PROCESSES


class Links(unittest.TestCase):
    def test_each_leads_to_a_file_and_to_a_heading_there(self) -> None:
        for page in PAGES.values():
            for path, anchor in links(page):
                with self.subTest(page=page.name, link=f"{path.name}#{anchor}"):
                    self.assertTrue(path.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(PAGES[str(path.relative_to(ROOT))]))

    def test_the_readme_leads_to_every_page(self) -> None:
        linked = {str(path.relative_to(ROOT)) for path, _ in links(PAGES["README.md"])}
        self.assertEqual(set(PAGES) - linked - {"README.md"}, set())

    def test_the_files_that_pages_name_exist(self) -> None:
        for page in PAGES.values():
            for name in re.findall(r"(?<![\w/.])(?:bench|docs|examples|include|scripts|src|tests)/[\w/.-]*", page.text):
                with self.subTest(page=page.name, path=name):
                    self.assertTrue((ROOT / name.rstrip(".")).exists())

    def test_the_pages_that_sources_name_exist(self) -> None:
        texts = sources("bench", "examples", "include", "python", "scripts", "src", "tests")
        self.assertEqual({name for text in texts for name in re.findall(r"docs/[\w-]+\.md", text)} - set(PAGES), set())


class Flags(unittest.TestCase):
    def test_the_table_has_just_those_of_each_subcommand(self) -> None:
        listed = listed_flags()
        in_any_row = set().union(*listed.values())
        for subcommand in set(subcommands()) - {"graph"}:
            parent, _, name = subcommand.rpartition(" ")
            rows = [name or "reprise", parent, "each algorithm" if parent and name != "info" else ""]
            expected = set().union(*(listed.get(row, set()) for row in rows))
            if name in ("run", "layout"):
                # These also take the flags of the algorithms that they run.
                expected |= flags_of(subcommand) & in_any_row
            with self.subTest(subcommand=subcommand):
                self.assertEqual(flags_of(subcommand), expected)

    def test_shell_blocks_parse_and_give_the_command_only_flags_that_it_has(self) -> None:
        known = "|".join(sorted(filter(None, subcommands()), key=len, reverse=True))
        for block in (block for page in PAGES.values() for block in page.tested("sh")):
            with self.subTest(place=block.place):
                subprocess.run(["bash", "-n"], input=block.code, text=True, check=True)
                code = block.code.replace("\\\n", " ")
                for subcommand, rest in re.findall(rf"\breprise ({known})(?![\w-])([^|#\n]*)", code):
                    self.assertEqual(set(FLAG.findall(rest)) - flags_of(subcommand) - {"--help"}, set())


class Variables(unittest.TestCase):
    def test_their_page_has_all_that_the_product_reads(self) -> None:
        read = variables("examples", "python", "src")
        for text in sources("python", "src"):
            if "getenv" in text or "os.environ" in text:
                read.update(re.findall(r'(?<!\+ )"([A-Z]+_[A-Z_]+|HOME|PATH|TMPDIR)"', text))
        self.assertEqual(read - set(re.findall(r"`\$?([A-Z_]+)", PAGES["docs/environment.md"].prose)), set())

    def test_some_page_has_each_that_the_tests_and_scripts_read(self) -> None:
        named = {name for page in PAGES.values() for name in re.findall(r"REPRISE_\w+", page.text)}
        self.assertEqual(variables("bench", "scripts", "tests") - named, set())

    def test_no_page_names_one_that_nothing_reads(self) -> None:
        options = set(re.findall(r"REPRISE_\w+", (ROOT / "CMakeLists.txt").read_text(encoding="utf-8")))
        macros = {name for text in sources("tests/support") for name in re.findall(r"#define (\w+)", text)}
        known = variables("bench", "examples", "python", "scripts", "src", "tests") | options | macros
        for page in PAGES.values():
            with self.subTest(page=page.name):
                self.assertEqual(set(re.findall(r"REPRISE_\w+\b(?!\()", page.text)) - known, set())


class Blocks(unittest.TestCase):
    def test_few_are_untested(self) -> None:
        untested = [block.place for page in PAGES.values() for block in page.blocks if "untested" in block.notes]
        self.assertLessEqual(len(untested), MOST_UNTESTED_BLOCKS, untested)

    def test_one_that_would_escape_the_tests_is_refused(self) -> None:
        for text in ("```\nx\n```", "```c++\nx\n```", "```cpp untested\nx\n```", "  ```cpp\n  ```", "```output\n```"):
            with self.subTest(text=text), self.assertRaisesRegex(ValueError, r"page:\d+: expected"):
                parse("page", text)

    def test_output_may_differ_only_in_places_last_digits_and_what_is_left_out(self) -> None:
        shown = "0.250001 in 3 at blur.cpp:41 on ...\nend\n"
        self.assertTrue(agrees(shown, "0.250002  in 3 at tutorial.md:7 on cpu \nend\n"))
        for wrong in ("0.251 in 3 at a.cpp:1 on cpu\nend", "0.25 in 4 at a.cpp:1 on cpu\nend", shown + "more", ""):
            self.assertFalse(agrees(shown, wrong), wrong)


if __name__ == "__main__":
    unittest.main()
