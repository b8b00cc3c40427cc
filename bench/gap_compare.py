#!/usr/bin/env python3
"""Runs `reprise bench` beside the GAP benchmark suite, and prints each ratio beside its target.

Both sides get the same graphs and the same sources. GAP's files take 1.7 GB of the temporary folder at scale 22.
Exits with 1 if a target was missed or could not be measured, or if the two sides' counts differ.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ratios import Ours, Row, Theirs, Value, judge, parse_arguments, print_table, run

DEVICES = ["cuda", "vulkan", "cpu"]


@dataclass(frozen=True)
class Problem:
    benchmark: str
    program: str
    graph: str
    arguments: tuple[str, ...]
    # Finds a number in GAP's analysis that must equal the benchmark's `count`.
    count_pattern: str | None = None
    has_targets: bool = True


def problems_at(scale: int) -> dict[str, Problem]:
    """The arguments are those of GAP's own bench.mk for its Kronecker graph, with fewer trials."""
    kronecker = "kronecker.sg"
    return {
        "pagerank": Problem(f"pagerank-converged-{scale}", "pr", kronecker, ("-i1000", "-t1e-4", "-n4")),
        "components": Problem(f"components-{scale}", "cc", kronecker, ("-n16", "-a"), r"There are (\d+) components"),
        "triangles": Problem(f"triangles-{scale}", "tc", kronecker, ("-n1", "-a"), r"(\d+) triangles"),
        "bfs": Problem(f"bfs-{scale}", "bfs", kronecker, ("-n16",)),
        "sssp": Problem(f"sssp-{scale}", "sssp", "kronecker.wsg", ("-n8", "-d2")),
        "betweenness": Problem(f"betweenness-{scale}", "bc", kronecker, ("-i4", "-n2")),
        "grid": Problem("bfs-grid", "bfs", "grid.sg", ("-r0", "-n3"), has_targets=False),
    }


def run_ours(reprise: Path, device: str, problems: Sequence[Problem]) -> dict[str, float]:
    """One process runs them all, since it builds the graph once. If one fails, another goes on with the rest."""
    figures: dict[str, float] = {}
    waiting = [problem.benchmark for problem in problems]
    while waiting:
        command = [str(reprise), "bench", *waiting, "--device", device]
        print("+", *command, file=sys.stderr, flush=True)
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or ():
                print(line, end="", file=sys.stderr, flush=True)
                if match := re.match(r"(\S+\.\S+) +([\d.]+) ", line):
                    figures[match[1]] = float(match[2])
        waiting = [name for name in waiting if f"{name}.time" not in figures][1:]
    return figures


def run_gap(reprise: Path, gap: Path, scale: int, problems: Sequence[Problem]) -> dict[Problem, str]:
    """What GAP printed for each."""
    printed = {}
    with tempfile.TemporaryDirectory() as folder:
        run(["env", f"REPRISE_BENCH_FOLDER={folder}", reprise, "bench", f"gap-files-{scale}", "--device", "reference"])
        for problem in problems:
            printed[problem] = run([gap / problem.program, "-f", Path(folder, problem.graph), *problem.arguments]) or ""
            print(*re.findall(r"(?:Relabel|Average Time):.*", printed[problem]), file=sys.stderr, flush=True)
    return printed


def rows_of(problem: Problem, devices: Sequence[str]) -> list[Row]:
    name = f"{problem.benchmark}.time"
    gap = Theirs(problem.benchmark, r"Average Time: +([\d.]+)", f"GAP {problem.program}")
    targets = {"cuda": 0.1, "cpu": 2} if problem.has_targets else {}
    rows = [Row(Ours(device, name), gap, targets.get(device)) for device in devices]
    if {"cuda", "vulkan"} <= set(devices):
        rows.append(Row(Ours("vulkan", name), Ours("cuda", name), 1.5 if problem.has_targets else None))
    return rows


def count_rows(problem: Problem, printed: str, figures: dict[str, dict[str, float]]) -> list[list[str]]:
    theirs = re.search(problem.count_pattern, printed) if problem.count_pattern else None
    name = f"{problem.benchmark}.count"
    counts = {device: int(ours[name]) for device, ours in figures.items() if name in ours}
    return [
        [f"{device} {name}", str(count), f"GAP {problem.program}", theirs[1], "", "equal", "DIFFERS"]
        for device, count in counts.items()
        if theirs and count != int(theirs[1])
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gap", type=Path, required=True, help="the folder with GAP's built programs")
    parser.add_argument("--device", action="append", choices=DEVICES, help="may be repeated (default: all three)")
    parser.add_argument("--scale", type=int, choices=[18, 22], default=22, help="the targets are for 22")
    arguments = parse_arguments(parser, list(problems_at(0)))
    problems = [problems_at(arguments.scale)[part] for part in arguments.parts]
    devices = arguments.device or DEVICES
    printed = run_gap(arguments.reprise, arguments.gap.resolve(), arguments.scale, problems)
    figures = {device: run_ours(arguments.reprise, device, problems) for device in devices}

    def milliseconds(figure: Ours | Theirs) -> Value | None:
        if isinstance(figure, Ours):
            microseconds = figures[figure.device].get(figure.name)
            return (microseconds / 1e3, "ms") if microseconds else None
        text = next(text for problem, text in printed.items() if problem.benchmark == figure.program)
        match = re.search(figure.pattern, text)
        return (float(match[1]) * 1e3, "ms") if match else None

    table = []
    for problem in problems:
        table += [judge(row, milliseconds) for row in rows_of(problem, devices)]
        table += count_rows(problem, printed[problem], figures)
    return print_table(table)


if __name__ == "__main__":
    sys.exit(main())
