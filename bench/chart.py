#!/usr/bin/env python3
"""Draws the README's chart from the tables that the comparing scripts printed."""

import argparse
import math
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape


@dataclass(frozen=True)
class Choice:
    """A row of the tables, by its two labels, and what the chart calls each side."""

    figure: str
    against: str
    work: str
    peer: str


COMPILED = ("torch.compile with a graph", "torch.compile and a graph")
CHOICES = [
    Choice("cuda launch.replay", "a plain CUDA graph", "150 launches replayed", "a CUDA graph"),
    Choice("vulkan launch.replay", "Vulkan, replayed", "150 launches replayed, Vulkan", "hand-written Vulkan"),
    Choice("cuda launch.eager", "hand-written CUDA", "150 launches, one by one", "hand-written CUDA"),
    Choice("cuda transfer.upload", "cudaMemcpy", "upload of 1 GiB", "cudaMemcpy"),
    Choice("cuda pagerank-22.iteration", "PyTorch with cuSPARSE", "PageRank, 128 million arcs", "PyTorch, cuSPARSE"),
    Choice("cuda decode-135m.token", COMPILED[0], "a token, 135 million weights", COMPILED[1]),
    Choice("cuda decode-1b.token", COMPILED[0], "a token, 1.2 billion weights", COMPILED[1]),
    Choice("cuda scan.inclusive", "PyTorch", "scan", "PyTorch"),
    Choice("cuda sort.with_indices", "PyTorch", "sort with indices", "PyTorch"),
    Choice("cuda tensor.softmax", "PyTorch at its best", "softmax", "PyTorch"),
    Choice("cuda matmul.bf16", "cuBLAS", "matmul, bf16", "cuBLAS"),
    Choice("cuda matmul.f32", "cuBLAS", "matmul, f32", "cuBLAS"),
    Choice("cuda attention.prefill", "PyTorch", "causal attention", "PyTorch"),
    Choice("vulkan matmul.f16", "cuBLAS", "matmul, f16, on Vulkan", "cuBLAS"),
]
WIDTH, ROW, TOP, BOTTOM = 820, 26, 62, 34
LEFT, RIGHT = 440, 760
FASTER, SLOWER, INK, FAINT = "#1f77b4", "#d9822b", "#1f2328", "#656d76"


def read_speeds(tables: list[Path]) -> dict[tuple[str, str], float]:
    """Our speed over the peer's, for each row that has both sides."""
    speeds = {}
    for line in (line for table in tables for line in table.read_text().splitlines()):
        cells = re.split(r" {2,}", line)
        sides = [re.fullmatch(r"([\d,.]+) (\S+)", cell) for cell in cells[1:4:2]]
        if len(sides) == 2 and sides[0] and sides[1]:
            ours, theirs = (float(side[1].replace(",", "")) for side in (sides[0], sides[1]))
            speeds[cells[0], cells[2]] = ours / theirs if sides[0][2].endswith("/s") else theirs / ours
    return speeds


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def draw(bars: list[tuple[Choice, float]], hardware: str) -> str:
    """Bars grow from equal speed on a logarithmic axis, so twice as fast is as long as half as fast."""
    least = min(math.floor(math.log2(speed * 0.7)) for _, speed in [*bars, (None, 1)])
    most = max(math.ceil(math.log2(speed)) for _, speed in [*bars, (None, 2)])
    foot = TOP + ROW * len(bars)

    def x_of(speed: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(speed) - least) / (most - least)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {foot + BOTTOM}" width="{WIDTH}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<g font-weight="bold" font-size="15">' + text(16, 26, "Reprise's speed as a multiple of a peer's") + "</g>",
        text(16, 45, f"{hardware}. On CUDA unless Vulkan is named.", colour=FAINT),
    ]
    for power in range(least, most + 1):
        x = x_of(2.0**power)
        parts.append(f'<path d="M{x:.0f} {TOP}V{foot}" stroke="{INK if power == 0 else "#d8dee4"}"/>')
        parts.append(text(x, foot + 18, f"{2**power}" if power >= 0 else f"1/{2**-power}", "middle", FAINT))
    for index, (choice, speed) in enumerate(bars):
        top = TOP + ROW * index + 5
        start, end = sorted((x_of(1), x_of(speed)))
        figure = f"{speed:.{1 if speed >= 2 else 2}f}\N{MULTIPLICATION SIGN}"
        parts += [
            text(16, top + 13, choice.work),
            text(236, top + 13, choice.peer, colour=FAINT),
            f'<rect x="{start:.1f}" y="{top}" width="{end - start:.1f}" height="16"'
            f' fill="{FASTER if speed >= 1 else SLOWER}"/>',
            text(end + 6, top + 13, figure) if speed >= 1 else text(start - 6, top + 13, figure, "end"),
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help="what compare.py and tensor_compare.py printed")
    parser.add_argument("--hardware", required=True, help="the card that they ran on")
    parser.add_argument("--output", required=True, type=Path)
    arguments = parser.parse_args()
    speeds = read_speeds(arguments.tables)
    # A chart without one of its rows would look complete.
    if missing := [choice.figure for choice in CHOICES if (choice.figure, choice.against) not in speeds]:
        sys.exit(f"no chart was drawn, since the tables lack {', '.join(missing)}")
    bars = [(choice, speeds[choice.figure, choice.against]) for choice in CHOICES]
    arguments.output.write_text(draw(sorted(bars, key=lambda bar: -bar[1]), arguments.hardware), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
