"""Figures of `reprise bench` and of yardsticks, and the table that puts their ratios beside the targets."""

import argparse
import json
import re
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
ROUNDS = 5

Command = Sequence[str | Path]
Value = tuple[float, str]


@dataclass(frozen=True)
class Ours:
    """A figure of `reprise bench`. Each of `settings` is a variable to run it with, as in `NAME=1`."""

    device: str
    name: str
    settings: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.device} {self.name}"


@dataclass(frozen=True)
class Theirs:
    """The number that a yardstick prints after `pattern`."""

    program: str
    pattern: str
    label: str
    settings: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Row:
    ours: Ours
    against: Ours | Theirs | None = None
    at_most: float | None = None
    at_least: float | None = None

    @property
    def part(self) -> str:
        return self.ours.name.split(".")[0]


Lookup = Callable[[Ours | Theirs], Value | None]


def run(command: Command) -> str | None:
    """What the command printed. A failure is reported, and costs only the figures that depend on it."""
    print("+", *command, file=sys.stderr, flush=True)
    try:
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=600).stdout
    except (OSError, subprocess.SubprocessError) as error:
        print(error, getattr(error, "stdout", None) or "", file=sys.stderr)
        return None


def built(program: Path, commands: Sequence[Command]) -> Command | None:
    """The command that runs `program`, which `commands` build unless it is there."""
    program.parent.mkdir(parents=True, exist_ok=True)
    return [program] if program.exists() or all(run(command) is not None for command in commands) else None


class Measurements:
    """Runs each command once, when one of its figures is first wanted."""

    def __init__(self, reprise: Path, yardstick: Callable[[str], Command | None]) -> None:
        """`yardstick` gives the command for a `Theirs.program`, if it can."""
        self.reprise, self.yardstick = reprise, yardstick
        self.commands: dict[str, Command | None] = {}
        self.printed: dict[tuple, str] = {}
        self.reports: dict[tuple, list[dict]] = {}

    def value(self, figure: Ours | Theirs) -> Value | None:
        """The number and its unit."""
        return self.theirs(figure) if isinstance(figure, Theirs) else self.ours(figure)

    def theirs(self, figure: Theirs) -> Value | None:
        if figure.program not in self.commands:
            self.commands[figure.program] = self.yardstick(figure.program)
        key = (figure.program, figure.settings, figure.arguments)
        if key not in self.printed:
            command = self.commands[figure.program]
            self.printed[key] = (run(["env", *figure.settings, *command, *figure.arguments]) if command else None) or ""
            print(self.printed[key], end="", file=sys.stderr)
        match = re.search(figure.pattern + r" ([\d.]+) (us|s|GB/s|TFLOP/s)\b", self.printed[key])
        return (float(match[1]), match[2]) if match else None

    def ours(self, figure: Ours) -> Value | None:
        benchmark = figure.name.split(".")[0]
        key = (figure.device, figure.settings, benchmark)
        if key not in self.reports:
            text = run(["env", *figure.settings, self.reprise, "bench", benchmark, "--device", figure.device, "--json"])
            self.reports[key] = json.loads(text)["figures"] if text else []
            for each in self.reports[key]:
                print(f"{each['name']}: {each['value']:.2f} {each['unit']}", file=sys.stderr)
        found = (each for each in self.reports[key] if each["name"] == figure.name)
        return next(((each["value"], each["unit"]) for each in found), None)


def in_turns(rows: Sequence[Row], new_round: Callable[[], Lookup]) -> dict[Ours | Theirs, Value | None]:
    """The median of each figure of the rows over several rounds, or nothing if one of them lacks it.

    A host has slow spells that last for seconds, and in a single round one of them would fall on one side alone.
    """
    figures = dict.fromkeys(figure for row in rows for figure in (row.ours, row.against) if figure)
    rounds = [[lookup(figure) for figure in figures] for lookup in (new_round() for _ in range(ROUNDS))]
    medians: dict[Ours | Theirs, Value | None] = {}
    for figure, values in zip(figures, zip(*rounds, strict=True), strict=True):
        medians[figure] = None if None in values else (statistics.median(each[0] for each in values), values[0][1])
    return medians


def judge(row: Row, lookup: Lookup) -> list[str]:
    """The row's cells, of which the last is its verdict."""
    ours = lookup(row.ours)
    other = lookup(row.against) if row.against else None
    ratio = ours[0] / other[0] if ours and other else None
    target = f"<= {row.at_most}" if row.at_most else f">= {row.at_least}" if row.at_least else ""
    verdict = ""
    if not ours or (row.against and not other):
        verdict = "NOT MEASURED"
    elif ratio is not None and target:
        verdict = "met" if (row.at_least or 0) <= ratio <= (row.at_most or ratio) else "MISSED"
    shown = [f"{value[0]:,.{1 if value[0] >= 10 else 2}f} {value[1]}" if value else "" for value in (ours, other)]
    against = row.against.label if row.against else ""
    return [row.ours.label, shown[0], against, shown[1], "" if ratio is None else f"{ratio:.2f}", target, verdict]


def print_table(rows: Sequence[list[str]]) -> int:
    """Gives the exit status: 1 if a target was missed or could not be measured."""
    table = [["figure", "Reprise", "against", "", "ratio", "target", ""], *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        aligned = (f"{cell:{side}{width}}" for cell, side, width in zip(cells, "<><>><<", widths, strict=True))
        print("  ".join(aligned).rstrip())
    return int(any(cells[-1].isupper() for cells in table))


def parse_arguments(parser: argparse.ArgumentParser, parts: Sequence[str]) -> argparse.Namespace:
    """Adds `parts`, `reprise` and `floors` to what `parser` takes already."""
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--reprise", type=Path, default=BUILD / "bin" / "reprise", help="the command to measure")
    parser.add_argument("--floors", type=Path, default=BUILD / "floors", help="where the floors are found or built")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"expected any of {', '.join(parts)}, received {', '.join(sorted(unknown))}")
    arguments.parts = arguments.parts or parts
    arguments.reprise, arguments.floors = arguments.reprise.resolve(), arguments.floors.resolve()
    return arguments
