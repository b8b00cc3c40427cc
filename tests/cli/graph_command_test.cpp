#include <csignal>

#include "cli/command.hpp"

namespace reprise {
namespace {

class GraphCommand : public Command {
 protected:
  GraphCommand() { folder_.write("roads.csv", "from,to,km,weight\na,b,5,1\na,c,6,3\nb,a,7,1\nb,a,8,1\nc,c,9,1\n"); }

  // It gets the signal after a second.
  static std::string interrupted(const std::string& signal, const std::string& arguments) {
    return "timeout --preserve-status -k 20 -s " + signal + " 1 reprise graph " + arguments;
  }
};

TEST_F(GraphCommand, InfoSaysWhatAFileHoldsAndNeedsNoDevice) {
  EXPECT_EQ(run("REPRISE_DEVICE=none reprise graph info roads.csv --json").out, R"({
  "nodes": 3,
  "edges": 5,
  "directed": true,
  "weighted": true,
  "self_loops": 1,
  "parallel_edges": 1,
  "isolated_nodes": 0,
  "node_columns": [],
  "edge_columns": ["km"]
}
)");
  EXPECT_THAT(
      run("gzip <roads.csv | reprise graph info - --undirected").out,
      AllOf(StartsWith("property,value\nnodes,3\n"), HasSubstr("directed,false"), HasSubstr("parallel_edges,2")));
  EXPECT_THAT(on_a_terminal("reprise graph info roads.csv"), StartsWith("nodes           3"));
}

TEST_F(GraphCommand, InfoKeepsTheNamesOfColumnsApartInJson) {
  folder_.write("notes.csv", "from,to,\"x, y\",z\na,b,p,q\n");
  EXPECT_THAT(run("reprise graph info notes.csv --json").out, HasSubstr(R"("edge_columns": ["x, y", "z"])"));
  EXPECT_THAT(run("reprise graph info notes.csv").out, HasSubstr("edge_columns,\"x, y, z\"\n"));
}

TEST_F(GraphCommand, DegreeCountsEndsOrWeights) {
  EXPECT_EQ(run("reprise graph degree roads.csv").out, "node,degree\na,4\nb,3\nc,3\n");
  EXPECT_EQ(run("reprise graph degree roads.csv --in --weighted").out, "node,degree\nc,4\na,2\nb,1\n");
  EXPECT_EQ(run("reprise graph degree roads.csv --out --weight-column km --top 1").out, "node,degree\nb,15\n");
}

TEST_F(GraphCommand, SearchesStartFromAnIdAndLeaveUnreachedNodesEmpty) {
  EXPECT_EQ(run("reprise graph run sssp,bfs roads.csv --from b --parents").out,
            "node,sssp,sssp_parent,bfs,bfs_parent\nb,0,,0,\na,1,b,1,b\nc,4,a,2,a\n");
  EXPECT_EQ(run("reprise graph bfs roads.csv --from c").out, "node,bfs\nc,0\na,\nb,\n");
  EXPECT_EQ(run("reprise graph apsp roads.csv --from c --from a --unweighted").out,
            "source,target,distance\nc,c,0\na,a,0\na,b,1\na,c,1\n");
  expect_failure("reprise graph sssp roads.csv", 2, "--from");
  folder_.write("debts.txt", "a b 1\nb c 1\nc b -2\n");
  expect_failure("reprise graph bellman-ford debts.txt --from a", 2, "a reaches the negative cycle b -> c -> b");
}

TEST_F(GraphCommand, PageRankTakesWeightsAndFavourites) {
  const std::string line = "reprise graph pagerank roads.csv --damping 0.5 --iterations 1 ";
  EXPECT_THAT(run(line).out, HasSubstr("b,0.25"));
  EXPECT_THAT(run(line + "--weighted").out, HasSubstr("b,0.20833"));
  EXPECT_THAT(run(line + "--personalize b --personalize a").out, HasSubstr("a,0.41666"));
  expect_failure(line + "--personalize z", 2, "--personalize: expected the id of a node");
  expect_failure("reprise graph pagerank chain.txt --weighted", 2, "--weight-column");
}

TEST_F(GraphCommand, AnAlgorithmThatCanUseWeightsTakesBothFlags) {
  EXPECT_EQ(run("reprise graph degree roads.csv --unweighted").out, run("reprise graph degree roads.csv").out);
  const std::string line = "reprise graph hits roads.csv ";
  EXPECT_EQ(run(line + "--weighted").out, run(line).out);
  EXPECT_NE(run(line + "--unweighted").out, run(line).out);
  expect_failure(line + "--weighted --unweighted", 2, "both");
  expect_failure("reprise graph hits chain.txt --weighted", 2, "--weight-column");
  expect_failure("reprise graph label-propagation roads.csv --weighted", 2, "--weighted");
}

TEST_F(GraphCommand, CommunitiesHaveLabelsNumbersAndFacts) {
  folder_.write("pairs.txt", "a b\nc d\n");
  const std::string line = "reprise graph run label-propagation,louvain pairs.txt --undirected ";
  EXPECT_EQ(run(line).out, "node,label,community\na,b,0\nb,b,0\nc,d,1\nd,d,1\n");
  EXPECT_THAT(run(line + "--iterations 1").out, HasSubstr("a,b,0\nb,a,0\n"));
  EXPECT_THAT(run(line + "--json").out, HasSubstr(R"("louvain": {"communities": 2, "modularity": 0.5, "levels": 1})"));
  expect_failure(line + "--max-iterations 1", 3, "within 1 iterations");
  expect_failure(line + "--resolution -1", 2, "--resolution: expected");
  EXPECT_THAT(run("reprise graph run --help").out, HasSubstr("With louvain: "));
}

TEST_F(GraphCommand, RunReadsOnceAndJoinsInTheOrderOfTheFirst) {
  EXPECT_EQ(run("reprise graph run degree,pagerank - --in --damping 0 <roads.csv").out,
            "node,degree,pagerank\na,2,0.33333334\nc,2,0.33333334\nb,1,0.33333334\n");
  EXPECT_THAT(on_a_terminal("reprise graph run pagerank,degree roads.csv --iterations 1"),
              AllOf(HasSubstr("5 directed edges; pagerank: 1 iteration on reference"), HasSubstr("pagerank  degree")));
  expect_failure("reprise graph run degree,rank roads.csv", 2, "\"rank\"");
  expect_failure("reprise graph run degree,degree roads.csv", 2, "once");
  expect_failure("reprise graph run degree,info roads.csv", 2, "for each node");
  expect_failure("reprise graph run degree roads.csv --damping 0.5", 2, "--damping");
}

TEST_F(GraphCommand, JsonHasTheFactsAndTheRowsWithNamesAsText) {
  folder_.write("names.txt", "=1 a\\\x01\n");
  EXPECT_EQ(run("reprise graph run pagerank,degree names.txt --iterations 0 --json").out, R"({
  "nodes": 2,
  "edges": 1,
  "directed": true,
  "device": "reference",
  "pagerank": {"iterations": 0},
  "degree": {},
  "results": [
    {"node": "=1", "pagerank": 0.5, "degree": 1},
    {"node": "a\\\u0001", "pagerank": 0.5, "degree": 1}
  ]
}
)");
  EXPECT_THAT(run("echo a b inf | reprise graph degree - --weighted --json").out, HasSubstr("\"degree\": null"));
}

