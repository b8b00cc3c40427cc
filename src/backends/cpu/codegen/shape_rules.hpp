#pragma once

#include "backends/cpu/codegen/shapes.hpp"

namespace reprise::cpu::codegen {

struct Derived {
  Shape shape;
  /// The shape holds only within the operation's own `reach`.
  bool is_guess = false;
};

/// The shape of an arithmetic operation, from those of its operands.
Derived derive_shape(const ir::Instruction& instruction, const ir::Kernel& kernel, const Shapes& shapes, u32 width);

/// An id, which never wraps between one invocation and the next.
constexpr bool counts_invocations(const ir::Instruction& source) {
  return source.op == ir::Op::subgroup_lane ||
         ((source.op == ir::Op::global_id || source.op == ir::Op::local_id) && source.immediate == 0);
}

}  // namespace reprise::cpu::codegen
