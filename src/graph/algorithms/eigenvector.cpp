// Power iteration on A + I, which has the eigenvectors of A and does not swing to and fro on a bipartite graph.

#include <reprise/graph/eigenvector.hpp>
#include <reprise/kernel.hpp>

#include <numeric>

#include "base/errors.hpp"
#include "graph/kernel_for.hpp"
#include "graph/sums/node_values.hpp"
#include "graph/sums/settling.hpp"

namespace reprise::graph {
namespace {

// The most that it holds at once, each with a value for each node.
constexpr u64 kVectors = 6;

void add_own(Span<const f32> incoming, Span<const f32> scores, Span<f32> next) {
  next[global_id()] = scores[global_id()] + incoming.load_or(global_id(), 0.0F);
}

f64 sum_of_start(const std::vector<f64>& start, u32 node_count) {
  check_node_values("eigenvector", "start", start, node_count);
  if (start.empty()) return node_count;
  const f64 sum = std::accumulate(start.begin(), start.end(), 0.0);
  if (sum == 0) throw detail::bad_argument("eigenvector", "the sum of `start`", "other than 0", "0");
  return sum;
}

}  // namespace

Eigenvector eigenvector(const Stream& stream, const Graph& graph, const EigenvectorOptions& options,
                        const RunOptions& run) {
  const Call call("eigenvector", stream, graph, run);
  check_stopping(call.name(), options.tolerance, options.max_iterations);
  const f64 start_sum = sum_of_start(options.start, graph.node_count());
  if (graph.node_count() == 0) return {call.deliver(std::vector<f32>())};
  if (options.weighted) call.check_weights(true);

  const IncomingSums sum_incoming(call.leaving(kVectors * sizeof(f32)),
                                  options.weighted ? ArcWeights::given : ArcWeights::none);
  const Buffer<const u32> row_of_node = sum_incoming.row_of_node();
  const Buffer<f32> scores = upload_by_row(stream, sum_incoming, options.start, 1, start_sum);
  const StoppingRule rule{.absolute = options.tolerance * graph.node_count(),
                          .max_iterations = options.max_iterations,
                          .is_streamed = sum_incoming.is_streamed(),
                          .advice = "allow more iterations or raise the tolerance"};
  const u32 iterations = iterate_on_unit_vector(call, rule, scores, [&](const Stream& s) {
    const Buffer<f32> next = s.alloc<f32>(scores.size());
    s.launch(kernel_for<add_own>("eigenvector_add_own"), threads(next.size()), sum_incoming(s, scores), scores, next);
    return next;
  });
  return {.centralities = call.deliver(gather_by_node(stream, row_of_node, scores)), .iterations = iterations};
}

}  // namespace reprise::graph
