#include "backends/vulkan/spirv/storage.hpp"

#include "ir/definitions.hpp"

namespace reprise::vulkan {
namespace {

using ir::Op;
using S = ScalarType;

spv::Op atomic_opcode(Op op, S type) {
  switch (op) {
    case Op::atomic_add: return ir::is_float(type) ? spv::OpAtomicFAddEXT : spv::OpAtomicIAdd;
    case Op::atomic_min: return ir::is_signed(type) ? spv::OpAtomicSMin : spv::OpAtomicUMin;
    case Op::atomic_max: return ir::is_signed(type) ? spv::OpAtomicSMax : spv::OpAtomicUMax;
    case Op::atomic_and: return spv::OpAtomicAnd;
    case Op::atomic_or: return spv::OpAtomicOr;
    case Op::atomic_xor: return spv::OpAtomicXor;
    case Op::atomic_exchange: return spv::OpAtomicExchange;
    case Op::atomic_compare_exchange: return spv::OpAtomicCompareExchange;
    default: return spv::OpAtomicLoad;
  }
}

}  // namespace

Storage::Storage(Values& values, std::span<const Sharing> sharing, u32 push_bytes)
    : values_(values),
      module_(values.module()),
      sharing_(sharing),
      has_vulkan_model_(contains(values.kernel().body, [](const ir::Instruction& it) { return it.op == Op::native; })) {
  const Id block = module_.new_id();
  Words members{block};
  module_.add(Module::kDecorations, spv::OpDecorate, {block, spv::DecorationBlock});
  for (u32 member = 0; member < push_bytes / 4; ++member) {
    members.push_back(values.type(S::u32));
    module_.add(Module::kDecorations, spv::OpMemberDecorate, {block, member, spv::DecorationOffset, 4 * member});
  }
  module_.add(Module::kGlobals, spv::OpTypeStruct, members);
  push_constants_ = declare(spv::StorageClassPushConstant, block);
}

Id Storage::declare(spv::StorageClass storage, Id type, const Words& initial) {
  const bool is_local = storage == spv::StorageClassFunction;
  Words operands{pointer_type(storage, type), module_.new_id(), storage};
  operands.insert(operands.end(), initial.begin(), initial.end());
  module_.add(is_local ? Module::kLocals : Module::kGlobals, spv::OpVariable, operands);
  if (!is_local) interface_.push_back(operands[1]);
  return operands[1];
}

Id Storage::variable(u32 index) {
  const S type = values_.kernel().variables[index];
  Id& known = variables_[index];
  if (known == 0) known = declare(spv::StorageClassFunction, values_.type(type), {values_.constant(type, 0)});
  return known;
}

Id Storage::pushed(const ir::Instruction& argument) {
  const Id type = pointer_type(spv::StorageClassPushConstant, values_.type(S::u32));
  Words halves;
  for (u32 offset = 0; offset < ir::size_bytes(argument.type); offset += 4) {
    const Id member = values_.word((argument.offset_bytes + offset) / 4);
    halves.push_back(
        values_.compute(spv::OpLoad, S::u32, {module_.compute(spv::OpAccessChain, type, {push_constants_, member})}));
  }
  if (halves.size() == 1) return halves[0];
  const Id pair = module_.compute(spv::OpCompositeConstruct, values_.type(S::u32, 2), halves);
  return values_.compute(spv::OpBitcast, argument.type, {pair});
}

Id Storage::built_in(spv::BuiltIn name, u32 lanes, u32 axis) {
  const Id type = values_.type(S::u32, lanes);
  Id& known = built_ins_[name];
  if (known == 0) {
    known = declare(spv::StorageClassInput, type);
    module_.add(Module::kDecorations, spv::OpDecorate, {known, spv::DecorationBuiltIn, name});
  }
  const Id value = module_.compute(spv::OpLoad, type, {known});
  return lanes == 1 ? value : values_.compute(spv::OpCompositeExtract, S::u32, {value, axis});
}

Id Storage::stored_type(const ir::Instruction& access) {
  const u32 bits = ir::size_bits(access.type);
  if (bits >= 32) return values_.type(access.type, access.lanes);
  if (space_of(access) == ir::Space::buffer) {
    module_.require(bits == 8 ? spv::CapabilityStorageBuffer8BitAccess : spv::CapabilityStorageBuffer16BitAccess);
  } else {
    module_.require(bits == 8 ? spv::CapabilityInt8 : spv::CapabilityInt16);
  }
  return module_.type(spv::OpTypeInt, {bits, 0});
}

/// Goes through a block of one member, which is what can carry decorations.
Id Storage::buffer_pointer(const ir::Instruction& access, Id type) {
  const Sharing sharing = sharing_[access.target];
  Id& block = blocks_[{type, sharing}];
  if (block == 0) {
    block = module_.new_id();
    module_.add(Module::kGlobals, spv::OpTypeStruct, {block, type});
    module_.add(Module::kDecorations, spv::OpDecorate, {block, spv::DecorationBlock});
    module_.add(Module::kDecorations, spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
    if (sharing == Sharing::unchanging || (sharing == Sharing::coherent && !has_vulkan_model_)) {
      const spv::Decoration decoration =
          sharing == Sharing::unchanging ? spv::DecorationNonWritable : spv::DecorationCoherent;
      module_.add(Module::kDecorations, spv::OpMemberDecorate, {block, 0, decoration});
    }
  }
  constexpr spv::StorageClass kStorage = spv::StorageClassPhysicalStorageBuffer;
  const Id whole = module_.compute(spv::OpConvertUToPtr, pointer_type(kStorage, block), {values_.operand(access, 0)});
  return module_.compute(spv::OpAccessChain, pointer_type(kStorage, type), {whole, values_.word(0)});
}

Id Storage::array_pointer(u32 target, Id type, Id index) {
  const ir::Memory& memory = values_.kernel().memories[target];
  const spv::StorageClass storage =
      memory.space == ir::Space::shared ? spv::StorageClassWorkgroup : spv::StorageClassFunction;
  Id& array = arrays_[target];
  if (array == 0) {
    const Id whole = module_.type(spv::OpTypeArray, {type, values_.word(memory.count)});
    // NVIDIA's driver 580 takes a local array that only ever holds arguments for them, and reads from the wrong place.
    array = declare(storage, whole,
                    memory.space == ir::Space::local ? Words{module_.constant(spv::OpConstantNull, whole)} : Words{});
  }
  return module_.compute(spv::OpAccessChain, pointer_type(storage, type), {array, index});
}

Id Storage::word_pointer(u32 memory, Id index) {
  return array_pointer(
      memory, stored_type({.type = values_.kernel().memories[memory].element.scalar, .target = memory}), index);
}

Id Storage::access(const ir::Instruction& instruction) {
  const bool is_buffer = space_of(instruction) == ir::Space::buffer;
  const bool is_narrow = ir::size_bytes(instruction.type) < 4;
  const Id type = stored_type(instruction);
  Words operands{is_buffer ? buffer_pointer(instruction, type)
                           : array_pointer(instruction.target, type, values_.operand(instruction, 0))};
  if (instruction.op != Op::load && instruction.op != Op::store) return atomic(instruction, operands[0]);

  if (instruction.op == Op::store) {
    Words lanes;
    for (u32 lane = 0; lane < instruction.lanes; ++lane) lanes.push_back(values_.operand(instruction, 1 + lane));
    const bool is_as_held = lanes.size() == 1 && !is_narrow;
    const spv::Op make = is_narrow ? spv::OpUConvert : spv::OpCompositeConstruct;
    operands.push_back(is_as_held ? lanes[0] : module_.compute(make, type, lanes));
  }
  const bool is_shared =
      is_buffer ? sharing_[instruction.target] == Sharing::coherent : space_of(instruction) == ir::Space::shared;
  const u32 mask = has_vulkan_model_ && is_shared ? spv::MemoryAccessNonPrivatePointerMask : spv::MemoryAccessMaskNone;
  if (is_buffer) {
    operands.insert(operands.end(),
                    {mask | spv::MemoryAccessAlignedMask, ir::size_bytes(instruction.type) * instruction.lanes});
  } else if (mask != 0) {
    operands.push_back(mask);
  }
  if (instruction.op == Op::store) {
    module_.add(Module::kCode, spv::OpStore, operands);
    return 0;
  }
  const Id value = module_.compute(spv::OpLoad, type, operands);
  return is_narrow ? values_.compute(spv::OpUConvert, instruction.type, {value}) : value;
}

Id Storage::atomic(const ir::Instruction& access, Id pointer) {
  const bool is_wide = ir::size_bytes(access.type) == 8;
  if (ir::is_float(access.type)) {
    module_.require(is_wide ? spv::CapabilityAtomicFloat64AddEXT : spv::CapabilityAtomicFloat32AddEXT,
                    "SPV_EXT_shader_atomic_float_add");
  } else if (is_wide) {
    module_.require(spv::CapabilityInt64Atomics);
  }
  const Id scope = space_of(access) == ir::Space::buffer ? device_scope() : values_.word(spv::ScopeWorkgroup);
  const Id relaxed = values_.word(spv::MemorySemanticsMaskNone);
  Words operands{pointer, scope, relaxed};
  if (access.op == Op::atomic_compare_exchange) operands.insert(operands.end(), {relaxed, values_.operand(access, 2)});
  if (access.op != Op::atomic_load) operands.push_back(values_.operand(access, 1));
  return values_.compute(atomic_opcode(access.op, access.type), access.type, operands);
}

}  // namespace reprise::vulkan
