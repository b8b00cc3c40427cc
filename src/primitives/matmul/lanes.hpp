#pragma once

#include <reprise/lang/group.hpp>

#include "lang/any_val.hpp"

namespace reprise::primitives {

/// Combines `value` by `add` or `max` over the lanes whose numbers differ only in the bits from `first_bit` up to, but
/// not including, `end_bit`, given as their values. The group is whole subgroups of `subgroup_size`.
lang::AnyVal combine_lanes(const lang::AnyVal& value, Combine combine, u32 first_bit, u32 end_bit, u32 subgroup_size);

/// Sums over lanes, which those lanes have dealt out among themselves.
struct DealtSums {
  /// This lane's, which are neighbours in the list that was given.
  lang::AnyVals sums;
  /// The place of the first in that list.
  lang::AnyVal first;
  /// False in a lane that has the same sums as a lower one.
  lang::AnyVal is_owner;
};

/// `combine_lanes` by `add` for each of `values`, with about one shuffle for each.
DealtSums deal_sums(lang::AnyVals values, u32 first_bit, u32 end_bit);

}  // namespace reprise::primitives
