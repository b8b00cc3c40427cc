#include "backends/vulkan/passes/retype_atomic_operands.hpp"

#include <algorithm>

#include "ir/op_classes.hpp"
#include "ir/passes/hidden_zero.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::vulkan {

void retype_atomic_operands(ir::Kernel& kernel) {
  if (std::ranges::count(kernel.value_types, ScalarType::f64) == 0 || !ir::HiddenZero::exists_in(kernel)) return;
  ir::HiddenZero zero(kernel);
  ir::rewrite(kernel, [&](ir::Builder& builder, ir::Instruction&& access) {
    if (is_atomic(access.op) && ir::is_integer(access.type) && ir::size_bytes(access.type) == 8) {
      for (std::size_t operand = 1; operand < access.operands.size(); ++operand) {
        access.operands[operand] = zero.hide({builder, access.operands[operand]}).id();
      }
    }
    builder.append(std::move(access));
  });
  zero.define_if_used();
}

}  // namespace reprise::vulkan
