#!/usr/bin/env python3
"""Runs `reprise bench` beside the yardsticks on an NVIDIA GPU, and prints each ratio beside its target.

Exits with 1 if a target was missed or could not be measured.
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"


@dataclass(frozen=True)
class Ours:
    """A figure of `reprise bench`."""

    device: str
    name: str

    @property
    def label(self) -> str:
        return f"{self.device} {self.name}"


@dataclass(frozen=True)
class Theirs:
    """The number that a yardstick prints after `pattern`."""

    program: str
    pattern: str
    label: str


@dataclass(frozen=True)
class Row:
    ours: Ours
    against: Ours | Theirs | None = None
    at_most: float | None = None
    at_least: float | None = None

    @property
    def part(self) -> str:
        return self.ours.name.split(".")[0]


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


def run(command: Sequence[str | Path]) -> str | None:
    """What the command printed. A failure is reported, and costs only the figures that depend on it."""
    print("+", *command, file=sys.stderr, flush=True)
    try:
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=600).stdout
    except (OSError, subprocess.SubprocessError) as error:
        print(error, getattr(error, "stdout", None) or "", file=sys.stderr)
        return None


def build_commands(program: str, folder: Path) -> list[list[str | Path]]:
    output: list[str | Path] = ["-o", folder / program]
    if program == "cuda_floor":
        return [["nvcc", "-O2", "-std=c++17", "-arch=native", HERE / "cuda_floor.cu", "-lcuda", "-lnvrtc", *output]]
    shader: list[str | Path] = [HERE / "vulkan_floor.comp", "-o", folder / "shader.h"]
    return [
        ["glslangValidator", "--target-env", "vulkan1.2", "--vn", "kShader", *shader],
        ["c++", "-O2", "-std=c++20", "-I", folder, HERE / "vulkan_floor.cpp", "-lvulkan", *output],
    ]


class Measurements:
    """Runs each program once, when one of its figures is first wanted."""

    def __init__(self, reprise: Path, floors: Path, parts: Sequence[str]) -> None:
        self.reprise, self.floors, self.parts = reprise, floors, parts
        self.printed: dict[str, str] = {}
        self.reports: dict[tuple[str, str], list[dict]] = {}

    def run_yardstick(self, program: str) -> str | None:
        if program == "torch_peers":
            parts = [part for part in self.parts if part.startswith(("reduce", "pagerank"))]
            return run([sys.executable, "-W", "ignore", HERE / "torch_peers.py", *parts])
        self.floors.mkdir(parents=True, exist_ok=True)
        is_built = (self.floors / program).exists()
        if is_built or all(run(command) is not None for command in build_commands(program, self.floors)):
            return run([self.floors / program])
        return None

    def value(self, figure: Ours | Theirs) -> tuple[float, str] | None:
        """The number and its unit."""
        if isinstance(figure, Theirs):
            if figure.program not in self.printed:
                self.printed[figure.program] = self.run_yardstick(figure.program) or ""
                print(self.printed[figure.program], end="", file=sys.stderr)
            match = re.search(figure.pattern + r" ([\d.]+) (us|GB/s)", self.printed[figure.program])
            return (float(match[1]), match[2]) if match else None
        benchmark = figure.name.split(".")[0]
        if (figure.device, benchmark) not in self.reports:
            text = run([self.reprise, "bench", benchmark, "--device", figure.device, "--json"])
            figures = self.reports[figure.device, benchmark] = json.loads(text)["figures"] if text else []
            for each in figures:
                print(f"{each['name']}: {each['value']:.2f} {each['unit']}", file=sys.stderr)
        report = self.reports[figure.device, benchmark]
        return next(((each["value"], each["unit"]) for each in report if each["name"] == figure.name), None)


def judge(row: Row, measurements: Measurements) -> list[str]:
    """The row's cells, of which the last is its verdict."""
    ours = measurements.value(row.ours)
    other = measurements.value(row.against) if row.against else None
    ratio = ours[0] / other[0] if ours and other else None
    target = f"<= {row.at_most}" if row.at_most else f">= {row.at_least}" if row.at_least else ""
    verdict = ""
    if not ours or (row.against and not other):
        verdict = "NOT MEASURED"
    elif ratio is not None and target:
        verdict = "met" if (row.at_least or 0) <= ratio <= (row.at_most or ratio) else "MISSED"
    shown = [f"{value[0]:,.1f} {value[1]}" if value else "" for value in (ours, other)]
    against = row.against.label if row.against else ""
    return [row.ours.label, shown[0], against, shown[1], "" if ratio is None else f"{ratio:.2f}", target, verdict]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--device", choices=["cuda", "vulkan"], help="only the rows of this back end")
    parser.add_argument("--reprise", type=Path, default=BUILD / "bin" / "reprise", help="the command to measure")
    parser.add_argument("--floors", type=Path, default=BUILD / "floors", help="where the floors are found or built")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"expected any of {', '.join(PARTS)}, received {', '.join(sorted(unknown))}")

    parts = arguments.parts or PARTS
    measurements = Measurements(arguments.reprise.resolve(), arguments.floors.resolve(), parts)
    rows = [row for row in ROWS if row.part in parts and arguments.device in (None, row.ours.device)]
    table = [["figure", "Reprise", "against", "", "ratio", "target", ""], *(judge(row, measurements) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        aligned = (f"{cell:{side}{width}}" for cell, side, width in zip(cells, "<><>><<", widths, strict=True))
        print("  ".join(aligned).rstrip())
    return int(any(cells[-1].isupper() for cells in table))


if __name__ == "__main__":
    sys.exit(main())
