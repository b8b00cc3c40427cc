#pragma once

#include "graph/run/run.hpp"

namespace reprise::graph {

/// Adjacent arcs of a view. Arc `a` is element `a - first_arc` of each buffer, and a row may lie in several windows.
struct ArcWindow {
  u32 first_arc = 0;
  /// The rows from the first with an arc here to the last.
  u32 first_row = 0;
  u32 row_count = 0;
  Buffer<const u32> neighbours;
  /// These two are empty handles if they are absent or were not asked for.
  Buffer<const f32> weights;
  Buffer<const u32> arc_to_edge;
};

/// A view for an algorithm that can take its arcs a window at a time. A view that fits the limits is one window, in the
/// very buffers that `Run::csr` gives, and one without arcs is none.
class ArcWindows {
 public:
  ArcWindows(const Run& run, View view, ArcData data = {});

  /// Whole, for all nodes.
  [[nodiscard]] Buffer<const u32> offsets() const { return arrays_.offsets.whole(); }
  /// Whether `Run::csr` would give this view and upload nothing.
  [[nodiscard]] bool is_whole() const noexcept { return !is_streamed() && length_ >= arrays_.neighbours.count; }
  /// Whether each pass uploads the arcs again. Such a pass cannot be recorded: see `LoopOptions`.
  [[nodiscard]] bool is_streamed() const noexcept;
  /// Calls `visit` for each window in order, to issue its commands on `stream`, which may be a recording's.
  void for_each(const Stream& stream, detail::FunctionRef<void(const ArcWindow&)> visit) const;

 private:
  Run run_;
  PlacedCsr arrays_;
  std::span<const u32> host_offsets_;
  u64 length_;
};

}  // namespace reprise::graph
