// Power iteration, on the changes of the ranks rather than the ranks: change' = damping * P * change, rank += change.
//
// In exact arithmetic the two are the same. In f32, ranks that feed back go on moving by their rounding errors, on a
// star by more than the default tolerance. A change is rounded relative to its own size, so it falls without limit.

#include "graph/algorithms/pagerank.hpp"

#include <fmt/core.h>
#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include <algorithm>
#include <numeric>

#include "base/errors.hpp"
#include "graph/kernel_for.hpp"
#include "graph/sums/node_values.hpp"
#include "graph/sums/settling.hpp"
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

// `added(node)` is what the node gets other than along arcs.
template <class Added>
void update_ranks(const Val<Constants>& constants, const Span<const f32>& incoming, const Span<const u32>& out_degrees,
                  const Span<f32>& ranks, const Span<f32>& shares, const Span<ChangeSums>& group_sums, Added added) {
  Var<ChangeSums> sums;
  for_(global_id(), ranks.size(), group_count() * kGroupSize, [&](Val<u32> node) {
    const Val<u32> out_degree = out_degrees[node];
    const Val<f32> change = constants.get(&Constants::damping) * incoming.load_or(node, 0.0F) + added(node);
    ranks[node] += change;
    shares[node] = share_of(change, out_degree);
    sums += vec(abs(change), select(out_degree == 0, change, 0.0F));
  });
  add_over_group(sums, [&](const Val<ChangeSums>& total) { group_sums[group_id()] = total; });
}

void update(Val<Constants> constants, Span<const Totals> totals, Span<const f32> incoming, Span<const u32> out_degrees,
            Span<f32> ranks, Span<f32> shares, Span<ChangeSums> group_sums) {
  const Val<f32> spread = totals[0].get(&Totals::spread);
  update_ranks(constants, incoming, out_degrees, ranks, shares, group_sums, [&](const Val<u32>&) { return spread; });
}

void start_personal(Span<const f32> first_ranks, Span<const u32> out_degrees, Span<f32> ranks, Span<f32> shares) {
  const Val<u32> node = global_id();
  ranks[node] = first_ranks[node];
  shares[node] = share_of(first_ranks[node], out_degrees[node]);
}

