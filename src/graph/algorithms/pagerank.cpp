// Power iteration, on the changes of the ranks rather than the ranks: change' = damping * P * change, rank += change.
//
// In exact arithmetic the two are the same. In f32, ranks that feed back go on moving by their rounding errors, on a
// star by more than the default tolerance. A change is rounded relative to its own size, so it falls without limit.

#include "graph/algorithms/pagerank.hpp"

#include <fmt/core.h>
#include <reprise/kernel.hpp>
#include <reprise/record.hpp>

#include <algorithm>
#include <limits>

#include "base/errors.hpp"
#include "graph/incoming_sums.hpp"
#include "graph/kernel_for.hpp"
#include "primitives/group_reduce.hpp"

namespace reprise::graph {
namespace {

using primitives::kGroupSize;
using Totals = PageRankSolver::Totals;
// Over some nodes: the magnitudes of the changes, and the changes of those with no arc out.
using ChangeSums = Vec<f32, 2>;

constexpr u32 kMostGroups = 1024;

struct Constants {
  f32 damping;
  f32 tolerance;
  f32 equal_rank;
  f32 isolated_count;
};

template <class Use>
void add_over_group(const Val<ChangeSums>& sums, Use use) {
  primitives::group_reduce(sums, [](const Val<ChangeSums>& a, const Val<ChangeSums>& b) { return a + b; }, use);
}

// What each arc out carries of a node's change.
Val<f32> share_of(const Val<f32>& change, const Val<u32>& out_degree) {
  return change / cast<f32>(max(out_degree, 1U));
}

void start(Val<Constants> constants, Span<const u32> out_degrees, Span<f32> ranks, Span<f32> shares) {
  const Val<u32> node = global_id();
  ranks[node] = constants.get(&Constants::equal_rank);
  shares[node] = share_of(constants.get(&Constants::equal_rank), out_degrees[node]);
}

void update(Val<Constants> constants, Span<const Totals> totals, Span<const f32> incoming, Span<const u32> out_degrees,
            Span<f32> ranks, Span<f32> shares, Span<ChangeSums> group_sums) {
  const Val<f32> spread = totals[0].get(&Totals::spread);
  Var<ChangeSums> sums;
  for_(global_id(), ranks.size(), group_count() * kGroupSize, [&](Val<u32> node) {
    const Val<u32> out_degree = out_degrees[node];
    const Val<f32> change = constants.get(&Constants::damping) * incoming.load_or(node, 0.0F) + spread;
    ranks[node] += change;
    shares[node] = share_of(change, out_degree);
    sums += vec(abs(change), select(out_degree == 0, change, 0.0F));
  });
  add_over_group(sums, [&](const Val<ChangeSums>& total) { group_sums[group_id()] = total; });
}

// Nodes without arcs all have one rank, so they are updated here, as one.
void conclude(Val<Constants> constants, Span<const ChangeSums> group_sums, Span<Totals> totals,
              Span<u32> is_unsettled) {
  Var<ChangeSums> sums;
  unroll(kMostGroups / kGroupSize, [&](u32 turn) {
    sums += group_sums.load_or(local_id() + constant(turn * kGroupSize), constant(ChangeSums{}));
  });
  add_over_group(sums, [&](const Val<ChangeSums>& total) {
    const Val<f32> spread = totals[0].get(&Totals::spread);
    const Val<f32> isolated_change = spread * constants.get(&Constants::isolated_count);
    const Val<f32> change = total[0] + abs(isolated_change);
    const Val<f32> dangling_change = total[1] + isolated_change;
    totals[0].get(&Totals::spread) =
        constants.get(&Constants::damping) * dangling_change * constants.get(&Constants::equal_rank);
    totals[0].get(&Totals::isolated_rank) += spread;
    totals[0].get(&Totals::change) = change;
    totals[0].get(&Totals::iterations) += 1;
    is_unsettled[0] = cast<u32>(change >= constants.get(&Constants::tolerance));
  });
}

// Under the least normal f32 a device may flush the tolerance to zero, which no change is less than.
f32 to_f32_tolerance(f64 tolerance) {
  return static_cast<f32>(std::clamp<f64>(tolerance, std::numeric_limits<f32>::min(), std::numeric_limits<f32>::max()));
}

void check(const PageRankOptions& options) {
  if (const bool is_valid = options.damping >= 0 && options.damping <= 1; !is_valid) {
    throw detail::bad_argument("pagerank", "`damping`", "from 0 to 1", fmt::format("{}", options.damping));
  }
  if (const bool is_valid = options.tolerance > 0; !is_valid) {
    throw detail::bad_argument("pagerank", "`tolerance`", "above 0", fmt::format("{}", options.tolerance));
  }
  if (options.max_iterations == 0) throw detail::bad_argument("pagerank", "`max_iterations`", "at least 1", "0");
}

}  // namespace

PageRankSolver::PageRankSolver(const Stream& stream, const Graph& graph, const PageRankOptions& options, Bounds bounds)
    : stream_(stream) {
  const IncomingArcs arcs(graph);
  const IncomingSums sum_incoming(stream, arcs);
  const std::vector<u32> degrees = arcs.out_degrees();
  const u32 linked = std::max(end_of_those_above(0, degrees), end_of_those_above(0, arcs.row_lengths()));
  const Buffer<const u32> out_degrees = stream.upload(std::span(degrees).first(linked));
  row_of_node_ = arcs.row_of_node();
  ranks_ = stream.alloc<f32>(linked);
  totals_ = stream.alloc<Totals>(1);

  const f64 equal_rank = 1.0 / graph.node_count();
  const Constants constants{.damping = static_cast<f32>(options.damping),
                            .tolerance = to_f32_tolerance(options.tolerance),
                            .equal_rank = static_cast<f32>(equal_rank),
                            .isolated_count = static_cast<f32>(graph.node_count() - linked)};
  // The first iteration takes the whole rank for the change. It also adds the jump and removes the starting rank.
  const f64 dangling_rank = static_cast<f64>(std::ranges::count(degrees, 0U)) * equal_rank;
  const Totals first_totals{.spread = static_cast<f32>(options.damping * (dangling_rank - 1) * equal_rank),
                            .isolated_rank = constants.equal_rank};
  const u32 group_total = std::min(linked / kGroupSize + 1, kMostGroups);

  loop_ = record(stream.device(), [&](Stream& s) {
    const Buffer<f32> shares = s.alloc<f32>(linked);
    const Buffer<ChangeSums> group_sums = s.alloc<ChangeSums>(group_total);
    const Buffer<u32> is_unsettled = s.alloc<u32>(1);
    s.fill(totals_, first_totals);
    s.fill(is_unsettled, 1U);
    s.launch(kernel_for<start>("pagerank_start", bounds), threads(linked), constants, out_degrees, ranks_, shares);
    const auto iterate = [&] {
      const Buffer<const f32> incoming = sum_incoming(s, shares, bounds);
      s.launch(kernel_for<update>("pagerank_update", bounds), groups(group_total), constants, totals_, incoming,
               out_degrees, ranks_, shares, group_sums);
      s.launch(kernel_for<conclude>("pagerank_conclude", bounds), groups(1), constants, group_sums, totals_,
               is_unsettled);
    };
    if (options.iterations) {
      s.repeat(*options.iterations, iterate);
    } else {
      s.repeat_while(is_unsettled, options.max_iterations, iterate, AtCap::stop);
    }
  });
}

Totals PageRankSolver::solve() const {
  stream_.replay(*loop_);
  return stream_.read_value(totals_);
}

std::vector<f32> PageRankSolver::ranks() const {
  const std::vector<f32> by_row = stream_.read(ranks_);
  const f32 isolated_rank = stream_.read_value(totals_).isolated_rank;
  std::vector<f32> by_node;
  by_node.reserve(row_of_node_.size());
  f64 sum = 0;
  // Rounding can take a rank whose limit is zero just below it, and moves the total a little.
  for (const u32 row : row_of_node_)
    sum += by_node.emplace_back(std::max(row < by_row.size() ? by_row[row] : isolated_rank, 0.0F));
  for (f32& rank : by_node) rank = static_cast<f32>(rank / sum);
  return by_node;
}

PageRank pagerank(const Stream& stream, const Graph& graph, const PageRankOptions& options) {
  check(options);
  if (graph.node_count() == 0) return {};
  const PageRankSolver solver(stream, graph, options);
  const Totals totals = solver.solve();
  if (!options.iterations && totals.change >= to_f32_tolerance(options.tolerance)) {
    throw Error(
        ErrorCode::not_converged,
        fmt::format("pagerank: expected the change to fall under {} within {} iterations, but it was still {:.3g}; "
                    "raise the tolerance or lower the damping",
                    options.tolerance, totals.iterations, totals.change));
  }
  return {.ranks = solver.ranks(), .iterations = totals.iterations};
}

}  // namespace reprise::graph
