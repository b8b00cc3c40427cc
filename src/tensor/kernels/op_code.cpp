#include "tensor/kernels/op_code.hpp"

#include <reprise/random.hpp>

#include <reprise/lang/group.hpp>

#include <array>
#include <limits>

#include "ir/types.hpp"

namespace reprise::lazy {
namespace {

using lang::AnyVal;

bool is_float(const AnyVal& value) { return ir::is_float(value.type()); }
bool is_bool(const AnyVal& value) { return value.type() == ScalarType::boolean; }

template <class... Operands>
AnyVal call(std::string_view operation, const Operands&... operands) {
  return lang::apply(operation, {operands...});
}

AnyVal minus(const AnyVal& a, const AnyVal& b) { return is_float(a) ? a - b : call("wrapping_subtract", a, b); }
AnyVal negated(const AnyVal& a) { return call(is_float(a) ? "negate" : "wrapping_negate", a); }
AnyVal lesser(const AnyVal& a, const AnyVal& b) { return is_bool(a) ? a & b : min(a, b); }
AnyVal larger(const AnyVal& a, const AnyVal& b) { return is_bool(a) ? a | b : max(a, b); }
AnyVal ordered(const AnyVal& a) { return is_bool(a) ? a.to<u32>() : a; }
AnyVal rounded(std::string_view operation, const AnyVal& a) { return is_float(a) ? call(operation, a) : a; }

AnyVal magnitude(const AnyVal& a) {
  if (is_float(a)) return call("abs", a);
  return ir::is_signed(a.type()) ? select(a < 0, negated(a), a) : a;
}

AnyVal sign_of(const AnyVal& a) {
  const AnyVal not_positive = ir::is_unsigned(a.type()) ? a : select(a < 0, -1, a);
  return select(a > 0, 1, not_positive);
}

AnyVal truncated_remainder(const AnyVal& a, const AnyVal& b) { return is_float(a) ? call("fmod", a, b) : a % b; }

/// Whether the quotient that leaves `rest` was rounded up.
AnyVal overshoots(const AnyVal& rest, const AnyVal& b) { return (rest != 0) & ((rest < 0) ^ (b < 0)); }

AnyVal floored_remainder(const AnyVal& a, const AnyVal& b) {
  const AnyVal rest = truncated_remainder(a, b);
  if (ir::is_unsigned(a.type())) return rest;
  const AnyVal floored = select(overshoots(rest, b), plus(rest, b), rest);
  return is_float(a) ? call("copysign", floored, b) : floored;
}

// As Python does it: `floor(a / b)` would be one too many where the quotient rounds up to an integer.
AnyVal floored_quotient(const AnyVal& a, const AnyVal& b) {
  const AnyVal quotient = a / b;
  if (ir::is_unsigned(a.type())) return quotient;
  const AnyVal rest = truncated_remainder(a, b);
  const AnyVal excess = overshoots(rest, b).to(a.type());
  if (!is_float(a)) return minus(quotient, excess);
  return select(b == 0, quotient, call("copysign", call("rint", (a - rest) / b) - excess, quotient));
}

AnyVal power(const AnyVal& a, const AnyVal& b) {
  if (is_float(a)) return call("pow", a, b);
  const ScalarType word = ir::unsigned_of_size(ir::size_bytes(a.type()));
  const AnyVal one = AnyVal(1).to(a.type());
  const lang::AnyVar total(one);
  const lang::AnyVar square(a);
  const lang::AnyVar bits(b.to(word));
  detail::trace::while_loop([&] { return (bits.load() != 0).input(); },
                            [&] {
                              total.store(times(total.load(), select((bits.load() & 1) != 0, square.load(), one)));
                              square.store(times(square.load(), square.load()));
                              bits.store(bits.load() >> 1);
                            },
                            {});
  if (ir::is_unsigned(a.type())) return total.load();
  return select((b < 0) & (magnitude(a) != 1), 0, total.load());
}

AnyVal random_uniform(const AnyVal& seed, const AnyVal& index, ScalarType type) {
  return AnyVal(detail::uniform_at(type, seed.input(), index.to<u64>().input()));
}

AnyVal random_normal(const AnyVal& seed, const AnyVal& index, ScalarType type) {
  return AnyVal(detail::normal_at(type, seed.input(), index.to<u64>().input()));
}

/// A `u64` that is greatest for the first NaN, or else for the first greatest or least of values of up to 32 bits.
AnyVal rank_then_position(const AnyVal& value, const AnyVal& position, bool prefers_greatest) {
  constexpr u32 kSign = 1U << 31U;
  AnyVal rank = ir::is_signed(value.type()) ? value.to<i32>().to<u32>() ^ kSign : value.to<u32>();
  if (is_float(value)) {
    const AnyVal wide = value.to<f32>();
    const AnyVal bits = reinterpreted(wide, ScalarType::u32);
    // Both zeros get one rank.
    rank = select(bits > kSign, !bits, bits | kSign);
  }
  if (!prefers_greatest) rank = !rank;
  if (is_float(value)) rank = select(call("isnan", value), ~u32{0}, rank);
  return (rank.to<u64>() << 32) | (!position.to<u32>()).to<u64>();
}

using Code = AnyVal (*)(const AnyVal& a, const AnyVal& b, const AnyVal& c, const AnyVal& d, const AnyVal& e,
                        ScalarType type);
constexpr std::size_t kMostOperands = 5;

constexpr Code kCode[] = {
#define REPRISE_CODE(code)                                                                                 \
  []([[maybe_unused]] const AnyVal& a, [[maybe_unused]] const AnyVal& b, [[maybe_unused]] const AnyVal& c, \
     [[maybe_unused]] const AnyVal& d, [[maybe_unused]] const AnyVal& e,                                   \
     [[maybe_unused]] ScalarType type) -> AnyVal { return code; },
#define REPRISE_OP(name, types, cost, code, description) REPRISE_CODE(code)
#define REPRISE_REDUCTION(...) nullptr,
#define REPRISE_OTHER(...) nullptr,
#include <reprise/tensor/op_table.inc>
#undef REPRISE_CODE
};

}  // namespace

AnyVal plus(const AnyVal& a, const AnyVal& b) { return is_float(a) ? a + b : call("wrapping_add", a, b); }
AnyVal times(const AnyVal& a, const AnyVal& b) { return is_float(a) ? a * b : call("wrapping_multiply", a, b); }

AnyVal reinterpreted(const AnyVal& value, ScalarType type) {
  const ElementType element = ir::element_type(type);
  return AnyVal(detail::Input{detail::trace::extract(value.input(), 0, element), element, {}});
}

AnyVal trace_map(OpCode code, ScalarType type, std::span<const AnyVal> operands) {
  const TypeRule rule = row_of(code).types;
  std::array<AnyVal, kMostOperands> in;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const ScalarType wanted = rule == TypeRule::choice && index == 0 ? ScalarType::boolean : type;
    in.at(index) = rule == TypeRule::as_given ? operands[index] : operands[index].to(wanted);
  }
  return kCode[static_cast<u32>(code)](in[0], in[1], in[2], in[3], in[4], type);
}

