#include "primitives/matmul/lanes.hpp"

#include "ir/types.hpp"

namespace reprise::primitives {

using lang::AnyVal;

namespace {

AnyVal of_partner(const AnyVal& value, u32 bit) {
  const AnyVal partner = AnyVal(subgroup_lane()) ^ bit;
  return AnyVal({detail::trace::subgroup_shuffle(value.input(), partner.input()), value.input().type, {}});
}

}  // namespace

AnyVal combine_lanes(const AnyVal& value, Combine combine, u32 first_bit, u32 end_bit, u32 subgroup_size) {
  if (first_bit >= end_bit) return value;
  if (first_bit == 1 && end_bit == subgroup_size) {
    const detail::Value all =
        detail::trace::subgroup_combine("subgroup_reduce", value.input(), static_cast<u8>(combine));
    return AnyVal({all, value.input().type, {}});
  }
  AnyVal total = value;
  for (u32 bit = first_bit; bit < end_bit; bit *= 2) {
    const AnyVal other = of_partner(total, bit);
    total = combine == Combine::max ? max(total, other) : add_wrapping(total, other);
  }
  return total;
}

DealtSums deal_sums(lang::AnyVals values, u32 first_bit, u32 end_bit) {
  const AnyVal lane = subgroup_lane();
  AnyVal first = AnyVal(0).to<u32>();
  u32 repeating_bits = 0;
  for (u32 bit = end_bit / 2; bit >= first_bit; bit /= 2) {
    if (values.size() % 2 != 0) {
      for (AnyVal& value : values) value = value + of_partner(value, bit);
      repeating_bits |= bit;
      continue;
    }
    // Partners each take over half of the sums.
    const std::size_t half = values.size() / 2;
    const AnyVal is_upper = (lane & bit) != 0;
    for (std::size_t at = 0; at < half; ++at) {
      const AnyVal given = of_partner(select(is_upper, values[at], values[at + half]), bit);
      values[at] = select(is_upper, values[at + half], values[at]) + given;
    }
    values.resize(half);
    first = select(is_upper, first + half, first);
  }
  return {std::move(values), first, (lane & repeating_bits) == 0};
}

}  // namespace reprise::primitives
