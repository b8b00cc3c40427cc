"""The ways into a graph and out of an algorithm. NetworkX's own tests check the algorithms' meanings."""

import re
import signal
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import reprise as rp
from reprise import graph

ROOT = Path(__file__).resolve().parents[2]
EDGES = ([0, 0, 1, 2], [1, 2, 2, 3], [1.0, 4.0, 2.0, 0.5])
KITE = nx.DiGraph([(source, target, {"weight": weight}) for source, target, weight in zip(*EDGES, strict=True)])


def test_each_algorithm_of_the_headers_is_bound_with_all_its_options_and_results() -> None:
    text = "".join(path.read_text() for path in (ROOT / "include/reprise/graph").glob("*.hpp"))
    text = re.sub(r"//.*", "", text)
    fields = {
        name: set(re.findall(r"(\w+)(?: = .*)?;", body))
        for name, body in re.findall(r"^struct (\w+) \{(.*?)^\};", text, re.MULTILINE | re.DOTALL)
    }
    functions = re.findall(
        r"^(\S+) (\w+)\(const Stream& \w+, const Graph& \w+,([^;]*)const RunOptions&", text, re.MULTILINE
    )
    assert len(functions) > 10
    for result, name, parameters in functions:
        keywords = set(re.findall(r"(\w+): ", getattr(graph, name).__doc__.splitlines()[0]))
        for options in re.findall(r"const (\w+Options)&", parameters):
            assert fields[options] <= keywords, name
        assert all(hasattr(getattr(graph, result), field) for field in fields.get(result, [])), name


def test_a_path_arrays_a_matrix_and_a_networkx_graph_are_one_graph(device: rp.Device, tmp_path: Path) -> None:
    path = tmp_path / "kite.txt"
    nx.write_weighted_edgelist(KITE, path)
    expected = list(nx.pagerank(KITE, tol=1e-9).values())
    for given in (path, str(path), EDGES, scipy.sparse.coo_array((EDGES[2], EDGES[:2]), shape=(4, 4)), KITE):
        assert_allclose(graph.pagerank(given, weighted=True, device=device).ranks, expected, atol=1e-5)


def test_a_file_keeps_its_ids_and_columns(tmp_path: Path) -> None:
    path = tmp_path / "roads.csv"
    path.write_text("to,from,lanes,name\nBonn,Köln,2,A555\nKöln,Aachen,,A4\n")
    roads = graph.read(path, source_column="from", target_column="to", directed=False, format="csv")
    assert (roads.ids(), roads.find("Aachen"), roads.find("Trier")) == (["Köln", "Bonn", "Aachen"], 2, None)
    assert [each.tolist() for each in (*roads.edges(), roads.weights())] == [[0, 2], [1, 0], [1, 1]]
    assert {name: each.tolist() for name, each in roads.edge_columns().items()} == {
        "lanes": [2, None],
        "name": ["A555", "A4"],
    }
    assert graph.bfs(roads, "Bonn").distances.tolist() == [1, 0, 2]
    with pytest.raises(rp.InvalidArgumentError, match="'Trier'; no node has that id"):
        graph.bfs(roads, "Trier")


def test_a_networkx_graphs_nodes_are_its_own() -> None:
    path = nx.path_graph([2, (0, 1), 0])
    assert graph.bfs(path, 0).distances.tolist() == [2, 1, 0]
    assert graph.apsp(path, sources=[(0, 1), 2]).tolist() == [[1, 0, 1], [0, 1, 2]]
    stepped = graph.begin_layout(path, pins={2: (1, 2)})
    stepped.pin(0, (3, 4))
    assert stepped.positions()[::2].tolist() == [[1, 2], [3, 4]]
    with pytest.raises(rp.InvalidArgumentError, match="no such node"):
        graph.bfs(path, 1)
    assert graph.from_networkx(nx.path_graph([1, "1"])).ids() == ["1", "'1'"]
    with pytest.raises(rp.InvalidArgumentError, match="'km'"):
        graph.from_networkx(path, weight="km")


def test_a_number_that_is_another_nodes_id_is_in_doubt_beside_a_path(tmp_path: Path) -> None:
    path = tmp_path / "chain.txt"
    path.write_text("1 7\n7 9\n")
    assert graph.bfs(path, "1").distances[0] == graph.bfs(graph.read(path), 1).distances[1] == 0
    for node in (1, 7):
        with pytest.raises(rp.InvalidArgumentError, match=f"write '{node}'"):
            graph.bfs(path, node)


def test_an_id_that_is_not_utf8_is_found_as_it_is_shown(tmp_path: Path) -> None:
    path = tmp_path / "latin.txt"
    path.write_text("René Renè\n", encoding="latin-1")
    latin = graph.read(path)
    assert [latin.find(each) for each in latin.ids()] == [0, 1]


