"""Centralities. NetworkX's defaults are repeated here, since it passes on only what the caller gave."""

import random
from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np

from .. import graph
from ._conversion import Converted, Node, Weight, refusing

__all__ = [
    "betweenness_centrality",
    "closeness_centrality",
    "degree_centrality",
    "edge_betweenness_centrality",
    "eigenvector_centrality",
    "hits",
    "in_degree_centrality",
    "katz_centrality",
    "out_degree_centrality",
    "pagerank",
]

Scores = dict[Node, float]
Given = Mapping[Node, float] | None

_MOST_ITERATIONS = 2**32 - 1
# What one restart of the solver behind NetworkX's `hits` may take.
_ITERATIONS_PER_RESTART = 20


def _degree_shares(G: Converted, orientation: str) -> Scores:
    if len(G) <= 1:
        return dict.fromkeys(G.nodes, 1)
    return G.by_node(graph.degree(G.snapshot(), orientation=orientation) * (1 / (len(G) - 1)))


def degree_centrality(G: Converted) -> Scores:
    return _degree_shares(G, "both")


def in_degree_centrality(G: Converted) -> Scores:
    return _degree_shares(G, "in")


def out_degree_centrality(G: Converted) -> Scores:
    return _degree_shares(G, "out")


def pagerank(
    G: Converted,
    alpha: float = 0.85,
    personalization: Given = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    nstart: Given = None,
    weight: Weight = "weight",
    dangling: Given = None,
) -> Scores:
    if len(G) == 0:
        return {}
    jumps = G.vector(personalization)
    if jumps is not None and sum(jumps) == 0:
        raise ZeroDivisionError
    snapshot = G.snapshot(weight)
    with refusing(max_iter):
        result = graph.pagerank(
            snapshot,
            damping=alpha,
            tolerance=len(G) * tol,
            max_iterations=min(max_iter, _MOST_ITERATIONS),
            weighted=snapshot.is_weighted or G.is_multigraph(),
            personalization=jumps,
            dangling=G.vector(dangling),
            start=G.vector(nstart),
        )
    return G.by_node(result.ranks)


def hits(
    G: Converted,
    max_iter: int = 100,
    tol: float = 1e-8,
    nstart: Given = None,
    normalized: bool = True,
    *,
    method: str = "svd",
) -> tuple[Scores, Scores]:
    # NetworkX 3.7 added the other method, which starts from the hubs, and scales and stops in its own way.
    if method != "svd":
        raise NotImplementedError("a method other than svd")
    if len(G) == 0:
        return {}, {}
    with refusing(max_iter):
        result = graph.hits(
            G.snapshot("weight"),
            tolerance=tol,
            max_iterations=min(_ITERATIONS_PER_RESTART * max_iter, _MOST_ITERATIONS),
            normalized=normalized,
            start=G.vector(nstart),
        )
    return G.by_node(result.hubs), G.by_node(result.authorities)


def eigenvector_centrality(
    G: Converted, max_iter: int = 100, tol: float = 1e-6, nstart: Given = None, weight: Weight = None
) -> Scores:
    if len(G) == 0:
        raise nx.NetworkXPointlessConcept("cannot compute centrality for the null graph")
    if nstart is not None and not any(nstart.values()):
        raise nx.NetworkXError("initial vector cannot have all zero values")
    snapshot = G.snapshot(weight)
    with refusing(max_iter):
        result = graph.eigenvector(
            snapshot,
            tolerance=tol,
            max_iterations=min(max_iter, _MOST_ITERATIONS),
            weighted=snapshot.is_weighted,
            start=G.vector(nstart),
        )
    return G.by_node(result.centralities)


def katz_centrality(
    G: Converted,
    alpha: float = 0.1,
    beta: Any = 1.0,
    max_iter: int = 1000,
    tol: float = 1e-6,
    nstart: Given = None,
    normalized: bool = True,
    weight: Weight = None,
) -> Scores:
    if len(G) == 0:
        return {}
    try:
        betas = [float(beta)] * len(G)
    except (TypeError, ValueError):
        if set(beta) != set(G.nodes):
            raise nx.NetworkXError("beta dictionary must have a value for every node") from None
        betas = [beta[node] for node in G.nodes]
    snapshot = G.snapshot(weight)
    with refusing(max_iter):
        result = graph.katz(
            snapshot,
            alpha=alpha,
            betas=betas,
            tolerance=tol,
            max_iterations=min(max_iter, _MOST_ITERATIONS),
            normalized=normalized,
            weighted=snapshot.is_weighted,
            start=G.vector(nstart),
        )
    return G.by_node(result.centralities)


def closeness_centrality(
    G: Converted, u: Node = None, distance: Weight = None, wf_improved: bool = True, *, sp: object = None
) -> Any:
    if sp is not None:
        raise NotImplementedError("lengths that are already computed")
    snapshot = G.snapshot(distance)
    with refusing():
        if u is None:
            return G.by_node(graph.closeness(snapshot, weighted=snapshot.is_weighted, wf_improved=wf_improved))
        lengths = graph.sssp(snapshot, G.number(u), orientation="in", with_parents=False).distances
    reached = lengths[np.isfinite(lengths)].astype(np.float64)
    total, others = float(reached.sum()), len(reached) - 1
    return 0.0 if total == 0 else others / total * (others / (len(G) - 1) if wf_improved else 1)


def _sampled(G: Converted, k: int | None, seed: Any) -> list[int] | None:
    """The very nodes that NetworkX would draw."""
    if k is None:
        return None
    if k == 0:
        raise NotImplementedError("a sample of no nodes")
    return [G.numbers[node] for node in (seed or random).sample(G.nodes, k)]


def betweenness_centrality(
    G: Converted,
    k: int | None = None,
    normalized: bool = True,
    weight: Weight = None,
    endpoints: bool = False,
    seed: Any = None,
) -> Scores:
    snapshot = G.snapshot(weight)
    sources = _sampled(G, None if k == len(G) else k, seed)
    with refusing():
        result = graph.betweenness(
            snapshot, sources=sources, weighted=snapshot.is_weighted, normalized=normalized, endpoints=endpoints
        )
    scores = G.by_node(result.scores)
    if sources is not None and len(sources) == 1 and not endpoints and len(G) > 2:
        # No other source's paths could pass the only one, so NetworkX has no estimate for it.
        scores[G.nodes[sources[0]]] = float("nan")
    return scores


def edge_betweenness_centrality(
    G: Converted, k: int | None = None, normalized: bool = True, weight: Weight = None, seed: Any = None
) -> dict[tuple[Node, ...], float]:
    snapshot = G.snapshot(weight)
    with refusing():
        result = graph.edge_betweenness(
            snapshot, sources=_sampled(G, k, seed), weighted=snapshot.is_weighted, normalized=normalized
        )
    return dict(zip(G.edges, result.scores.tolist(), strict=True))
