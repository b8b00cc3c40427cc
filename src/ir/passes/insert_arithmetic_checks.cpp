#include "ir/passes/insert_arithmetic_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "ir/math/expression.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {
namespace {

using math::Expr;

u64 sign_bit(ScalarType type) { return u64{1} << (size_bits(type) - 1); }
u32 value_bits(ScalarType integer) { return size_bits(integer) - (is_signed(integer) ? 1 : 0); }
u64 infinity_bits(ScalarType type) { return float_bits(std::numeric_limits<f64>::infinity(), type); }

f64 greatest(ScalarType type) {
  return is_float(type) ? float_value(infinity_bits(type) - 1, type)
                        : std::ldexp(1.0, static_cast<int>(value_bits(type)));
}

/// The others give a NaN only where they were given one.
bool can_make_nan(Op op) {
  return op == Op::add || op == Op::subtract || op == Op::multiply || op == Op::divide || op >= Op::fma;
}

/// Emits the checks of one operation, which has just been emitted.
class Checker {
 public:
  Checker(Builder& builder, const Checks& checks, std::map<std::string, u32>& formats, const Instruction& operation)
      : builder_(builder), checks_(checks), formats_(formats), operation_(operation), type_(operation.type) {}

  /// `count` is the second operand as the user wrote it.
  void check_integers(ValueId count) {
    const Expr a = value(operation_.operands.front());
    const Expr b = value(operation_.operands.back());
    const Expr result = value(operation_.result);
    const bool has_sign = is_signed(type_);
    const auto is_not_least = [&] { return a != bits(type_, sign_bit(type_)); };
    switch (operation_.op) {
      // The unsigned forms are those that ranges can prove.
      case Op::add: return fits(has_sign ? ((a ^ result) & (b ^ result)) >= 0 : a <= ~b, "{} + {}");
      case Op::subtract: return fits(has_sign ? ((a ^ b) & (a ^ result)) >= 0 : b <= a, "{} - {}");
      case Op::multiply: {
        const Expr high = value(builder_.binary(Op::multiply_high, a.id(), b.id()));
        return fits(has_sign ? high == (result >> (size_bits(type_) - 1)) : high == 0, "{} * {}");
      }
      case Op::negate: return fits(has_sign ? is_not_least() : a == 0, "-({})");
      case Op::abs: return has_sign ? fits(is_not_least(), "abs({})") : void();
      case Op::divide:
        require(b != 0, "division by zero: {} / {}", operation_.operands);
        return has_sign ? fits(is_not_least() | (b != bits(type_, ~u64{0})), "{} / {}") : void();
      case Op::remainder: return require(b != 0, "division by zero: {} % {}", operation_.operands);
      case Op::shift_left: {
        const Expr is_in_range = check_count(count, "<<");
        return fits(~is_in_range | ((result >> b) == a), "{} << {}");
      }
      case Op::shift_right: check_count(count, ">>"); return;
      default: return;
    }
  }

  void check_conversion() {
    const Expr source = value(operation_.operands[0]);
    const ScalarType from = source.type();
    if (from == ScalarType::boolean || type_ == ScalarType::boolean) return;
    const auto require_fit = [&](const Expr& holds) {
      report_unless(holds, fmt::format("conversion does not fit: {} {{}} to {}", name_of(from), name_of(type_)),
                    operation_.operands);
    };
    if (is_float(type_)) {
      if (greatest(from) <= greatest(type_)) return;
      const Expr is_finite = magnitude(value(operation_.result)) < bits(word_of(type_), infinity_bits(type_));
      require_fit(is_float(from) ? is_finite | (magnitude(source) >= bits(word_of(from), infinity_bits(from)))
                                 : is_finite);
    } else if (is_float(from)) {
      require_fit(truncates_into_range(source));
    } else if (value_bits(from) > value_bits(type_)) {
      const Expr is_not_above = source <= bits(from, (u64{1} << value_bits(type_)) - 1);
      const u64 least = is_signed(type_) ? ~u64{0} << value_bits(type_) : 0;
      require_fit(is_signed(from) ? is_not_above & (source >= bits(from, least)) : is_not_above);
    } else if (is_signed(from) && is_unsigned(type_)) {
      require_fit(source >= 0);
    }
  }

  void check_for_nan() {
    const auto is_nan = [&](ValueId id) { return magnitude(value(id)) > bits(word_of(type_), infinity_bits(type_)); };
    ValueId holds = (~is_nan(operation_.result)).id();
    std::string fields;
    for (const ValueId operand : operation_.operands) {
      holds = builder_.binary(Op::bit_or, holds, is_nan(operand).id());
      fields += fields.empty() ? "{}" : ", {}";
    }
    require(value(holds), fmt::format("NaN: {}({})", name_of(operation_.op), fields), operation_.operands);
  }

