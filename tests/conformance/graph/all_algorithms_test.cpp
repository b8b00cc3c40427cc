// What every algorithm promises alike.

#include <reprise/graph.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "conformance/graph/sample_graphs.hpp"

namespace reprise::graph {
namespace {

using test::fails_with;

REPRISE_CONFORMANCE_SUITE(EveryAlgorithm);

struct Call {
  const char* name;
  /// Gives whether the result is on the device.
  std::function<bool(const Stream&, const Graph&, const RunOptions&)> run;
};

std::vector<Call> all_calls() {
  const auto call = [](const char* name, auto values) {
    return Call{name,
                [=](const Stream& s, const Graph& g, const RunOptions& r) { return values(s, g, r).is_on_device(); }};
  };
  using S = const Stream&;
  using G = const Graph&;
  using R = const RunOptions&;
  return {
      call("degree", [](S s, G g, R r) { return degree(s, g, {}, r); }),
      call("weighted_degree", [](S s, G g, R r) { return weighted_degree(s, g, {}, r); }),
      call("pagerank", [](S s, G g, R r) { return pagerank(s, g, {.iterations = 1}, r).ranks; }),
      call("eigenvector", [](S s, G g, R r) { return eigenvector(s, g, {.tolerance = 1}, r).centralities; }),
      call("katz", [](S s, G g, R r) { return katz(s, g, {.tolerance = 2}, r).centralities; }),
      call("hits", [](S s, G g, R r) { return hits(s, g, {.tolerance = 2}, r).hubs; }),
      call("bfs", [](S s, G g, R r) { return bfs(s, g, 0, {}, r).distances; }),
      call("sssp", [](S s, G g, R r) { return sssp(s, g, 0, {}, r).distances; }),
      call("bellman_ford", [](S s, G g, R r) { return bellman_ford(s, g, 0, {}, r).distances; }),
      call("apsp", [](S s, G g, R r) { return apsp(s, g, {}, r); }),
      call("closeness", [](S s, G g, R r) { return closeness(s, g, {}, r); }),
      call("betweenness", [](S s, G g, R r) { return betweenness(s, g, {}, r).scores; }),
      call("edge_betweenness", [](S s, G g, R r) { return edge_betweenness(s, g, {}, r).scores; }),
      call("weak components", [](S s, G g, R r) { return components(s, g, {}, r).labels; }),
      call("strong components", [](S s, G g, R r) { return components(s, g, {.strong = true}, r).labels; }),
      call("triangles", [](S s, G g, R r) { return triangles(s, g, r).counts; }),
      call("clustering", [](S s, G g, R r) { return clustering(s, g, {}, r).coefficients; }),
      call("kcore", [](S s, G g, R r) { return kcore(s, g, r).numbers; }),
      call("mst", [](S s, G g, R r) { return mst(s, g, {}, r).edges; }),
      call("label_propagation", [](S s, G g, R r) { return label_propagation(s, g, {}, r).labels; }),
      call("louvain", [](S s, G g, R r) { return louvain(s, g, {.max_levels = 1}, r).communities; }),
      call("layout", [](S s, G g, R r) { return layout(s, g, {.steps = 1}, r); }),
  };
}

Graph small_graph(Direction direction) {
  return Graph::from_edges(6, {{2, 0}, {0, 1}, {1, 2}, {2, 3}, {3, 3}, {0, 1}, {4, 3}}, direction,
                           {1, 2, 3, 1, 2, 3, 1});
}

TEST_P(EveryAlgorithm, UploadsNothingThatAnotherDid) {
  const std::vector<Call> calls = all_calls();
  for (const Direction direction : kDirections) {
    const Graph graph = small_graph(direction);
    const auto bytes_uploaded_by = [&](const Call& call, const Graph& given) {
      const u64 before = stats_of(graph).uploaded_bytes;
      call.run(stream(), given, {});
      return stats_of(graph).uploaded_bytes - before;
    };
    for (const Call& call : calls) call.run(stream(), graph, {});
    // All that ever went is still there, so nothing went twice.
    EXPECT_GT(stats_of(graph).bytes, 0U);
    EXPECT_EQ(stats_of(graph).uploaded_bytes, stats_of(graph).bytes);
    for (const Call& call : calls) EXPECT_EQ(bytes_uploaded_by(call, graph.with_columns({})), 0U) << call.name;
  }
}

TEST_P(EveryAlgorithm, FindsWhatOneOfItsKindHasUploaded) {
  const std::vector<Call> calls = all_calls();
  for (const auto& [first, second] : {std::pair<std::string_view, std::string_view>{"eigenvector", "katz"},
                                      {"eigenvector", "pagerank"},
                                      {"sssp", "bellman_ford"},
                                      {"sssp", "degree"},
                                      {"label_propagation", "degree"},
                                      {"edge_betweenness", "betweenness"},
                                      {"clustering", "triangles"}}) {
    const Graph graph = small_graph(Direction::undirected);
    std::ranges::find(calls, first, &Call::name)->run(stream(), graph, {});
    const u64 before = stats_of(graph).uploaded_bytes;
    std::ranges::find(calls, second, &Call::name)->run(stream(), graph, {});
    EXPECT_EQ(stats_of(graph).uploaded_bytes, before) << second << " after " << first;
  }
}

TEST_P(EveryAlgorithm, ReportsProgressCanStayOnTheDeviceAndStopsOnRequest) {
  const Graph graph = small_graph(Direction::directed);
  for (const Call& call : all_calls()) {
    u32 reports = 0;
    EXPECT_TRUE(call.run(stream(), graph, {.progress = [&](const Progress&) { ++reports; }, .leave_on_device = true}))
        << call.name;
    EXPECT_GT(reports, 0U) << call.name;
    std::stop_source source;
    const RunOptions stopped{.progress = [&](const Progress&) { source.request_stop(); }, .stop = source.get_token()};
    EXPECT_TRUE(fails_with(ErrorCode::cancelled, {}, [&] { call.run(stream(), graph, stopped); })) << call.name;
  }
}

TEST_P(EveryAlgorithm, SaysWhenTheGraphIsPastTheBudget) {
  for (const Call& call : all_calls()) {
    EXPECT_TRUE(fails_with(ErrorCode::too_large, {"7 bytes"}, [&] {
      call.run(stream(), small_graph(Direction::directed), {.limits = {.budget_bytes = 7}});
    })) << call.name;
  }
}

TEST_P(EveryAlgorithm, CountsItsWorkingMemoryAgainstTheBudget) {
  for (const Call& call : all_calls()) {
    const Graph graph = small_graph(Direction::directed);
    call.run(stream(), graph, {});
    const u64 resident_bytes = stats_of(graph).bytes;
    EXPECT_TRUE(fails_with(ErrorCode::too_large, {"working memory", std::to_string(resident_bytes)}, [&] {
      call.run(stream(), graph, {.limits = {.budget_bytes = resident_bytes}});
    })) << call.name;
    // What the callback allocates is the caller's own.
    const auto allocate = [&](const Progress&) { static_cast<void>(stream().alloc<u8>(2'000'000)); };
    call.run(stream(), graph, {.progress = allocate, .limits = {.budget_bytes = 1'000'000}});
  }
  stream().sync();
}

TEST_P(EveryAlgorithm, ThatRunsInWindowsLeavesRoomForItsWorkingMemory) {
  constexpr u64 kBudgetBytes = 100'000;
  // The pool rounds each buffer up.
  constexpr u64 kRoundingBytes = 4096;
  const Device fresh = Device::open(device().info().name, {.staging_slots = 5});
  const u64 before_bytes = fresh.memory_stats().live_bytes;
  const std::vector<Call> calls = all_calls();
  for (const std::string_view name : {"degree", "pagerank", "weak components"}) {
    const Graph graph = skewed_graph(2500, 20'000, Direction::directed);
    std::ranges::find(calls, name, &Call::name)->run(fresh.stream(), graph, {.limits = {.budget_bytes = kBudgetBytes}});
    EXPECT_LE(fresh.memory_stats().peak_bytes - before_bytes, kBudgetBytes + kRoundingBytes) << name;
  }
  fresh.close();
}

}  // namespace
}  // namespace reprise::graph
