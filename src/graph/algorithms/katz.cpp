// x' = alpha * A^T * x + beta, iterated as PageRank is on the changes: change' = alpha * A^T * change, x += change.

#include <fmt/core.h>
#include <reprise/graph/katz.hpp>
#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include <cmath>

#include "base/errors.hpp"
#include "graph/kernel_for.hpp"
#include "graph/sums/node_values.hpp"
#include "graph/sums/settling.hpp"

namespace reprise::graph {
namespace {

// The most that it holds at once, each with a value for each node.
constexpr u64 kVectors = 7;

// The first iteration takes the whole start for the change. It also adds beta and removes the start, once.
void begin(Span<const f32> scores, Span<f32> changes, Span<f32> added) {
  changes[global_id()] = scores[global_id()];
  added[global_id()] -= scores[global_id()];
}

void update(Val<f32> alpha, Span<const f32> incoming, Span<f32> added, Span<f32> scores, Span<f32> changes,
            Span<f32> magnitudes) {
  const Val<u32> row = global_id();
  const Val<f32> change = alpha * incoming.load_or(row, 0.0F) + added[row];
  added[row] = 0;
  scores[row] += change;
  changes[row] = change;
  magnitudes[row] = abs(change);
}

void check(const KatzOptions& options, u32 node_count) {
  for (const auto& [name, value] : {std::pair("`alpha`", options.alpha), std::pair("`beta`", options.beta)}) {
    if (std::isfinite(static_cast<f32>(value))) continue;
    throw detail::bad_argument("katz", name, "finite in f32", fmt::format("{}", value));
  }
  check_stopping("katz", options.tolerance, options.max_iterations);
  check_node_values("katz", "betas", options.betas, node_count);
  check_node_values("katz", "start", options.start, node_count);
}

}  // namespace

Katz katz(const Stream& stream, const Graph& graph, const KatzOptions& options, const RunOptions& run) {
  const Call call("katz", stream, graph, run);
  check(options, graph.node_count());
  if (graph.node_count() == 0) return {call.deliver(std::vector<f32>())};
  if (options.weighted) call.check_weights(true);

  const IncomingSums sum_incoming(call.leaving(kVectors * sizeof(f32)),
                                  options.weighted ? ArcWeights::given : ArcWeights::none);
  const Buffer<const u32> row_of_node = sum_incoming.row_of_node();
  const Grid each = threads(graph.node_count());
  const Buffer<f32> scores = upload_by_row(stream, sum_incoming, options.start, 0);
  const Buffer<f32> added = upload_by_row(stream, sum_incoming, options.betas, options.beta);
  const Buffer<f32> changes = stream.alloc<f32>(scores.size());
  stream.launch(kernel_for<begin>("katz_begin"), each, scores, changes, added);

  const StoppingRule rule{.absolute = options.tolerance * graph.node_count(),
                          .max_iterations = options.max_iterations,
                          .is_streamed = sum_incoming.is_streamed(),
                          .advice = "lower alpha, which must be less than 1 over the graph's greatest eigenvalue"};
  const u32 iterations = iterate_until_settled(call, rule, [&](const Stream& s) {
    const Buffer<f32> magnitudes = s.alloc<f32>(scores.size());
    s.launch(kernel_for<update>("katz_update"), each, static_cast<f32>(options.alpha), sum_incoming(s, changes), added,
             scores, changes, magnitudes);
    return Norms{reduce(s, magnitudes)};
  });
  if (options.normalized) scale_to_unit_length(stream, scores);
  return {.centralities = call.deliver(gather_by_node(stream, row_of_node, scores)), .iterations = iterations};
}

}  // namespace reprise::graph
