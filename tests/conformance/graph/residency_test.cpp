#include <reprise/graph.hpp>

#include <thread>

#include "conformance/graph/sample_graphs.hpp"
#include "graph/run/device_loop.hpp"

namespace reprise::graph {
namespace {

using test::fails_with;

REPRISE_CONFORMANCE_SUITE(Residency);

template <class T>
std::vector<T> copy_of(std::span<const T> values) {
  return {values.begin(), values.end()};
}

Graph sample() { return skewed_graph(30, 200, Direction::directed, true); }

TEST_P(Residency, AViewGoesInOneBufferAndColdArraysOnlyWhenAskedFor) {
  const Graph graph = sample();
  const ResidentGraph resident(stream(), graph);
  const DeviceCsr csr = resident.csr({}, {.weights = true});
  EXPECT_EQ(stats_of(graph).buffers, 1U);
  EXPECT_EQ(stream().read(csr.offsets), copy_of(graph.array(Array::offsets)));
  EXPECT_EQ(stream().read(csr.neighbours), copy_of(graph.array(Array::neighbours)));
  EXPECT_EQ(stream().read(csr.weights), copy_of(graph.array<f32>(Array::weights)));
  EXPECT_FALSE(csr.arc_to_edge);

  const u64 before = stats_of(graph).bytes;
  EXPECT_EQ(stream().read(resident.csr({}, {.arc_to_edge = true}).arc_to_edge),
            copy_of(graph.array(Array::arc_to_edge)));
  EXPECT_EQ(stats_of(graph).bytes, before + 4 * graph.edge_count());
  EXPECT_EQ(stream().read(resident.array(Array::degree_order, {Orientation::in})),
            copy_of(graph.array(Array::degree_order, {Orientation::in})));
}

TEST_P(Residency, AbsentWeightsIdentityMapsAndAnUndirectedReverseTakeNoMemory) {
  const Graph sorted = Graph::from_edges(3, {{0, 1}, {1, 2}});
  const ResidentGraph resident(stream(), sorted);
  EXPECT_FALSE(resident.array<f32>(Array::weights));
  EXPECT_FALSE(resident.array(Array::edge_to_arc));
  EXPECT_EQ(stats_of(sorted).bytes, 0U);

  const Graph undirected = star(9, Direction::undirected);
  (void)ResidentGraph(stream(), undirected).csr();
  const u64 before = stats_of(undirected).uploaded_bytes;
  (void)ResidentGraph(stream(), undirected).csr({Orientation::in});
  EXPECT_EQ(stats_of(undirected).uploaded_bytes, before);
}

TEST_P(Residency, ASecondAlgorithmUploadsNothingThatTheFirstDid) {
  const Graph graph = sample();
  const auto uploaded_by = [&](auto&& algorithm) {
    const u64 before = stats_of(graph).uploaded_bytes;
    algorithm();
    return stats_of(graph).uploaded_bytes - before;
  };
  EXPECT_GT(uploaded_by([&] { degree(stream(), graph); }), 0U);
  EXPECT_EQ(uploaded_by([&] { weighted_degree(stream(), graph, {Orientation::out}); }), 4 * graph.edge_count());
  EXPECT_GT(uploaded_by([&] { pagerank(stream(), graph); }), 0U);
  EXPECT_EQ(uploaded_by([&] { pagerank(device().new_stream(), graph.with_columns({}), {.damping = 0.5}); }), 0U);
  EXPECT_EQ(stats_of(graph).uploaded_bytes, stats_of(graph).bytes);
}

TEST_P(Residency, ThreadsThatAskAtOnceUploadOnce) {
  const Graph graph = sample();
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] { (void)ResidentGraph(device().stream(), graph).array(Array::mates); });
    }
  }
  EXPECT_EQ(stats_of(graph).uploaded_bytes, 4 * graph.edge_count());
}

TEST_P(Residency, ASiblingUploadsOnlyTheColumnsThatItReplacedAndTakesThemWithIt) {
  const Graph first =
      star(1, Direction::directed)
          .with_columns({.nodes = {{"a", Column(std::vector<f32>{1, 2})}},
                         .edges = {{"b", Column(std::vector<i64>{3})}, {"c", Column(std::vector<std::string>{"x"})}}});
  const auto read_both = [&](const Graph& graph) {
    const ResidentGraph resident(stream(), graph);
    EXPECT_EQ(stream().read_value(resident.edge_column<i64>("b")), 3);
    return stream().read_value(resident.node_column<f32>("a"));
  };
  EXPECT_EQ(read_both(first), 1);
  EXPECT_EQ(read_both(first.with_columns({.nodes = {{"a", Column(std::vector<f32>{5, 6})}}})), 5);
  EXPECT_EQ(read_both(first), 1);
  EXPECT_EQ(stats_of(first).uploaded_bytes, 24U);
  EXPECT_EQ(stats_of(first).bytes, 16U);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"text"},
                         [&] { (void)ResidentGraph(stream(), first).edge_column<u8>("c"); }));
}

