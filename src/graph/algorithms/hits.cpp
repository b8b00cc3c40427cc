// Power iteration on A^T * A: a hub's score is the sum of the authorities that it points to, and the other way round.

#include <reprise/graph/hits.hpp>
#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include <algorithm>

#include "base/errors.hpp"
#include "graph/kernel_for.hpp"
#include "graph/sums/node_values.hpp"
#include "graph/sums/settling.hpp"

namespace reprise::graph {
namespace {

// The most that it holds at once, each with a value for each node.
constexpr u64 kVectors = 9;
// The first way's arcs must leave room for the least that the second needs: its degrees, its tiles, and two windows.
constexpr u64 kVectorsOfWay = 2;

void renumber(Span<const u32> from_rows, Span<const f32> from, Span<const u32> to_rows, Span<f32> to) {
  to[to_rows[global_id()]] = from.load_or(from_rows[global_id()].load(), 0.0F);
}

// Sums along arcs one way. Each way has its own numbers for the rows.
struct Way {
  Way(const Run& run, bool is_weighted, Orientation orientation)
      : sums(run, is_weighted ? ArcWeights::given : ArcWeights::none, orientation), row_of_node(sums.row_of_node()) {}

  // Takes values by its own rows, and gives their sums by those of `next`.
  [[nodiscard]] Buffer<f32> sum_for(const Stream& stream, const Buffer<const f32>& values, const Way& next) const {
    const Buffer<f32> result = stream.alloc<f32>(values.size());
    stream.launch(kernel_for<renumber>("hits_renumber"), threads(values.size()), row_of_node, sums(stream, values),
                  next.row_of_node, overwrite(result));
    return result;
  }

  IncomingSums sums;
  Buffer<const u32> row_of_node;
};

}  // namespace

Hits hits(const Stream& stream, const Graph& graph, const HitsOptions& options, const RunOptions& run) {
  const Call call("hits", stream, graph, run);
  check_stopping(call.name(), options.tolerance, options.max_iterations);
  check_distribution(call.name(), "start", options.start, graph.node_count());
  if (graph.node_count() == 0) return {call.deliver(std::vector<f32>()), call.deliver(std::vector<f32>())};
  if (options.weighted) call.check_weights();

  const Way out(call.leaving((kVectors + kVectorsOfWay) * sizeof(f32), kLeastWindowsBytes), options.weighted,
                Orientation::out);
  const Way in(call.leaving(kVectors * sizeof(f32)), options.weighted, Orientation::in);
  const f64 greatest = options.start.empty() ? 1 : std::ranges::max(options.start);
  const Buffer<f32> authorities = upload_by_row(stream, out.sums, options.start, 1, greatest);
  scale_to_unit_length(stream, authorities);

  const StoppingRule rule{.relative = options.tolerance,
                          .max_iterations = options.max_iterations,
                          .is_streamed = out.sums.is_streamed() || in.sums.is_streamed(),
                          .advice = "allow more iterations or raise the tolerance"};
  const u32 iterations = iterate_on_unit_vector(call, rule, authorities, [&](const Stream& s) {
    const Buffer<f32> hubs = out.sum_for(s, authorities, in);
    // The square of a weight may be out of range.
    if (options.weighted && graph.is_weighted()) scale_to_unit_length(s, hubs);
    return in.sum_for(s, hubs, out);
  });
  if (!options.start.empty() && stream.read_value(reduce(stream, authorities)) == 0) {
    throw detail::bad_argument("hits", "`start`", "above 0 for some node that an edge reaches", "only zeros there");
  }

  const Buffer<f32> hubs_by_node = gather_by_node(stream, out.row_of_node, out.sums(stream, authorities));
  const Buffer<f32> authorities_by_node = gather_by_node(stream, out.row_of_node, authorities);
  if (options.normalized) {
    // Their sum may be out of range.
    if (options.weighted && graph.is_weighted()) scale_to_unit_length(stream, hubs_by_node);
    scale_to_unit_sum(stream, hubs_by_node);
    scale_to_unit_sum(stream, authorities_by_node);
  }
  return {
      .hubs = call.deliver(hubs_by_node), .authorities = call.deliver(authorities_by_node), .iterations = iterations};
}

}  // namespace reprise::graph
