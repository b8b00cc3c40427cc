// The public files, against figures that NetworkX computed.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <reprise/graph.hpp>

#include "conformance/graph/sample_graphs.hpp"

namespace reprise::graph {
namespace {

void expect_the_figures(const Stream& stream, const Graph& graph, const nlohmann::json& expected) {
  EXPECT_EQ(graph.node_count(), expected["nodes"].get<u32>());
  EXPECT_EQ(graph.edge_count(), expected["edges"].get<u64>());
  EXPECT_EQ(graph.is_directed(), expected["directed"].get<bool>());
  u64 self_loops = 0;
  std::vector<u64> pairs;
  for (u64 index = 0; index < graph.edge_count(); ++index) {
    auto [source, target] = graph.edge(index);
    self_loops += u64{source == target};
    if (!graph.is_directed() && source > target) std::swap(source, target);
    pairs.push_back(u64{source} << 32U | target);
  }
  std::ranges::sort(pairs);
  EXPECT_EQ(std::ranges::unique(pairs).size(), expected["duplicate_edges"].get<u64>());
  EXPECT_EQ(self_loops, expected["self_loops"].get<u64>());
  EXPECT_EQ(graph.array(Array::neighbours, {Orientation::both, true}).size(),
            2 * expected["simple_undirected_edges"].get<u64>());
  const PageRank result = pagerank(stream, graph);
  for (const nlohmann::json& top : expected["pagerank_top5"]) {
    const std::string id = top["node"].is_string() ? top["node"].get<std::string>() : top["node"].dump();
    EXPECT_NEAR(result.ranks[graph.find(id).value()], top["value"].get<f64>(), 1e-4 * top["value"].get<f64>()) << id;
  }
}

class PublishedFiles : public PublishedGraphs {};
INSTANTIATE_TEST_SUITE_P(, PublishedFiles, testing::ValuesIn(test::device_names()), test::name_of_instance);

TEST_P(PublishedFiles, EachHasItsFiguresOrIsRefusedForItsReason) {
  const nlohmann::json expected = nlohmann::json::parse(std::ifstream(graphs_ + "expected.json"));
  std::size_t count = 0;
  for (const char* folder : {"formats", "real"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(graphs_ + folder)) {
      if (!entry.is_regular_file()) continue;
      const std::string name = entry.path().string().substr(graphs_.size());
      SCOPED_TRACE(name);
      ++count;
      if (expected["graphs"].contains(name)) {
        expect_the_figures(stream(), read(graphs_ + name), expected["graphs"][name]);
        continue;
      }
      const bool is_dense = expected["matrices_that_are_not_graphs"].at(name)["layout"] == "array";
      EXPECT_TRUE(
          test::fails_with(ErrorCode::bad_file, {is_dense ? "dense" : "square"}, [&] { read(graphs_ + name); }));
    }
  }
  EXPECT_EQ(count, expected["graphs"].size() + expected["matrices_that_are_not_graphs"].size());
}

TEST(PublishedFile, HasItsWeightsAndColumns) {
  const std::string graphs = published_graphs();
  if (graphs.empty()) return;
  EXPECT_EQ(read(graphs + "real/flights-airport.csv").weight(0), 853);
  EXPECT_EQ(read(graphs + "real/football.gml").node_column("label").values<std::string>()[1], "FloridaState");
  EXPECT_EQ(read(graphs + "real/epl-2013-2014.graphml").node_column("founded").values<i64>()[1], 1886);
  EXPECT_EQ(read(graphs + "formats/graphml/tinkerpop-modern.xml").weight(2), 0.4F);
  EXPECT_EQ(read(graphs + "formats/gapbs/4w.graph").weight(0), 19);
  EXPECT_EQ(read(graphs + "formats/metis/test.mgraph").node_column("weight_2").values<i64>()[7], 8);
  EXPECT_EQ(read(graphs + "formats/matrix-market/matrix_int64.mtx").weight(1), 0x1p63F);
}

}  // namespace
}  // namespace reprise::graph
