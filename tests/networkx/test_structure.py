"""Components, triangles, clustering, cores and spanning forests, against NetworkX."""

import unittest

import networkx as nx
from harness import assert_close, run, samples


class Structure(unittest.TestCase):
    def test_the_defaults_match(self) -> None:
        for sample in samples():
            with self.subTest(sample.name):
                report = run("components,triangles,clustering,kcore", sample)
                undirected = nx.Graph(sample.graph())
                self.assertEqual(
                    report.partition("component"), set(map(frozenset, nx.connected_components(undirected)))
                )
                self.assertEqual(report.by_node("triangles"), nx.triangles(undirected))
                assert_close(report.by_node("clustering"), nx.clustering(sample.graph()))
                self.assertAlmostEqual(
                    report.document["clustering"]["average"], nx.average_clustering(sample.graph()), 6
                )
                self.assertEqual(report.by_node("kcore"), nx.core_number(sample.graph(self_loops=False)))

    def test_the_options_match(self) -> None:
        for sample in samples():
            with self.subTest(sample.name):
                report = run(
                    "components,clustering", sample, "--strong", *(["--weighted"] if sample.is_weighted else [])
                )
                strong = nx.strongly_connected_components(nx.DiGraph(sample.graph()))
                self.assertEqual(report.partition("component"), set(map(frozenset, strong)))
                weight = "weight" if sample.is_weighted else None
                assert_close(report.by_node("clustering"), nx.clustering(sample.graph(), weight=weight))

    def test_the_spanning_forests_weigh_the_same(self) -> None:
        for sample in samples():
            whole = sample.multigraph().to_undirected()
            for flags, span in (((), nx.minimum_spanning_tree), (("--maximum",), nx.maximum_spanning_tree)):
                with self.subTest(sample.name, flags=flags):
                    report = run("mst", sample, *flags)
                    self.assertLessEqual(set(report.by_pair("weight")), set(sample.edges))
                    forest = nx.empty_graph(whole, nx.MultiGraph)
                    forest.add_weighted_edges_from(report.by_pair("weight"))
                    self.assertTrue(nx.is_forest(forest))
                    self.assertEqual(nx.number_connected_components(forest), nx.number_connected_components(whole))
                    self.assertEqual(report.document["mst"]["total_weight"], span(whole).size("weight"))


if __name__ == "__main__":
    unittest.main()
