#pragma once

// The CUDA C++ for operations that only compute a value. None of it has undefined behaviour.

#include <optional>
#include <span>
#include <string>

#include "backends/cuda/nvrtc.hpp"
#include "ir/kernel.hpp"

namespace reprise::cuda {

std::string value_name(ir::ValueId value);
/// The statement that gives one lane of the result of `instruction` this value.
std::string definition(const ir::Instruction& instruction, const std::string& value, u32 lane = 0);
inline std::optional<u64> constant_of(const ir::Instruction& instruction) {
  return instruction.op == ir::Op::constant ? std::optional(instruction.immediate) : std::nullopt;
}

std::string literal(ScalarType type, u64 bits);
/// The unsigned type of the same size.
std::string_view bits_type(ScalarType type);
/// `value`, of type `from`, with its bits taken as `to`.
std::string reinterpret(ScalarType to, ScalarType from, const std::string& value);
/// The value of `type` in the low bits of the integer `bits`.
std::string from_bits(ScalarType type, const std::string& bits);

/// `op` on `operands`, which are names. `from` is the type of the first.
std::string expression(ir::Op op, ScalarType type, ScalarType from, std::span<const std::string> operands);
/// A float sum, difference or product that the compiler may fuse with nothing.
std::string rounded_alone(ir::Op op, ScalarType type, std::span<const std::string> operands);
/// A reduction or scan of `value` over the subgroup.
std::string subgroup_expression(const ir::Instruction& instruction, const std::string& value, Architecture target);
/// An atomic operation at the byte pointer `place`, whose `values` are the operands after the index.
std::string atomic_expression(const ir::Instruction& instruction, ir::Space space, const std::string& place,
                              std::span<const std::string> values);

}  // namespace reprise::cuda