AnyVal trace_fold(Fold fold, const AnyVal& a, const AnyVal& b) {
  if (fold == Fold::add || fold == Fold::multiply) return fold == Fold::add ? plus(a, b) : times(a, b);
  return fold == Fold::min ? min(a, b) : max(a, b);
}

AnyVal invocation_id(std::string_view which, ScalarType type, u32 axis) {
  return AnyVal(detail::Input{detail::trace::id(which, type, axis, {}), ir::element_type(type), {}});
}

AnyVal fold_all(Fold fold, lang::AnyVals values) {
  for (std::size_t at = 0; at + 1 < values.size(); at += 2)
    values.push_back(trace_fold(fold, values[at], values[at + 1]));
  return values.back();
}

AnyVal fold_subgroup(Fold fold, const AnyVal& value) {
  static_assert(static_cast<u8>(Fold::max) == static_cast<u8>(Combine::max));
  const detail::Value total = detail::trace::subgroup_combine("subgroup_reduce", value.input(), static_cast<u8>(fold));
  return AnyVal(detail::Input{total, value.input().type, {}});
}

ScalarType accumulator_for(ScalarType type) {
  if (ir::size_bytes(type) >= 4) return type;
  return ir::is_float(type) ? ScalarType::f32 : ir::is_signed(type) ? ScalarType::i32 : ScalarType::u32;
}

AnyVal identity_of(Fold fold, ScalarType type) {
  if (fold == Fold::add || fold == Fold::multiply) return AnyVal(fold == Fold::add ? 0 : 1).to(type);
  constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();
  if (ir::is_float(type)) return AnyVal(fold == Fold::min ? kInfinity : -kInfinity).to(type);
  const u64 greatest = ir::truncate(~u64{0}, type) >> (ir::is_signed(type) ? 1U : 0U);
  return AnyVal(fold == Fold::min ? greatest : ~greatest).to(type);
}

}  // namespace reprise::lazy
