#include "graph/run/arc_windows.hpp"

#include <algorithm>

namespace reprise::graph {

ArcWindows::ArcWindows(const Run& run, View view, ArcData data)
    : run_(run),
      arrays_(run.csr_in_windows(view, data)),
      host_offsets_(run.graph().array(Array::offsets, view)),
      length_(std::min(
          {arrays_.neighbours.window_length, arrays_.weights.window_length, arrays_.arc_to_edge.window_length})) {}

bool ArcWindows::is_streamed() const noexcept {
  return arrays_.neighbours.is_streamed() || arrays_.weights.is_streamed() || arrays_.arc_to_edge.is_streamed();
}

void ArcWindows::for_each(const Stream& stream, detail::FunctionRef<void(const ArcWindow&)> visit) const {
  const auto row_of = [&](u64 arc) {
    return static_cast<u32>(std::ranges::upper_bound(host_offsets_, arc) - host_offsets_.begin() - 1);
  };
  const u64 arc_count = arrays_.neighbours.count;
  for (u64 first = 0; first < arc_count; first += length_) {
    if (is_streamed()) run_.check();
    const u64 length = std::min(length_, arc_count - first);
    visit({.first_arc = static_cast<u32>(first),
           .first_row = row_of(first),
           .row_count = row_of(first + length - 1) - row_of(first) + 1,
           .neighbours = arrays_.neighbours.window(stream, first, length),
           .weights = arrays_.weights.window<f32>(stream, first, length),
           .arc_to_edge = arrays_.arc_to_edge.window(stream, first, length)});
  }
}

}  // namespace reprise::graph
