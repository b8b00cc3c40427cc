#pragma once

#include <reprise/detail/function_ref.hpp>

#include "ir/builder.hpp"

namespace reprise::ir {

/// How a kernel's arguments and ids are had in the kernel that it becomes part of.
struct Inlining {
  /// The outer kernel's memory for a buffer parameter.
  detail::FunctionRef<u32(u32 parameter)> buffer;
  /// Emits a u64: a word of a scalar parameter.
  detail::FunctionRef<ValueId(u32 parameter, u32 word)> word;
  /// Emits what stands for a `global_id`, `group_id`, `group_count` or `local_id`, or gives `kNoValue` to keep it.
  detail::FunctionRef<ValueId(const Instruction&)> id;
  /// A u32 that is zero, and that no compiler can see to equal anything else. Floats are mixed with it as they enter,
  /// so no product is shared with other code, moved out of an outer loop, or fused with another kernel's sum: each
  /// would change how results are rounded.
  ValueId hidden_zero = kNoValue;
};

/// Emits the body of a lowered kernel, with arrays and variables of its own and without its lines.
void inline_kernel(Builder& builder, Kernel inner, const Inlining& inlining);

}  // namespace reprise::ir