TEST_F(GraphCommand, IdsThatAreNotUtf8StayApartInJson) {
  folder_.write("latin.txt", "Ren\xE9 Ren\xE8\n");
  EXPECT_THAT(run("reprise graph degree latin.txt --json").out,
              AllOf(HasSubstr(R"("Ren\\xe9")"), HasSubstr(R"("Ren\\xe8")")));
}

TEST_F(GraphCommand, IdsInItsCsvReadBackAsTheyWere) {
  folder_.write("odd.csv", "source,target\n\"# a\",\" b\"\n\"% c\",\"b \"\n");
  EXPECT_EQ(run("reprise graph mst odd.csv | reprise graph mst -").out,
            "source,target,weight\n\"# a\",\" b\",1\n\"% c\",\"b \",1\n");
}

TEST_F(GraphCommand, AnOutputsNameNeverPromisesAnotherFormat) {
  const std::string line = "reprise graph degree chain.txt ";
  EXPECT_EQ(run(line + "--output r.JSON && cat r.JSON").out, run(line + "--json").out);
  for (const char* name : {"r.xlsx", "r.csv.gz", "r.svg"}) expect_failure(line + "--output " + name, 2, "CSV or JSON");
  expect_failure(line + "--json --output r.csv", 2, "of a JSON file");
  expect_failure("reprise graph layout chain.txt --output r.png", 2, "of an SVG");
  expect_failure("reprise graph layout chain.txt --svg --output r.json", 2, "the name of an SVG");
}

