#include "samples.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "true_value.hpp"

namespace reprise::test {
namespace {

using ir::Op;

class Sampler {
 public:
  Sampler(ir::Operation operation, u64 seed) : op_(operation.op), type_(operation.operand_type), random_(seed) {}

  Operands next() {
    const u64 kind = random_() % 12;
    if (kind >= 8) return hard_case();
    Operands operands{};
    for (u32 index = 0; index < operand_count(op_); ++index) {
      operands.at(index) = kind < 2 ? any_bits()
                                    : bits(kind == 2  ? near_underflow()
                                           : kind < 5 ? uniform(-1, 1)
                                                      : moderate());
    }
    return operands;
  }

 private:
  // The standard's distributions differ between libraries.
  Real uniform(Real low, Real high) { return low + (high - low) * static_cast<Real>(random_()) * 0x1p-64L; }
  Real either_sign(Real value) { return random_() % 2 == 0 ? value : -value; }
  Real magnitude(Real least_power, Real greatest_power) { return std::exp2(uniform(least_power, greatest_power)); }
  Real moderate() { return either_sign(magnitude(-4, 5)); }
  Real small() { return either_sign(magnitude(-format_of(type_).digits - 1, 0)); }
  Real near_underflow() { return least_normal(type_) / small(); }
  /// A power of two from the least subnormal's to just past overflow.
  Real any_power() { return uniform(-1, 1) * (format_of(type_).greatest_exponent + format_of(type_).digits); }
  u64 any_bits() { return ir::truncate(random_(), type_); }
  [[nodiscard]] u64 bits(Real value) const { return nearest_bits(value, type_); }
  u64 beside(Real value) { return ir::truncate(bits(value) + random_() % 3 - 1, type_); }

  Operands hard_case() {
    const bool either = random_() % 2 == 0;
    switch (op_) {
      case Op::exp:
      case Op::expm1:
      case Op::sinh:
      case Op::cosh: return {bits(either ? small() : any_power() * std::numbers::ln2)};
      case Op::exp2: return {bits(any_power())};
      case Op::sin:
      case Op::cos:
      case Op::tan: return {beside(std::rint(magnitude(0, either ? 12 : 26)) * std::numbers::pi_v<Real> / 2)};
      case Op::erfc: return {bits(std::sqrt(std::fabs(any_power()) * std::numbers::ln2))};
      case Op::lgamma:
      case Op::tgamma: {
        const Real x = uniform(-1, 1) * (either ? 4 : type_ == ScalarType::f64 ? 185 : 42);
        return {bits(random_() % 2 == 0 ? x : std::rint(x) + small())};
      }
      case Op::pow: {
        const Real base = either ? 1 + small() : magnitude(-12, 12);
        const Real exponent = any_power() / std::log2(base);
        return {bits(either_sign(base)), bits(random_() % 2 == 0 ? exponent : std::rint(exponent))};
      }
      case Op::fma: {
        const u64 a = either ? any_bits() : bits(moderate());
        const u64 b = bits(moderate());
        return {a, b, beside(-value_of(a, type_) * value_of(b, type_))};
      }
      case Op::add:
      case Op::multiply:
      case Op::divide:
      case Op::atan2:
      case Op::hypot:
      case Op::fmod: {
        const u64 b = any_bits();
        return {beside(value_of(b, type_) * (either ? moderate() : std::rint(magnitude(0, 30)))), b};
      }
      default: return {bits(either ? small() : either_sign(1 + small()))};
    }
  }

  Op op_;
  ScalarType type_;
  std::mt19937_64 random_;
};

}  // namespace

std::vector<Operands> sample_inputs(ir::Operation operation, u32 count, u64 seed) {
  Sampler sampler(operation, seed);
  std::vector<Operands> inputs(count);
  for (Operands& operands : inputs) operands = sampler.next();
  if (operation.op >= Op::sin && operation.op <= Op::tan) {
    // The f32 and the f64 that are nearest of all to a multiple of pi / 2.
    for (const Real x : {16367173 * 0x1p72L, 6381956970095103 * 0x1p797L})
      inputs.push_back({nearest_bits(x, operation.type)});
  }
  return inputs;
}

}  // namespace reprise::test