TEST_P(Residency, AnArrayOfTheSnapshotGoesWithItAndOneOfTheCallerDoesNot) {
  const Graph graph = sample();
  const u64 others = stats().bytes;
  int calls = 0;
  for (int turn = 0; turn < 2; ++turn) {
    const Buffer<const u32> labels =
        ResidentGraph(stream(), graph).register_array("labels", [&] { return std::vector<u32>(++calls, 7); });
    EXPECT_EQ(stream().read(labels), std::vector<u32>{7});
  }
  std::shared_ptr<const AnyBuffer> own = register_array(stream().upload({1.0, 2.0}));
  EXPECT_EQ(stats().bytes, others + 4 + 16);
  release(graph);
  EXPECT_EQ(stats().bytes, others + 16);
  own.reset();
  EXPECT_EQ(stats().bytes, others);
}

TEST_P(Residency, AReleaseWithWorkInFlightIsSafeAndLiveUsersLearnOfIt) {
  const Graph graph = sample();
  const ResidentGraph user(stream(), graph);
  const Values<u32> in_flight = degree(stream(), graph, {}, {.leave_on_device = true});
  release(graph.with_columns({}));
  EXPECT_EQ(stats_of(graph).bytes, 0U);
  EXPECT_TRUE(user.is_released());
  EXPECT_TRUE(fails_with(ErrorCode::disposed, {"csr", "released"}, [&] { (void)user.csr(); }));
  EXPECT_EQ(degree(stream(), graph), stream().read(in_flight.buffer()));
  EXPECT_TRUE(user.is_released());
}

TEST_P(Residency, DroppingTheLastHandleFreesTheMemory) {
  const auto live_bytes = [&] {
    stream().sync();
    return device().memory_stats().live_bytes;
  };
  const u64 before = live_bytes();
  const std::size_t snapshots = stats().snapshots.size();
  std::optional<Graph> sibling;
  {
    const Graph graph = sample();
    degree(stream(), graph);
    sibling = graph.with_columns({});
  }
  EXPECT_GT(live_bytes(), before);
  sibling.reset();
  EXPECT_EQ(live_bytes(), before);
  EXPECT_EQ(stats().snapshots.size(), snapshots);
}

TEST_P(Residency, WhatCannotUseWindowsIsTooLargeWithTheFigures) {
  const Graph graph = sample();
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"neighbours", "of 500 bytes", "800 bytes are needed"},
                         [&] { (void)ResidentGraph(stream(), graph, {.max_buffer_bytes = 500}).csr(); }));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"budget of 1000 bytes", "1124 bytes are needed"},
                         [&] { (void)ResidentGraph(stream(), graph, {.budget_bytes = 1000}).csr(); }));
  EXPECT_EQ(stats_of(graph).bytes, 0U);
}

TEST_P(Residency, TooManySnapshotsGiveOneWarning) {
  std::vector<Message> messages;
  stream().on_message([&](const Message& message) { messages.push_back(message); });
  warn_above_resident_snapshots(2);
  std::vector<Graph> graphs;
  for (std::size_t count = 1; count <= 5; ++count) {
    (void)ResidentGraph(stream(), graphs.emplace_back(sample())).csr();
    stream().sync();
    ASSERT_EQ(messages.size(), count > 2 ? 1U : 0U);
  }
  EXPECT_EQ(messages.front().kind, MessageKind::warning);
  EXPECT_TRUE(messages.front().text.starts_with("graph: 3 snapshots")) << messages.front().text;
}

TEST_P(Residency, TheWarningFollowsWhatEarlierLaunchesPrint) {
  const Kernel greet{"greet", [](Val<u32> number) { print("launch {}", number); }};
  std::vector<std::string> texts;
  stream().on_message([&](const Message& message) { texts.push_back(message.text.substr(0, 8)); });
  warn_above_resident_snapshots(0);
  stream().launch(greet, threads(1), 1);
  (void)ResidentGraph(stream(), sample()).csr();
  stream().launch(greet, threads(1), 2);
  stream().sync();
  EXPECT_EQ(texts, (std::vector<std::string>{"launch 1", "graph: 1", "launch 2"}));
}

TEST_P(Residency, ALoopTakesTheSameTurnsWholeInBatchesAndFromTheHost) {
  const Kernel halve{"halve", [](Span<const u32> from, Span<u32> to, Span<u32> flag) {
                       to[0] = from[0] / 2;
                       flag[0] = cast<u32>(from[0] > 3);
                     }};
  const auto turns_and_value = [&](const RunOptions& options, bool is_streamed, u32 max_turns) {
    const auto word = [&] { return stream().alloc<u32>(1); };
    const Buffer<u32> a = word(), b = word(), flag = word(), turns = word();
    const auto start = [&](const Stream& s) {
      s.fill(a, 1024U);
      s.fill(flag, 1U);
    };
    DeviceLoop(graph::Run("test", stream(), sample(), options), {max_turns, flag, swapping(a, b), turns, is_streamed},
               start, [&](const Stream& s) { s.launch(halve, threads(1), a, b, flag); })
        .run();
    return std::pair(stream().read_value(turns), stream().read_value(a));
  };
  const RunOptions watched{.progress = [](const Progress&) {}};
  for (const auto& [options, is_streamed] : {std::pair(RunOptions(), false), {watched, false}, {watched, true}}) {
    EXPECT_EQ(turns_and_value(options, is_streamed, 100), std::pair(10U, 1U));
    EXPECT_EQ(turns_and_value(options, is_streamed, 4), std::pair(4U, 64U));
  }
}

}  // namespace
}  // namespace reprise::graph
