#pragma once

#include <reprise/lang/group.hpp>

#include "lang/any_val.hpp"

namespace reprise::primitives {

/// Combines `value` by `add` or `max` over the lanes whose numbers differ only in the bits from `first_bit` up to, but
/// not including, `end_bit`, given as their values. The group is whole subgroups of `subgroup_size`.
lang::AnyVal combine_lanes(const lang::AnyVal& value, Combine combine, u32 first_bit, u32 end_bit, u32 subgroup_size);

}  // namespace reprise::primitives
