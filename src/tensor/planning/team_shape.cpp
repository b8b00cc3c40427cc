#include "tensor/planning/team_shape.hpp"

#include <algorithm>

namespace reprise::lazy {
namespace {

constexpr i64 kGroupSize = 256;
constexpr i64 kLargestTeam = 512;
// A team of fewer shares its group with those of other rows.
constexpr i64 kSmallestLoneTeam = 64;
// Each invocation has this many elements in flight, and holds at most twice as many from one pass to the next.
constexpr i64 kElementsEach = 16;
constexpr i64 kLongestHeldRow = kLargestTeam * 2 * kElementsEach;
constexpr i64 kMostHeldTurns = 16;
constexpr std::size_t kMostHeldTerms = 64;
constexpr u32 kTurnsInLoop = 4;
// Several times what the largest card holds at once, so that the last wave costs little.
constexpr i64 kGroupsWanted = 4096;
constexpr i64 kRowsThatFillADevice = 128;
// Neighbouring invocations that read neighbouring rows, so that a subgroup's load is one cache line.
constexpr i64 kRowsAcross = 32;
constexpr i64 kRowsThatFillADeviceAcross = 65536;

struct Across {
  i64 rows_in_group;
  i64 members;
};

Across across_for(const Size& rows, const Size& columns) {
  if (kRowsThatFillADeviceAcross < rows || columns < kElementsEach + 1) return {kGroupSize, 1};
  const i64 rows_in_group = magnitude(rows, 2, kRowsAcross);
  return {rows_in_group, kGroupSize / rows_in_group};
}

}  // namespace

bool runs_across_memory(const Node& reduction) {
  const Sizes& strides = reduction.operands[1].index.strides;
  const auto is_one = [](const Size& stride) { return stride.is_always(1); };
  return std::any_of(strides.begin(), strides.end() - reduction.detail, is_one);
}

i64 parts_for(const Node& reduction) {
  const Size rows = product(reduction.rows());
  const Size columns = product(reduction.columns());
  if (!runs_across_memory(reduction)) {
    if (!(kLongestHeldRow < columns) || kRowsThatFillADevice / 2 < rows) return 1;
    constexpr i64 kLeastShare = kGroupSize * kElementsEach;
    return std::min(magnitude(columns, kLeastShare, kLeastShare * kGroupsWanted) / kLeastShare,
                    kGroupsWanted / magnitude(rows, 1, kRowsThatFillADevice));
  }
  const auto [rows_in_group, members] = across_for(rows, columns);
  const i64 least_share = members * 4 * kElementsEach;
  if (members == 1 || !(2 * least_share < columns)) return 1;
  return std::min(magnitude(columns, least_share, least_share * kGroupsWanted) / least_share,
                  kGroupsWanted * rows_in_group / magnitude(rows, rows_in_group, kRowsThatFillADeviceAcross));
}

KernelSpec::Team team_for(const TeamNeeds& needs) {
  const auto team = [&](i64 members, i64 rows_in_group, i64 turns, bool holds_row) {
    return KernelSpec::Team{static_cast<u32>(members), static_cast<u32>(rows_in_group), static_cast<u32>(turns),
                            holds_row, needs.is_across};
  };
  if (needs.is_across) {
    const auto [rows_in_group, members] = across_for(needs.rows, needs.columns);
    return team(members, rows_in_group, kTurnsInLoop, false);
  }
  if (needs.is_in_parts) return team(kGroupSize, 1, kTurnsInLoop, false);

  const i64 columns = magnitude(needs.columns, std::max<i64>(needs.lanes, 4), 2 * kLongestHeldRow);
  const i64 chunks = columns / needs.lanes;
  // With few rows the device is idle, and what counts is how soon the longest invocation ends.
  const i64 least = kRowsThatFillADevice < needs.rows ? std::min<i64>(chunks, 8) : std::min(chunks, kGroupSize);
  const i64 most = needs.max_group_size >= kLargestTeam ? kLargestTeam : kGroupSize;
  const i64 members = std::clamp(columns / kElementsEach, least, most);
  const i64 turns = chunks / members;
  const bool holds_row = turns == 1 || (columns <= members * 2 * kElementsEach && turns <= kMostHeldTurns &&
                                        needs.terms <= kMostHeldTerms);
  return team(members, members >= kSmallestLoneTeam ? 1 : kGroupSize / 2 / members, holds_row ? turns : kTurnsInLoop,
              holds_row);
}

u32 turns_for(const KernelSpec& spec, const Size& points) {
  // Each invocation first fetches its arguments. With one chunk to share that, a chain of three arrays moved 1,551 GB/s
  // through Vulkan on an H100, where softmax with four moved 2,777.
  constexpr i64 kPointsThatFillADevice = i64{1} << 20U;
  constexpr std::ptrdiff_t kMostLoads = 4;
  const bool is_light = spec.terms.size() <= kMostHeldTerms / 2 &&
                        std::ranges::count(spec.terms, TermKind::load, &KernelSpec::Term::kind) <= kMostLoads;
  // A chunk may be stored twice, which a scatter would count.
  const bool may_repeat = spec.stores.front().kind == KernelSpec::StoreKind::plain;
  return is_light && may_repeat && kPointsThatFillADevice < points ? kTurnsInLoop : 1;
}

}  // namespace reprise::lazy
