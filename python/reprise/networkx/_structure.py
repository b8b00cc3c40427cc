"""Components, cores, triangles, spanning forests and communities."""

import graphlib
from collections.abc import Iterable, Iterator
from typing import Any

import networkx as nx
import numpy as np

from .. import graph
from ._conversion import EXACT_IN_F32, Converted, Node, Weight, refusing

__all__ = [
    "average_clustering",
    "clustering",
    "connected_components",
    "core_number",
    "is_connected",
    "is_strongly_connected",
    "is_weakly_connected",
    "label_propagation_communities",
    "maximum_spanning_edges",
    "maximum_spanning_tree",
    "minimum_spanning_edges",
    "minimum_spanning_tree",
    "number_connected_components",
    "number_strongly_connected_components",
    "number_weakly_connected_components",
    "strongly_connected_components",
    "triangles",
    "weakly_connected_components",
]


def _is_one(G: Converted, strong: bool) -> bool:
    if len(G) == 0:
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return graph.components(G.snapshot(), strong=strong).count == 1


def connected_components(G: Converted) -> Iterator[set[Node]]:
    return iter(G.groups(graph.components(G.snapshot()).labels))


def number_connected_components(G: Converted) -> int:
    return graph.components(G.snapshot()).count


def is_connected(G: Converted) -> bool:
    return _is_one(G, strong=False)


weakly_connected_components = connected_components
number_weakly_connected_components = number_connected_components
is_weakly_connected = is_connected


def strongly_connected_components(G: Converted) -> Iterator[set[Node]]:
    """Each comes after those that it reaches, as from NetworkX."""
    labels = graph.components(G.snapshot(), strong=True).labels
    # A label is its component's first node, so they rise in the order of the groups.
    members = dict(zip(np.unique(labels).tolist(), G.groups(labels), strict=True))
    order = graphlib.TopologicalSorter[int](dict.fromkeys(members, ()))
    sources, targets = labels[G.ends[0]], labels[G.ends[1]]
    between = sources != targets
    for source, target in zip(sources[between].tolist(), targets[between].tolist(), strict=True):
        order.add(source, target)
    return (members[label] for label in order.static_order())


def number_strongly_connected_components(G: Converted) -> int:
    return graph.components(G.snapshot(), strong=True).count


def is_strongly_connected(G: Converted) -> bool:
    return _is_one(G, strong=True)


def core_number(G: Converted) -> dict[Node, int]:
    if np.any(G.ends[0] == G.ends[1]):
        raise nx.NetworkXNotImplemented("Input graph has self loops, with which NetworkX has no core numbers.")
    return G.by_node(graph.kcore(G.snapshot()).numbers)


def triangles(G: Converted, nodes: Any = None) -> Any:
    if nodes is not None and G.is_multigraph():
        raise nx.NetworkXNotImplemented("not implemented for multigraph type")
    return G.some_by_node(graph.triangles(G.snapshot()).counts, nodes)


def clustering(G: Converted, nodes: Any = None, weight: Weight = None) -> Any:
    if G.is_multigraph():
        raise nx.NetworkXNotImplemented("not implemented for multigraph type")
    snapshot = G.snapshot(weight)
    with refusing():
        return G.some_by_node(graph.clustering(snapshot, weighted=snapshot.is_weighted).coefficients, nodes)


def average_clustering(G: Converted, nodes: Any = None, weight: Weight = None, count_zeros: bool = True) -> float:
    counted = [each for each in clustering(G, nodes, weight).values() if count_zeros or each != 0]
    return sum(counted) / len(counted)


def _forest(G: Converted, algorithm: str, weight: Weight, ignore_nan: bool, sign: int) -> list[tuple[Node, ...]]:
    """Kruskal's edges, in its order."""
    if algorithm != "kruskal":
        raise NotImplementedError("an algorithm other than kruskal, which breaks ties in another way")
    weights = sign * np.array(G.weights(weight), np.float64)
    kept = np.flatnonzero(~np.isnan(weights))
    if len(kept) < len(weights) and not ignore_nan:
        raise NotImplementedError("NaN as a weight")
    # Only the weights' order matters, and their ranks keep it where f32 would make ties.
    distinct, places = np.unique(weights[kept], return_inverse=True)
    ranks = places if len(distinct) <= EXACT_IN_F32 else weights[kept]
    with refusing():
        chosen = graph.mst(graph.from_edges(G.ends[0][kept], G.ends[1][kept], ranks, node_count=len(G))).edges
    return [G.edges[edge] for edge in kept[chosen[np.argsort(ranks[chosen], kind="stable")]].tolist()]


def _described(G: Converted, edges: Iterable[tuple[Node, ...]], keys: bool, data: bool) -> Iterator[tuple[Any, ...]]:
    for edge in edges:
        yield (*(edge if keys else edge[:2]), *([G.original.edges[edge]] if data else []))


def _tree(G: Converted, edges: Iterable[tuple[Node, ...]]) -> Any:
    tree = G.original.__class__()
    tree.graph.update(G.original.graph)
    tree.add_nodes_from(G.original.nodes.items())
    tree.add_edges_from(_described(G, edges, keys=True, data=True))
    return tree


def _require_undirected(G: Converted) -> None:
    if G.is_directed():
        raise nx.NetworkXNotImplemented("not implemented for directed type")


def minimum_spanning_edges(
    G: Converted,
    algorithm: str = "kruskal",
    weight: Weight = "weight",
    keys: bool = True,
    data: bool = True,
    ignore_nan: bool = False,
) -> Iterator[tuple[Any, ...]]:
    return _described(G, _forest(G, algorithm, weight, ignore_nan, sign=1), keys, data)


def maximum_spanning_edges(
    G: Converted,
    algorithm: str = "kruskal",
    weight: Weight = "weight",
    keys: bool = True,
    data: bool = True,
    ignore_nan: bool = False,
) -> Iterator[tuple[Any, ...]]:
    return _described(G, _forest(G, algorithm, weight, ignore_nan, sign=-1), keys, data)


def minimum_spanning_tree(
    G: Converted, weight: Weight = "weight", algorithm: str = "kruskal", ignore_nan: bool = False
) -> Any:
    _require_undirected(G)
    return _tree(G, _forest(G, algorithm, weight, ignore_nan, sign=1))


def maximum_spanning_tree(
    G: Converted, weight: Weight = "weight", algorithm: str = "kruskal", ignore_nan: bool = False
) -> Any:
    _require_undirected(G)
    return _tree(G, _forest(G, algorithm, weight, ignore_nan, sign=-1))


def label_propagation_communities(G: Converted) -> Iterable[set[Node]]:
    return dict(enumerate(G.groups(graph.label_propagation(G.snapshot()).labels))).values()
