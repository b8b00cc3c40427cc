#!/usr/bin/env python3
"""Runs `reprise bench` beside the yardsticks on an NVIDIA GPU, and prints each ratio beside its target.

Exits with 1 if a target was missed or could not be measured.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from ratios import (
    HERE,
    Command,
    Measurements,
    Ours,
    Row,
    Theirs,
    Value,
    built,
    in_turns,
    judge,
    parse_arguments,
    print_table,
)


def cuda(name: str) -> Ours:
    return Ours("cuda", name)


def vulkan(name: str) -> Ours:
    return Ours("vulkan", name)


def cuda_floor_rows(name: str, pattern: str, label: str, **target: float) -> list[Row]:
    floor = Theirs("cuda_floor", pattern, label)
    return [Row(cuda(name), floor, **target), Row(vulkan(name), floor)]


def pagerank_rows(scale: int, at_most: float) -> list[Row]:
    peer = Theirs("torch_peers", rf"kronecker {scale}, \d+ arcs: PageRank", "PyTorch with cuSPARSE")
    return [Row(cuda(f"pagerank-{scale}.iteration"), peer, at_most), Row(cuda(f"pagerank-{scale}.preparation"))]


def bounds_rows(device: str) -> list[Row]:
    return [
        Row(Ours(device, f"bounds.{work}_{mode}"), Ours(device, f"bounds.{work}_off"), at_most)
        for work in ("streaming", "pagerank")
        for mode, at_most in (("default", 1.05), ("checked", 2))
    ]


def neighbour_rows(threads: int, at_most: float) -> list[Row]:
    name, pattern = f"launch.neighbours_{threads}", f"neighbours, {threads} threads:"
    return [
        Row(cuda(name), Theirs("cuda_floor", pattern, "a plain CUDA graph"), at_most),
        Row(vulkan(name), Theirs("vulkan_floor", pattern, "Vulkan, replayed")),
    ]


POLLING = "150 dependent dispatches, polling the fence:"
PLAIN_GRAPH = Theirs("cuda_floor", "graph replay:", "a plain CUDA graph")
VULKAN_REPLAY = Theirs("vulkan_floor", f"{POLLING} .* replayed", "Vulkan, replayed")
OUR_START = cuda("first-result.from_start")
BARE_START = Theirs("cuda_first_result", "first result", "a bare CUDA program")
STARTS: list[Ours | Theirs] = [OUR_START, BARE_START]
START_RUNS = 7
TORCH_SUM = Theirs("torch_peers", "sum, f32 16384x8192:", "PyTorch")
ROWS = [
    Row(cuda("launch.eager"), Theirs("cuda_floor", r"\+ wait, eager:", "hand-written CUDA"), 1.15),
    Row(cuda("launch.replay"), PLAIN_GRAPH, 0.4),
    Row(cuda("launch.replay_unoptimised"), PLAIN_GRAPH, 0.85),
    *neighbour_rows(64, 0.45),
    *neighbour_rows(65536, 0.85),
    # Ten times the commands must cost us no more. These take a microsecond or so, and a tenth of that is noise.
    Row(cuda("launch.own_1500"), cuda("launch.own_150"), 1.1),
    Row(cuda("launch.own_1500_optimised"), cuda("launch.own_150_optimised"), 1.1),
    Row(cuda("launch.host_1500"), cuda("launch.host_150")),
    Row(vulkan("launch.eager"), Theirs("vulkan_floor", f"{POLLING} re-encoded", "Vulkan, re-encoded"), 1.15),
    Row(vulkan("launch.replay"), VULKAN_REPLAY, 0.3),
    Row(vulkan("launch.replay_unoptimised"), VULKAN_REPLAY, 1.15),
    Row(vulkan("launch.host_1500"), vulkan("launch.host_150")),
    *cuda_floor_rows("launch.read_value", "read, copy and wait:", "CUDA, copy and wait", at_most=1),
    Row(OUR_START, BARE_START, 1.2),
    *cuda_floor_rows("transfer.upload", "upload, pageable:", "cudaMemcpy", at_least=2),
    *cuda_floor_rows("transfer.readback", "readback, pageable:", "cudaMemcpy", at_least=2),
    *cuda_floor_rows("transfer.write_view", "upload, pinned:", "cudaMemcpy, pinned", at_least=0.9),
    Row(cuda("reduce.sum_f32"), TORCH_SUM),
    Row(vulkan("reduce.sum_f32"), TORCH_SUM),
    *pagerank_rows(14, 0.25),
    *pagerank_rows(22, 0.5),
    Row(vulkan("pagerank-22.iteration"), cuda("pagerank-22.iteration"), 1.25),
    *pagerank_rows(24, 0.5),
    *bounds_rows("cuda"),
    *bounds_rows("vulkan"),
]
PARTS = list(dict.fromkeys(row.part for row in ROWS))


def build_commands(program: str, folder: Path) -> list[list[str | Path]]:
    output: list[str | Path] = ["-o", folder / program]
    if program.startswith("cuda"):
        libraries = ["-lcuda", "-lnvrtc"] if program == "cuda_floor" else []
        return [["nvcc", "-O2", "-std=c++17", "-arch=native", HERE / f"{program}.cu", *libraries, *output]]
    shader: list[str | Path] = [HERE / "vulkan_floor.comp", "-o", folder / "shader.h"]
    return [
        ["glslangValidator", "--target-env", "vulkan1.2", "--vn", "kShader", *shader],
        ["c++", "-O2", "-std=c++20", "-I", folder, HERE / "vulkan_floor.cpp", "-lvulkan", *output],
    ]


def yardstick(program: str, floors: Path, parts: Sequence[str]) -> Command | None:
    if program == "torch_peers":
        peer_parts = [part for part in parts if part.startswith(("reduce", "pagerank"))]
        return [sys.executable, "-W", "ignore", HERE / "torch_peers.py", *peer_parts]
    return built(floors / program, build_commands(program, floors))


def time_to_first_output(command: Command) -> float | None:
    """In microseconds. Nothing if the command fails."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        first = process.stdout.read(1) if process.stdout else b""
        taken = time.perf_counter() - start
        process.communicate()
    return taken * 1e6 if first and process.returncode == 0 else None


