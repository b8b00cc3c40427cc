#pragma once

// How the IR's types and values appear in SPIR-V. Integer types have no sign, since instructions do. A value of 8 or 16
// bits, halves included, is held as its bits in a 32-bit integer, so computing with one asks nothing of the device.

#include "backends/vulkan/spirv/module.hpp"
#include "ir/kernel.hpp"

namespace reprise::vulkan {

class Values {
 public:
  Values(Module& module, const ir::Kernel& kernel)
      : module_(module), kernel_(kernel), ids_(kernel.value_types.size()) {}

  [[nodiscard]] Module& module() const { return module_; }
  [[nodiscard]] const ir::Kernel& kernel() const { return kernel_; }

  Id& operator[](ir::ValueId value) { return ids_[value]; }
  Id operand(const ir::Instruction& instruction, std::size_t index) { return ids_[instruction.operands[index]]; }
  [[nodiscard]] ScalarType operand_type(const ir::Instruction& instruction) const {
    return kernel_.value_types[instruction.operands[0]];
  }

  /// The type that holds a value, or a vector of them.
  Id type(ScalarType scalar, u32 lanes = 1);
  Id constant(ScalarType scalar, u64 bits);
  Id word(u32 bits) { return constant(ScalarType::u32, bits); }
  Id compute(spv::Op op, ScalarType scalar, const Words& operands) {
    return module_.compute(op, type(scalar), operands);
  }

 private:
  Module& module_;
  const ir::Kernel& kernel_;
  std::vector<Id> ids_;
  std::array<Id, static_cast<std::size_t>(ScalarType::structure)> types_{};
};

}  // namespace reprise::vulkan