def test_nothing_given_is_not_taken_for_the_default() -> None:
    with pytest.raises(rp.InvalidArgumentError, match="sources"):
        graph.apsp(EDGES, sources=[])
    assert graph.pagerank(([], []), personalization=[]).ranks.size == 0
    given: Any
    for given in ([], {0: 1}, np.ma.masked_equal([1, 2, 3, 4], 2)):
        with pytest.raises(rp.InvalidArgumentError, match="personalization"):
            graph.pagerank(EDGES, personalization=given)


@pytest.mark.parametrize("algorithm", [graph.pagerank, graph.layout])
def test_an_array_of_the_wrong_shape_is_named(algorithm: Any) -> None:
    with pytest.raises(rp.InvalidArgumentError, match=r"start .* the shape \(4, 1\)"):
        algorithm(EDGES, start=np.ones((4, 1)))


def test_edges_as_pairs_are_not_taken_for_sources_and_targets() -> None:
    with pytest.raises(rp.InvalidArgumentError, match="pairs"):
        graph.degree(((0, 1), (1, 2), (2, 0)))


def test_a_weight_that_rounds_to_zero_gets_a_warning() -> None:
    with pytest.warns(RuntimeWarning, match="1 weights"):
        graph.from_edges([0, 1], [1, 0], [1e-60, 0])


@pytest.mark.filterwarnings("error")
def test_a_missing_weight_is_refused_without_that_warning() -> None:
    with pytest.raises(rp.InvalidArgumentError, match="NaN"):
        graph.from_edges([0], [1], np.array([None]))


def test_the_zeros_that_fill_a_matrixs_blocks_are_no_edges() -> None:
    assert graph.from_scipy(scipy.sparse.bsr_array([[0, 1], [0, 0]], blocksize=(2, 2))).edge_count == 1


def test_the_warning_of_many_graphs_can_be_set(capfd: pytest.CaptureFixture[str]) -> None:
    graph.warn_above_resident_snapshots(0)
    graph.degree(EDGES)
    graph.warn_above_resident_snapshots(16)
    assert "warn_above_resident_snapshots" in capfd.readouterr().err


def test_an_undirected_matrix_gives_each_pair_once() -> None:
    matrix = scipy.sparse.csr_array([[1, 2], [2, 0]])
    assert graph.from_scipy(matrix, directed=False).weights().tolist() == [1, 2]
    with pytest.raises(rp.InvalidArgumentError, match="symmetric"):
        graph.from_scipy(scipy.sparse.triu(matrix), directed=False)


@pytest.mark.parametrize(
    "edges",
    [
        ([0], [1, 2]),
        ([-1], [0]),
        ([0.5], [1]),
        ([2**32], [0]),
        ([0], [1], [1e300]),
        ([0], [1], [np.nan]),
        ([[0]], [[1]]),
        ([0], [1], np.ma.masked_equal([1], 1)),
    ],
    ids=str,
)
def test_bad_edges_are_refused(edges: Any) -> None:
    with pytest.raises((rp.InvalidArgumentError, rp.TooLargeError), match="from_edges"):
        graph.degree(edges)


def test_a_result_is_an_array_that_outlives_it_or_a_tensor() -> None:
    assert graph.sssp(EDGES, 0).distances.tolist() == [0, 1, 3, 3.5]
    assert graph.bfs(EDGES, 2, orientation="in").distances.tolist() == [1, 1, 0, graph.NONE]
    assert graph.apsp(EDGES, sources=[2, 1]).tolist() == [[np.inf, np.inf, 0, 0.5], [np.inf, 0, 2, 2.5]]
    for left in (graph.pagerank(EDGES, leave_on_device=True).ranks, graph.apsp(EDGES, leave_on_device=True)[0, 1]):
        assert isinstance(left, rp.Tensor)
        assert left.sum().item() == pytest.approx(1)


def test_progress_is_reported_and_ctrl_c_stops_an_algorithm() -> None:
    seen: list[tuple[int, int]] = []
    graph.pagerank(EDGES, iterations=3, progress=lambda done, total: seen.append((done, total)))
    assert seen[-1] == (3, 3)
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    with pytest.raises(KeyboardInterrupt):
        graph.pagerank(EDGES, iterations=2**31)
    signal.signal(signal.SIGALRM, earlier)


def test_a_layout_is_the_same_in_steps_and_keeps_its_pins() -> None:
    options: dict[str, Any] = {"model": "spring_electrical", "dimensions": 3, "steps": 4, "pins": {1: (1, 2, 3)}}
    whole = graph.layout(EDGES, **options)
    stepped = graph.begin_layout(EDGES, **options)
    stepped.step(4)
    assert_array_equal(stepped.positions(), whole)
    assert whole[1].tolist() == [1, 2, 3]
    assert graph.layout(EDGES, steps=0, start=whole[:, :2]).tolist() == whole[:, :2].tolist()
    with pytest.raises(rp.InvalidArgumentError, match="one of force_atlas2"):
        graph.layout(EDGES, model="circle")