def start_times(reprise: Path, bare: Command | None) -> dict[Ours | Theirs, Value]:
    """The two programs take turns, after a run of each that warms the caches."""
    if bare is None:
        return {}
    # With --json, nothing is printed before the result.
    ours: Command = [reprise, "bench", "first-result", "--device", "cuda", "--json"]
    turns = [(time_to_first_output(ours), time_to_first_output(bare)) for _ in range(1 + START_RUNS)][1:]
    figures: dict[Ours | Theirs, Value] = {}
    for figure, times in zip(STARTS, zip(*turns, strict=True), strict=True):
        if None not in times:
            figures[figure] = (statistics.median(times), "us")
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "vulkan"], help="only the rows of this back end")
    arguments = parse_arguments(parser, PARTS)

    def new_measurements() -> Measurements:
        return Measurements(arguments.reprise, lambda name: yardstick(name, arguments.floors, arguments.parts))

    rows = [row for row in ROWS if row.part in arguments.parts and arguments.device in (None, row.ours.device)]
    # These are mostly the host's time.
    medians = in_turns([row for row in rows if row.part == "launch"], lambda: new_measurements().value)
    if any(row.ours == OUR_START for row in rows):
        starts = start_times(arguments.reprise, yardstick(BARE_START.program, arguments.floors, arguments.parts))
        medians |= {figure: starts.get(figure) for figure in STARTS}
    measurements = new_measurements()

    def value(figure: Ours | Theirs) -> Value | None:
        return medians[figure] if figure in medians else measurements.value(figure)

    return print_table([judge(row, value) for row in rows])


if __name__ == "__main__":
    sys.exit(main())
