#pragma once

// Visits the arcs of many rows in one launch, so that a hub does not leave one invocation with all the work.

#include <reprise/device.hpp>
#include <reprise/kernel.hpp>

#include <algorithm>

#include "primitives/group_reduce.hpp"

namespace reprise::graph {

struct RowArcs {
  Val<u32> node;
  Val<u32> first_arc;
  Val<u32> length;
};

inline RowArcs arcs_of_row(const Span<const u32>& offsets, const Val<u32>& node) {
  const Val<u32> first_arc = offsets[node];
  return {node, first_arc, offsets[node + 1] - first_arc};
}

/// Calls `visit(node, arc)` for each of its arcs, in this invocation.
template <class Visit>
void visit_row(const RowArcs& row, const Visit& visit) {
  for_(0, row.length, [&](Val<u32> at) { visit(row.node, row.first_arc + at); });
}

/// Fewer rows than this are not worth another group.
inline constexpr u32 kLeastRowsPerGroup = 8;

/// The groups for `visit_rows` over up to `row_count` rows: enough to fill the device, with a bounded share for each.
inline u32 groups_for_rows(const DeviceInfo& device, u32 row_count) {
  constexpr u32 kGroupsPerUnit = 8;
  constexpr u32 kMostRowsPerGroup = 4096;
  return std::max(std::min(row_count / kLeastRowsPerGroup, kGroupsPerUnit * device.compute_units),
                  row_count / kMostRowsPerGroup) +
         1;
}

/// Calls `visit(node, arc)` for the arcs of `row_at(index)`, for each index under `count`. A short row goes to one
/// invocation and a long one to its whole group, which asks for it again and must get the same. It has barriers.
template <class RowAt, class Visit>
void visit_rows(const Val<u32>& count, RowAt row_at, Visit visit) {
  using primitives::kGroupSize;
  constexpr u32 kShortRow = 32;
  const Shared<u32> long_rows(kGroupSize);
  const Shared<u32> long_count(1);
  const Val<u32> share = min(count / group_count() + 1, kGroupSize);
  for_(group_id() * share, count, group_count() * share, [&](Val<u32> first) {
    if_(local_id() == 0, [&] { long_count[0] = 0; });
    barrier();
    if_(local_id() < min(share, count - first), [&] {
      const RowArcs row = row_at(first + local_id());
      if_(
          row.length > kShortRow, [&] { long_rows[atomic_add(long_count[0], 1)] = first + local_id(); },
          [&] { visit_row(row, visit); });
    });
    barrier();
    for_(0, long_count[0], [&](Val<u32> place) {
      const RowArcs row = row_at(long_rows[place].load());
      // Each row starts at other lanes, so that those which one leaves idle are already at the next.
      const Val<u32> lane = (local_id() + place * kShortRow) % kGroupSize;
      for_(lane, row.length, kGroupSize, [&](Val<u32> at) { visit(row.node, row.first_arc + at); });
    });
    barrier();
  });
}

}  // namespace reprise::graph
