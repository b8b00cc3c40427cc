#pragma once

// Runs many operations, each on many operands, in one kernel.

#include <array>
#include <span>
#include <vector>

#include "ir/evaluate.hpp"
#include "ir/kernel.hpp"
#include "support/device_test.hpp"

namespace reprise::test {

/// Bits, zero-extended. Those past the operation's count are zero.
using Operands = std::array<u64, 3>;

struct Calculation {
  ir::Operation operation;
  std::vector<Operands> inputs;
  /// An operand that is marked has one value in all inputs, which is written into the kernel.
  std::array<bool, 3> is_constant = {};
  /// Filled by `run`, one for each input.
  std::vector<u64> results = {};
};

u32 operand_count(ir::Op op);

/// Invocation `i` reads a calculation's number and three operands from one buffer, and stores result `i` in another.
ir::Kernel kernel_for(std::span<const Calculation> calculations, Math math = Math::standard);

void run(const Stream& stream, const ir::Kernel& kernel, std::span<Calculation> calculations);

}  // namespace reprise::test