 private:
  static ScalarType word_of(ScalarType type) { return unsigned_of_size(size_bytes(type)); }
  [[nodiscard]] Expr value(ValueId id) const { return {builder_, id}; }
  [[nodiscard]] Expr bits(ScalarType type, u64 pattern) const { return value(builder_.constant(type, pattern)); }

  /// Floats are judged by their bits, so that no assumption of `Math::fast` can remove a check.
  [[nodiscard]] Expr magnitude(const Expr& x) const {
    return x.bits() & bits(word_of(x.type()), sign_bit(x.type()) - 1);
  }

  [[nodiscard]] Expr truncates_into_range(const Expr& x) const {
    const ScalarType from = x.type();
    const ScalarType word = word_of(from);
    // The least magnitudes that are too great, of which a narrow float may have only infinity.
    const u64 above = float_bits(greatest(type_), from);
    const u64 below = is_unsigned(type_)
                          ? float_bits(1, from)
                          : std::clamp(above + 1, float_bits(greatest(type_) + 1, from), infinity_bits(from));
    const Expr is_negative = x.bits() >= bits(word, sign_bit(from));
    return magnitude(x) < value(builder_.select(is_negative.id(), bits(word, below).id(), bits(word, above).id()));
  }

  Expr check_count(ValueId count, std::string_view sign) {
    const ScalarType word = word_of(builder_.type_of(count));
    const Expr is_in_range = value(builder_.cast(word, count)) < bits(word, size_bits(type_));
    require(is_in_range, fmt::format("shift count out of range: {{}} {} {{}}", sign), {operation_.operands[0], count});
    return is_in_range;
  }

  void fits(const Expr& holds, std::string_view expression) {
    require(holds, fmt::format("overflow: {}", expression), operation_.operands);
  }
  void require(const Expr& holds, std::string_view finding, std::vector<ValueId> values) {
    report_unless(holds, fmt::format("{} {}", name_of(type_), finding), std::move(values));
  }

  void report_unless(const Expr& holds, std::string text, std::vector<ValueId> values) {
    std::vector<MessageFormat>& formats = builder_.kernel().formats;
    // The text names every type but that of a shift's count.
    const auto [entry, is_new] = formats_.try_emplace(text + std::string(name_of(builder_.type_of(values.back()))),
                                                      static_cast<u32>(formats.size()));
    if (is_new) {
      formats.push_back({.text = std::move(text), .is_finding = true});
      for (const ValueId each : values) formats.back().arguments.push_back(element_type(builder_.type_of(each)));
    }
    Instruction message{
        .op = checks_.warns ? Op::print : Op::assert_, .target = entry->second, .operands = std::move(values)};
    if (checks_.warns) return if_(~holds, [&] { builder_.statement(std::move(message)); });
    message.operands.insert(message.operands.begin(), holds.id());
    builder_.statement(std::move(message));
  }

  Builder& builder_;
  const Checks& checks_;
  std::map<std::string, u32>& formats_;
  const Instruction& operation_;
  ScalarType type_;
};

}  // namespace

void insert_arithmetic_checks(Kernel& kernel, const Checks& checks) {
  std::map<std::string, u32> formats;
  std::map<ValueId, ValueId> before_conversion;
  std::vector<bool> is_size(kernel.value_types.size());
  rewrite(kernel, [&](Builder& builder, Instruction operation) {
    const Op op = operation.op;
    if (op == Op::memory_size) is_size[operation.result] = true;
    if (!is_arithmetic(op)) return builder.append(std::move(operation));
    builder.append(operation);
    const ValueId last = operation.operands.back();
    if (op == Op::cast && is_integer(builder.type_of(last))) before_conversion[operation.result] = last;
    if (operation.wraps) return;

    Checker checker(builder, checks, formats, operation);
    if (op == Op::cast) {
      // A launch is refused if a size does not fit a u32.
      if (!is_size[last] || operation.type != ScalarType::u32) checker.check_conversion();
    } else if (is_integer(operation.type)) {
      const bool was_converted = operation.immediate == kCountWasConverted && before_conversion.contains(last);
      checker.check_integers(was_converted ? before_conversion[last] : last);
    } else if (checks.finds_nan && is_float(operation.type) && can_make_nan(op)) {
      checker.check_for_nan();
    }
  });
}

}  // namespace reprise::ir