TEST_F(GraphCommand, TheOutputNeverReplacesTheGraph) {
  expect_failure("reprise graph degree chain.txt --output ./chain.txt", 2, "would be lost");
  expect_failure("reprise graph degree - --output chain.txt <chain.txt", 2, "would be lost");
  EXPECT_EQ(folder_.read("chain.txt"), "10 20\n20 30\n");
}

TEST_F(GraphCommand, EachFlagOfTheReaderHasItsEffect) {
  const auto top = [&](const std::string& text, const std::string& flags) {
    return run("printf '" + text + "' | reprise graph degree - --out --top 1 " + flags + " | tail -n 1").out;
  };
  EXPECT_EQ(top("a b c d\\nb\\n", "--format adjacency-list"), "a,3\n");
  EXPECT_EQ(top("2 1\\n2\\n1\\n", "--format metis --directed"), "1,1\n");
  EXPECT_EQ(top("x,a,b\\ny,c,b\\n", "--no-header --source-column 3 --target-column 2"), "b,2\n");
  EXPECT_EQ(top("x,y\\na,b\\n", "--header"), "a,1\n");
  EXPECT_EQ(top("a;b;1,425\\n", "--weighted --decimal-mark point"), "a,1425\n");
  EXPECT_THAT(run("echo Bob bob | reprise graph degree -").error, StartsWith("reprise: warning: standard input: "));
  expect_failure("reprise graph degree roads.csv --format xls", 2, "graphml");
  expect_failure("reprise graph degree roads.csv --directed --undirected", 2, "both");
}

TEST_F(GraphCommand, AMemoryBudgetGivesWindowsOrTheFigures) {
  write_ring(3000);
  EXPECT_EQ(run("reprise graph degree ring.txt --memory-budget 48K").out, run("reprise graph degree ring.txt").out);
  expect_failure("reprise graph degree ring.txt --memory-budget 1k", 1, "of 1024 bytes in all");
  expect_failure("reprise graph degree ring.txt --memory-budget 1.5G", 2, "--memory-budget: expected");
}

TEST_F(GraphCommand, ASignalEndsItAndLeavesTheOutputFileAsItWas) {
  folder_.write("r.csv", "old");
  EXPECT_EQ(run(interrupted("INT", "pagerank chain.txt --iterations 4000000000 --output r.csv")).code, 128 + SIGINT);
  // Nothing ever comes through the pipe.
  EXPECT_EQ(run("mkfifo quiet; " + interrupted("TERM", "degree quiet --output r.csv")).code, 128 + SIGTERM);
  EXPECT_EQ(folder_.read("r.csv"), "old");
  EXPECT_THAT(run("ls -A").out, Not(HasSubstr(".reprise")));
}

TEST_F(GraphCommand, ProgressIsShownOnlyOnATerminalAndIsErased) {
  // The pipe holds less than this, so the pause begins only once the command is reading.
  const std::string slow = "(yes 1 2 | head -n 50000; sleep 0.3) | reprise graph info - --output r.csv";
  EXPECT_THAT(on_a_terminal("(" + slow + " 2>&1)"), AllOf(HasSubstr("read: "), testing::EndsWith("\r\x1B[K")));
  EXPECT_THAT(run(slow).error, Not(HasSubstr("read: ")));
}

}  // namespace
}  // namespace reprise
