#include "cli/bench/pagerank.hpp"

#include <atomic>
#include <chrono>
#include <cmath>
#include <limits>

#include "cli/bench/benchmark.hpp"
#include "cli/bench/graph_inputs.hpp"
#include "cli/bench/kronecker.hpp"
#include "graph/algorithms/pagerank.hpp"
#include "graph/parallel.hpp"
#include "graph/sums/incoming_arcs.hpp"

namespace reprise::cli {
namespace {

constexpr u32 kIterations = 20;
// Ranks in f32 are about this far from those in f64, in all.
constexpr f64 kRounding = 1e-5;

// The L1 change that one more iteration makes, on the host.
f64 next_change(const graph::Graph& graph, const std::vector<f32>& ranks, f64 damping) {
  const graph::IncomingArcs arcs(graph);
  const std::vector<u32> out_degrees = arcs.out_degrees();
  std::vector<f32> shares(ranks.size());
  f64 spread = 1 - damping;
  for (u32 node = 0; node < graph.node_count(); ++node) {
    const u32 row = arcs.row_of_node()[node];
    if (out_degrees[row] == 0) {
      spread += damping * ranks[node];
    } else {
      shares[row] = ranks[node] / static_cast<f32>(out_degrees[row]);
    }
  }
  std::atomic<f64> change = 0;
  graph::for_each_block(graph.node_count(), 4096, [&](u64 begin, u64 end) {
    f64 part = 0;
    for (u64 node = begin; node < end; ++node) {
      f64 incoming = 0;
      for (const u32 source : arcs.row(arcs.row_of_node()[node])) incoming += shares[source];
      part += std::abs(damping * incoming + spread / graph.node_count() - ranks[node]);
    }
    change += part;
  });
  return change;
}

}  // namespace

PageRankTimes time_pagerank(const Device& device, const graph::Graph& graph, Bounds bounds) {
  const graph::PageRankOptions options{.tolerance = std::numeric_limits<f32>::min(), .max_iterations = kIterations};

  const auto start = std::chrono::steady_clock::now();
  const graph::PageRankSolver solver(device.stream(), graph, options, bounds);
  device.stream().sync();
  const std::chrono::duration<double, std::milli> preparation = std::chrono::steady_clock::now() - start;

  graph::PageRankSolver::Totals totals{};
  const int runs = device.info().kind == DeviceKind::software ? 1 : 9;
  const double run_us = median_us(runs, [&] { totals = solver.solve(); });
  // Each change is less than the one before, so a device that iterated anything else would be found out.
  const bool is_right = next_change(graph, solver.ranks(), options.damping) <= totals.change + kRounding;
  require_result(is_right && totals.iterations == kIterations, "PageRank");
  return {run_us / kIterations, preparation.count()};
}

Figures run_pagerank_at(const Device& device, u32 scale) {
  const PageRankTimes times = time_pagerank(device, kronecker(scale), Bounds::on);
  return {{"iteration", times.iteration_us, "us"}, {"preparation", times.preparation_ms, "ms"}};
}

Figures run_converged_pagerank_at(const Device& device, u32 scale) {
  const graph::PageRankOptions options{.tolerance = 1e-4};
  const Stream stream = device.stream();
  const graph::Graph& graph = kronecker_input(scale);
  graph::PageRank result;
  Figures figures = time_calls(device, 16, [&](u32) {
    result = pagerank(stream, graph, options, {.leave_on_device = true});
    stream.sync();
  });
  const f64 change = next_change(graph, stream.read(result.ranks.buffer()), options.damping);
  require_result(change < options.tolerance, "PageRank");
  figures.push_back({"iterations", static_cast<double>(result.iterations), ""});
  return figures;
}

}  // namespace reprise::cli
