"""Graphs and their algorithms. Each algorithm takes whatever `as_graph` does, and gives values in the nodes' order."""

import operator as _operator
import os as _os
import sys as _sys
import typing as _typing
import warnings as _warnings

import numpy as _np
import numpy.typing as _npt

from ._core._graph import *  # noqa: F403
from ._core._graph import Graph as Graph
from ._core._graph import _from_arrays
from ._core._graph import read as read
from ._nodes import is_networkx as _is_networkx
from .errors import InvalidArgumentError as _InvalidArgumentError
from .errors import TooLargeError as _TooLargeError

_MOST_NODES = 2**32 - 1


def from_edges(
    sources: _npt.ArrayLike,
    targets: _npt.ArrayLike,
    weights: _npt.ArrayLike | None = None,
    *,
    node_count: int | None = None,
    directed: bool = True,
    ids: _typing.Sequence[str] | None = None,
) -> Graph:
    """Nodes are numbered from 0. By default there are as many as `ids`, or else as the highest number needs."""
    ends = (_node_numbers("sources", sources), _node_numbers("targets", targets))
    edge_weights = _np.zeros(0, _np.float32) if weights is None else _edge_weights(weights)
    shapes = [each.shape for each in ends] + ([] if weights is None else [edge_weights.shape])
    if len(set(shapes)) != 1:
        raise _InvalidArgumentError(f"from_edges: expected arrays of one length, received the shapes {shapes}")
    if node_count is None:
        node_count = len(ids) if ids is not None else max(int(each.max()) + 1 if each.size else 0 for each in ends)
    if not 0 <= node_count <= _MOST_NODES:
        raise _InvalidArgumentError(f"from_edges: expected `node_count` from 0 to 2^32 - 1, received {node_count}")
    return _from_arrays(_operator.index(node_count), *ends, edge_weights, directed, _texts(ids))


def from_scipy(matrix: _typing.Any, *, directed: bool = True) -> Graph:
    """An edge from row to column for each stored entry, with its value as weight. Entries of one place add up.

    An undirected graph needs a symmetric matrix, and takes each pair once.
    """
    if not _is_sparse(matrix):
        raise TypeError(f"from_scipy: expected a SciPy sparse matrix, received {type(matrix).__name__}")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise _InvalidArgumentError(f"from_scipy: expected a square matrix, received the shape {matrix.shape}")
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    if matrix.format == "bsr":
        # They only fill its blocks.
        rows.eliminate_zeros()
    if not directed and (rows != rows.T).nnz != 0:
        raise _InvalidArgumentError("from_scipy: expected a symmetric matrix for an undirected graph")
    entries = rows.tocoo()
    kept = slice(None) if directed else entries.row <= entries.col
    return from_edges(
        entries.row[kept], entries.col[kept], entries.data[kept], node_count=matrix.shape[0], directed=directed
    )


def from_networkx(graph: _typing.Any, *, weight: _typing.Hashable | None = "weight") -> Graph:
    """Nodes and edges keep their order. If any edge has the attribute `weight`, those that lack it weigh 1.

    A node's id is its `str`, or if two have the same its `repr`, or failing that its number.
    """
    numbers = {node: number for number, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    has_weights = weight is not None and any(weight in data for _, _, data in edges)
    if edges and not has_weights and weight not in (None, "weight"):
        raise _InvalidArgumentError(f"from_networkx: expected an attribute that some edge has, received {weight!r}")
    spellings = ([spell(node).encode(errors="backslashreplace").decode() for node in numbers] for spell in (str, repr))
    return from_edges(
        [numbers[source] for source, _, _ in edges],
        [numbers[target] for _, target, _ in edges],
        [data.get(weight, 1) for _, _, data in edges] if has_weights else None,
        node_count=len(numbers),
        directed=graph.is_directed(),
        ids=next((ids for ids in spellings if len(set(ids)) == len(ids)), None),
    )


def as_graph(given: object) -> Graph:
    """Takes a `Graph`, a path, a tuple for `from_edges`, a SciPy sparse matrix or a NetworkX graph."""
    if isinstance(given, Graph):
        return given
    if isinstance(given, str | _os.PathLike):
        return read(given)
    if isinstance(given, tuple) and len(given) in (2, 3):
        if all(isinstance(each, tuple) and len(each) == 2 for each in given):
            raise _InvalidArgumentError(
                "as_graph: expected (sources, targets[, weights]), received pairs that may each be an edge; "
                "give lists, or call from_edges"
            )
        return from_edges(*given)
    if _is_sparse(given):
        return from_scipy(given)
    if _is_networkx(given):
        return from_networkx(given)
    raise TypeError(
        "expected a Graph, a path, a tuple (sources, targets[, weights]), a SciPy sparse matrix or a NetworkX graph, "
        f"received {type(given).__name__}"
    )


def _is_sparse(given: object) -> bool:
    # Whoever holds such a matrix has imported its library.
    return "scipy.sparse" in _sys.modules and _sys.modules["scipy.sparse"].issparse(given)


def _texts(ids: _typing.Sequence[str] | None) -> list[str]:
    texts = [] if ids is None else list(ids)
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"from_edges: expected each of `ids` to be text, received {text!r}")
    return texts


def _unmasked(name: str, given: _npt.ArrayLike) -> _npt.NDArray[_typing.Any]:
    if _np.ma.is_masked(given):
        raise _InvalidArgumentError(
            f"from_edges: expected `{name}` to be complete, as from `filled`, received an array with masked values"
        )
    return _np.asarray(given)


def _node_numbers(name: str, given: _npt.ArrayLike) -> _npt.NDArray[_np.uint32]:
    numbers = _unmasked(name, given)
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iu"):
        raise _InvalidArgumentError(
            f"from_edges: expected `{name}` to be integers on one axis, received {numbers.dtype} of {numbers.shape}"
        )
    if numbers.size and numbers.min() < 0:
        raise _InvalidArgumentError(f"from_edges: expected `{name}` not to be negative, received {numbers.min()}")
    if numbers.size and numbers.max() >= _MOST_NODES:
        raise _TooLargeError(f"from_edges: expected `{name}` to be under 2^32 - 1, received {numbers.max()}")
    return _np.ascontiguousarray(numbers, _np.uint32)


def _edge_weights(given: _npt.ArrayLike) -> _npt.NDArray[_np.float32]:
    weights = _unmasked("weights", given)
    if weights.dtype.kind not in "biufO":
        raise _InvalidArgumentError(f"from_edges: expected `weights` to be real numbers, received {weights.dtype}")
    try:
        with _np.errstate(over="raise"):
            narrow = _np.ascontiguousarray(weights, _np.float32)
    except (FloatingPointError, OverflowError):
        raise _InvalidArgumentError("from_edges: expected `weights` that fit f32, received a larger one") from None
    if lost := _np.count_nonzero((weights != 0) & (narrow == 0)):
        _warnings.warn(f"from_edges: {lost} weights are too small for f32, and become 0", RuntimeWarning, stacklevel=3)
    return narrow
