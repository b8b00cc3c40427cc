#pragma once

#include <reprise/stream.hpp>

#include <atomic>
#include <limits>
#include <optional>

#include "graph/residency/upload_plan.hpp"
#include "graph/snapshot/host_array.hpp"

namespace reprise::graph {

/// An array that kernels can read: absent, whole in a buffer, in several, or streamed from the host.
struct PlacedArray {
  explicit operator bool() const noexcept { return !parts.empty() || is_streamed(); }
  [[nodiscard]] bool is_whole() const noexcept { return parts.size() == 1; }
  [[nodiscard]] bool is_streamed() const noexcept { return streamed.has_value(); }

  /// Of an array that was not allowed windows. An empty handle if it is absent.
  template <class T = u32>
  [[nodiscard]] Buffer<const T> whole() const {
    return Buffer<const T>(parts.empty() ? AnyBuffer() : parts.front());
  }
  /// Elements that lie within one of its windows. If it is streamed this uploads them, and so cannot be recorded.
  template <class T = u32>
  [[nodiscard]] Buffer<const T> window(const Stream& stream, u64 first, u64 length) const {
    return Buffer<const T>(any_window(stream, first, length));
  }
  [[nodiscard]] AnyBuffer any_window(const Stream& stream, u64 first, u64 length) const;

  u64 count = 0;
  u64 window_length = std::numeric_limits<u32>::max();
  std::vector<AnyBuffer> parts;
  std::optional<HostArray> streamed;
  /// Counts what streaming uploads.
  std::shared_ptr<std::atomic<u64>> uploaded_bytes;
};

/// Carries out a plan that is no refusal.
std::vector<PlacedArray> upload(const Stream& stream, std::span<const HostArray> arrays,
                                std::span<const ArrayShape> shapes, const UploadPlan& plan);

}  // namespace reprise::graph