void update_personal(Val<Constants> constants, Span<const Totals> totals, Span<const f32> incoming,
                     Span<const u32> out_degrees, Span<const f32> dangling, Span<const f32> first_changes,
                     Span<f32> ranks, Span<f32> shares, Span<ChangeSums> group_sums) {
  const Val<f32> spread = totals[0].get(&Totals::spread);
  const Val<bool> is_first = totals[0].get(&Totals::iterations) == 0;
  update_ranks(constants, incoming, out_degrees, ranks, shares, group_sums, [&](const Val<u32>& node) {
    return spread * dangling[node] + select(is_first, [&] { return first_changes[node].load(); }, 0.0F);
  });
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

void gather(Span<const u32> row_of_node, Span<const f32> ranks, Span<const Totals> totals, Span<f32> by_node) {
  const Val<f32> isolated_rank = totals[0].get(&Totals::isolated_rank);
  by_node[global_id()] = max(ranks.load_or(row_of_node[global_id()].load(), isolated_rank), 0.0F);
}

void divide(Span<f32> values, Span<const f32> sum) { values[global_id()] /= sum[0]; }

void check(const PageRankOptions& options, u32 node_count) {
  if (const bool is_valid = options.damping >= 0 && options.damping <= 1; !is_valid) {
    throw detail::bad_argument("pagerank", "`damping`", "from 0 to 1", fmt::format("{}", options.damping));
  }
  check_stopping("pagerank", options.tolerance, options.max_iterations);
  check_distribution("pagerank", "personalization", options.personalization, node_count);
  check_distribution("pagerank", "dangling", options.dangling, node_count);
  check_distribution("pagerank", "start", options.start, node_count);
}

// By row, and summing to 1. No values stand for equal ones.
std::vector<f64> distribution(const std::vector<f64>& by_node, const std::vector<u32>& row_of_node) {
  std::vector<f64> by_row(row_of_node.size(), 1);
  // Scaled first, so that the sum cannot overflow.
  const f64 greatest = by_node.empty() ? 1 : std::ranges::max(by_node);
  for (std::size_t node = 0; node < by_node.size(); ++node) by_row[row_of_node[node]] = by_node[node] / greatest;
  const f64 sum = std::accumulate(by_row.begin(), by_row.end(), 0.0);
  for (f64& value : by_row) value /= sum;
  return by_row;
}

// The first iteration takes the whole rank for the change. It also adds the jump and removes the starting rank.
struct Beginning {
  // The rows that have ranks of their own.
  u32 row_count = 0;
  Constants constants;
  Totals totals;
  // Only if the run is personalised.
  Buffer<const f32> first_ranks = {};
  Buffer<const f32> first_changes = {};
  Buffer<const f32> dangling = {};
};

Beginning begin_equal(const IncomingSums& sums, const PageRankOptions& options) {
  const auto node_count = static_cast<u32>(sums.divisors().size());
  const f64 equal_rank = 1.0 / node_count;
  const f64 dangling_rank = static_cast<f64>(std::ranges::count(sums.divisors(), 0U)) * equal_rank;
  return {.row_count = sums.rows().linked_count,
          .constants = {.damping = static_cast<f32>(options.damping),
                        .tolerance = to_f32_tolerance(options.tolerance),
                        .equal_rank = static_cast<f32>(equal_rank),
                        .isolated_count = static_cast<f32>(node_count - sums.rows().linked_count)},
          .totals = {.spread = static_cast<f32>(options.damping * (dangling_rank - 1) * equal_rank),
                     .isolated_rank = static_cast<f32>(equal_rank)}};
}

// Nodes without arcs differ here, and `dangling` shares out the spread, so `conclude` is to do neither.
Beginning begin_personal(const Stream& stream, const IncomingSums& sums, const PageRankOptions& options) {
  const std::vector<u32>& row_of_node = sums.rows().row_of_node;
  const std::vector<f64> first_ranks = distribution(options.start, row_of_node);
  const std::vector<f64> jumps = distribution(options.personalization, row_of_node);
  std::vector<f64> first_changes(jumps.size());
  f64 dangling_rank = 0;
  for (std::size_t row = 0; row < jumps.size(); ++row) {
    first_changes[row] = (1 - options.damping) * jumps[row] - static_cast<f32>(first_ranks[row]);
    if (sums.divisors()[row] == 0) dangling_rank += first_ranks[row];
  }
  const auto upload = [&](const std::vector<f64>& values) {
    return stream.upload(std::vector<f32>(values.begin(), values.end()));
  };
  return {.row_count = static_cast<u32>(jumps.size()),
          .constants = {.damping = static_cast<f32>(options.damping),
                        .tolerance = to_f32_tolerance(options.tolerance),
                        .equal_rank = 1},
          .totals = {.spread = static_cast<f32>(options.damping * dangling_rank)},
          .first_ranks = upload(first_ranks),
          .first_changes = upload(first_changes),
          .dangling = upload(options.dangling.empty() ? jumps : distribution(options.dangling, row_of_node))};
}

IncomingSums sums_for(const Run& run, const PageRankOptions& options) {
  if (options.weighted) run.check_weights();
  // Ranks, shares and sums; the three vectors that begin a personalised run; and the result with its order.
  const u64 vectors = 3 + (is_personalised(options) ? 3 : 0) + (run.options().leave_on_device ? 2 : 0);
  return {run.leaving(vectors * sizeof(f32)), options.weighted ? ArcWeights::shares : ArcWeights::none};
}

}  // namespace

bool is_personalised(const PageRankOptions& options) {
  return !options.personalization.empty() || !options.dangling.empty() || !options.start.empty();
}

PageRankSolver::PageRankSolver(const Stream& stream, const Graph& graph, const PageRankOptions& options, Bounds bounds,
                               const RunOptions& run)
    : PageRankSolver(sums_for(Run("pagerank", stream, graph, run), options), options, bounds) {}

