#include <reprise/graph/residency.hpp>

#include "base/errors.hpp"
#include "graph/residency/requests.hpp"
#include "graph/snapshot/graph_state.hpp"

namespace reprise::graph {
namespace {

AnyBuffer place_whole(std::string_view call, const ResidentGraph& resident, const ArrayRequest& request) {
  const PlacedArray array = place(call, resident, {&request, 1}).front();
  return array ? array.parts.front() : AnyBuffer();
}

template <class T>
HostArray numbers_of(const std::vector<T>& values) {
  return HostArray::view(std::span(values));
}

HostArray numbers_of(const std::vector<std::string>& /*values*/) {
  throw detail::bad_argument("column", "a column for a device", "of numbers", "one of text");
}

}  // namespace

detail::Residency& residency_of(const ResidentGraph& resident) { return *detail::Handles::state(resident); }

ArrayRequest request_for(const Graph& graph, Array which, View view, bool allows_windows) {
  HostArrays& arrays = snapshot_of(graph).host_arrays;
  return {.name = arrays.name_of(which, view),
          .make = [&arrays, which, view] { return arrays.get(which, view); },
          .allows_windows = allows_windows,
          .is_hot = which == Array::offsets || which == Array::neighbours || which == Array::weights};
}

std::vector<PlacedArray> place(std::string_view call, const ResidentGraph& resident,
                               std::span<const ArrayRequest> requests, u64 scratch_bytes) {
  return residency_of(resident).place(call, resident.stream(), requests, resident.limits(), scratch_bytes);
}

PlacedCsr place_csr(std::string_view call, const ResidentGraph& resident, View view, ArcData data, bool allows_windows,
                    u64 scratch_bytes) {
  const Graph& graph = resident.graph();
  std::vector requests{request_for(graph, Array::offsets, view),
                       request_for(graph, Array::neighbours, view, allows_windows)};
  if (data.weights) requests.push_back(request_for(graph, Array::weights, view, allows_windows));
  if (data.arc_to_edge) requests.push_back(request_for(graph, Array::arc_to_edge, view, allows_windows));
  const std::vector<PlacedArray> arrays = place(call, resident, requests, scratch_bytes);
  return {arrays[0], arrays[1], data.weights ? arrays[2] : PlacedArray(),
          data.arc_to_edge ? arrays.back() : PlacedArray()};
}

ResidentGraph::ResidentGraph(const Stream& stream, const Graph& graph, const MemoryLimits& limits)
    : stream_(stream),
      graph_(graph),
      limits_(limits),
      state_(snapshot_of(graph).residencies.on(stream.device(), graph.snapshot_id())) {}

bool ResidentGraph::is_released() const noexcept { return state_->is_released(); }

DeviceCsr ResidentGraph::csr(View view, ArcData data) const {
  return place_csr("csr", *this, view, data, false).whole();
}

AnyBuffer ResidentGraph::any_array(Array which, View view) const {
  return place_whole("array", *this, request_for(graph_, which, view));
}

AnyBuffer ResidentGraph::any_column(const Column& column) const {
  const auto make = [&] { return std::visit([](const auto& values) { return numbers_of(values); }, column.data()); };
  return place_whole(
      "column", *this,
      {.name = "column " + std::to_string(column.version()), .make = make, .owner = detail::Handles::state(column)});
}

AnyBuffer ResidentGraph::any_registered(std::string_view name, ElementType type,
                                        detail::FunctionRef<std::span<const std::byte>()> make) const {
  return place_whole("register_array", *this,
                     {.name = "array \"" + std::string(name) + '"', .make = [&] { return HostArray{type, make()}; }});
}

void release(const Graph& graph) { snapshot_of(graph).residencies.release(); }

}  // namespace reprise::graph
