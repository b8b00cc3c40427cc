#include <gmock/gmock.h>

#include <random>

#include "graph/io/reading.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::graph {
namespace {

using namespace std::string_view_literals;
using testing::HasSubstr;

TEST(EdgeList, EveryWayOfSavingAFileGivesTheSameEdges) {
  for (const std::string_view text :
       {"1 2\n2 3\n", "1 2\n2 3", "1\t2\r\n2\t3\r\n", "1 2\r2 3\r", "\xEF\xBB\xBF\x31 2\n\xEF\xBB\xBF\x32 3\n",
        "# a, b\n% c\n\n  1   2  \n \t\n\t2 \t 3 # d\n", "1 2 {}\n2 3 {'kind': 'x', 'year': 2}\n", "1\t\t2\n2\t\t3\n",
        "1\t2\tlikes\n2\t3\tworks with\n", "\"1\" \"2\"\n\"2\" \"3\"\n", "Source\tTarget\n1\t2\n2\t3\n",
        "voter candidate\n1 2\n2 3\n", "My little graph\n1 2\n2 3\n", "Votes\n\nvoter candidate\n1 2\n2 3\n",
        "The votes of May\nvoter candidate\n1 2\n2 3\n", "to from\n2 1\n3 2\n",
        "# FromNodeId\tToNodeId\n1\t2\n2\t3\n"}) {
    EXPECT_EQ(edges_in(text), "1>2 2>3") << text;
  }
}

TEST(EdgeList, AThirdColumnOfNumbersIsTheWeight) {
  for (const std::string_view text :
       {"1 2 0.5 1700\n2 3 1e0 1800\n", "1 2 0,5\n2 3 1,0\n", "1 2 +.5\n2 3\n", "1 2\t0.5\n2\t3 1\n",
        "1 2 {'weight': 0.5, 'kind': 'x'}\n2 3 {}\n", "1 2 {'weight': np.float64(0.5)}\n2 3 {'weight': 1}\n"}) {
    EXPECT_EQ(edges_in(text), "1>2:0.5 2>3:1") << text;
    EXPECT_EQ(edges_in(text, {.with_weights = false}), "1>2 2>3") << text;
  }
  EXPECT_EQ(edges_in("1 2 7 0.5\n2 3 8 1e99\n", {.weight_column = "4"}), "1>2:0.5 2>3:inf");
  EXPECT_TRUE(is_refused("1 2 1\n2 3 n/a\n3 4 2\n", {"edges.txt:2: expected a number in column 3, found \"n/a\""}));
  EXPECT_TRUE(is_refused("1 2 1\n2 3 NaN\n", {"edges.txt:2: "}));
}

TEST(EdgeList, IdsKeepTheirSpellingButNotTheirQuotes) {
  EXPECT_EQ(edges_in("18446744073709551615 -5\n007 7\nC# Zürich\nWashington,_D.C. %20\n"),
            "18446744073709551615>-5 007>7 C#>Zürich Washington,_D.C.>%20");
  EXPECT_EQ(edges_in("\"New York\" Boston\n\"Boston\" \"#1 \"\"x\"\"\"\n5\" O'Hare\n"),
            "New York>Boston Boston>#1 \"x\" 5\">O'Hare");
}

TEST(EdgeList, OnlyIdsThatAppearAreNodesAndLoopsAndRepeatsAreKept) {
  const Graph graph = read_text("900 5\n5 5\n900 5\n");
  EXPECT_EQ(graph.node_count(), 2U);
  EXPECT_EQ(graph.edge_count(), 3U);
  EXPECT_TRUE(graph.is_directed());
  EXPECT_EQ(graph.find("900"), 0U);
  EXPECT_EQ(graph.find("5"), 1U);
  for (const char* absent : {"6", "05", "9000000", "x", ""}) EXPECT_EQ(graph.find(absent), std::nullopt) << absent;
}

TEST(EdgeList, AFirstLineOfCountsIsNoEdge) {
  EXPECT_EQ(edges_in("3 4\n0 1\n1 2\n2 0\n0 2\n"), "0>1 1>2 2>0 0>2");
  EXPECT_EQ(read_text("3 4\n2 1\n1 2\n2 0\n0 2\n").id(0), "2");
  EXPECT_EQ(edges_in("3 2\na b\nb c\n"), "a>b b>c");
  EXPECT_EQ(edges_in("4 3\n1 2 5\n2 3 6\n3 4 7\n"), "1>2:5 2>3:6 3>4:7");
  EXPECT_EQ(edges_in("4 4 3\n1 2\n2 3\n3 4\n"), "1>2 2>3 3>4");
  EXPECT_EQ(read_text("4000000000 3\n1 2 5\n2 3 6\n3 4 7\n").node_count(), 4U);
  EXPECT_TRUE(is_refused("4 9\n1 2 5\n2 3 6\n3 4 7\n", {"edges.txt:1: expected 9 edges", "--header"}));
}

TEST(EdgeList, AFirstLineThatMayBeCountsOrAnEdgeAsksWhich) {
  EXPECT_TRUE(is_refused("3 2\n1 2\n2 3\n", {"edges.txt:1: ", "numbers of nodes and edges", "--no-header"}));
  EXPECT_EQ(edges_in("3 2\n1 2\n2 3\n", {.has_header = true}), "1>2 2>3");
  EXPECT_EQ(edges_in("3 2\n1 2\n2 3\n", {.has_header = false}), "3>2 1>2 2>3");
  EXPECT_EQ(edges_in("1 2\n2 3\n3 1\n"), "1>2 2>3 3>1");
}

TEST(EdgeList, AnEdgeIsNotTakenForAHeader) {
  EXPECT_EQ(edges_in("a b\n1 2\n2 a\n"), "a>b 1>2 2>a");
  EXPECT_EQ(edges_in("source target\nsource a\na target\n"), "source>target source>a a>target");
  EXPECT_EQ(edges_in("a b\nc d\n1 2\n3 4\n"), "a>b c>d 1>2 3>4");
  EXPECT_TRUE(is_refused("a b\nfrom to\nc d\n", {"edges.txt:2: ", "--no-header"}));
}

TEST(EdgeList, KonectDeclaresItsDirectionAndItsTwoSides) {
  EXPECT_EQ(edges_in("% asym positive\n% 2 3 3\n1 2 4\n2 3 5\n"), "1>2:4 2>3:5");
  EXPECT_EQ(edges_in("% sym unweighted\n1 2 \n2 3 \n"), "1-2 2-3");
  EXPECT_EQ(edges_in("% sym unweighted\n1 2\n2 3\n", {.direction = Direction::directed}), "1>2 2>3");
  EXPECT_EQ(edges_in("% bip unweighted\n1 1\n2 1\n"), "left:1-right:1 left:2-right:1");
}

TEST(EdgeList, GraphalyticsHasItsNodesAndItsDirectionInFilesBeside) {
  const test::ScratchFolder folder;
  folder.write("g.v", "9\n1\n2\n");
  folder.write("g.properties", "# g\ngraph.g.directed = false\n");
  const Graph graph = read(folder.write("g.e", "2 1 0.5\n"));
  EXPECT_EQ(describe(graph), "2-1:0.5");
  EXPECT_EQ(graph.id(0), "9");
  EXPECT_TRUE(test::fails_with(ErrorCode::bad_file, {"g.e:2: ", ".v file", "\"3\""},
                               [&] { read(folder.write("g.e", "2 1\n1 3\n")); }));
}

TEST(EdgeList, AFileOfManyBlocksAndAllKindsOfIdReadsBackExactly) {
  std::mt19937 random(1);
  const auto id = [&] {
    const u64 number = random() % 90'000;
    return number % 3 == 0   ? std::to_string(number)
           : number % 3 == 1 ? std::to_string(number << 40U)
                             : "n" + std::to_string(number);
  };
  std::string text;
  std::string expected;
  for (int line = 0; line < 120'000; ++line) {
    const std::string source = id();
    const std::string target = id();
    text += source + " " + target + (line == 70'000 ? " 0.5\r\n" : "\r\n");
    expected += (line == 0 ? "" : " ") + source + ">" + target + (line == 70'000 ? ":0.5" : ":1");
  }
  const Graph graph = read_text(text);
  EXPECT_TRUE(describe(graph) == expected);
  u32 next = 0;
  for (u64 index = 0; index < graph.edge_count(); ++index) {
    for (const u32 node : {graph.edge(index).source, graph.edge(index).target}) {
      ASSERT_LE(node, next);
      next += u32{node == next};
    }
  }
  EXPECT_EQ(next, graph.node_count());
  EXPECT_TRUE(is_refused(text + "7\n" + text + "8\n", {"edges.txt:120001: ", "\"7\""}));
  EXPECT_TRUE(is_refused(text + "1 2 1,5\n", {"edges.txt:120001: ", "on line 70001"}));
}

TEST(EdgeList, ALineEndAcrossTwoBlocksCountsOnce) {
  for (std::size_t length = (1U << 18U) - 3; length <= 1U << 18U; ++length) {
    EXPECT_TRUE(is_refused(std::string(length, '#') + "\r\n7\r\n", {"edges.txt:2: "}));
  }
}

TEST(EdgeList, ABadLineIsNamedByNumber) {
  EXPECT_TRUE(is_refused("# c\n1 2\n\n7\n", {"edges.txt:4: expected two node ids between blanks, found \"7\""}));
  EXPECT_TRUE(is_refused("7\n1 2\n2 3\n", {"edges.txt:1: "}));
  EXPECT_TRUE(is_refused("1 2\n3 # 4\n", {"edges.txt:2: "}));
  EXPECT_TRUE(is_refused("1 2\n3 4\0\0\n"sv, {"edges.txt:2: ", "zero byte"}));
  EXPECT_TRUE(is_refused("1 2 3 4\n2 3\n", {"edges.txt:2: ", "4 columns as on line 1", "--format"}));
}

TEST(EdgeList, AFileWithoutEdgesIsRefused) {
  EXPECT_TRUE(is_refused("", {"edges.txt: ", "empty"}));
  EXPECT_TRUE(is_refused("# nothing\n\n", {"at least one edge"}));
  EXPECT_TRUE(is_refused("source,target\n", {"at least one edge"}));
}

TEST(EdgeList, AnIdIsNeverCutOrDoubledSilently) {
  EXPECT_EQ(edges_in("New York\tBoston\nBoston\tNew York\n"), "New York>Boston Boston>New York");
  EXPECT_TRUE(is_refused("a b\nNew York b\n", {"edges.txt:2: ", "quotes"}));
  EXPECT_TRUE(is_refused("1 2.0\n2 3.0\n", {"edges.txt:2: ", "2 and 2.0"}));
  EXPECT_TRUE(is_refused("1 2\xC2\xA0\n", {"no-break"}));
}

TEST(EdgeList, WordsAfterTwoNamesGetAWarning) {
  EXPECT_THAT(warnings_for("New York Los Angeles\nSan Diego El Paso\n"),
              HasSubstr(R"(edges.txt:1: "New York Los Angeles" is read as an edge from "New" to "York")"));
  EXPECT_THAT(warnings_for("Gate 1 Gate 2 0.5\n"), HasSubstr("--source-column 1"));
  EXPECT_EQ(warnings_for("a b friend\n", {.source_column = "1", .target_column = "2"}), "");
  for (const char* text : {"1 2 likes\n", "a b -2\n", "a b 2020-01-01\n", "\"a b\" c road\n", "a\tb\troad\n",
                           "from to kind\na b road\n"}) {
    EXPECT_EQ(warnings_for(text), "") << text;
  }
}

TEST(EdgeList, ATupleIsNotCutIntoIds) {
  for (const char* text : {"(0, 0) (0, 1) {}\n(0, 1) (0, 2) {}\n", "(0, 0),(0, 1)\n", "(1, 2)\n(2, 3)\n"}) {
    EXPECT_TRUE(is_refused(text, {"edges.txt:1: ", "brackets"}));
  }
  EXPECT_EQ(edges_in("(0, 0)\t(0, 1)\t{}\n"), "(0, 0)>(0, 1)");
}

TEST(EdgeList, ACommentThatWouldBeAnEdgeGetsAWarning) {
  EXPECT_THAT(warnings_for("#1,2\n2,3\n3,4\n"), HasSubstr("edges.txt:1: \"#1,2\" is skipped"));
  EXPECT_THAT(warnings_for("#news #sport\na b\n"), HasSubstr("edges.txt:1: "));
  EXPECT_THAT(warnings_for("a b\n#news b\n"), HasSubstr("edges.txt:2: "));
  std::string many;
  for (int line = 0; line < 200'000; ++line) many += "1 2\n";
  EXPECT_THAT(warnings_for(many + "#3 4\n"), HasSubstr("edges.txt:200001: "));
  for (const char* text : {"# 1,2\n2,3\n", "#source,target\n1,2\n", "#write.py -v\na b\n", "1 2\n#the end\n#\n"}) {
    EXPECT_EQ(warnings_for(text), "") << text;
  }
}

TEST(EdgeList, NetworkXsAttributesAreReadAfterAnySeparator) {
  for (const std::string mark : {" ", ",", ";", "\t"}) {
    const std::string text =
        "a" + mark + "b" + mark + "{'Cost': 4, 'weight': 0.5, 'tags': [1, 2]}\nc" + mark + "d" + mark + "{}\n";
    EXPECT_EQ(edges_in(text), "a>b:0.5 c>d:1") << text;
    EXPECT_EQ(edges_in(text, {.weight_column = "cost"}), "a>b:4 c>d:1") << text;
    EXPECT_TRUE(is_refused(text, {"\"km\", for --weight-column"}, {.weight_column = "km"}));
  }
  EXPECT_EQ(edges_in("3 4 {}\n0 1 {}\n1 2 {}\n2 0 {}\n0 2 {}\n"), "3>4 0>1 1>2 2>0 0>2");
  EXPECT_EQ(edges_in("from,to,tags,weight\na,b,{},2\n"), "a>b:2");
  EXPECT_EQ(edges_in("1,2,{x},7\n2,3,{y},8\n", {.weight_column = "4"}), "1>2:7 2>3:8");
}

TEST(EdgeList, TheAttributeThatIsSpeltAsAskedIsTheWeight) {
  EXPECT_EQ(edges_in("a b {'Weight': 'heavy', 'weight': 2}\nb c {'Weight': 3}\n"), "a>b:2 b>c:3");
  EXPECT_EQ(edges_in("a b {'W': 100, 'w': 2}\n", {.weight_column = "w"}), "a>b:2");
  EXPECT_EQ(edges_in("a b {'w': 2, 'W': 100}\n", {.weight_column = "W"}), "a>b:100");
  EXPECT_EQ(edges_in("graph [ directed 1 node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 weight 2 Weight 9 ] ]"),
            "1>2:2");
}

TEST(EdgeList, AHeaderAboveAttributesIsNoEdgeAndKeepsTheirWeights) {
  for (const std::string header : {"source target {weight}\n", "source target\n", "# source target\n"}) {
    EXPECT_EQ(edges_in(header + "a b {'weight': 2}\nb c {}\n"), "a>b:2 b>c:1") << header;
    EXPECT_EQ(edges_in(header + "a b {'km': 3}\n", {.weight_column = "km"}), "a>b:3") << header;
  }
}

TEST(EdgeList, AWeightIsNotTakenForAMissingId) {
  for (const char* text : {"a\tb\t1\nTotal\t\t9\n", "a\tb\t1\n\tc\t2\n", "1\t2\t1\n3\t\t2\n", "1\t2\t1\n\t3\t2\n"}) {
    EXPECT_TRUE(is_refused(text, {"edges.txt:2: "}));
  }
}

}  // namespace
}  // namespace reprise::graph
