#include "primitives/matmul/lanes.hpp"

#include "ir/types.hpp"

namespace reprise::primitives {

using lang::AnyVal;

AnyVal combine_lanes(const AnyVal& value, Combine combine, u32 first_bit, u32 end_bit, u32 subgroup_size) {
  const auto like_value = [&](detail::Value handle) { return AnyVal({handle, value.input().type, {}}); };
  if (first_bit >= end_bit) return value;
  if (first_bit == 1 && end_bit == subgroup_size) {
    return like_value(detail::trace::subgroup_combine("subgroup_reduce", value.input(), static_cast<u8>(combine)));
  }
  AnyVal total = value;
  for (u32 bit = first_bit; bit < end_bit; bit *= 2) {
    const AnyVal partner = AnyVal(subgroup_lane()) ^ bit;
    const AnyVal other = like_value(detail::trace::subgroup_shuffle(total.input(), partner.input()));
    total = combine == Combine::max ? max(total, other) : add_wrapping(total, other);
  }
  return total;
}

}  // namespace reprise::primitives
