#include "graph/io/reading.hpp"

namespace reprise::graph {
namespace {

TEST(Csv, EveryWayOfSavingAFileGivesTheSameGraph) {
  for (const std::string_view text : {
           "source,target,weight\nNew York,C#,0.5\nC#,b,2\n",
           "New York,C#,0.5\nC#,b,2",
           "\xEF\xBB\xBFSOURCE;Target;Weight\r\nNew York;C#;0,5\r\n\r\n;;\r\nC#;b;2\r\n",
           "New York;C#;0,5\nC#;b;2\n",
           "From Node\tTo Node\tCost\nNew York\tC#\t0.5\nC#\tb\t2\n",
           "src|dst|count\nNew York|C#|0.5\nC#|b|2\n",
           "\"from\",\"to\",\"weight\"\n\"New York\",\"C#\",\"0,5\"\n\"C#\",\"b\",\"2\"\n",
           "source , target , weight,\n New York , C# , 0.5,\nC#, \"b\" , 2,\n",
           "Flights, from A to B, in 2008, by count\n\norigin,destination,count\nNew York,C#,0.5\nC#,b,2\n",
           "Flights,,\n,,\norigin,destination,count\nNew York,C#,0.5\nC#,b,2\n",
           "Flights\nNew York,C#,0.5\nC#,b,2\n",
           "sep=;\nsource;target;weight\nNew York;C#;0,5\nC#;b;2\n",
           ",weight,year,target_id,source_id\n0,0.5,1999,C#,New York\n1,2,,b,C#\n",
           "city,language,rating\nNew York,C#,0.5\nC#,b,2\n",
           "# a note, with commas, here\n# weight, source, target\n0.5,New York,C#\n#gone\n2,C#,b\n",
           "source,target,weight\nNew York,C#,0.5\nsource,target,weight\nC#,b,2\n",
       }) {
    EXPECT_EQ(edges_in(text), "New York>C#:0.5 C#>b:2") << text;
  }
}

TEST(Csv, ANameMayStartWithAMarkUnlessIdsAreNumbers) {
  EXPECT_EQ(edges_in("source,target\n#news,#sport\n# a note\n%x,#news\n"), "#news>#sport %x>#news");
  EXPECT_EQ(edges_in("#news,#sport\n#sport,#art\n"), "#news>#sport #sport>#art");
  EXPECT_EQ(edges_in("1,2\n#5,6\n2,3\n"), "1>2 2>3");
}

TEST(Csv, QuotesHoldSeparatorsQuotesAndLineEnds) {
  EXPECT_EQ(edges_in("source,target\n\"a,b\",\"say \"\"hi\"\"\"\n\"x\ny\",5\" disk\n"), "a,b>say \"hi\" x\ny>5\" disk");
  EXPECT_TRUE(is_refused("source,target\n\"x\r\ny\",b\nc\n", {"edges.txt:4: "}));
  EXPECT_TRUE(is_refused("source,target\na,b\nc,\"d\ne,f\n", {"edges.txt:3: ", "closing quote"}));
  EXPECT_TRUE(is_refused("source,target\na,b\n\"c\"d,e\n", {"edges.txt:3: ", "after the closing quote"}));
}

TEST(Csv, AHeaderInACommentMayHaveDoubledQuotes) {
  const std::string text = "# source,target,\"the \"\"true\"\" length in metres\"\n1,2,5\n2,3,7\n";
  EXPECT_EQ(edges_in(text, {.weight_column = "the \"true\" length in metres"}), "1>2:5 2>3:7");
}

TEST(Csv, AQuotedFieldMayCrossBlocks) {
  std::string note;
  for (int line = 0; line < 90'000; ++line) note += "x,y,\"\"z\n";
  const std::string text = "source,target,note\na,b,\"" + note + "\"\nb,c,\n";
  EXPECT_EQ(edges_in(text), "a>b b>c");
  EXPECT_TRUE(is_refused(text + "d\n", {"edges.txt:90004: "}));
}

TEST(Csv, OtherColumnsAreKeptWithTheirTypes) {
  const char* text = "source;target;year;share;zip;kind\na;b;1999;0,5;007;x\nb;c;;2;12;y\n";
  const Graph graph = read_text(text);
  EXPECT_FALSE(graph.is_weighted());
  EXPECT_EQ(graph.edge_column("year").values<i64>()[0], 1999);
  EXPECT_FALSE(graph.edge_column("year").has_value(1));
  EXPECT_EQ(graph.edge_column("share").values<f64>()[0], 0.5);
  EXPECT_EQ(graph.edge_column("zip").values<std::string>()[0], "007");
  EXPECT_EQ(graph.edge_column("kind").values<std::string>()[1], "y");
  EXPECT_TRUE(read_text(text, {.with_columns = false}).columns().edges.empty());
}

TEST(Csv, ColumnsThatAreInDoubtAreAskedFor) {
  const char* calls = "id,caller,callee,minutes\n1,7,8,3\n2,8,9,4\n";
  EXPECT_TRUE(is_refused(calls, {"edges.txt:1: ", "--source-column", "--target-column"}));
  EXPECT_EQ(edges_in(calls, {.source_column = "Caller", .target_column = "3", .weight_column = "minutes"}),
            "7>8:3 8>9:4");
  EXPECT_TRUE(is_refused(calls, {"\"callr\"", "--source-column"}, {.source_column = "callr", .target_column = "3"}));
  EXPECT_TRUE(is_refused(calls, {"its own", "--target-column"}, {.source_column = "2", .target_column = "caller"}));
  EXPECT_TRUE(is_refused("source,weight\na,1\nb,2\n", {"--target-column"}));
  EXPECT_TRUE(is_refused("from,to,cost,distance\na,b,1,2\n", {"\"cost\"", "\"distance\"", "--weight-column"}));
  EXPECT_EQ(edges_in("start,end,source,target,weight,cost\n1,2,a,b,3,4\n"), "a>b:3");
}

TEST(Csv, GephisColumnOfTypesGivesTheDirection) {
  const std::string text = "Source,Target,Type\na,b,Undirected\nb,c,undirected\n";
  EXPECT_EQ(edges_in(text), "a-b b-c");
  EXPECT_EQ(edges_in(text, {.direction = Direction::directed}), "a>b b>c");
  EXPECT_TRUE(is_refused(text + "c,d,Directed\n", {"edges.txt:4: ", "\"Type\"", "--undirected"}));
  EXPECT_EQ(edges_in(text + "c,d,Directed\n", {.direction = Direction::undirected}), "a-b b-c c-d");
  EXPECT_EQ(edges_in("source,target,type\na,b,undirected\nb,c,rail\n"), "a>b b>c");
}

TEST(Csv, ADenseMatrixIsNotTakenForEdges) {
  const auto ones = [](int side) {
    std::string row = "1";
    for (int column = 1; column < side; ++column) row += ",1";
    std::string text;
    for (int line = 0; line < side; ++line) text += row + "\n";
    return text;
  };
  const std::string small = "0,1,1\n1,0,0\n1,0,0\n";
  for (const std::string& text : {small, ones(5), ones(300)}) EXPECT_TRUE(is_refused(text, {"dense matrix"}));
  EXPECT_EQ(edges_in(small, {.source_column = "1", .target_column = "2"}), "0>1:1 1>0:0 1>0:0");
  EXPECT_EQ(edges_in("1,2,3\n2,3,4\n3,4,5\n"), "1>2:3 2>3:4 3>4:5");
}

TEST(Csv, EdgesWithManyFeaturesAreNotTakenForAMatrix) {
  std::string features;
  for (int column = 0; column < 64; ++column) features += ",0.25";
  EXPECT_EQ(edges_in("1,2" + features + "\n2,3" + features + "\n"), "1>2:0.25 2>3:0.25");
}

TEST(Csv, WhatStandsBetweenTheEndsIsNotTakenForANode) {
  for (const char* text : {"a -> b\nb -> c\n", "a,--,b\nb,--,c\n", "a\tknows\tb\nb\tlikes\tc\n"}) {
    EXPECT_TRUE(is_refused(text, {"edges.txt:1: ", "--target-column 3"}));
    EXPECT_EQ(edges_in(text, {.source_column = "1", .target_column = "3", .has_header = false}), "a>b b>c");
  }
  EXPECT_TRUE(is_refused("1 pp 2\n3 pp 4\n", {"--target-column 3"}, {}, "cells.sif"));
  EXPECT_TRUE(is_refused("1: 2 3\n2: 3\n", {"colons", "adjacency-list"}));
  EXPECT_EQ(edges_in("a b friend\nb c a\n"), "a>b b>c");
}

TEST(Csv, AFirstRowOfWordsThatNeverRecurMayBeAHeader) {
  const char* text = "person,friend\nann,bob\nbob,cy\n";
  EXPECT_TRUE(is_refused(text, {"edges.txt:1: ", "may be a header", "--no-header"}));
  EXPECT_EQ(edges_in(text, {.has_header = true}), "ann>bob bob>cy");
  EXPECT_EQ(edges_in(text, {.has_header = false}), "person>friend ann>bob bob>cy");
  EXPECT_EQ(edges_in(text, {.source_column = "friend"}), "bob>ann cy>bob");
  EXPECT_EQ(edges_in("ann,bob\nbob,cy\n"), "ann>bob bob>cy");
}

TEST(Csv, AMarkThatMayStandBetweenThousandsIsNotGuessed) {
  EXPECT_TRUE(is_refused("a;b;853\nb;c;1,425\n", {"edges.txt:2: ", "\"1,425\"", "--decimal-mark"}));
  EXPECT_TRUE(is_refused("a;b;853\nb;c;1.425\n", {"edges.txt:2: ", "--decimal-mark"}));
  EXPECT_TRUE(is_refused("a;b;0,5\nb;c;1.425\n", {"edges.txt:2: ", "on line 1"}));
  EXPECT_TRUE(is_refused("a;b;1\nb;c;1.425,5\n", {"edges.txt:2: ", "--decimal-mark"}));
  EXPECT_EQ(edges_in("a;b;1,425\nb;c;0,5\n"), "a>b:1.425 b>c:0.5");
  EXPECT_EQ(edges_in("a,b,1.425\n"), "a>b:1.425");
  EXPECT_EQ(edges_in("a;b;1,425\nb;c;1,000.5\n", {.decimal_mark = DecimalMark::point}), "a>b:1425 b>c:1000.5");
  EXPECT_EQ(edges_in("a;b;1,425\nb;c;1.000,5\n", {.decimal_mark = DecimalMark::comma}), "a>b:1.425 b>c:1000.5");
  EXPECT_TRUE(is_refused("a;b;0,5\n", {"edges.txt:1: "}, {.decimal_mark = DecimalMark::point}));
}

TEST(Csv, IdsThatLookAlikeStayApartWithAWarning) {
  const auto warning_for = [](const std::string& id) {
    std::string warning;
    const ReadOptions options{.on_warning = [&](const std::string& text) { warning += text; }};
    EXPECT_EQ(read_text("from,to\nNew York,b\nb," + id + "\n", options).node_count(), 3U);
    return warning;
  };
  for (const std::string id :
       {"new york", "NEW YORK", "New\xC2\xA0York", "New  York", "New York.", "\uFF2Eew\u3000York"}) {
    EXPECT_TRUE(warning_for(id).ends_with("\"New York\" and \"" + id + "\" look alike, and are two nodes")) << id;
  }
  EXPECT_EQ(warning_for("Newark"), "");
}

TEST(Csv, AnAccentThatIsEncodedInTwoWaysGetsAWarning) {
  const auto is_warned_of = [](const std::string& text, Format format) {
    bool is_warned = false;
    edges_in(text, {.format = format, .on_warning = [&](const std::string&) { is_warned = true; }});
    return is_warned;
  };
  EXPECT_TRUE(is_warned_of("from,to\nChlo\u00E9,Chloe\u0301\n", Format::csv));
  EXPECT_TRUE(is_warned_of("Vie\u0323\u0302t a Vi\u1EC7t\n", Format::adjacency_list));
  EXPECT_FALSE(is_warned_of("from,to\nChlo\u00E9,Chlo\u00E8\nChloe,Zoe\u0308\n", Format::csv));
}

TEST(Csv, BetweenTabsCellsBesideNumberedNodesMayHaveSpacesOrBeEmpty) {
  EXPECT_EQ(edges_in("from\tto\tnote\tweight\n1\t2\tfriend of\t1\n2\t3\t\t2\n"), "1>2:1 2>3:2");
}

TEST(Csv, ABrokenRowIsNamed) {
  EXPECT_TRUE(is_refused("from,to,weight\na,b,1\nb,c,n/a\n",
                         {"edges.txt:3: expected a number in column \"weight\", found \"n/a\""}));
  EXPECT_TRUE(is_refused("from,to,weight\na,b,\n", {"edges.txt:2: ", "a number"}));
  EXPECT_TRUE(is_refused("from,to,weight\na,b,1\nTotal,,1\n", {"edges.txt:3: ", "id in column \"to\""}));
  EXPECT_TRUE(is_refused("from,to,weight\na,b,1\nb,c,0,5\n", {"edges.txt:3: ", "3 columns as on line 1"}));
  EXPECT_TRUE(is_refused("from,to,weight\na,b,1\nb,c", {"edges.txt:3: "}));
  EXPECT_TRUE(is_refused("ann,\nann,bob\nbob,cy\n", {"edges.txt:1: "}));
}

}  // namespace
}  // namespace reprise::graph
