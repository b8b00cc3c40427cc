#include <reprise/graph.hpp>

#include <random>

#include "support/device_test.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::graph {
namespace {

using namespace std::string_view_literals;
using test::fails_with;

Graph read_text(std::string_view text) { return read(test::ScratchFolder().write("edges.txt", text)); }

// As in "a>b b>c".
std::string edges_in(std::string_view text) {
  const Graph graph = read_text(text);
  std::string edges;
  for (u64 index = 0; index < graph.edge_count(); ++index) {
    edges += (index == 0 ? "" : " ") + graph.id(graph.edge(index).source) + ">" + graph.id(graph.edge(index).target);
  }
  return edges;
}

testing::AssertionResult is_refused(std::string_view text, std::initializer_list<std::string_view> fragments) {
  return fails_with(ErrorCode::bad_file, fragments, [&] { read_text(text); });
}

TEST(EdgeList, EveryWayOfSavingAFileGivesTheSameEdges) {
  for (const std::string_view text :
       {"1 2\n2 3\n", "1 2\n2 3", "1\t2\r\n2\t3\r\n", "1 2\r2 3\r", "\xEF\xBB\xBF\x31 2\n\xEF\xBB\xBF\x32 3\n",
        "# a, b\n% c\n\n  1   2  \n \t\n\t2 \t 3 # d\n", "1 2 0.5 1700\n2 3 -1e3 1800\n", "1 2 0,5\n2 3 1,5\n",
        "1 2 0.5\n2 3\n", "1 2 {}\n2 3 {'weight': 4, 'kind': 'x'}\n", "1\t2\tlikes\n2\t3\tworks with\n",
        "1 2\t7\n2\t3 8\n"}) {
    EXPECT_EQ(edges_in(text), "1>2 2>3") << text;
  }
}

TEST(EdgeList, IdsKeepTheirSpelling) {
  EXPECT_EQ(edges_in("18446744073709551615 -5\n007 7\nC# Zürich\nWashington,_D.C. %20\n"),
            "18446744073709551615>-5 007>7 C#>Zürich Washington,_D.C.>%20");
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

TEST(EdgeList, ALongFileOfAllKindsOfIdReadsBackExactly) {
  std::mt19937 random(1);
  const auto id = [&] {
    const u64 number = random() % 9000;
    return number % 3 == 0   ? std::to_string(number)
           : number % 3 == 1 ? std::to_string(number << 40U)
                             : "n" + std::to_string(number);
  };
  std::string text;
  std::string expected;
  for (int line = 0; line < 40'000; ++line) {
    const std::string source = id();
    const std::string target = id();
    text += source + " " + target + "\r\n";
    expected += (line == 0 ? "" : " ") + source + ">" + target;
  }
  EXPECT_TRUE(edges_in(text) == expected);
  EXPECT_LE(read_text(text).node_count(), 9000U);
}

TEST(EdgeList, ALineEndAcrossTwoChunksCountsOnce) {
  for (std::size_t length = (1U << 18U) - 3; length <= 1U << 18U; ++length) {
    EXPECT_TRUE(is_refused(std::string(length, '#') + "\r\n7\r\n", {"edges.txt:2: "}));
  }
}

TEST(EdgeList, ABadLineIsNamedByNumber) {
  EXPECT_TRUE(is_refused("# c\n1 2\n\n7\n", {"edges.txt:4: expected two node ids between blanks, found \"7\""}));
  EXPECT_TRUE(is_refused("1 2\n3 # 4\n", {"edges.txt:2: "}));
  EXPECT_TRUE(is_refused("1 2\n3 4\0\0\n"sv, {"edges.txt:2: ", "zero byte"}));
}

TEST(EdgeList, AFileWithoutEdgesIsRefused) {
  EXPECT_TRUE(is_refused("", {"edges.txt: ", "empty"}));
  EXPECT_TRUE(is_refused("# nothing\n\n", {"at least one edge"}));
}

TEST(EdgeList, AFileThatCannotBeReadGivesTheReason) {
  const test::ScratchFolder folder;
  EXPECT_TRUE(
      fails_with(ErrorCode::bad_file, {"none.txt", "No such file"}, [&] { read(folder.path() + "/none.txt"); }));
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"directory"}, [&] { read(folder.path()); }));
}

TEST(EdgeList, OtherFormatsAreNamedAndNotMisread) {
  for (const char* csv : {"1,2\n", "1;2\n", "1, 2\n2, 3\n", "1 , 2\n", "New York,Boston\n", "1,2,2020-01-01 10:00\n"}) {
    EXPECT_TRUE(is_refused(csv, {"edges.txt:1: ", "CSV"})) << csv;
  }
  EXPECT_TRUE(is_refused("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 1\n", {"Matrix Market"}));
  EXPECT_TRUE(is_refused("p sp 2 1\na 1 2 7\n", {"DIMACS"}));
  EXPECT_TRUE(is_refused("<?xml version=\"1.0\"?>\n", {"XML"}));
  EXPECT_TRUE(is_refused("\x1F\x8B\x08 x\n", {"gzip"}));
  EXPECT_TRUE(is_refused("\xFF\xFE\x31\0 \0\x32\0"sv, {"UTF-16"}));
  EXPECT_TRUE(is_refused("1 2 3 4\n2 3\n", {"edges.txt:2: ", "4 columns as on line 1"}));
}

TEST(EdgeList, AHeadingIsNotTakenForAnEdge) {
  for (const char* text : {"Source\tTarget\na\tb\n", "voter candidate\n1 2\n2 3\n", "My little graph\n1 2\n"}) {
    EXPECT_TRUE(is_refused(text, {"edges.txt:1: ", "heading"})) << text;
  }
  EXPECT_EQ(edges_in("a b\n1 2\n2 a\n"), "a>b 1>2 2>a");
}

TEST(EdgeList, AnIdIsNeverCutOrDoubledSilently) {
  for (const char* text : {"New York\tBoston\n", "Boston\tNew York\n", "\"New York\" Boston\n", "a b\nNew York b\n"}) {
    EXPECT_TRUE(is_refused(text, {"contain a space"})) << text;
  }
  EXPECT_TRUE(is_refused("1 2.0\n2 3.0\n", {"edges.txt:2: ", "2 and 2.0"}));
  EXPECT_TRUE(is_refused("1 2\xC2\xA0\n", {"no-break"}));
}

TEST(EdgeList, AWeightIsNotTakenForAMissingId) {
  for (const char* text : {"a\tb\t1\nTotal\t\t9\n", "a\tb\t1\n\tc\t2\n", "My report\t\t\na\tb\t1\n"}) {
    EXPECT_TRUE(is_refused(text, {"edges.txt:2: ", "columns as on line 1"})) << text;
  }
}

}  // namespace
}  // namespace reprise::graph
