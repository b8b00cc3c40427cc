#!/usr/bin/env python3
"""Runs `reprise bench` on the CPU beside OpenMP and PoCL, with the same threads, and prints each ratio and its target.

Exits with 1 if a target was missed or could not be measured.
"""

import argparse
import os
import sys
from pathlib import Path

import ratios
from ratios import HERE, Command, Lookup, Measurements, Ours, Row, Theirs, Value

AT_MOST = {"saxpy": 1.15, "stencil": 1.15, "sum": 1.15, "histogram": 1.15, "exp-tanh": 0.5, "mandelbrot": 0.5}
PARTS = [*AT_MOST, "launch", "scaling"]
# 12 times as fast on 16 cores.
SPEED_UP_PER_THREAD = 0.75
FLAGS = {"cpu_openmp": ["-O3", "-march=native", "-fopenmp"], "cpu_opencl": ["-O2", "-lOpenCL"]}


def ours(name: str, threads: int) -> Ours:
    return Ours("cpu", name, (f"REPRISE_CPU_THREADS={threads}",))


def openmp(part: str, threads: int) -> Theirs:
    return Theirs("cpu_openmp", f"{part}:", "OpenMP", (f"OMP_NUM_THREADS={threads}",), (part,))


def pocl(part: str, threads: int) -> Theirs:
    # PoCL 4 renamed the variable.
    settings = (f"POCL_MAX_PTHREAD_COUNT={threads}", f"POCL_CPU_MAX_CU_COUNT={threads}")
    return Theirs("cpu_opencl", f"{part}:", "PoCL", settings, (part,))


def rows_of(part: str, threads: int, has_pocl: bool) -> list[Row]:
    if part == "launch":
        chain = openmp(part, threads)
        return [Row(ours("launch.replay", threads), chain, 0.2), Row(ours("launch.eager", threads), chain)]
    kernel = ours(f"{part}.kernel", threads)
    rows = [Row(kernel, openmp(part, threads), AT_MOST[part])]
    if part in ("sum", "histogram"):
        rows.append(Row(ours(f"{part}.library", threads), openmp(part, threads), AT_MOST[part]))
    return [*rows, Row(kernel, pocl(part, threads), 1)] if has_pocl else rows


def judge_scaling(value: Lookup, threads: int) -> list[str]:
    """How much faster all threads draw the Mandelbrot set than one does."""

    def speed_up(one: Ours | Theirs, many: Ours | Theirs) -> float | None:
        slow, fast = value(one), value(many)
        return slow[0] / fast[0] if slow and fast else None

    own = speed_up(ours("mandelbrot.kernel", 1), ours("mandelbrot.kernel", threads))
    other = speed_up(openmp("mandelbrot", 1), openmp("mandelbrot", threads))
    label = f"cpu mandelbrot, {threads} threads over 1"
    least = SPEED_UP_PER_THREAD * threads
    target = f">= {least:g} x, or 1"
    if own is None or other is None:
        return [label, "", "OpenMP", "", "", target, "NOT MEASURED"]
    verdict = "met" if own >= min(least, other) else "MISSED"
    return [label, f"{own:.2f} x", "OpenMP", f"{other:.2f} x", f"{own / other:.2f}", target, verdict]


def yardstick(program: str, floors: Path) -> Command | None:
    command: Command = ["g++", "-std=c++20", HERE / f"{program}.cpp", *FLAGS[program], "-o", floors / program]
    return ratios.built(floors / program, [command])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all cores")
    parser.add_argument("--without-pocl", action="store_true", help="compare with OpenMP only")
    parser.add_argument("--rounds", type=int, default=3, help="how often the sides take turns (default: 3)")
    arguments = ratios.parse_arguments(parser, PARTS)
    if arguments.rounds < 1:
        parser.error(f"expected at least one round, received {arguments.rounds}")
    rounds = [
        Measurements(arguments.reprise, lambda program: yardstick(program, arguments.floors))
        for _ in range(arguments.rounds)
    ]

    def best(figure: Ours | Theirs) -> Value | None:
        values = [each.value(figure) for each in rounds]
        return None if None in values else min(value for value in values if value)

    def judge_part(part: str, value: Lookup) -> list[list[str]]:
        if part == "scaling":
            return [judge_scaling(value, arguments.threads)]
        return [ratios.judge(row, value) for row in rows_of(part, arguments.threads, not arguments.without_pocl)]

    table = []
    for part in arguments.parts:
        # The speed of shared memory and cores drifts, so the sides take turns and each counts its best.
        for each in rounds:
            judge_part(part, each.value)
        table += judge_part(part, best)
    return ratios.print_table(table)


if __name__ == "__main__":
    sys.exit(main())
