"""Label propagation and Louvain, against NetworkX."""

import statistics
import unittest

import networkx as nx
from harness import run, samples
from networkx.algorithms import community


class Communities(unittest.TestCase):
    def test_labels_match_and_modularity_is_as_high(self) -> None:
        for index, sample in enumerate(samples()):
            with self.subTest(sample.name):
                resolution = (1, 0.5, 2)[index % 3]
                report = run("label-propagation,louvain", sample, "--resolution", resolution)
                graph = sample.graph()
                expected = community.label_propagation_communities(nx.Graph(graph))
                self.assertEqual(report.partition("label"), set(map(frozenset, expected)))

                ours = community.modularity(graph, report.partition("community"), resolution=resolution)
                self.assertAlmostEqual(report.document["louvain"]["modularity"], ours, places=9)
                theirs = [community.louvain_communities(graph, resolution=resolution, seed=seed) for seed in range(5)]
                mean = statistics.mean(community.modularity(graph, each, resolution=resolution) for each in theirs)
                self.assertGreater(ours, 0.985 * mean)


if __name__ == "__main__":
    unittest.main()
