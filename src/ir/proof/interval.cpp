#include "ir/proof/interval.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace reprise::ir {
namespace {

u32 width_of(ScalarType type) { return type == ScalarType::boolean ? 1 : size_bits(type); }
Wide period_of(ScalarType type) { return Wide{1} << width_of(type); }
Wide least_of(ScalarType type) { return is_signed(type) ? -period_of(type) / 2 : 0; }
u64 bits_of(Wide number, ScalarType type) { return static_cast<u64>(number & (period_of(type) - 1)); }

/// The same bits, by numbers that start within a period from `least`.
Interval starting_from(Interval interval, Wide least, ScalarType type) {
  const Wide low = least + bits_of(interval.low - least, type);
  interval.high += low - interval.low;
  interval.low = low;
  return interval;
}

/// Numbers near zero keep a product small.
Interval tidied(Interval interval, ScalarType type) {
  if (interval.is_exact()) return exactly(bits_of(interval.low, type), type);
  if (interval.high - interval.low < period_of(type)) return starting_from(interval, -period_of(type) / 2, type);
  return {least_of(type), least_of(type) + period_of(type) - 1, interval.trailing_zeros};
}

Interval product(const Interval& a, const Interval& b, ScalarType type) {
  constexpr Wide kMostFactor = Wide{1} << 62U;
  const u32 zeros = std::min(a.trailing_zeros + b.trailing_zeros, 64U);
  if (std::max({-a.low, a.high, -b.low, b.high}) > kMostFactor) return {0, period_of(type), zeros};
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high, zeros};
}

Interval either(bool is_always, bool is_never) { return {is_always ? 1 : 0, is_never ? 0 : 1}; }

Wide ones_up_to(Wide number) { return (Wide{1} << std::bit_width(static_cast<u64>(number))) - 1; }

std::optional<Interval> of_bits(Op op, ScalarType type, const Interval& a, const Interval& b) {
  if (type == ScalarType::boolean && op == Op::bit_or) return {{std::max(a.low, b.low), std::max(a.high, b.high)}};
  if (a.low < 0 || b.low < 0) return std::nullopt;
  if (op != Op::bit_and) return {{0, ones_up_to(a.high | b.high), std::min(a.trailing_zeros, b.trailing_zeros)}};
  const u32 zeros = std::max(a.trailing_zeros, b.trailing_zeros);
  const Wide most = std::min(a.high, b.high);
  return {{0, most >> zeros << zeros, zeros}};
}

/// For the ops that look at what their operands' bits mean.
std::optional<Interval> of_numbers(Op op, ScalarType type, const Interval& a, const Interval& b) {
  const u32 zeros = std::min(a.trailing_zeros, b.trailing_zeros);
  const bool is_plain_count = b.is_exact() && b.low >= 0 && b.low < width_of(type);
  switch (op) {
    case Op::min: return {{std::min(a.low, b.low), std::min(a.high, b.high), zeros}};
    case Op::max: return {{std::max(a.low, b.low), std::max(a.high, b.high), zeros}};
    case Op::less: return either(a.high < b.low, a.low >= b.high);
    case Op::less_equal: return either(a.high <= b.low, a.low > b.high);
    case Op::equal: return either(false, a.high < b.low || b.high < a.low);
    case Op::not_equal: return either(a.high < b.low || b.high < a.low, false);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return of_bits(op, type, a, b);
    case Op::divide: return a.low < 0 ? std::nullopt : std::optional<Interval>({a.low / b.high, a.high / b.low});
    case Op::remainder: return a.low < 0 ? std::nullopt : std::optional<Interval>({0, std::min(a.high, b.high - 1)});
    case Op::shift_left:
      if (!is_plain_count) return std::nullopt;
      return product(a, exactly(u64{1} << static_cast<u32>(b.low), type), type);
    case Op::shift_right:
      if (!is_plain_count) return std::nullopt;
      return {{a.low >> static_cast<u32>(b.low), a.high >> static_cast<u32>(b.low)}};
    default: return std::nullopt;
  }
}

std::optional<Interval> of_any(const Operation& operation, const Interval& a, const Interval& b) {
  const auto [op, type, from] = operation;
  const u32 zeros = std::min(a.trailing_zeros, b.trailing_zeros);
  switch (op) {
    case Op::add: return {{a.low + b.low, a.high + b.high, zeros}};
    case Op::subtract: return {{a.low - b.high, a.high - b.low, zeros}};
    case Op::multiply: return product(a, b, type);
    case Op::negate: return {{-a.high, -a.low, a.trailing_zeros}};
    case Op::bit_not: return {{-a.high - 1, -a.low - 1}};
    case Op::bitcast: return a;
    case Op::cast:
      if (type == ScalarType::boolean) return std::nullopt;
      return width_of(type) <= width_of(from) ? a : as_numbers(a, from);
    default: return of_numbers(op, from, as_numbers(a, from), as_numbers(b, from));
  }
}

}  // namespace

Interval anything(ScalarType type) { return {least_of(type), least_of(type) + period_of(type) - 1}; }

Interval exactly(u64 bits, ScalarType type) {
  const auto zeros = static_cast<u32>(std::countr_zero(bits_of(bits, type)));
  return starting_from({bits, bits, zeros}, -period_of(type) / 2, type);
}

Interval as_numbers(const Interval& interval, ScalarType type) {
  const Interval all = anything(type);
  const Interval moved = starting_from(interval, all.low, type);
  return moved.high <= all.high ? moved : Interval{all.low, all.high, interval.trailing_zeros};
}

Interval intersect(const Interval& a, const Interval& b, ScalarType type) {
  const Interval first = as_numbers(a, type);
  const Interval second = as_numbers(b, type);
  const Interval both{std::max(first.low, second.low), std::min(first.high, second.high)};
  if (both.low > both.high) return a;
  Interval narrowest = std::ranges::min({both, a, b}, {}, [](const Interval& each) { return each.high - each.low; });
  narrowest.trailing_zeros = std::max(a.trailing_zeros, b.trailing_zeros);
  return tidied(narrowest, type);
}

Interval interval_of(const Operation& operation, const std::array<Interval, 3>& operands) {
  const auto [op, type, from] = operation;
  const auto& [a, b, c] = operands;
  if (op == Op::select) {
    if (a.is_exact()) return bits_of(a.low, from) != 0 ? b : c;
    return tidied({std::min(b.low, c.low), std::max(b.high, c.high), std::min(b.trailing_zeros, c.trailing_zeros)},
                  type);
  }
  if ((op == Op::divide || op == Op::remainder) && as_numbers(b, type).low <= 0) return anything(type);
  if (a.is_exact() && b.is_exact()) {
    return exactly(evaluate(operation, bits_of(a.low, from), bits_of(b.low, from)), type);
  }
  const std::optional<Interval> interval = of_any(operation, a, b);
  return interval ? tidied(*interval, type) : anything(type);
}

}  // namespace reprise::ir
