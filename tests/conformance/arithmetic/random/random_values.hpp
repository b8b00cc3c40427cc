#pragma once

// The expressions of a random kernel.

#include <random>

#include "conformance/arithmetic/random/random_kernel.hpp"
#include "ir/builder.hpp"

namespace reprise::test {

/// Uses only the engine's own numbers, which are the same in every standard library.
class Dice {
 public:
  explicit Dice(u64 seed) : engine_(seed) {}

  u64 bits() { return engine_(); }
  u32 under(u64 limit) { return static_cast<u32>(bits() % limit); }
  bool one_in(u32 odds) { return under(odds) == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[under(choices.size())];
  }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[under(choices.size())];
  }

  /// Often a small number, or one at an edge of the type.
  u64 value_of(ScalarType type);

 private:
  std::mt19937_64 engine_;
};

/// Who must agree on a value.
enum class Need : u8 { any, uniform };

/// The exact values that are in scope, and ways to make more.
class RandomValues {
 public:
  RandomValues(ir::Builder& builder, Dice& dice, const Recipe& recipe)
      : builder_(builder), dice_(dice), recipe_(recipe) {}

  ScalarType any_type();
  ScalarType integer_type();
  ScalarType float_type();

  /// Brings `value` into scope, or zero in its place if it is a subnormal that the device may flush.
  ir::ValueId add(ir::ValueId value, Need agreement = Need::any);
  /// A value in scope, one converted from another, or a constant.
  ir::ValueId pick(ScalarType type, Need need = Need::any);
  /// The same, but never a NaN, whose bits are unspecified.
  ir::ValueId pick_settled(ScalarType type) { return settled(pick(type)); }
  /// A value from 0 to `limit - 1`.
  ir::ValueId pick_under(u32 limit, ScalarType type = ScalarType::u32, Need need = Need::any);
  ir::ValueId condition(Need need = Need::any);
  /// Adds the result of one exact operation.
  void compute(Need need);

  /// The bits of `value` as a u64, and as they are.
  ir::ValueId bits_of(ir::ValueId value);
  ir::ValueId settled(ir::ValueId value);
  ir::ValueId with(ir::Op op, ir::ValueId value, u64 constant);

  [[nodiscard]] std::size_t count() const { return scope_.size(); }
  /// Takes the values after the first `count` out of scope, and gives them.
  std::vector<ir::ValueId> leave(std::size_t count);

 private:
  struct Entry {
    ir::ValueId value;
    Need agreement;
  };

  ir::ValueId find(Need need, bool (*suits)(ScalarType, ScalarType), ScalarType type);
  ir::ValueId without_subnormals(ir::ValueId value);
  ir::ValueId apply(ir::Op op, ScalarType type, u32 operands, Need need);
  ir::ValueId convert(ScalarType type, Need need);

  ir::Builder& builder_;
  Dice& dice_;
  Recipe recipe_;
  std::vector<Entry> scope_;
  ir::ValueId last_compared_ = ir::kNoValue;
};

}  // namespace reprise::test
