#!/usr/bin/env python3
"""Runs `reprise bench` beside the yardsticks on an NVIDIA GPU, and prints each ratio beside its target.

Exits with 1 if a target was missed or could not be measured.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ratios import HERE, Command, Measurements, Ours, Row, Theirs, built, judge, parse_arguments, print_table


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


POLLING = "150 dependent dispatches, polling the fence:"
TORCH_SUM = Theirs("torch_peers", "sum, f32 16384x8192:", "PyTorch")
ROWS = [
    Row(cuda("launch.eager"), Theirs("cuda_floor", r"\+ wait, eager:", "hand-written CUDA"), 1.15),
    Row(cuda("launch.replay"), Theirs("cuda_floor", "graph replay:", "a plain CUDA graph"), 0.85),
    # Ten times the commands must cost us no more. These take a microsecond or so, and a tenth of that is noise.
    Row(cuda("launch.own_1500"), cuda("launch.own_150"), 1.1),
    Row(cuda("launch.host_1500"), cuda("launch.host_150")),
    Row(vulkan("launch.eager"), Theirs("vulkan_floor", f"{POLLING} re-encoded", "Vulkan, re-encoded"), 1.15),
    Row(vulkan("launch.replay"), Theirs("vulkan_floor", f"{POLLING} .* replayed", "Vulkan, replayed"), 1.15),
    Row(vulkan("launch.host_1500"), vulkan("launch.host_150")),
    *cuda_floor_rows("launch.read_value", "read, copy and wait:", "CUDA, copy and wait", at_most=1),
    *cuda_floor_rows("transfer.upload", "upload, pageable:", "cudaMemcpy", at_least=2),
    *cuda_floor_rows("transfer.readback", "readback, pageable:", "cudaMemcpy", at_least=2),
    *cuda_floor_rows("transfer.write_view", "upload, pinned:", "cudaMemcpy, pinned", at_least=0.9),
    Row(cuda("reduce.sum_f32"), TORCH_SUM),
    Row(vulkan("reduce.sum_f32"), TORCH_SUM),
    *pagerank_rows(14, 0.25),
    *pagerank_rows(22, 0.7),
    Row(vulkan("pagerank-22.iteration"), cuda("pagerank-22.iteration"), 1.25),
    *pagerank_rows(24, 0.7),
    *bounds_rows("cuda"),
    *bounds_rows("vulkan"),
]
PARTS = list(dict.fromkeys(row.part for row in ROWS))


def build_commands(program: str, folder: Path) -> list[list[str | Path]]:
    output: list[str | Path] = ["-o", folder / program]
    if program == "cuda_floor":
        return [["nvcc", "-O2", "-std=c++17", "-arch=native", HERE / "cuda_floor.cu", "-lcuda", "-lnvrtc", *output]]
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "vulkan"], help="only the rows of this back end")
    arguments = parse_arguments(parser, PARTS)
    measurements = Measurements(arguments.reprise, lambda name: yardstick(name, arguments.floors, arguments.parts))
    rows = [row for row in ROWS if row.part in arguments.parts and arguments.device in (None, row.ours.device)]
    return print_table([judge(row, measurements.value) for row in rows])


if __name__ == "__main__":
    sys.exit(main())
