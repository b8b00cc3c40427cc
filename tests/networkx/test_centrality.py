"""Degree and the centralities that iterate, against NetworkX."""

import unittest

import networkx as nx
from harness import assert_close, run, samples

ALL = "degree,pagerank,eigenvector,katz,hits"


class Centrality(unittest.TestCase):
    def test_the_defaults_match(self) -> None:
        for sample in samples():
            with self.subTest(sample.name):
                weight = "weight" if sample.is_weighted else None
                flags = ["--weighted"] if weight else []
                report = run(ALL, sample, "--alpha", 0.02, "--max-iterations", 1000, *flags)
                assert_close(report.by_node("degree"), dict(sample.multigraph().degree(weight=weight)), 0)
                ranks = nx.pagerank(sample.graph(), weight=weight, tol=1e-12, max_iter=1000)
                assert_close(report.by_node("pagerank"), ranks, 1e-4)
                # The two may stop an iteration apart, where a change is within a rounding of the tolerance.
                vector = nx.eigenvector_centrality(sample.graph(), 1000, weight=weight)
                assert_close(report.by_node("eigenvector"), vector, 1e-5, 1e-6 * sample.node_count)
                assert_close(report.by_node("katz"), nx.katz_centrality(sample.graph(), 0.02, weight=weight), 1e-4)
                hubs, authorities = nx.hits(sample.graph())
                assert_close(report.by_node("hub"), hubs, 1e-4, 1e-7)
                assert_close(report.by_node("authority"), authorities, 1e-4, 1e-7)

    def test_the_options_match(self) -> None:
        for sample in samples():
            with self.subTest(sample.name):
                favourites = {sample.edges[0][0]: 1, sample.edges[1][1]: 1}
                flags = [word for node in favourites for word in ("--personalize", node)]
                flags += ["--in", "--damping", "0.6", "--alpha", "0.05", "--beta", 2, "--unnormalized"]
                report = run("degree,pagerank,katz", sample, *flags)
                whole = sample.multigraph()
                assert_close(report.by_node("degree"), dict(whole.in_degree if sample.is_directed else whole.degree), 0)
                ranks = nx.pagerank(sample.graph(), 0.6, favourites, weight=None, tol=1e-12, max_iter=1000)
                assert_close(report.by_node("pagerank"), ranks, 1e-4, 1e-6)
                walks = nx.katz_centrality(sample.graph(), 0.05, 2, normalized=False)
                assert_close(report.by_node("katz"), walks, 1e-4)


if __name__ == "__main__":
    unittest.main()
