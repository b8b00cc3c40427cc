#pragma once

#include <algorithm>

#include "ir/math/expression.hpp"

namespace reprise::ir {

/// A zero that no compiler can see to be one: the top bit of a buffer's size. What is mixed with it keeps its value,
/// and escapes a simplification that a driver gets wrong.
class HiddenZero {
 public:
  /// A kernel without a buffer has no effects, so nothing in it needs hiding.
  static bool exists_in(const Kernel& kernel) { return first_buffer(kernel) < kernel.memories.size(); }

  explicit HiddenZero(Kernel& kernel) : kernel_(kernel), builder_(kernel, prologue_) {
    const ValueId size =
        builder_.define({.op = Op::memory_size, .type = ScalarType::u64, .target = first_buffer(kernel)});
    zero_ = (math::Expr(builder_, size) >> 63).id();
  }

  /// For instructions that go at the kernel's start.
  Builder& prologue() { return builder_; }

  math::Expr hide(math::Expr value) {
    is_used_ = true;
    const math::Expr bits = value.bits();
    return (bits ^ value.with_id(zero_).cast(bits.type())).bitcast(value.type());
  }

  /// Call it last.
  void define_if_used() {
    if (is_used_) kernel_.body.insert(kernel_.body.begin(), prologue_.begin(), prologue_.end());
  }

 private:
  static u32 first_buffer(const Kernel& kernel) {
    return static_cast<u32>(std::ranges::find(kernel.memories, Space::buffer, &Memory::space) -
                            kernel.memories.begin());
  }

  Kernel& kernel_;
  Block prologue_;
  Builder builder_;
  ValueId zero_ = kNoValue;
  bool is_used_ = false;
};

}  // namespace reprise::ir
