#include "graph/run/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise {

void detail::refuse_values(bool are_on_device) {
  throw Error(ErrorCode::invalid_state,
              are_on_device ? "Values: the result was left on the device; read its buffer(), or run without "
                              "`leave_on_device`"
                            : "Values: the result is on the host; for a buffer, run with `leave_on_device`");
}

namespace graph {

Run::Run(std::string_view name, const Stream& stream, const Graph& graph, const RunOptions& options)
    : name_(name), resident_(stream, graph, options.limits), options_(options) {
  check();
  if (const u64 budget_bytes = options.limits.budget_bytes; budget_bytes != 0) {
    allowance_ = std::make_shared<detail::Allowance>(name, budget_bytes, residency_of(resident_).stats().bytes);
  }
}

Run Run::leaving(u64 bytes_per_node, u64 more_bytes) const {
  constexpr u64 kSmallBuffersBytes = 4096;
  Run run = *this;
  run.scratch_bytes_ = bytes_per_node * graph().node_count() + more_bytes + kSmallBuffersBytes;
  return run;
}

DeviceCsr Run::csr(View view, ArcData data) const {
  return place_csr(name_, resident_, view, data, false, scratch_bytes_).whole();
}

PlacedCsr Run::csr_in_windows(View view, ArcData data) const {
  return place_csr(name_, resident_, view, data, true, scratch_bytes_);
}

std::vector<PlacedArray> Run::place(const std::vector<ArrayRequest>& requests) const {
  return graph::place(name_, resident_, requests, scratch_bytes_);
}

void Run::check_weights(bool allows_negative) const {
  struct FirstOddWeights {
    u64 infinite;
    u64 negative;
  };
  const std::vector<f32>& weights = edges_of(graph()).weights;
  const auto odd = keep("odd weights", [&] {
    const auto first = [&](auto test) {
      return static_cast<u64>(std::ranges::find_if(weights, test) - weights.begin());
    };
    return FirstOddWeights{first([](f32 each) { return std::isinf(each); }), first([](f32 each) { return each < 0; })};
  });
  const u64 index = allows_negative ? odd->infinite : std::min(odd->infinite, odd->negative);
  if (index == weights.size()) return;
  const Edge edge = graph().edge(index);
  throw detail::bad_argument(
      name_, fmt::format("the weight of the edge from {} to {}", graph().id(edge.source), graph().id(edge.target)),
      allows_negative ? "finite" : "finite and not negative", fmt::format("{}", weights[index]));
}

void Run::check_node(std::string_view argument, u32 node) const {
  if (node < graph().node_count()) return;
  throw detail::bad_argument(name_, std::string(argument), fmt::format("less than {}", graph().node_count()),
                             std::to_string(node));
}

void Run::check() const {
  if (options_.stop.stop_requested()) throw Error(ErrorCode::cancelled, fmt::format("{}: stopped on request", name_));
  residency_of(resident_).require_not_released(name_);
}

void Run::report(u64 done, u64 total) const {
  if (options_.progress) {
    const detail::ScopedAllowance callers_own(nullptr);
    options_.progress({name_, done, total});
  }
  check();
}

}  // namespace graph
}  // namespace reprise
