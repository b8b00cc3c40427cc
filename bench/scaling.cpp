// scaling SCALE: the time and the traffic of an iteration of PageRank on the Graph500 graph of 2^SCALE nodes, on all
// the job's ranks. One rank runs as one process does. bench/scaling.py starts it.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <limits>
#include <vector>

#include "cli/bench/kronecker.hpp"
#include "distributed/dealt_tiles.hpp"
#include "graph/algorithms/pagerank.hpp"

namespace {

using namespace reprise;

constexpr u32 kIterations = 20;
constexpr u32 kRuns = 9;

distributed::Share share_of(const distributed::Ranks& ranks, const graph::Graph& whole) {
  const std::vector<graph::Edge>& edges = graph::edges_of(whole).edges;
  const auto place = [&](u64 rank) { return edges.begin() + static_cast<i64>(edges.size() * rank / ranks.size()); };
  return {.nodes = graph::Graph::from_edges(whole.node_count(), {}, graph::Direction::undirected),
          .edge_count = edges.size(),
          .edges = {place(ranks.rank()), place(ranks.rank() + 1)}};
}

}  // namespace

int main(int count, char** words) {
  const long scale = count == 2 ? std::strtol(words[1], nullptr, 10) : 0;
  if (scale < 4 || scale > 26) return fmt::print(stderr, "usage: scaling SCALE, from 4 to 26\n"), 2;
  const distributed::Ranks ranks{Communicator()};
  const graph::Graph whole = cli::kronecker(static_cast<u32>(scale));
  const graph::Run run("pagerank", ranks.stream(), ranks.size() == 1 ? whole : share_of(ranks, whole).nodes, {});
  const graph::IncomingSums sums = ranks.size() == 1
                                       ? graph::IncomingSums(run, graph::ArcWeights::none)
                                       : distributed::deal_tiles(ranks, run, share_of(ranks, whole), false);
  const graph::PageRankSolver solver(sums,
                                     {.tolerance = std::numeric_limits<f32>::min(), .max_iterations = kIterations});

  const f32 change = solver.solve().change;
  const u64 received_bytes = ranks.communicator().traffic().bytes_received / kIterations;
  std::vector<double> times_us;
  for (u32 turn = 0; turn < kRuns; ++turn) {
    const auto start = std::chrono::steady_clock::now();
    solver.solve();
    times_us.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
                       kIterations);
  }
  std::ranges::sort(times_us);
  const std::vector<u32> steps = ranks.all_gather(sums.rows().tiles.empty() ? 0 : sums.rows().tiles.back().end_step);
  if (ranks.rank() != 0) return 0;
  fmt::print(
      R"({{"iteration_us": {:.1f}, "change": {}, "rows": {}, "received_bytes": {}, "least_steps": {}, "most_steps": {}}})"
      "\n",
      times_us[kRuns / 2], change, sums.rows().row_count, received_bytes, std::ranges::min(steps),
      std::ranges::max(steps));
}
