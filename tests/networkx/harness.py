"""Seeded random graphs as files and as NetworkX graphs, and the `reprise graph` command to run on them.

The command is $REPRISE_COMMAND, else the one in build/bin. It takes its device from $REPRISE_DEVICE.
"""

from __future__ import annotations

import functools
import json
import math
import os
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import networkx as nx

COMMAND = os.environ.get("REPRISE_COMMAND", str(Path(__file__).resolve().parents[2] / "build/bin/reprise"))

Edge = tuple[int, int, float]

_folder = tempfile.TemporaryDirectory(prefix="reprise-networkx-")


@dataclass(frozen=True)
class Sample:
    """A graph whose nodes are 0 to `node_count - 1`. Unless it `is_weighted`, its weights are 1 and not in its file."""

    name: str
    node_count: int
    edges: tuple[Edge, ...]
    is_directed: bool
    is_weighted: bool

    @functools.cached_property
    def path(self) -> str:
        lines = [f"graph [ directed {int(self.is_directed)}"]
        lines += [f"node [ id {node} ]" for node in range(self.node_count)]
        for source, target, weight in self.edges:
            lines.append(f"edge [ source {source} target {target} {f'weight {weight}' if self.is_weighted else ''} ]")
        handle, path = tempfile.mkstemp(".gml", dir=_folder.name)
        with os.fdopen(handle, "w") as file:
            file.write("\n".join([*lines, "]\n"]))
        return path

    def multigraph(self) -> nx.MultiGraph:
        """Each edge has the attribute `weight`, and its place in the file as its key."""
        graph = nx.MultiDiGraph() if self.is_directed else nx.MultiGraph()
        graph.add_nodes_from(range(self.node_count))
        for key, (source, target, weight) in enumerate(self.edges):
            graph.add_edge(source, target, key, weight=weight)
        return graph

    def graph(self, merge: Callable[[Iterable[float]], float] = sum, self_loops: bool = True) -> nx.Graph:
        """A `Graph` or `DiGraph`, in which parallel edges are one whose `weight` is `merge` of theirs."""
        whole = self.multigraph()
        graph = nx.DiGraph() if self.is_directed else nx.Graph()
        graph.add_nodes_from(whole)
        for source, target in whole.edges():
            if self_loops or source != target:
                graph.add_edge(source, target, weight=merge(each["weight"] for each in whole[source][target].values()))
        return graph


def random_sample(seed: int, is_directed: bool, is_weighted: bool, sizes: tuple[int, ...] = (90, 25, 6, 2)) -> Sample:
    """A component of each size, with hubs, self-loops and parallel edges, and five isolated nodes among them.

    Weights are quarters from 0.25 to 4, so their sums are exact in f32 and NetworkX finds the same ties.
    """
    rng = random.Random(seed)
    nodes = list(range(sum(sizes) + 5))
    rng.shuffle(nodes)
    pairs: list[tuple[int, int]] = []
    for index, size in enumerate(sizes):
        part = nodes[sum(sizes[:index]) :][:size]
        pairs += [(part[place], rng.choice(part[:place])) for place in range(1, size)]
        pairs += [(rng.choice(part), part[int(rng.random() ** 3 * size)]) for _ in range(2 * size)]
        pairs += [(node, node) for node in rng.choices(part, k=1 + size // 20)]
    pairs = [pair if rng.random() < 0.6 else (pair[1], pair[0]) for pair in pairs]
    pairs += rng.choices(pairs, k=len(pairs) // 10)
    rng.shuffle(pairs)
    edges = tuple((source, target, rng.randint(1, 16) / 4 if is_weighted else 1.0) for source, target in pairs)
    name = f"{'directed' if is_directed else 'undirected'}, {'weighted' if is_weighted else 'unweighted'}, seed {seed}"
    return Sample(name, len(nodes), edges, is_directed, is_weighted)


@functools.cache
def samples() -> tuple[Sample, ...]:
    """Directed and not, weighted and not. $REPRISE_NETWORKX_SEEDS says how many of each there are."""
    kinds = [(is_directed, is_weighted) for is_directed in (True, False) for is_weighted in (False, True)]
    count = len(kinds) * int(os.environ.get("REPRISE_NETWORKX_SEEDS", "1"))
    return tuple(random_sample(seed, *kinds[seed % len(kinds)]) for seed in range(count))


@dataclass(frozen=True)
class Report:
    """What `--json` wrote. Each algorithm's facts are `document[name]`."""

    document: dict[str, Any]

    def by_node(self, column: str) -> dict[int, Any]:
        return {int(row["node"]): row[column] for row in self.document["results"]}

    def by_pair(self, column: str) -> list[tuple[int, int, Any]]:
        return [(int(row["source"]), int(row["target"]), row[column]) for row in self.document["results"]]

    def partition(self, column: str) -> set[frozenset[int]]:
        """The sets of nodes that have one value."""
        return {frozenset(nodes) for nodes in nx.utils.groups(self.by_node(column)).values()}


def run(algorithms: str, sample: Sample, *flags: object) -> Report:
    """Runs one algorithm, or several between commas, which saves starting a process for each."""
    names = ["run", algorithms] if "," in algorithms else [algorithms]
    line = [COMMAND, "graph", *names, sample.path, "--json", *map(str, flags)]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise AssertionError(f"{' '.join(line)} exited with {done.returncode} on {sample.name}: {done.stderr}")
    return Report(json.loads(done.stdout))


def assert_close(
    received: Mapping[Any, float | None],
    expected: Mapping[Any, float | None],
    relative: float = 1e-5,
    absolute: float = 0,
) -> None:
    """Both have the same keys, and each value is within either bound. `None` matches only itself."""
    if received.keys() != expected.keys():
        raise AssertionError(f"only one side has the keys {sorted(received.keys() ^ expected.keys())}")
    for key, theirs in expected.items():
        ours = received[key]
        if ours is None or theirs is None:
            is_close = ours is theirs
        else:
            is_close = math.isclose(ours, theirs, rel_tol=relative, abs_tol=absolute)
        if not is_close:
            raise AssertionError(f"at {key}: NetworkX has {theirs}, and Reprise {ours}")
