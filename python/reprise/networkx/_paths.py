"""Lengths of shortest paths. The paths themselves are left to NetworkX, which breaks ties in its own way."""

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

from .. import graph
from ._conversion import EXACT_IN_F32, Converted, Node, Numbers, Weight, refusing

__all__ = [
    "all_pairs_bellman_ford_path_length",
    "all_pairs_dijkstra_path_length",
    "all_pairs_shortest_path_length",
    "single_source_bellman_ford_path_length",
    "single_source_dijkstra_path_length",
    "single_source_shortest_path_length",
    "single_target_shortest_path_length",
]

Lengths = dict[Node, Any]
AllLengths = Iterator[tuple[Node, Lengths]]

_DISTANCES_AT_ONCE = 2**22


def _nearest_first(G: Converted, lengths: Numbers, cutoff: float | None, are_whole: bool) -> Lengths:
    # Lengths are f32, so the cutoff is rounded as they were. A source is in its own result whatever the cutoff.
    limit = np.finfo(np.float32).max if cutoff is None else min(max(cutoff, 0), float(np.finfo(np.float32).max))
    reached = np.flatnonzero(lengths <= np.float32(limit))
    reached = reached[np.argsort(lengths[reached], kind="stable")]
    # An int would pass for exact.
    are_exact = are_whole and np.all(np.abs(lengths[np.isfinite(lengths)]) < EXACT_IN_F32)
    values = map(int, lengths[reached].tolist()) if are_exact else lengths[reached].tolist()
    return dict(zip([G.nodes[number] for number in reached.tolist()], values, strict=True))


def _has_whole_weights(snapshot: graph.Graph) -> bool:
    weights = snapshot.weights() if snapshot.is_weighted else np.ones(1)
    return bool(np.all((weights == np.floor(weights)) & (weights > -EXACT_IN_F32)))


def _levels(cutoff: float | None) -> float | None:
    """NetworkX takes another level while the last is under the cutoff."""
    return None if cutoff is None else np.ceil(cutoff)


def _hops(G: Converted, start: int, orientation: str, cutoff: float | None) -> Lengths:
    hops = graph.bfs(G.snapshot(), start, orientation=orientation).distances
    return _nearest_first(G, np.where(hops == graph.NONE, np.inf, hops), _levels(cutoff), are_whole=True)


def _rows(G: Converted, snapshot: graph.Graph, cutoff: float | None) -> AllLengths:
    are_whole = _has_whole_weights(snapshot)
    batch = max(1, _DISTANCES_AT_ONCE // max(1, len(G)))
    for first in range(0, len(G), batch):
        sources = range(first, min(first + batch, len(G)))
        for source, lengths in zip(sources, graph.apsp(snapshot, sources=sources), strict=True):
            yield G.nodes[source], _nearest_first(G, lengths, cutoff, are_whole)


def _with_plain_lengths(G: Converted, weight: Weight) -> graph.Graph:
    """A generator's refusal would come too late for NetworkX to try another back end."""
    snapshot = G.snapshot(weight)
    weights = snapshot.weights()
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise NotImplementedError("weights that are negative or infinite")
    return snapshot


def single_source_shortest_path_length(G: Converted, source: Node, cutoff: float | None = None) -> Lengths:
    return _hops(G, G.number(source), "out", cutoff)


def single_target_shortest_path_length(G: Converted, target: Node, cutoff: float | None = None) -> Lengths:
    return _hops(G, G.number(target, "Target"), "in", cutoff)


def all_pairs_shortest_path_length(G: Converted, cutoff: float | None = None) -> AllLengths:
    return _rows(G, G.snapshot(), _levels(cutoff))


def single_source_dijkstra_path_length(
    G: Converted, source: Node, cutoff: float | None = None, weight: Weight = "weight"
) -> Lengths:
    start, snapshot = G.number(source), G.snapshot(weight)
    with refusing():
        lengths = graph.sssp(snapshot, start, with_parents=False).distances
    return _nearest_first(G, lengths, cutoff, _has_whole_weights(snapshot))


def all_pairs_dijkstra_path_length(G: Converted, cutoff: float | None = None, weight: Weight = "weight") -> AllLengths:
    return _rows(G, _with_plain_lengths(G, weight), cutoff)


def single_source_bellman_ford_path_length(G: Converted, source: Node, weight: Weight = "weight") -> Lengths:
    start, snapshot = G.number(source), G.snapshot(weight)
    with refusing():
        result = graph.bellman_ford(snapshot, start, with_parents=False)
    if result.negative_cycle:
        raise nx.NetworkXUnbounded("Negative cycle detected.")
    return _nearest_first(G, result.distances, None, _has_whole_weights(snapshot))


def all_pairs_bellman_ford_path_length(G: Converted, weight: Weight = "weight") -> AllLengths:
    snapshot = G.snapshot(weight)
    if not np.all(np.isfinite(snapshot.weights())):
        raise NotImplementedError("infinite weights")
    if np.all(snapshot.weights() >= 0):
        return _rows(G, snapshot, None)
    # Source by source, so that the rows before a negative cycle come as they do from NetworkX.
    return ((node, single_source_bellman_ford_path_length(G, node, weight)) for node in G.nodes)
