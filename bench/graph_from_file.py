#!/usr/bin/env python3
"""Times PageRank from a text file to its answer, against igraph, and measures the memory that it takes.

usage: graph_from_file.py REPRISE [--edges N] [--device D] [--runs N]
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reprise")
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()

    def best(name: str, command: list[str]) -> Measure:
        result = min((measure(command) for _ in range(arguments.runs)), key=lambda each: each.seconds)
        print(f"{name:<28}{result.seconds:8.2f} s{result.cpu_seconds:8.2f} s of CPU{result.peak_bytes / 1e6:8.0f} MB")
        return result

    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "edges.txt")
        ours = []
        for edges in (arguments.edges // 10, arguments.edges):
            subprocess.run([sys.executable, "-c", GENERATE, path, str(edges), str(edges // EDGES_PER_NODE)], check=True)
            command = [arguments.reprise, "graph", "pagerank", path, "--top", "1", "--device", arguments.device]
            ours.append(best(f"reprise, {edges} edges", command))
        peer = best(f"igraph, {arguments.edges} edges", [sys.executable, "-c", IGRAPH, path])

    tenth, whole = ours
    if whole.top_node != peer.top_node:
        sys.exit(f"the highest node is {whole.top_node}, and igraph's is {peer.top_node}")
    speed = peer.seconds / whole.seconds
    bytes_per_edge = whole.peak_bytes / arguments.edges
    growth = whole.seconds / tenth.seconds
    print(f"{speed:.1f} times as fast as igraph (target: at least 3)")
    print(f"{bytes_per_edge:.1f} bytes an edge (target: at most 40)")
    print(f"{growth:.1f} times the time for ten times the edges (target: at most 12)")
    return 0 if speed >= 3 and bytes_per_edge <= 40 and growth <= 12 else 1


if __name__ == "__main__":
    sys.exit(main())
