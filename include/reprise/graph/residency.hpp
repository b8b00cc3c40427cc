#pragma once

// A snapshot's arrays on devices. Algorithms put them there by themselves: this is for your own kernels, and for
// watching and freeing the memory.

#include <reprise/graph/snapshot.hpp>
#include <reprise/stream.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// What one snapshot may take of one device. Past either limit, arcs go in windows or the call is `too_large`.
struct MemoryLimits {
  /// For all its arrays there, and a call's working memory. Zero lets arrays take three quarters of what is free.
  u64 budget_bytes = 0;
  /// For one buffer. Zero means the device's largest.
  u64 max_buffer_bytes = 0;
};

/// A view on a device. `weights` and `arc_to_edge` are empty handles if they are absent or were not asked for.
struct DeviceCsr {
  Buffer<const u32> offsets;
  Buffer<const u32> neighbours;
  Buffer<const f32> weights;
  Buffer<const u32> arc_to_edge;
};

/// What is wanted beside offsets and neighbours.
struct ArcData {
  bool weights = false;
  bool arc_to_edge = false;
};

/// A thread-safe user of a graph on a device. Each array is uploaded when it is first asked for, and then shared by all
/// users, siblings and algorithms. Ask before recording. The calls that give buffers throw `too_large` past the limits,
/// and `disposed` once the graph was released.
class ResidentGraph {
 public:
  /// Uploads nothing yet.
  ResidentGraph(const Stream& stream, const Graph& graph, const MemoryLimits& limits = {});
  // A move copies, so no handle is ever empty.
  ResidentGraph(const ResidentGraph&) = default;
  ResidentGraph& operator=(const ResidentGraph&) = default;

  /// These three are what it was made with.
  [[nodiscard]] const Stream& stream() const noexcept { return stream_; }
  [[nodiscard]] const Graph& graph() const noexcept { return graph_; }
  [[nodiscard]] const MemoryLimits& limits() const noexcept { return limits_; }
  /// It stays true. A `ResidentGraph` that is made later uploads anew.
  [[nodiscard]] bool is_released() const noexcept;

  /// Those of these arrays that are not yet there go in one transfer, unless they are large.
  [[nodiscard]] DeviceCsr csr(View view = {}, ArcData data = {}) const;
  /// An empty handle if the array is absent.
  template <class T = u32>
  [[nodiscard]] Buffer<const T> array(Array which, View view = {}) const {
    return Buffer<const T>(any_array(which, view));
  }
  /// These two throw `invalid_argument` for a column of text or of another type.
  template <class T>
  [[nodiscard]] Buffer<const T> node_column(std::string_view name) const {
    return Buffer<const T>(any_column(graph_.node_column(name)));
  }
  template <class T>
  [[nodiscard]] Buffer<const T> edge_column(std::string_view name) const {
    return Buffer<const T>(any_column(graph_.edge_column(name)));
  }
  /// An array of your own that the snapshot owns. `make()` gives a vector, and is called unless the name is known.
  template <class Make, class T = typename std::invoke_result_t<Make&>::value_type>
  [[nodiscard]] Buffer<const T> register_array(std::string_view name, Make&& make) const {
    std::vector<T> values;
    return Buffer<const T>(any_registered(name, element_type_of<T>(), [&] {
      values = make();
      return std::as_bytes(std::span(values));
    }));
  }

 private:
  friend struct detail::Handles;

  [[nodiscard]] AnyBuffer any_array(Array which, View view) const;
  [[nodiscard]] AnyBuffer any_column(const Column& column) const;
  [[nodiscard]] AnyBuffer any_registered(std::string_view name, ElementType type,
                                         detail::FunctionRef<std::span<const std::byte>()> make) const;

  Stream stream_;
  Graph graph_;
  MemoryLimits limits_;
  std::shared_ptr<detail::Residency> state_;
};

/// An array that the caller owns: `stats` counts it while the result has a copy, and `release` leaves it alone.
[[nodiscard]] std::shared_ptr<const AnyBuffer> register_array(const AnyBuffer& buffer);

/// Lets go of all that the graph and its siblings have on every device, as dropping the last of their handles does.
/// Work in flight finishes, buffers that you hold stay valid, and an algorithm that is running throws `disposed` or
/// finishes. The graph can still be used.
void release(const Graph& graph);

/// One snapshot, with its siblings, on one device.
struct SnapshotStats {
  u64 snapshot_id = 0;
  std::string device;
  u64 buffers = 0;
  u64 bytes = 0;
  /// Since it was last released, with every pass over windows that do not stay on the device.
  u64 uploaded_bytes = 0;
};

/// What `stats` gives.
struct ResidencyStats {
  /// Of the snapshots, and of the arrays that callers own.
  u64 buffers = 0;
  u64 bytes = 0;
  std::vector<SnapshotStats> snapshots;
};

/// What the graphs of this process hold on all devices now.
[[nodiscard]] ResidencyStats stats();

/// The first upload that leaves more than `count` snapshots on a device sends a warning to its stream's sink. There is
/// no other until this is called again. The count starts at 16.
void warn_above_resident_snapshots(u32 count);

}  // namespace reprise::graph

#pragma GCC visibility pop
