#pragma once

// Decides how arrays go to a device. It knows only sizes, and touches nothing.

#include <reprise/types.hpp>

#include <span>
#include <vector>

namespace reprise::graph {

/// Every window but the last has a power of two of arcs, and at least this many. So the windows of any two arrays nest.
inline constexpr u64 kLeastWindowLength = 1024;
/// The next window is uploaded while kernels read the last.
inline constexpr u64 kWindowsInFlight = 2;
/// What streaming a view's neighbours and weights takes at the least.
inline constexpr u64 kLeastWindowsBytes = kWindowsInFlight * kLeastWindowLength * (sizeof(u32) + sizeof(f32));
inline constexpr u64 kArenaAlignmentBytes = 256;

struct ArrayShape {
  u64 count = 0;
  u32 element_bytes = 4;
  /// Whether it has an element for each arc, and its user can take it a window at a time.
  bool allows_windows = false;
  /// Whether kernels read it in their inner loops.
  bool is_hot = false;

  [[nodiscard]] u64 size_bytes() const noexcept { return count * element_bytes; }
};

struct UploadLimits {
  u64 max_buffer_bytes = 0;
  /// For all of these arrays together.
  u64 budget_bytes = 0;
  /// An arena is gathered whole in upload memory. Past this size that costs more than the transfers that it saves.
  u64 max_arena_bytes = u64{16} << 20U;
};

enum class UploadKind : u8 {
  /// One buffer and one transfer for all, the hot arrays first.
  arena,
  /// One buffer an array.
  separate,
  /// One buffer for each window of the arrays that allow them.
  resident_windows,
  /// Those arrays stay on the host, and each pass uploads them a window at a time.
  streamed_windows,
  /// These two are refusals.
  past_largest_buffer,
  past_budget,
};

struct UploadPlan {
  UploadKind kind = UploadKind::separate;
  /// Of the arena, or of what passes a limit.
  u64 size_bytes = 0;
  /// In an arena, for each array.
  std::vector<u64> offsets_bytes = {};
  /// With windows, in elements.
  u64 window_length = 0;
};

UploadPlan plan_upload(std::span<const ArrayShape> arrays, const UploadLimits& limits);

}  // namespace reprise::graph
