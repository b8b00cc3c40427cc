#include "graph/residency/upload_plan.hpp"

#include <algorithm>
#include <bit>

#include "base/numbers.hpp"

namespace reprise::graph {
namespace {

// Its transfer takes a millisecond or more, beside which a launch is nothing.
constexpr u64 kMostStreamedLength = u64{1} << 24U;

UploadPlan lay_out_arena(std::span<const ArrayShape> arrays) {
  UploadPlan plan{.kind = UploadKind::arena, .offsets_bytes = std::vector<u64>(arrays.size())};
  for (const bool is_hot : {true, false}) {
    for (std::size_t index = 0; index < arrays.size(); ++index) {
      if (arrays[index].is_hot != is_hot) continue;
      plan.offsets_bytes[index] = detail::round_up(plan.size_bytes, kArenaAlignmentBytes);
      plan.size_bytes = plan.offsets_bytes[index] + arrays[index].size_bytes();
    }
  }
  return plan;
}

}  // namespace

UploadPlan plan_upload(std::span<const ArrayShape> arrays, const UploadLimits& limits) {
  u64 total_bytes = 0;
  u64 largest_bytes = 0;
  u64 whole_bytes = 0;
  u64 bytes_per_arc = 0;
  u64 widest_bytes = 1;
  for (const ArrayShape& array : arrays) {
    const u64 least_length = array.allows_windows ? std::min(array.count, kLeastWindowLength) : array.count;
    if (least_length * array.element_bytes > limits.max_buffer_bytes) {
      return {.kind = UploadKind::past_largest_buffer, .size_bytes = least_length * array.element_bytes};
    }
    total_bytes += array.size_bytes();
    largest_bytes = std::max(largest_bytes, array.size_bytes());
    if (array.allows_windows) {
      bytes_per_arc += array.element_bytes;
      widest_bytes = std::max<u64>(widest_bytes, array.element_bytes);
    } else {
      whole_bytes += array.size_bytes();
    }
  }
  const u64 longest_window = std::max(std::bit_floor(limits.max_buffer_bytes / widest_bytes), kLeastWindowLength);

  if (total_bytes <= limits.budget_bytes) {
    UploadPlan arena = lay_out_arena(arrays);
    const u64 most_bytes = std::min({limits.max_arena_bytes, limits.max_buffer_bytes, limits.budget_bytes});
    if (arrays.size() > 1 && arena.size_bytes <= most_bytes) return arena;
    if (largest_bytes <= limits.max_buffer_bytes) return {.kind = UploadKind::separate};
    return {.kind = UploadKind::resident_windows, .window_length = longest_window};
  }
  const u64 least_bytes = whole_bytes + kWindowsInFlight * kLeastWindowLength * bytes_per_arc;
  if (bytes_per_arc == 0 || least_bytes > limits.budget_bytes) {
    return {.kind = UploadKind::past_budget, .size_bytes = std::min(least_bytes, total_bytes)};
  }
  const u64 affordable = std::bit_floor((limits.budget_bytes - whole_bytes) / kWindowsInFlight / bytes_per_arc);
  return {.kind = UploadKind::streamed_windows,
          .window_length = std::min({affordable, longest_window, kMostStreamedLength})};
}

}  // namespace reprise::graph
