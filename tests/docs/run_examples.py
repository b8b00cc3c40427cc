"""Runs the manual's examples on REPRISE_DEVICE, each page in a copy of docs/data, and compares what they print."""

import argparse
import contextlib
import importlib.util
import os
import pty
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pages import ROOT, Block, Page, read_pages
from shown_output import agrees

TIMEOUT_SECONDS = 600


def differences(place: str, shown: str | None, printed: str) -> Iterator[str]:
    if shown is not None and not agrees(shown, printed):
        yield f"{place}: the page shows\n{shown}but it printed\n{printed}"


def run_program(command: list[str], blocks: list[Block], folder: Path) -> Iterator[str]:
    """The program prints a form feed and the block's place as it begins each block."""
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    printed = dict(part.partition("\n")[::2] for part in result.stdout.split("\f")[1:])
    if result.returncode != 0:
        yield f"{[blocks[0].place, *printed][-1]}: ended with {result.returncode}\n{result.stderr}"
        return
    for block in blocks:
        if block.place in printed:
            yield from differences(block.place, block.output, printed[block.place])
        else:
            yield f"{block.place}: it did not run; if the page has changed, build docs_pages again"


def run_readme(block: Block, programs: Path) -> Iterator[str]:
    printed = subprocess.check_output(programs / "docs_readme", text=True, timeout=TIMEOUT_SECONDS)
    yield from differences(block.place, block.output, printed)


def python_command(blocks: list[Block]) -> list[str]:
    # The empty lines give a traceback the page's own line numbers.
    steps = [("\f" + block.place, "\n" * (block.line - 1) + block.code, block.page) for block in blocks]
    script = f"for mark, code, page in {steps!r}:\n    print(mark)\n    exec(compile(code, page, 'exec'))"
    return [sys.executable, "-B", "-c", script]


def run_on_terminal(command: str, folder: Path) -> tuple[int, str]:
    """Its status and its output, which for a terminal differs from that for a pipe."""
    ours, theirs = pty.openpty()
    shell = ["bash", "-o", "pipefail", "-c", command]
    with open(ours, "rb", buffering=0) as terminal, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(shell, cwd=folder, stdin=subprocess.DEVNULL, stdout=theirs, stderr=errors)
        os.close(theirs)
        printed = b""
        # Linux ends a terminal's output with an error.
        with contextlib.suppress(OSError):
            while part := terminal.read(4096):
                printed += part
        status = process.wait()
        errors.seek(0)
        return status, (printed + errors.read()).decode().replace("\r\n", "\n")


def run_console(block: Block, folder: Path) -> Iterator[str]:
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block.code, re.MULTILINE):
        status, printed = run_on_terminal(command, folder)
        if (status != 0) != shown.startswith("reprise: "):
            yield f"{block.place}: `{command}` ended with {status}\n{printed}"
        else:
            yield from differences(f"{block.place}: `{command}`", shown, printed)


def runnable(page: Page, language: str, features: list[str]) -> list[Block]:
    blocks = []
    for block in page.tested(language):
        need = block.notes.get("needs")
        if need in (None, *features) or (language == "python" and need and importlib.util.find_spec(need)):
            blocks.append(block)
        else:
            print(f"{block.place}: skipped, since it needs {need}")
    return blocks


def run_page(page: Page, folder: Path, arguments: argparse.Namespace) -> Iterator[str]:
    """Its C++ comes first, since it may leave files for the rest."""
    cpp = [block for block in runnable(page, "cpp", arguments.has) if "int main()" not in block.code]
    if page.name == "README.md":
        yield from run_readme(page.tested("cpp")[0], arguments.programs)
    elif cpp:
        yield from run_program([str(arguments.programs / "docs_pages"), page.name], cpp, folder)
    if arguments.python:
        python = runnable(page, "python", arguments.has)
        yield from run_program(python_command(python), python, folder) if python else ()
    else:
        for block in runnable(page, "console", arguments.has):
            yield from run_console(block, folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=lambda name: Path(name).resolve(), help="the build's folder bin")
    parser.add_argument("pages", nargs="*", help="as in docs/tutorial.md (default: all)")
    parser.add_argument("--has", nargs="*", default=[], help="the optional parts that were built")
    parser.add_argument("--python", action="store_true", help="run the Python, and not the console sessions")
    arguments = parser.parse_args()
    os.environ["PATH"] = f"{arguments.programs}{os.pathsep}{os.environ['PATH']}"
    pages = read_pages()
    failures: list[str] = []
    for page in [pages[name] for name in arguments.pages or pages]:
        if arguments.python and not page.tested("python"):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(ROOT / "docs/data", Path(scratch) / "data")
            failures += run_page(page, folder, arguments)
    print(*failures, f"{len(failures)} examples failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
