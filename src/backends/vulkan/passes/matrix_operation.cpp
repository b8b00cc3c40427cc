#include "backends/vulkan/passes/matrix_operation.hpp"

#include <bit>
#include <utility>

namespace reprise::vulkan {
namespace {

using ir::math::Expr;

Expr emit(MatrixOperation operation, const std::vector<Expr>& operands, ir::Instruction instruction) {
  ir::Builder& builder = operands.front().builder();
  instruction.op = ir::Op::native;
  instruction.immediate = operation.immediate();
  for (const Expr& operand : operands) instruction.operands.push_back(operand.id());
  return {builder, builder.define(std::move(instruction))};
}

}  // namespace

MatrixOperation MatrixOperation::of(const ir::Instruction& instruction) {
  return std::bit_cast<MatrixOperation>(static_cast<u32>(instruction.immediate));
}

u64 MatrixOperation::immediate() const { return std::bit_cast<u32>(*this); }

Expr load_matrix(MatrixOperation operation, u32 memory, Expr index, u32 pitch) {
  const u32 bytes = ir::size_bytes(operation.type);
  return emit(operation, {index * bytes}, {.type = ScalarType::u32, .target = memory, .offset_bytes = pitch * bytes});
}

Expr make_matrix(MatrixOperation operation, const std::vector<Expr>& operands) {
  return emit(operation, operands, {.type = ScalarType::u32});
}

std::vector<Expr> split_matrix(MatrixOperation operation, Expr matrix, u32 held) {
  operation.kind = MatrixOperation::Kind::split;
  const Expr first = emit(operation, {matrix}, {.type = ScalarType::f32, .lanes = static_cast<u8>(held)});
  std::vector<Expr> own;
  own.reserve(held);
  for (u32 lane = 0; lane < held; ++lane) own.push_back(first.with_id(first.id() + lane));
  return own;
}

}  // namespace reprise::vulkan
