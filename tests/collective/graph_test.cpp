// Graphs over 1, 2... of the job's ranks, held against one device.

#include <gmock/gmock.h>
#include <mpi.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "distributed/algorithms.hpp"
#include "distributed/dealt_tiles.hpp"
#include "support/device_test.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::test {
namespace {

using distributed::Ranks;
using distributed::read_share;

class Distributed : public DeviceTest {
 protected:
  /// Calls `body` on the first rank, on the first two, and so on.
  void on_each_count(detail::FunctionRef<void(const Ranks&)> body) const {
    const Communicator all({.device = "reference"});
    for (u32 count = 1; count <= all.size(); ++count) {
      SCOPED_TRACE(std::to_string(count) + " ranks");
      MPI_Comm some = MPI_COMM_NULL;
      MPI_Comm_split(MPI_COMM_WORLD, all.rank() < count ? 0 : MPI_UNDEFINED, 0, &some);
      if (some != MPI_COMM_NULL) {
        body(Ranks(Communicator(some, {.device = device().info().name})));
        MPI_Comm_free(&some);
      }
      // The idle ranks sleep here, where MPI's own calls would spin.
      Ranks(all).together([] {});
    }
  }

  /// Each rank has a copy of its own.
  std::string file_with(const std::string& name, const std::string& text) const {
    folder_.write(name, text);
    return folder_.path() + "/" + name;
  }

  void expect_the_same_graph(const Ranks& ranks, const std::string& path) const {
    SCOPED_TRACE(path);
    const graph::Graph whole = graph::read(path);
    const distributed::Share share = read_share(ranks, path, {});
    const std::vector<u64> counts = ranks.all_gather(u64{share.edges.size()});
    const u64 first = std::accumulate(counts.begin(), counts.begin() + ranks.rank(), u64{0});
    EXPECT_EQ(share.edge_count, whole.edge_count());
    EXPECT_EQ(share.nodes.node_count(), whole.node_count());
    EXPECT_EQ(share.nodes.is_directed(), whole.is_directed());
    for (u64 index = 0; index < share.edges.size(); ++index) {
      ASSERT_EQ(share.edges[index], whole.edge(first + index));
      ASSERT_EQ(share.is_weighted ? share.weights[index] : 1, whole.weight(first + index));
    }
    const u32 last = whole.node_count() - 1;
    const std::optional<u32> found = find_node(ranks, share, whole.id(last));
    const std::optional<u32> stranger = find_node(ranks, share, "no such id");
    const std::string id = id_of(ranks, share, last);
    const graph::Graph named = named_nodes(ranks, share, path, {});
    if (ranks.rank() != 0) return;
    EXPECT_EQ(found, last);
    EXPECT_EQ(stranger, std::nullopt);
    EXPECT_EQ(id, whole.id(last));
    for (u32 node = 0; node < whole.node_count(); ++node) ASSERT_EQ(named.id(node), whole.id(node));
  }

  void expect_the_same_results(const Ranks& ranks, const std::string& path) const {
    SCOPED_TRACE(path);
    const distributed::Share share = read_share(ranks, path, {});
    const graph::PageRankOptions options{.weighted = share.is_weighted};
    const u32 source = share.nodes.node_count() / 2;
    const graph::PageRank ranked = distributed::pagerank(ranks, share, options, {});
    const graph::Components joined = distributed::components(ranks, share, {});
    const graph::Bfs searched = distributed::bfs(ranks, share, source, {}, {});
    if (ranks.rank() != 0) return;
    const graph::Graph whole = graph::read(path);
    const graph::PageRank alone = graph::pagerank(stream(), whole, options);
    EXPECT_EQ(ranked.iterations, alone.iterations);
    EXPECT_TRUE(ranked.ranks == alone.ranks);
    const graph::Components components = graph::components(stream(), whole);
    EXPECT_EQ(joined.count, components.count);
    EXPECT_TRUE(joined.labels == components.labels);
    const graph::Bfs bfs = graph::bfs(stream(), whole, source);
    EXPECT_TRUE(searched.distances == bfs.distances);
    EXPECT_TRUE(searched.parents == bfs.parents);
  }

