import copy
import os
import pickle
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest

import reprise as rp

SUITES = {
    "centrality": " ".join(f"{name}_centrality" for name in "betweenness closeness degree eigenvector katz".split()),
    "community": "label_propagation",
    "components": "connected strongly_connected weakly_connected",
    "link_analysis": "hits pagerank",
    "shortest_paths": "unweighted weighted",
    "tree": "mst",
    "": "cluster core",
}


def test_networkxs_own_tests_pass_with_the_back_end(cpu: rp.Device, tmp_path: Path) -> None:
    algorithms = Path(nx.__file__).parent / "algorithms"
    files = [
        algorithms / folder / f"tests/test_{name}.py" for folder, names in SUITES.items() for name in names.split()
    ]
    environment = os.environ | {
        "NETWORKX_TEST_BACKEND": "reprise",
        "NETWORKX_FALLBACK_TO_NX": "True",
        "REPRISE_DEVICE": cpu.name,
        "PYTHONPATH": os.pathsep.join([os.environ.get("PYTHONPATH", ""), str(Path(__file__).parent)]),
    }
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", "-p", "networkx_plugin", f"--rootdir={algorithms.parent}"]
    subprocess.run(
        [sys.executable, "-m", "pytest", *options, *map(str, files)], cwd=tmp_path, env=environment, check=True
    )


@pytest.mark.parametrize("tol", [1e-2, 1e-4])
def test_pagerank_stops_at_networkxs_iteration(tol: float) -> None:
    graph = nx.MultiDiGraph([(0, 1), (0, 1), (0, 2), (2, 2), (2, 0), ("far", 0)])
    assert nx.pagerank(graph, tol=tol, backend="reprise") == pytest.approx(nx.pagerank(graph, tol=tol), abs=1e-6)


@pytest.mark.parametrize("weight", [1.5, -2])
def test_all_pairs_by_bellman_and_ford_are_networkxs(weight: float) -> None:
    graph = nx.DiGraph([(0, 1, {"weight": 3}), (1, 2, {"weight": weight}), (0, 2), (3, 0)])
    lengths = nx.all_pairs_bellman_ford_path_length
    assert dict(lengths(graph, backend="reprise")) == dict(lengths(graph))


def test_what_has_another_meaning_is_refused() -> None:
    with pytest.raises(NotImplementedError):
        nx.single_source_dijkstra_path_length(nx.path_graph(3), 0, weight=lambda *edge: 2, backend="reprise")


def test_weights_that_f32_would_lose_are_refused() -> None:
    with pytest.raises(NotImplementedError):
        nx.pagerank(nx.DiGraph([(0, 1, {"weight": 1e-50})]), backend="reprise")


@pytest.mark.parametrize(("weight", "kind"), [(2**24 - 1, int), (2**24 + 1, float)])
def test_a_length_is_an_int_only_where_it_is_exact(weight: int, kind: type) -> None:
    graph = nx.DiGraph([(0, 1, {"weight": weight})])
    assert type(nx.single_source_dijkstra_path_length(graph, 0, backend="reprise")[1]) is kind


@pytest.mark.filterwarnings("ignore:Using cached graph")
def test_a_graph_can_be_changed_copied_and_pickled_after_a_call() -> None:
    graph = nx.path_graph(3)
    assert nx.number_connected_components(graph, backend="reprise") == 1
    for twin in (pickle.loads(pickle.dumps(graph)), copy.deepcopy(graph), graph):
        assert nx.number_connected_components(twin, backend="reprise") == 1
        twin.add_node("apart")
        assert nx.number_connected_components(twin, backend="reprise") == 2
