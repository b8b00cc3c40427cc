#!/usr/bin/env python3
"""Times PageRank from a text file to its answer, against igraph, and measures the memory that it takes.

usage: graph_from_file.py REPRISE [--edges N] [--device D]... [--runs N] [--peer-runs N]
Needs NumPy and igraph. It exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

EDGES_PER_NODE = 10

# In a process of its own, since a child's peak memory starts from its parent's.
GENERATE = """
import sys, numpy
path, edges, nodes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
random = numpy.random.default_rng(1)
labels = random.permutation(nodes)
with open(path, "w") as file:
    for first in range(0, edges, 1 << 20):
        count = min(1 << 20, edges - first)
        sources = labels[random.integers(nodes, size=count)].tolist()
        targets = labels[(random.random(count) ** 3 * nodes).astype(int)].tolist()
        file.write("".join(map("%d %d\\n".__mod__, zip(sources, targets))))
"""

# igraph counts each parallel edge, which saves it merging them and moves the ranks too little to change the highest.
IGRAPH = """
import sys, igraph
ranks = igraph.Graph.Read_Edgelist(sys.argv[1]).pagerank()
print(max(range(len(ranks)), key=ranks.__getitem__))
"""


@dataclass
class Measure:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    top_node: str


def measure(command: list[str]) -> Measure:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    top_node = output.split()[-1].split(",")[0]
    return Measure(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, top_node)


def best_of(runs: int, name: str, command: list[str]) -> Measure:
    result = min((measure(command) for _ in range(runs)), key=lambda each: each.seconds)
    figures = f"{result.seconds:8.2f} s{result.cpu_seconds:8.2f} s of CPU{result.peak_bytes / 1e6:8.0f} MB"
    print(f"{name:<32}{figures}", flush=True)
    return result


def judge(device: str, edges: int, tenth: Measure, whole: Measure, peer: Measure) -> bool:
    """Prints a device's ratios. Only the CPU has targets: a GPU's driver alone takes more time and memory."""
    if whole.top_node != peer.top_node:
        sys.exit(f"the highest node on {device} is {whole.top_node}, and igraph's is {peer.top_node}")
    speed = peer.seconds / whole.seconds
    bytes_per_edge = whole.peak_bytes / edges
    growth = whole.seconds / tenth.seconds
    for figure, target in (
        (f"{speed:.1f} times as fast as igraph", "at least 3"),
        (f"{bytes_per_edge:.1f} bytes an edge", "at most 40"),
        (f"{growth:.1f} times the time for ten times the edges", "at most 12"),
    ):
        print(f"{device}: {figure}" + (f" (target: {target})" if device == "cpu" else ""))
    return device != "cpu" or (speed >= 3 and bytes_per_edge <= 40 and growth <= 12)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise")
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--device", action="append", help="may be repeated (default: cpu)")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer-runs", type=int, help="of igraph (default: as many)")
    arguments = parser.parse_args()

    ours: dict[str, list[Measure]] = {device: [] for device in arguments.device or ["cpu"]}
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "edges.txt")
        for edges in (arguments.edges // 10, arguments.edges):
            subprocess.run([sys.executable, "-c", GENERATE, path, str(edges), str(edges // EDGES_PER_NODE)], check=True)
            for device, measures in ours.items():
                command = [arguments.reprise, "graph", "pagerank", path, "--top", "1", "--device", device]
                measures.append(best_of(arguments.runs, f"{device}, {edges} edges", command))
        peer_runs = arguments.peer_runs or arguments.runs
        peer = best_of(peer_runs, f"igraph, {arguments.edges} edges", [sys.executable, "-c", IGRAPH, path])

    verdicts = [judge(device, arguments.edges, tenth, whole, peer) for device, (tenth, whole) in ours.items()]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
