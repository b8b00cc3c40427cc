#include <gmock/gmock.h>

#include <algorithm>

#include "graph/io/reading.hpp"
#include "graph/io/samples.hpp"

namespace reprise::graph {
namespace {

using testing::HasSubstr;

constexpr auto kDirected = Direction::directed;

std::string matrix(const std::string& kind, const std::string& body) {
  return "%%MatrixMarket matrix coordinate " + kind + "\n" + body;
}

std::string graphml(const std::string& keys, const std::string& body, const std::string& default_kind = "directed") {
  return "<graphml>" + keys + "<graph edgedefault='" + default_kind + "'><node id='a'/><node id='b'/>\n" + body +
         "</graph></graphml>";
}

Graph read_sample(Format format) {
  const SampleFile& sample = *std::ranges::find(kSampleFiles, format, &SampleFile::format);
  return read_text(sample.text, {}, sample.name);
}

TEST(MatrixMarket, OnlyASymmetricMatrixIsMirrored) {
  EXPECT_EQ(edges_in(matrix("pattern general", "3 3 2\n2 1\n1 1\n")), "2>1 1>1");
  EXPECT_EQ(edges_in(matrix("pattern symmetric", "3 3 2\n2 1\n1 1\n")), "2-1 1-1");
  EXPECT_EQ(edges_in(matrix("pattern symmetric", "3 3 2\n2 1\n1 1\n"), {kDirected}), "2>1 1>1 1>2");
  EXPECT_EQ(edges_in(matrix("integer skew-symmetric", "3 3 1\n2 1 5\n"), {kDirected}), "2>1:5 1>2:-5");
  EXPECT_TRUE(is_refused(matrix("pattern symmetric", "2 2 2\n2 1\n1 2\n"), {"both (2, 1) and (1, 2)"}));
}

TEST(MatrixMarket, WhatIsNoGraphOrIsBrokenIsRefused) {
  EXPECT_TRUE(is_refused(matrix("real general", "2 3 0\n"), {"edges.txt:2: ", "square"}));
  EXPECT_TRUE(is_refused(matrix("complex general", "2 2 1\n1 2 0 1\n"), {"edges.txt:1: ", "--unweighted"}));
  EXPECT_EQ(edges_in(matrix("complex hermitian", "2 2 1\n2 1 0 1\n"), {.with_weights = false}), "2-1");
  EXPECT_TRUE(is_refused(matrix("real general", "2 2 1\n0 1 1\n"), {"edges.txt:3: ", "from 1 to 2"}));
  EXPECT_TRUE(is_refused(matrix("real general", "2 2 1\n1 2\n"), {"edges.txt:3: ", "a value"}));
  EXPECT_TRUE(is_refused(matrix("real general", ""), {"the end of the file"}));
}

TEST(Headers, ThatClaimMoreThanTheFileHoldsAreRefused) {
  EXPECT_TRUE(is_refused(matrix("pattern general", "2 2 9000000000000000000\n1 2\n"), {"edges.txt:2: ", "cut short"}));
  EXPECT_TRUE(is_refused(matrix("pattern general", "4000000000 4000000000 1\n1 2\n"), {"edges.txt:2: ", "at most"}));
  EXPECT_TRUE(is_refused("p sp 4000000000 1\na 1 2 1\n", {"edges.txt:1: ", "at most"}));
  EXPECT_TRUE(is_refused("p sp 5000000000 1\na 1 2 1\n", {"edges.txt:1: ", "at most"}));
  EXPECT_TRUE(is_refused("p sp 2 90000000000\na 1 2 1\n", {"edges.txt:1: ", "cut short"}));
  EXPECT_TRUE(is_refused("4000000000 90000000000\n2\n1\n", {"4000000000 nodes", "only 2"}, {}, "g.graph"));
  EXPECT_TRUE(is_refused("2 1 010 4000000000\n", {"g.graph:1: ", "1024"}, {}, "g.graph"));
}

TEST(Metis, AnEmptyLineIsANodeAndEachEdgeCountsOnce) {
  const ReadOptions metis{.format = Format::metis};
  EXPECT_EQ(edges_in("4 2\n3\n\n1 4\n3\n", metis), "1-3 3-4");
  EXPECT_EQ(read_text("3 1\n2\n1\n", metis).node_count(), 3U);
  EXPECT_EQ(edges_in("2 1\n2\n1\n", {kDirected, Format::metis}), "1>2 2>1");
  EXPECT_EQ(edges_in("2 1 100\n9 2\n9 1\n", metis), "1-2");
  EXPECT_EQ(read_sample(Format::metis).node_column("weight").values<i64>()[3], 6);
}

TEST(Metis, AHeaderThatCountsArcsMakesADirectedGraph) {
  for (const char* text : {"3 3\n2 3\n\n1\n", "3 3 100\n2 3\n\n1\n"}) {
    EXPECT_EQ(edges_in(text, {.format = Format::metis}), "1>2 1>3 3>1");
  }
}

TEST(Metis, ListsThatDisagreeAreRefused) {
  const ReadOptions metis{.format = Format::metis};
  EXPECT_TRUE(is_refused("3 1\n2\n\n1\n", {"edges.txt:3: expected node 1 here", "--directed"}, metis));
  EXPECT_TRUE(is_refused("2 1 1\n2 5\n1 6\n", {"edges.txt:3: ", "weight 5"}, metis));
  EXPECT_TRUE(is_refused("2 5\n2\n1\n", {"edges.txt:1: expected 5 edges"}, metis));
  EXPECT_TRUE(is_refused("2 1\n2\n\n1\n", {"edges.txt:4: ", "empty line"}, metis));
  EXPECT_TRUE(is_refused("2 1 1\n2\n1 1\n", {"edges.txt:2: ", "a weight"}, metis));
}

TEST(Dimacs, ArcsAreDirectedAndEdgesAreNot) {
  EXPECT_EQ(edges_in("c x\np sp 3 1\na 1 2 -7\n"), "1>2:-7");
  EXPECT_EQ(edges_in("p max 3 1\nn 1 s\nn 2 t\na 1 2 7\n"), "1>2:7");
  EXPECT_EQ(edges_in("p col 3 2\ne 1 2\n"), "1-2");
  EXPECT_TRUE(is_refused("p sp 3 1\ne 1 2\n", {"edges.txt:2: "}));
  EXPECT_TRUE(is_refused("p cnf 3 1\n", {"edges.txt:1: ", "problem"}));
}

TEST(AdjacencyList, ANodeMayStandAloneOrOnlyAsANeighbour) {
  const Graph graph = read_text("# g\na b c # d\nb\ne\n", {}, "g.adjlist");
  EXPECT_EQ(describe(graph), "a>b a>c");
  EXPECT_EQ(graph.node_count(), 4U);
}

TEST(AdjacencyList, WhatIsNoIdIsNotMadeANode) {
  const ReadOptions list{.format = Format::adjacency_list};
  EXPECT_TRUE(is_refused("a 1\nb {'weight': 2}\n", {"edges.txt:2: ", "attributes"}, list));
  for (const char* text : {"(0, 0) (0, 1)\n", "a \"New York\"\n", "1: 2 3\n", "1, 2, 3\n", "0\n1,2,3\n"}) {
    EXPECT_TRUE(is_refused(text, {"blanks"}, list));
  }
  EXPECT_EQ(edges_in("(0,0) (0,1)\n", list), "(0,0)>(0,1)");
  EXPECT_EQ(edges_in(":) (: good\n", list), ":)>(: :)>good");
}

TEST(Weights, PastTheRangeOfF32GetAWarning) {
  for (const std::string weight : {"1e-60", "-1e60"}) {
    for (const std::string& text : {"1 2 1\n2 3 " + weight + "\n", "p sp 2 1\na 1 2 " + weight + "\n",
                                    "graph [ node [ id 1 ]\nedge [ source 1 target 1 weight " + weight + " ] ]"}) {
      EXPECT_THAT(warnings_for(text), HasSubstr("edges.txt:2: the weight \"" + weight + "\" is past"));
      EXPECT_EQ(warnings_for(text, {.with_weights = false}), "");
    }
  }
  EXPECT_EQ(warnings_for("1 2 0\n2 3 inf\n3 4 1e-40\n4 5 3e38\n"), "");
}

TEST(Bzip2, IsRefusedByNameAtAnyLevel) { EXPECT_TRUE(is_refused("BZh11AY&SY", {"bzcat"})); }

TEST(Gml, ALabelThatPassesForAnIdGetsAWarning) {
  EXPECT_THAT(warnings_for("graph [\nnode [ id 0 label \"1\" ] node [ id 1 label \"0\" ] ]"),
              HasSubstr("edges.txt:2: nodes go by their ids, so the one with the label \"1\" is \"0\""));
  EXPECT_EQ(warnings_for("graph [ node [ id 0 label \"0\" ] node [ id 1 label \"Ada\" ] ]"), "");
}

TEST(Gml, EdgesOfBothDirectionsAreAskedAbout) {
  const char* text =
      "graph [ directed 1 node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 directed 1 ]\n"
      "edge [ source 2 target 1 directed 0 ] ]";
  EXPECT_TRUE(is_refused(text, {"edges.txt:2: ", "--undirected"}));
  EXPECT_EQ(edges_in(text, {kDirected}), "1>2 2>1");
}

TEST(Gml, AttributesBecomeColumns) {
  const Graph graph = read_sample(Format::gml);
  EXPECT_EQ(graph.node_count(), 4U);
  EXPECT_EQ(graph.node_column("label").values<std::string>()[0], "a & é");
  EXPECT_EQ(graph.node_column("graphics.x").values<f64>()[0], 1.5);
  EXPECT_FALSE(graph.node_column("graphics.x").has_value(1));
  const char* text =
      "graph [ directed 1 node [ id \"a ] #\" zip \"12\" ] edge [ source \"a ] #\" target \"a ] #\" value 3 km 4 ] ]";
  EXPECT_EQ(edges_in(text), "a ] #>a ] #:3");
  EXPECT_EQ(edges_in(text, {.weight_column = "KM"}), "a ] #>a ] #:4");
  EXPECT_EQ(read_text(text).node_column("zip").values<std::string>()[0], "12");
  EXPECT_TRUE(is_refused(text, {"\"miles\"", "\"km\""}, {.weight_column = "miles"}));
}

TEST(Gml, ABrokenFileIsRefusedWithItsLine) {
  EXPECT_TRUE(
      is_refused("graph [\nnode [ id 1 ]\nedge [ source 1 target 2 ] ]", {"edges.txt:3: ", "declares", "\"2\""}));
  EXPECT_TRUE(is_refused("graph [\nnode [ id 1 ]\nnode [ id 1 ] ]", {"edges.txt:3: ", "once"}));
  EXPECT_TRUE(is_refused("graph [\nnode [ label \"x\" ] ]", {"edges.txt:2: ", "\"id\""}));
  EXPECT_TRUE(is_refused("graph [\nnode [ id 1 ]\n", {"the end of the file"}));
  EXPECT_TRUE(is_refused("graph [\nlabel \"x\n]\n", {"edges.txt:2: ", "closing quote"}));
  EXPECT_TRUE(
      is_refused("graph [ node [ id 1 ]\nedge [ source 1 target 1 weight \"x\" ] ]", {"edges.txt:2: ", "a number"}));
  std::string deep = "graph [";
  for (int depth = 0; depth < 100'000; ++depth) deep += " a [";
  EXPECT_TRUE(is_refused(deep, {"64 lists"}));
}

TEST(GraphMl, DeclaredTypesAndDefaultsApply) {
  const Graph graph = read_sample(Format::graphml);
  EXPECT_EQ(graph.edge_column("weight").values<f64>()[1], 2);
  EXPECT_EQ(graph.node_column("big").values<u8>()[0], 1);
  EXPECT_FALSE(graph.edge_column("big").has_value(0));
  const std::string key = "<key id='k' for='edge' attr.name='year' attr.type='int'/>";
  EXPECT_TRUE(is_refused(graphml(key, "<edge source='a' target='b'><data key='k'>x</data></edge>"),
                         {"edges.txt:2: ", "whole number", "\"year\""}));
}

TEST(GraphMl, KeysOfOneNameMakeOneColumnUnlessANodeHasBoth) {
  const std::string keys =
      "<key id='i' for='node' attr.name='score' attr.type='long'/><key id='f' for='node' "
      "attr.name='score' attr.type='double'/>";
  const std::string whole = "<data key='i'>3</data>";
  const std::string half = "<data key='f'>0.5</data>";
  const Graph graph = read_text(graphml(keys, "<node id='c'>" + whole + "</node><node id='d'>" + half + "</node>"));
  EXPECT_FALSE(graph.node_column("score").has_value(0));
  EXPECT_EQ(graph.node_column("score").values<f64>()[2], 3);
  EXPECT_EQ(graph.node_column("score").values<f64>()[3], 0.5);
  const Graph both = read_text(graphml(keys, "<node id='c'>" + whole + half + "</node>"));
  EXPECT_EQ(both.node_column("score").values<i64>()[2], 3);
  EXPECT_EQ(both.node_column("score_2").values<f64>()[2], 0.5);
}

TEST(GraphMl, WhatToolsReallyWriteIsRead) {
  const std::string two_keys =
      "<key id='i' for='edge' attr.name='weight' attr.type='long'/><key id='f' for='edge' attr.name='weight' "
      "attr.type='double'/>";
  EXPECT_EQ(edges_in(graphml(two_keys,
                             "<edge source='a' target='b'><data key='i'>3</data></edge><edge source='b' "
                             "target='a'><data key='f'> 0.5\n</data></edge>")),
            "a>b:3 b>a:0.5");
  EXPECT_EQ(edges_in(graphml("", "<edge source='a' target='b'><data key='weight'>4</data></edge>")), "a>b:4");
  EXPECT_EQ(edges_in(graphml("<key id='g' for='node' yfiles.type='nodegraphics'/>",
                             "<node id='c'><data key='g'><y:Shape><node id='z'/></y:Shape></data><graph><node "
                             "id='d'/><edge source='d' target='a'/></graph></node>")),
            "d>a");
}

TEST(GraphMl, DirectionThatIsMixedOrUndeclaredIsAskedFor) {
  const std::string mixed = graphml("", "<edge source='a' target='b'/><edge source='b' target='a' directed='false'/>");
  EXPECT_TRUE(is_refused(mixed, {"edges.txt:2: ", "--undirected"}));
  EXPECT_EQ(edges_in(mixed, {Direction::undirected}), "a-b b-a");
  EXPECT_EQ(edges_in(graphml("", "<edge source='a' target='b' directed='true'/>", "undirected")), "a>b");
  EXPECT_TRUE(is_refused("<graphml><graph><node id='a'/><edge source='a' target='a'/></graph></graphml>",
                         {"edgedefault", "--directed"}));
}

TEST(GraphMl, ABrokenFileOrOneWithEntitiesIsRefused) {
  EXPECT_TRUE(is_refused(graphml("", "<edge source='a'/>"), {"edges.txt:2: ", "\"target\""}));
  EXPECT_TRUE(is_refused(graphml("", "<edge source='a' target='c'/>"), {"edges.txt:2: ", "\"c\""}));
  EXPECT_TRUE(is_refused(graphml("", "<hyperedge/>"), {"hyperedge"}));
  EXPECT_TRUE(is_refused(graphml("", "<node id='c'>"), {"edges.txt:2: ", "well-formed"}));
  EXPECT_TRUE(is_refused("<!DOCTYPE g [<!ENTITY x 'y'>]>" + graphml("", ""), {"entities"}));
}

}  // namespace
}  // namespace reprise::graph
