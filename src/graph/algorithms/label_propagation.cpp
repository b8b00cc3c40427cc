// Nodes of one colour are not neighbours, so they can choose at once and get what they would one by one. In
// Graphalytics' form all nodes are of one colour, whoever their neighbours are.

#include <fmt/core.h>
#include <reprise/graph/label_propagation.hpp>

#include "base/errors.hpp"
#include "graph/communities/ballot.hpp"
#include "graph/communities/labels.hpp"
#include "graph/communities/node_orders.hpp"
#include "graph/kernel_for.hpp"
#include "graph/run/device_loop.hpp"

namespace reprise::graph {
namespace {

template <bool IsSynchronous>
struct MajorityRule {
  static constexpr const char* kName = IsSynchronous ? "cdlp" : "label_propagation";
  static constexpr bool kPrefersLowLabels = IsSynchronous;
  static constexpr bool kStaysInATie = !IsSynchronous;

  explicit MajorityRule(const Voter& own) : voter(own) {}

  [[nodiscard]] Val<u32> votes(const Val<u32>& arc, const Val<u32>& neighbour) const {
    if (IsSynchronous) return constant(1U);
    return cast<u32>((arc == voter.first_arc) || [&] { return voter.neighbours[arc - 1] != neighbour; });
  }
  [[nodiscard]] Val<u32> merit(const Val<u32>& /*label*/, const Val<u32>& sum) const { return sum; }
  [[nodiscard]] Val<u32> merit_of_staying(const Val<u32>& sum) const { return sum; }

  Voter voter;
};

void adopt(Span<const Step> step, Span<const u32> order, Span<const u32> choices, Span<u32> labels,
           Span<u32> has_changed) {
  const Val<u32> place = step[0].get(&Step::first) + global_id();
  const Val<u32> node = order[place];
  if_(choices[place] != labels[node], [&] {
    labels[node] = choices[place];
    has_changed[0] = 1;
  });
}

struct Sweeps {
  u32 count;
  bool has_settled;
};

template <bool IsSynchronous>
Sweeps propagate(const Run& run, const DeviceCsr& csr, const Colouring& colouring, const Buffer<u32>& labels,
                 u32 most_sweeps) {
  const Stream& stream = run.stream();
  const RowSteps steps(run, csr.offsets, colouring.count);
  const Buffer<u32> has_changed = stream.alloc<u32>(1);
  const Buffer<u32> sweeps = stream.alloc<u32>(1);
  const auto begin = [&](const Stream& s) {
    steps.arrange(s, colouring.colours);
    s.fill(has_changed, 1U);
  };
  const auto sweep = [&](const Stream& s) {
    const Buffer<u32> choices = s.alloc<u32>(labels.size());
    s.fill(has_changed, 0U);
    steps.for_each(s, [&] {
      Ballot<MajorityRule<IsSynchronous>>::hold(s, steps, csr.neighbours, labels, choices);
      s.launch(kernel_for<adopt>("adopt_labels"), steps.thread_for_each_row(), steps.step, steps.order, choices, labels,
               has_changed);
    });
  };
  DeviceLoop(run, {.max_turns = most_sweeps, .flag = has_changed, .turns = sweeps}, begin, sweep).run();
  return {stream.read_value(sweeps), stream.read_value(has_changed) == 0};
}

// Labels are places in the order of the ids while they spread. Once none changes, the other iterations are not needed.
void propagate_at_once(const Run& run, const DeviceCsr& csr, const Buffer<u32>& labels, u32 iterations) {
  const Stream& stream = run.stream();
  const IdOrder order = order_by_id(run);
  const Buffer<u32> colours = stream.alloc<u32>(labels.size());
  stream.fill(colours, 0U);
  if (order.place_of_node) relabel(stream, labels, order.place_of_node);
  propagate<true>(run, csr, {colours, 1}, labels, iterations);
  if (order.node_at_place) relabel(stream, labels, order.node_at_place);
}

u32 propagate_by_colour(const Run& run, const DeviceCsr& csr, const Buffer<u32>& labels, u32 max_iterations) {
  const Sweeps sweeps = propagate<false>(run, csr, colour_greedily(run), labels, max_iterations);
  if (sweeps.has_settled) return sweeps.count;
  throw Error(ErrorCode::not_converged,
              fmt::format("{}: expected the labels to settle within {} iterations, but some still changed; allow more",
                          run.name(), max_iterations));
}

}  // namespace

LabelPropagation label_propagation(const Stream& stream, const Graph& graph, const LabelPropagationOptions& options,
                                   const RunOptions& run) {
  const Call call("label-propagation", stream, graph, run);
  if (options.max_iterations == 0) throw detail::bad_argument(call.name(), "`max_iterations`", "at least 1", "0");
  const Buffer<u32> labels = own_labels(stream, graph.node_count());
  u32 iterations = options.iterations.value_or(0);
  if (graph.edge_count() > 0) {
    const DeviceCsr csr = call.csr({Orientation::both});
    if (options.iterations) {
      propagate_at_once(call, csr, labels, iterations);
    } else {
      iterations = propagate_by_colour(call, csr, labels, options.max_iterations);
    }
  }
  return {.labels = call.deliver(labels),
          .community_count = number_communities(stream, labels).count,
          .iterations = iterations};
}

}  // namespace reprise::graph
