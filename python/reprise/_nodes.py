"""What a caller means by a node, which depends on the form in which the graph came."""

import operator
import os
import sys
from collections.abc import Callable
from typing import Any

from ._core._graph import Graph
from .errors import InvalidArgumentError


def is_networkx(given: object) -> bool:
    # Whoever holds such a graph has imported its library.
    return "networkx" in sys.modules and isinstance(given, sys.modules["networkx"].Graph)


def numbering(given: Any, graph: Graph) -> Callable[[Any], int]:
    """From a node to its number in `graph`, which `as_graph` made of `given`."""
    if is_networkx(given):
        numbers = {node: number for number, node in enumerate(given)}
        return lambda node: _own_node(numbers, node)
    is_file = isinstance(given, str | os.PathLike)
    return lambda node: _by_id(graph, node) if isinstance(node, str) else _by_number(graph, node, is_file)


def _refusal(expected: str, node: object, advice: str = "") -> InvalidArgumentError:
    error = InvalidArgumentError(f"graph: expected {expected}, received {node!r}{advice}")
    error.argument, error.expected, error.received = "a node", expected, repr(node)
    return error


def _own_node(numbers: dict[Any, int], node: Any) -> int:
    if node not in numbers:
        raise _refusal("one of the NetworkX graph's own nodes", node, "; it has no such node")
    return numbers[node]


def _by_id(graph: Graph, node: str) -> int:
    number = graph.find(node)
    if number is None:
        example = f", such as {graph.id(0)!r}" if graph.node_count else ""
        raise _refusal(f"the id of a node{example}", node, "; no node has that id")
    return number


def _by_number(graph: Graph, node: Any, is_file: bool) -> int:
    if isinstance(node, bool) or not hasattr(node, "__index__"):
        raise _refusal("a node's number, or its id as text", node)
    number = operator.index(node)
    namesake = graph.find(str(number))
    advice = "" if namesake is None else f"; for the node with that id, write '{number}'"
    if not 0 <= number < graph.node_count:
        raise _refusal(f"the number of one of {graph.node_count} nodes, counted from 0", number, advice)
    # Whoever gives only a path has seen the file's ids, and may never have seen the numbers.
    if is_file and namesake not in (None, number):
        raise _refusal(
            "a number that is no other node's id",
            number,
            f"{advice}, and for the node with that number, '{graph.id(number)}'",
        )
    return number
