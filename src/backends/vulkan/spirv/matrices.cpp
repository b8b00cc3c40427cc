#include "backends/vulkan/spirv/matrices.hpp"

#include "backends/vulkan/passes/matrix_operation.hpp"

namespace reprise::vulkan {
namespace {

using Kind = MatrixOperation::Kind;
using Use = MatrixOperation::Use;
using S = ScalarType;

Id component_type(Values& values, S type) {
  Module& module = values.module();
  if (type == S::f32) return values.type(type);
  if (type == S::f16) {
    module.require(spv::CapabilityFloat16);
    return module.type(spv::OpTypeFloat, {16});
  }
  constexpr u32 kBfloat16Encoding = 0;
  module.require(kCapabilityBFloat16TypeKHR, "SPV_KHR_bfloat16");
  module.require(kCapabilityBFloat16CooperativeMatrixKHR);
  return module.type(spv::OpTypeFloat, {16, kBfloat16Encoding});
}

Id matrix_type(Values& values, const MatrixUnits& units, const MatrixOperation& operation) {
  values.module().require(kCapabilityCooperativeMatrixKHR, "SPV_KHR_cooperative_matrix");
  return values.module().type(kOpTypeCooperativeMatrixKHR,
                              {component_type(values, operation.type), values.word(spv::ScopeSubgroup),
                               values.word(operation.use == Use::b ? units.inner : units.rows),
                               values.word(operation.use == Use::a ? units.inner : units.columns),
                               values.word(static_cast<u32>(operation.use))});
}

}  // namespace

void write_matrix_operation(Values& values, Storage& storage, const MatrixUnits& units,
                            const ir::Instruction& instruction) {
  Module& module = values.module();
  const MatrixOperation operation = MatrixOperation::of(instruction);
  const Id type = matrix_type(values, units, operation);
  const auto operand = [&](std::size_t index) { return values.operand(instruction, index); };
  const Id component = component_type(values, operation.type);
  const auto convert = [&](Id to, Id value) {
    return operation.type == S::f32 ? value : module.compute(spv::OpFConvert, to, {value});
  };
  Id& result = values[instruction.result];
  switch (operation.kind) {
    case Kind::load: {
      // The pointer and the stride count the array's words, whatever the matrix holds.
      const u32 word_bytes = values.kernel().memories[instruction.target].element.size_bytes;
      const Id index = values.compute(spv::OpUDiv, S::u32, {operand(0), values.word(word_bytes)});
      result = module.compute(
          kOpCooperativeMatrixLoadKHR, type,
          {storage.word_pointer(instruction.target, index), values.word(operation.is_column_major ? 1 : 0),
           values.word(instruction.offset_bytes / word_bytes), spv::MemoryAccessNonPrivatePointerMask});
      return;
    }
    case Kind::join:
      result = module.constant(spv::OpConstantComposite, type, {module.constant(spv::OpConstant, component, {0})});
      for (u32 lane = 0; lane < instruction.operands.size(); ++lane) {
        result = module.compute(spv::OpCompositeInsert, type, {convert(component, operand(lane)), result, lane});
      }
      return;
    case Kind::multiply:
      result = module.compute(kOpCooperativeMatrixMulAddKHR, type, {operand(0), operand(1), operand(2)});
      return;
    case Kind::split:
      for (u32 lane = 0; lane < instruction.lanes; ++lane) {
        values[instruction.result + lane] =
            convert(values.type(S::f32), module.compute(spv::OpCompositeExtract, component, {operand(0), lane}));
      }
  }
}

}  // namespace reprise::vulkan