 private:
  ScratchFolder folder_;
};
INSTANTIATE_TEST_SUITE_P(, Distributed, testing::ValuesIn(device_names()), name_of_instance);

TEST_P(Distributed, ResultsOnTheRealGraphsEqualOneDevicesToTheBit) {
  const char* data = std::getenv("REPRISE_TEST_DATA");
  if (data == nullptr) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "under CI, REPRISE_TEST_DATA must be set";
    GTEST_SKIP() << "REPRISE_TEST_DATA does not name the public graphs";
  }
  on_each_count([&](const Ranks& ranks) {
    for (const char* name : {"wiki-Vote.txt", "flights-airport.csv", "power.graph", "karate.graph", "football.gml",
                             "epl-2013-2014.graphml"}) {
      const std::string path = std::string(data) + "/graphs/real/" + name;
      expect_the_same_graph(ranks, path);
      expect_the_same_results(ranks, path);
    }
  });
}

TEST_P(Distributed, AHubIsCutAmongTheRanksAndLoopsAndParallelEdgesCountAsOnOne) {
  std::mt19937 random(1);
  std::string star = "% sym\n";
  for (u32 leaf = 1; leaf <= 140'000; ++leaf) star += "0 " + std::to_string(leaf) + "\n";
  std::string tangle = "% sym\n";
  for (u32 edge = 0; edge < 600; ++edge) {
    for (const u32 limit : {40, 300, 4}) tangle += std::to_string(random() % limit) + (limit == 4 ? ".5\n" : " ");
  }
  const std::string star_path = file_with("star.txt", star);
  const std::string tangle_path = file_with("tangle.txt", tangle);
  on_each_count([&](const Ranks& ranks) {
    expect_the_same_results(ranks, tangle_path);
    if (ranks.size() != 3) return;
    expect_the_same_graph(ranks, star_path);
    const distributed::Share share = read_share(ranks, star_path, {});
    const graph::Run run("pagerank", ranks.stream(), share.nodes, {});
    const std::vector<u32> steps = ranks.all_gather(deal_tiles(ranks, run, share, false).rows().tiles.back().end_step);
    EXPECT_LT(std::ranges::max(steps), 1.2 * std::ranges::min(steps));
    const graph::PageRank ranked = distributed::pagerank(ranks, share, {.iterations = 3}, {});
    if (ranks.rank() != 0) return;
    EXPECT_TRUE(ranked.ranks == graph::pagerank(stream(), graph::read(star_path), {.iterations = 3}).ranks);
  });
}

TEST_P(Distributed, AFileIsReadAsOneProcessReadsItWhereverItIsCut) {
  file_with("listed.v", "9\n3\n2\n1\n");
  file_with("unlisted.v", "9\n3\n2\n1\n");
  const std::vector<std::string> paths{
      file_with("one_line.txt", "a b"),
      file_with("returns.txt", "# a title that is longer than the rest\r\n1 2\r\n2 3\r3 4 2\r\n4 1\r\n"),
      file_with("signatures.txt", "a BZh\nBZh9 a\nBZh9 b\nBZh9 c\nBZh9 d\n"),
      file_with("quoted.csv", "source,target\na,b\n\"c\nd,e,f\ng\nh\ni\nj\nk\nl\",a\nb,c\n"),
      file_with("counted.txt", "3 5\n1 2\n2 3\n3 1\n1 3\n2 1\n"),
      file_with("commas.csv", "source;target;weight\na;b;1,425\nb;c;2\nc;d;3\nd;e;4\ne;a;0,5\n"),
      file_with("listed.e", "1 2\n2 3\n3 1\n1 3\n")};
  const std::vector<std::string> broken{
      file_with("short.txt", "1 2\r\n2 3\r\n3 4\r\n4 5\r\n5 6\r\n6\r\n7 8\r\n9\r\n"),
      file_with("twins.txt", "1 2\n2 3\n3 4\n4 5\n5 6\n6 1.0\n"),
      file_with("unseen.txt", "a b\nb c\nc d\nd e\ne f\nf a\xE2\x80\x8B\n"),
      file_with("unlisted.e", "1 2\n2 3\n3 1\n1 4\n"),
      file_with("marks.csv", "source;target;weight\na;b;1.5\nb;c;2\nc;d;3\nd;e;4\ne;a;0,5\n"),
      file_with("header.csv", "who,whom\na,b\nb,c\nc,d\nd,a\n")};
  on_each_count([&](const Ranks& ranks) {
    for (const std::string& path : paths) expect_the_same_graph(ranks, path);
    for (const std::string& path : broken) {
      std::string reason;
      try {
        (void)graph::read(path);
      } catch (const Error& error) {
        reason = std::string(error.what()).substr(path.rfind('/'));
      }
      EXPECT_TRUE(fails_with(ErrorCode::bad_file, {reason}, [&] { read_share(ranks, path, {}); })) << path;
    }
  });
}

}  // namespace
}  // namespace reprise::test