PageRankSolver::PageRankSolver(const IncomingSums& sums, const PageRankOptions& options, Bounds bounds)
    : run_(sums.run()), sum_incoming_(sums) {
  const Stream& stream = run_.stream();
  const bool is_personal = is_personalised(options);
  const Beginning first =
      is_personal ? begin_personal(stream, sum_incoming_, options) : begin_equal(sum_incoming_, options);
  const u32 group_total = std::min(first.row_count / kGroupSize + 1, kMostGroups);
  const Buffer<const u32> out_degrees = sum_incoming_.resident_divisors().slice(0, first.row_count);
  const Buffer<f32> ranks = ranks_ = stream.alloc<f32>(first.row_count);
  const Buffer<Totals> totals = totals_ = stream.alloc<Totals>(1);
  const Buffer<f32> shares = stream.alloc<f32>(first.row_count);
  const Buffer<u32> is_unsettled = stream.alloc<u32>(1);

  const auto begin = [=](const Stream& s) {
    s.fill(totals, first.totals);
    s.fill(is_unsettled, 1U);
    if (is_personal) {
      s.launch(kernel_for<start_personal>("pagerank_start_personal"), threads(first.row_count), first.first_ranks,
               out_degrees, ranks, shares);
    } else {
      s.launch(kernel_for<start>("pagerank_start", bounds), threads(first.row_count), first.constants, out_degrees,
               ranks, shares);
    }
  };
  const auto iterate = [=, sum_incoming = sum_incoming_](const Stream& s) {
    const Buffer<const f32> incoming = sum_incoming(s, shares, bounds);
    const Buffer<ChangeSums> group_sums = s.alloc<ChangeSums>(group_total);
    if (is_personal) {
      s.launch(kernel_for<update_personal>("pagerank_update_personal"), groups(group_total), first.constants, totals,
               incoming, out_degrees, first.dangling, first.first_changes, ranks, shares, group_sums);
    } else {
      s.launch(kernel_for<update>("pagerank_update", bounds), groups(group_total), first.constants, totals, incoming,
               out_degrees, ranks, shares, group_sums);
    }
    s.launch(kernel_for<conclude>("pagerank_conclude", bounds), groups(1), first.constants, group_sums, totals,
             is_unsettled);
  };
  loop_.emplace(run_,
                LoopOptions{.max_turns = options.iterations.value_or(options.max_iterations),
                            .flag = options.iterations ? Buffer<u32>() : is_unsettled,
                            .is_streamed = sum_incoming_.is_streamed()},
                begin, iterate);
}

Totals PageRankSolver::solve() const {
  loop_->run();
  return run_.stream().read_value(totals_);
}

void PageRankSolver::drop_arcs() {
  loop_.reset();
  sum_incoming_.drop_arcs();
}

std::vector<f32> PageRankSolver::ranks() const {
  const std::vector<f32> by_row = run_.stream().read(ranks_);
  const f32 isolated_rank = run_.stream().read_value(totals_).isolated_rank;
  const std::vector<u32>& row_of_node = sum_incoming_.rows().row_of_node;
  std::vector<f32> by_node;
  by_node.reserve(row_of_node.size());
  f64 sum = 0;
  // Rounding can take a rank whose limit is zero just below it, and moves the total a little.
  for (const u32 row : row_of_node)
    sum += by_node.emplace_back(std::max(row < by_row.size() ? by_row[row] : isolated_rank, 0.0F));
  for (f32& rank : by_node) rank = static_cast<f32>(rank / sum);
  return by_node;
}

Buffer<f32> PageRankSolver::ranks_on_device() const {
  const Stream& stream = run_.stream();
  const Buffer<f32> by_node = stream.alloc<f32>(run_.graph().node_count());
  stream.launch(kernel_for<gather>("pagerank_gather"), threads(by_node.size()), sum_incoming_.row_of_node(), ranks_,
                totals_, by_node);
  stream.launch(kernel_for<divide>("pagerank_divide"), threads(by_node.size()), by_node, reduce(stream, by_node));
  return by_node;
}

PageRank pagerank(const Stream& stream, const Graph& graph, const PageRankOptions& options, const RunOptions& run) {
  check(options, graph.node_count());
  const Call call("pagerank", stream, graph, run);
  if (graph.node_count() == 0) return {call.deliver(std::vector<f32>())};
  return pagerank(sums_for(call, options), options);
}

PageRank pagerank(IncomingSums sums, const PageRankOptions& options) {
  PageRankSolver solver(sums, options);
  const Totals totals = solver.solve();
  if (!options.iterations && totals.change >= to_f32_tolerance(options.tolerance)) {
    throw Error(
        ErrorCode::not_converged,
        fmt::format("pagerank: expected the change to fall under {} within {} iterations, but it was still {:.3g}; "
                    "raise the tolerance or lower the damping",
                    options.tolerance, totals.iterations, totals.change));
  }
  sums.drop_arcs();
  solver.drop_arcs();
  return {.ranks = sums.run().options().leave_on_device ? Values(solver.ranks_on_device()) : Values(solver.ranks()),
          .iterations = totals.iterations};
}

}  // namespace reprise::graph
