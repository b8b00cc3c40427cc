#!/usr/bin/env python3
"""Measures PageRank over MPI ranks on this machine, and exits with 1 if a target is missed.

usage: scaling.py time BIN [--scale 22] [--ranks 4] [--threads 4]    an iteration, against one process with all threads
       scaling.py memory BIN [--edges N] [--ranks 4] [--device cpu]  each rank's peak for the graph, against one rank's
BIN is the folder with `reprise` and `scaling`. It needs Open MPI's mpirun, and for `memory` NumPy.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from graph_from_file import EDGES_PER_NODE, GENERATE

MOST_TIME_RATIO = 1.5
MOST_MEMORY_RATIO = 0.4

# Each rank runs its command under this, which writes the peak in KiB to a file of that rank's.
MEASURE = """
import os, resource, subprocess, sys
status = subprocess.call(sys.argv[2:], close_fds=False)
with open(sys.argv[1] + os.environ["OMPI_COMM_WORLD_RANK"], "w") as file:
    file.write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(status)
"""


def launch(ranks: int, command: list[str], settings: dict[str, str]) -> str:
    words = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks), *command]
    return subprocess.run(words, env=os.environ | settings, check=True, stdout=subprocess.PIPE, text=True).stdout


def compare_times(arguments: argparse.Namespace) -> bool:
    figures = []
    for ranks, threads in (1, arguments.ranks * arguments.threads), (arguments.ranks, arguments.threads):
        settings = {"REPRISE_DEVICE": arguments.device, "REPRISE_CPU_THREADS": str(threads)}
        figures.append(json.loads(launch(ranks, [str(arguments.bin / "scaling"), str(arguments.scale)], settings)))
        print(f"{ranks} x {threads} threads: {figures[-1]}")
    one, many = figures
    model = 4 * many["rows"] * (arguments.ranks - 1) / arguments.ranks
    ratio = many["iteration_us"] / one["iteration_us"]
    print(f"bytes received by a rank in an iteration: {many['received_bytes'] / model:.3f} of the model's {model:.0f}")
    print(f"time of an iteration: {ratio:.2f} of one process's (target: at most {MOST_TIME_RATIO})")
    return bool(ratio <= MOST_TIME_RATIO and one["change"] == many["change"])


def peaks_in_mib(arguments: argparse.Namespace, ranks: int, algorithm: str, path: Path) -> list[float]:
    with path.open() as file:
        source = ["--from", file.readline().split()[0], "--parents"] if algorithm == "bfs" else []
    command = [str(arguments.bin / "reprise"), "graph", algorithm, str(path), "--distributed", *source]
    command += ["--output", f"{path}.csv"]
    launch(ranks, [sys.executable, "-c", MEASURE, f"{path}.peak", *command], {"REPRISE_DEVICE": arguments.device})
    return [int(Path(f"{path}.peak{rank}").read_text()) / 1024 for rank in range(ranks)]


def compare_memory(arguments: argparse.Namespace) -> bool:
    is_met = True
    with tempfile.TemporaryDirectory() as folder:
        large, small = Path(folder, "large.txt"), Path(folder, "small.txt")
        for path, edges in (large, arguments.edges), (small, 1000):
            subprocess.run([sys.executable, "-c", GENERATE, path, str(edges), str(edges // EDGES_PER_NODE)], check=True)
        for algorithm in arguments.algorithms.split(","):
            # The first run may compile kernels, which takes memory that the others do not.
            peaks_in_mib(arguments, arguments.ranks, algorithm, small)
            for_graph = []
            for ranks in 1, arguments.ranks:
                idle = peaks_in_mib(arguments, ranks, algorithm, small)
                busy = peaks_in_mib(arguments, ranks, algorithm, large)
                for_graph.append([round(peak - base, 1) for peak, base in zip(busy, idle, strict=True)])
                print(f"{algorithm}, {ranks} ranks: {for_graph[-1]} MiB more than the {max(idle):.0f} of a tiny graph")
            ratio = max(for_graph[1]) / for_graph[0][0]
            print(f"{algorithm}: {ratio:.2f} of one rank's (target: at most {MOST_MEMORY_RATIO})")
            is_met &= ratio <= MOST_MEMORY_RATIO
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["time", "memory"])
    parser.add_argument("bin", type=Path)
    parser.add_argument("--scale", type=int, default=22)
    parser.add_argument("--ranks", type=int, default=4)
    parser.add_argument("--threads", type=int, default=4)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--algorithms", default="pagerank,components,bfs")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    return 0 if (compare_times if arguments.what == "time" else compare_memory)(arguments) else 1


if __name__ == "__main__":
    sys.exit(main())
