"""Between NetworkX's graphs, dictionaries and errors, and ours."""

import contextlib
import numbers
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import networkx as nx
import numpy as np
import numpy.typing as npt

from .. import graph
from ..errors import InvalidArgumentError, NotConvergedError, TooLargeError

Node = Hashable
Weight = Hashable | None
Numbers = npt.NDArray[Any]

EXACT_IN_F32 = 2**24


class Converted:
    """What NetworkX keeps with a graph until that changes, so that a second algorithm uploads nothing again."""

    __networkx_backend__ = "reprise"

    def __init__(self, original: Any) -> None:
        self.original = original
        self.nodes = list(original)
        self.numbers = {node: number for number, node in enumerate(self.nodes)}
        self.edges = list(original.edges)
        self.ends = [np.array([self.numbers[edge[end]] for edge in self.edges], np.uint32) for end in (0, 1)]
        self._snapshots: dict[Weight, graph.Graph] = {}

    def __getstate__(self) -> dict[str, Any]:
        """NetworkX pickles and copies this with the graph."""
        return self.__dict__ | {"_snapshots": {}}

    def __len__(self) -> int:
        return len(self.nodes)

    def is_directed(self) -> bool:
        return self.original.is_directed()

    def is_multigraph(self) -> bool:
        return self.original.is_multigraph()

    def weights(self, weight: Weight) -> list[Any]:
        """Each edge's attribute, or 1."""
        if callable(weight):
            raise NotImplementedError("a function as the weight")
        values = [data.get(weight, 1) for _, _, data in self.original.edges(data=True)]
        if not all(issubclass(kind, numbers.Real) for kind in set(map(type, values))):
            raise NotImplementedError("weights that are not real numbers")
        return values

    def snapshot(self, weight: Weight = None) -> graph.Graph:
        if weight not in self._snapshots:
            weights = None if weight is None else np.array(self.weights(weight), np.float64)
            if weights is not None and np.any((weights != 0) & (np.abs(weights) < np.finfo(np.float32).tiny)):
                raise NotImplementedError("weights that are too small for f32")
            with refusing():
                self._snapshots[weight] = self.with_weights(None if weights is None or all(weights == 1) else weights)
        return self._snapshots[weight]

    def with_weights(self, weights: Numbers | None) -> graph.Graph:
        return graph.from_edges(self.ends[0], self.ends[1], weights, node_count=len(self), directed=self.is_directed())

    def number(self, node: Node, role: str = "Source") -> int:
        if node not in self.original:
            raise nx.NodeNotFound(f"{role} {node} is not in G")
        return self.numbers[node]

    def vector(self, by_node: Mapping[Node, float] | None) -> list[float] | None:
        return None if by_node is None else [by_node.get(node, 0) for node in self.nodes]

    def by_node(self, values: Numbers) -> dict[Node, Any]:
        return dict(zip(self.nodes, values.tolist(), strict=True))

    def some_by_node(self, values: Numbers, nodes: Any) -> Any:
        """All of them, or for one node its value, or those of some nodes."""
        every = self.by_node(values)
        if nodes in self.original:
            return every[nodes]
        return {node: every[node] for node in self.original.nbunch_iter(nodes)}

    def groups(self, labels: Numbers) -> list[set[Node]]:
        """The nodes of each label, in the order of their first nodes."""
        groups: dict[int, set[Node]] = {}
        for node, label in zip(self.nodes, labels.tolist(), strict=True):
            groups.setdefault(label, set()).add(node)
        return list(groups.values())


@contextlib.contextmanager
def refusing(max_iter: int | None = None) -> Iterator[None]:
    """What we refuse, such as a negative weight, NetworkX may have an answer for."""
    if max_iter is not None and max_iter <= 0:
        raise nx.PowerIterationFailedConvergence(max_iter)
    try:
        yield
    except NotConvergedError as error:
        raise nx.PowerIterationFailedConvergence(max_iter) from error
    except (InvalidArgumentError, TooLargeError) as error:
        raise NotImplementedError(str(error)) from error


def convert_from_nx(original: Any, **_wanted: object) -> Converted:
    """Attributes are read when an algorithm names one, so every request gets the same."""
    return Converted(original)


def convert_to_nx(result: Any, *, name: str | None = None) -> Any:
    return result.original if isinstance(result, Converted) else result
