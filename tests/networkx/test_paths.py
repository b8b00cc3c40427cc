"""Shortest paths and their centralities, against NetworkX."""

import dataclasses
import unittest
from typing import Any

import networkx as nx
from harness import Sample, assert_close, run, samples


def lightest(sample: Sample) -> nx.Graph:
    return sample.graph(min, self_loops=False)


def for_all_nodes(sample: Sample, values: dict[int, Any]) -> dict[int, Any]:
    return {node: values.get(node) for node in range(sample.node_count)}


def central_node(sample: Sample) -> int:
    graph = lightest(sample)
    return int(max(graph, key=lambda node: len(nx.descendants(graph, node))))


def with_negative_weights(sample: Sample) -> Sample:
    """Heights at the nodes leave the sum round every cycle as it was."""
    edges = tuple((source, target, weight + source % 7 - target % 7) for source, target, weight in sample.edges)
    return dataclasses.replace(sample, edges=edges)


class Paths(unittest.TestCase):
    def test_the_defaults_match(self) -> None:
        for sample in samples():
            with self.subTest(sample.name):
                graph, source = lightest(sample), central_node(sample)
                report = run("bfs,sssp,closeness,betweenness", sample, "--from", source, "--parents")
                depths = nx.single_source_shortest_path_length(graph, source)
                assert_close(report.by_node("bfs"), for_all_nodes(sample, depths), 0)
                parents = {node: str(min(before)) for node, before in nx.predecessor(graph, source).items() if before}
                self.assertEqual(report.by_node("bfs_parent"), for_all_nodes(sample, parents))
                choices, distances = nx.dijkstra_predecessor_and_distance(graph, source)
                assert_close(report.by_node("sssp"), for_all_nodes(sample, distances), 0)
                for node, parent in report.by_node("sssp_parent").items():
                    self.assertIn(parent, [str(each) for each in choices.get(node, [])] or [None])
                assert_close(report.by_node("closeness"), nx.closeness_centrality(sample.multigraph()))
                assert_close(report.by_node("betweenness"), nx.betweenness_centrality(sample.multigraph()))

    def test_the_options_match(self) -> None:
        for sample in samples():
            with self.subTest(sample.name):
                graph, source = lightest(sample), central_node(sample)
                backwards = graph.reverse() if sample.is_directed else graph
                flags = ["--reverse", "--no-wf-improved", "--unnormalized", "--endpoints"]
                flags += ["--weighted"] if sample.is_weighted else []
                report = run("bellman-ford,closeness,betweenness", sample, "--from", source, *flags)
                distances = nx.single_source_bellman_ford_path_length(backwards, source)
                assert_close(report.by_node("bellman_ford"), for_all_nodes(sample, distances), 0)
                closeness = nx.closeness_centrality(backwards, distance="weight", wf_improved=False)
                assert_close(report.by_node("closeness"), closeness)
                betweenness = nx.betweenness_centrality(graph, normalized=False, weight="weight", endpoints=True)
                assert_close(report.by_node("betweenness"), betweenness)

    def test_edge_betweenness_matches(self) -> None:
        for sample in samples():
            with self.subTest(sample.name):
                report = run("edge-betweenness", sample, *(["--weighted"] if sample.is_weighted else []))
                scores = nx.edge_betweenness_centrality(sample.multigraph(), weight="weight")
                expected = sorted((*sample.edges[key][:2], score) for (_, _, key), score in scores.items())
                received = sorted(report.by_pair("edge_betweenness"))
                self.assertEqual([row[:2] for row in received], [row[:2] for row in expected])
                assert_close(dict(enumerate(row[2] for row in received)), dict(enumerate(row[2] for row in expected)))

    def test_all_pairs_match_with_negative_weights_too(self) -> None:
        for given in samples():
            with self.subTest(given.name):
                sample = with_negative_weights(given) if given.is_directed and given.is_weighted else given
                rows = nx.all_pairs_bellman_ford_path_length(lightest(sample))
                expected = [(source, target, row[target]) for source, row in rows for target in sorted(row)]
                self.assertEqual(run("apsp", sample).by_pair("distance"), expected)


if __name__ == "__main__":
    unittest.main()
