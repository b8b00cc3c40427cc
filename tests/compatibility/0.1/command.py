"""What a script may rely on in the command's output. Usage: command.py REPRISE"""

import csv
import json
import subprocess
import sys
import unittest

REPRISE = sys.argv.pop(1)
TRIANGLE = "from,to,weight,note\na,b,1,x\nb,c,2,y\nc,a,3,z\n"

# For each command line, the first columns of its table and the facts of its JSON.
TABLES = {
    "degree": ("node degree", ""),
    "components": ("node component", "components largest_size"),
    "triangles": ("node triangles", "triangles"),
    "clustering --definition networkx": ("node clustering", "average"),
    "clustering --definition graphalytics": ("node clustering", "average"),
    "kcore": ("node kcore", "degeneracy"),
    "mst": ("source target weight", "trees total_weight"),
    "bfs --from a --parents": ("node bfs bfs_parent", "reached_nodes"),
    "sssp --from a --parents": ("node sssp sssp_parent", "reached_nodes"),
    "bellman-ford --from a --parents": ("node bellman_ford bellman_ford_parent", "reached_nodes"),
    "apsp": ("source target distance", ""),
    "closeness": ("node closeness", ""),
    "betweenness": ("node betweenness", "sources"),
    "edge-betweenness": ("source target edge_betweenness", "sources"),
    "pagerank --memory-budget 512M": ("node pagerank", "iterations"),
    "hits": ("node hub authority", "iterations"),
    "eigenvector": ("node eigenvector", "iterations"),
    "katz": ("node katz", "iterations"),
    "label-propagation": ("node label", "communities iterations"),
    "louvain": ("node community", "communities modularity levels"),
    "layout --steps 1 --model forceatlas2 --pin a=0,1": ("node x y", "steps"),
    "layout --steps 1 --model fruchterman-reingold": ("node x y", "steps"),
    "layout --steps 1 --model spring-electrical --dimensions 3": ("node x y z", "steps"),
}

# One edge between two nodes.
FORMATS = {
    "edge-list": "a b\n",
    "csv --decimal-mark point": "a,b\n",
    "tsv --decimal-mark comma": "a\tb\n",
    "adjacency-list": "a b\n",
    "matrix-market": "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n",
    "metis": "2 1\n2\n1\n",
    "dimacs": "p sp 2 1\na 1 2 5\n",
    "gml": "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] ]",
    "graphml": """<graphml><graph edgedefault="directed">
        <node id="a"/><node id="b"/><edge source="a" target="b"/></graph></graphml>""",
}

DEVICE = """name description driver kind memory_bytes max_buffer_bytes max_shared_bytes max_group_size subgroup_size
    compute_units flushes_subnormals has_f64"""


def output(line: str, given: str = TRIANGLE) -> str:
    return subprocess.check_output([REPRISE, *line.split()], input=given, text=True)


class Output(unittest.TestCase):
    def assert_has(self, members: dict[str, object], keys: str) -> None:
        self.assertLessEqual(set(keys.split()), set(members))

    def test_each_algorithm_keeps_its_columns_and_facts(self) -> None:
        for line, (columns, facts) in TABLES.items():
            with self.subTest(line=line):
                heading = next(csv.reader(output(f"graph {line} -").splitlines()))
                self.assertEqual(heading[: len(columns.split())], columns.split())
                document = json.loads(output(f"graph {line} - --json"))
                self.assert_has(document, "nodes edges directed device")
                self.assert_has(document[line.split()[0]], facts)
                self.assert_has(document["results"][0], columns)

    def test_run_joins_the_columns(self) -> None:
        self.assertEqual(output("graph run degree,kcore - --top 1"), "node,degree,kcore\na,2,2\n")

    def test_info_keeps_its_facts(self) -> None:
        facts = {"nodes": 3, "edges": 3, "directed": True, "weighted": True, "self_loops": 0, "parallel_edges": 0}
        expected = {**facts, "isolated_nodes": 0, "node_columns": [], "edge_columns": ["note"]}
        document = json.loads(output("graph info - --json"))
        self.assertEqual({key: document[key] for key in expected}, expected)
        rows = csv.DictReader(output("graph info -").splitlines())
        self.assert_has({row["property"]: row["value"] for row in rows}, " ".join(expected))

    def test_each_format_keeps_its_name(self) -> None:
        for name, text in FORMATS.items():
            with self.subTest(format=name):
                document = json.loads(output(f"graph info - --json --format {name}", text))
                self.assertEqual((document["nodes"], document["edges"]), (2, 1))

    def test_a_picture_keeps_its_ways_to_colour(self) -> None:
        for kind in ("groups", "scale"):
            self.assertIn("<svg", output(f"graph layout - --steps 1 --colour degree --colour-as {kind}"))

    def test_devices_keep_their_keys(self) -> None:
        document = json.loads(output("devices --json"))
        self.assert_has(document["devices"][0], DEVICE)
        for backend in document["missing"]:
            self.assert_has(backend, "name reason remedy")

    def test_figures_keep_their_keys(self) -> None:
        document = json.loads(output("bench first-result --json"))
        self.assert_has(document["device"], DEVICE)
        self.assert_has(document["figures"][0], "name value unit")

    def test_exit_codes_keep_their_meanings(self) -> None:
        for flags, code in {"--output /dev/full": 1, "--top 0": 2, "--personalize a --max-iterations 1": 3}.items():
            line = [REPRISE, "graph", "pagerank", "-", *flags.split()]
            self.assertEqual(subprocess.run(line, input=TRIANGLE, text=True, capture_output=True).returncode, code)


if __name__ == "__main__":
    unittest.main()
