#include "backends/vulkan/spirv/writer.hpp"

#include <algorithm>
#include <utility>

#include "backends/vulkan/passes/narrow_barriers.hpp"
#include "backends/vulkan/spirv/arithmetic.hpp"
#include "backends/vulkan/spirv/matrices.hpp"
#include "base/utf8.hpp"
#include "ir/op_classes.hpp"

namespace reprise::vulkan {
namespace {

using ir::Instruction;
using ir::Op;
using S = ScalarType;

spv::Op combining_opcode(Op combine, S type) {
  switch (combine) {
    case Op::add: return ir::is_float(type) ? spv::OpGroupNonUniformFAdd : spv::OpGroupNonUniformIAdd;
    case Op::multiply: return ir::is_float(type) ? spv::OpGroupNonUniformFMul : spv::OpGroupNonUniformIMul;
    case Op::min: return ir::is_signed(type) ? spv::OpGroupNonUniformSMin : spv::OpGroupNonUniformUMin;
    case Op::max: return ir::is_signed(type) ? spv::OpGroupNonUniformSMax : spv::OpGroupNonUniformUMax;
    case Op::bit_and: return spv::OpGroupNonUniformBitwiseAnd;
    case Op::bit_or: return spv::OpGroupNonUniformBitwiseOr;
    default: return spv::OpGroupNonUniformBitwiseXor;
  }
}

/// A literal that fits an instruction, whatever `text` is.
Words with_name(Id id, std::string_view text) {
  constexpr std::size_t kMaxBytes = 4096;
  return with_text({id}, detail::as_utf8(text.substr(0, kMaxBytes)));
}

class Writer {
 public:
  Writer(const ir::Kernel& kernel, std::span<const Sharing> sharing, u32 push_bytes, const Features& features)
      : kernel_(kernel), features_(features), values_(module_, kernel), storage_(values_, sharing, push_bytes) {}

  Words write() {
    module_.require(spv::CapabilityShader);
    module_.require(spv::CapabilityInt64);
    module_.require(spv::CapabilityPhysicalStorageBufferAddresses);
    const Id nothing = module_.type(spv::OpTypeVoid);
    const Id signature = module_.type(spv::OpTypeFunction, {nothing});
    module_.add(Module::kLocals, spv::OpFunction, {nothing, main_, spv::FunctionControlMaskNone, signature});
    module_.add(Module::kLocals, spv::OpLabel, {label_});
    write_block(kernel_.body);
    if (label_ != 0) end_block(spv::OpReturn);
    add(spv::OpFunctionEnd);
    write_header();
    return module_.finish();
  }

 private:
  struct Loop {
    Id continuing;
    Id exit;
  };

  void add(spv::Op op, const Words& operands = {}) { module_.add(Module::kCode, op, operands); }
  void begin_block(Id label) { add(spv::OpLabel, {label_ = label}); }
  void end_block(spv::Op op, const Words& operands = {}) {
    add(op, operands);
    label_ = 0;
  }
  void fall_into(Id next) {
    if (label_ != 0) end_block(spv::OpBranch, {next});
  }
  void branch(Id condition, Id if_true, Id if_false, Id merge) {
    add(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
    end_block(spv::OpBranchConditional, {condition, if_true, if_false});
    begin_block(if_true);
  }

  void write_header() {
    module_.add(Module::kHeader, spv::OpExtInstImport, with_text({library_}, "GLSL.std.450"));
    module_.add(Module::kHeader, spv::OpMemoryModel,
                {spv::AddressingModelPhysicalStorageBuffer64,
                 storage_.has_vulkan_model() ? spv::MemoryModelVulkan : spv::MemoryModelGLSL450});
    if (storage_.has_vulkan_model()) module_.require(spv::CapabilityVulkanMemoryModel);
    module_.add(Module::kHeader, spv::OpEntryPoint,
                with_text({spv::ExecutionModelGLCompute, main_}, "main", storage_.interface()));
    module_.add(Module::kNames, spv::OpName, with_name(main_, kernel_.name));
    const GroupSize size = kernel_.options.group_size;
    module_.add(Module::kHeader, spv::OpExecutionMode,
                {main_, spv::ExecutionModeLocalSize, size.x * size.y * size.z, 1, 1});
    if (uses_subgroups_ && features_.reconverges_subgroups) {
      module_.add(Module::kExtensions, spv::OpExtension, with_text({}, "SPV_KHR_subgroup_uniform_control_flow"));
      module_.add(Module::kHeader, spv::OpExecutionMode, {main_, spv::ExecutionModeSubgroupUniformControlFlowKHR});
    }
    if (std::ranges::any_of(kernel_.value_types, ir::is_float)) {
      set_controls(16, features_.f16_controls);
      set_controls(32, features_.f32_controls);
      set_controls(64, features_.f64_controls);
    }
  }

  void set_controls(u32 bits, const FloatControls& controls) {
    const auto set = [&](spv::Capability capability, spv::ExecutionMode mode) {
      module_.require(capability);
      module_.add(Module::kHeader, spv::OpExecutionMode, {main_, mode, bits});
    };
    if (controls.keeps_specials)
      set(spv::CapabilitySignedZeroInfNanPreserve, spv::ExecutionModeSignedZeroInfNanPreserve);
    if (controls.keeps_subnormals) set(spv::CapabilityDenormPreserve, spv::ExecutionModeDenormPreserve);
    if (controls.rounds_to_even) set(spv::CapabilityRoundingModeRTE, spv::ExecutionModeRoundingModeRTE);
  }

  void write_block(const ir::Block& block) {
    for (const Instruction& instruction : block) {
      if (label_ == 0) return;
      write(instruction);
    }
  }

  /// For profilers. A line holds until the next, or the block's end.
  void write_line(ir::Location location) {
    if (location.line == 0 || location.file >= kernel_.files.size()) return;
    const std::array line{label_, location.file, location.line};
    if (std::exchange(line_, line) == line) return;
    const auto [file, is_new] = files_.try_emplace(location.file);
    if (is_new) {
      file->second = module_.new_id();
      module_.add(Module::kStrings, spv::OpString, with_name(file->second, kernel_.files[location.file]));
    }
    add(spv::OpLine, {file->second, location.line, 0});
  }

  /// The semantics of a barrier or a fence.
  Id semantics(bool orders_buffers) {
    constexpr u32 kOrders = u32{spv::MemorySemanticsAcquireReleaseMask} | spv::MemorySemanticsWorkgroupMemoryMask;
    constexpr u32 kPublishes = u32{spv::MemorySemanticsMakeAvailableMask} | spv::MemorySemanticsMakeVisibleMask;
    return values_.word(kOrders | (orders_buffers ? u32{spv::MemorySemanticsUniformMemoryMask} : 0) |
                        (storage_.has_vulkan_model() ? kPublishes : 0));
  }

  void write(const Instruction& instruction) {
    if (instruction.op != Op::constant) write_line(instruction.location);
    if (is_access(instruction.op)) return write_access(instruction);
    switch (instruction.op) {
      case Op::variable_store:
        return add(spv::OpStore, {storage_.variable(instruction.target), values_.operand(instruction, 0)});
      case Op::barrier: {
        const Id group = values_.word(spv::ScopeWorkgroup);
        return add(spv::OpControlBarrier, {group, group, semantics(instruction.immediate != kOrdersOnlyArrays)});
      }
      case Op::fence: return add(spv::OpMemoryBarrier, {storage_.device_scope(), semantics(true)});
      case Op::native:
        subgroup(spv::CapabilityGroupNonUniform);
        return write_matrix_operation(values_, storage_, features_.matrix_units, instruction);
      case Op::if_: return write_if(instruction);
      case Op::loop: return write_loop(instruction);
      case Op::break_: return end_block(spv::OpBranch, {loops_.back().exit});
      case Op::continue_: return end_block(spv::OpBranch, {loops_.back().continuing});
      case Op::return_: return end_block(spv::OpReturn);
      default: values_[instruction.result] = write_value(instruction);
    }
  }

  Id write_value(const Instruction& instruction) {
    const S type = instruction.type;
    switch (instruction.op) {
      case Op::constant: return values_.constant(type, instruction.immediate);
      case Op::argument: return storage_.pushed(instruction);
      case Op::group_id: return storage_.built_in(spv::BuiltInWorkgroupId, 3, static_cast<u32>(instruction.immediate));
      case Op::local_id: return storage_.built_in(spv::BuiltInLocalInvocationId, 3, 0);
      case Op::subgroup_id: return storage_.built_in(spv::BuiltInSubgroupId);
      case Op::subgroup_lane: return storage_.built_in(spv::BuiltInSubgroupLocalInvocationId);
      case Op::variable_load: return values_.compute(spv::OpLoad, type, {storage_.variable(instruction.target)});
      case Op::subgroup_reduce: return combine(instruction, spv::GroupOperationReduce);
      case Op::subgroup_inclusive_scan: return combine(instruction, spv::GroupOperationInclusiveScan);
      case Op::subgroup_exclusive_scan: return combine(instruction, spv::GroupOperationExclusiveScan);
      case Op::subgroup_shuffle:
        return values_.compute(spv::OpGroupNonUniformShuffle, type,
                               {subgroup(spv::CapabilityGroupNonUniformShuffle), values_.operand(instruction, 0),
                                values_.operand(instruction, 1)});
      case Op::subgroup_ballot: {
        const Id all =
            module_.compute(spv::OpGroupNonUniformBallot, values_.type(S::u32, 4),
                            {subgroup(spv::CapabilityGroupNonUniformBallot), values_.operand(instruction, 0)});
        const Id first_64 = module_.compute(spv::OpVectorShuffle, values_.type(S::u32, 2), {all, all, 0, 1});
        return values_.compute(spv::OpBitcast, type, {first_64});
      }
      default: return write_arithmetic(values_, library_, instruction);
    }
  }

  /// The scope of an operation that needs `capability`.
  Id subgroup(spv::Capability capability) {
    uses_subgroups_ = true;
    module_.require(spv::CapabilityGroupNonUniform);
    module_.require(capability);
    return values_.word(spv::ScopeSubgroup);
  }

  Id combine(const Instruction& instruction, spv::GroupOperation operation) {
    return values_.compute(
        combining_opcode(static_cast<Op>(instruction.immediate), instruction.type), instruction.type,
        {subgroup(spv::CapabilityGroupNonUniformArithmetic), operation, values_.operand(instruction, 0)});
  }

  void write_access(const Instruction& access) {
    Id result = 0;
    if (access.guard == ir::kNoValue) {
      result = storage_.access(access);
    } else {
      const Id skipped = label_;
      const Id taken = module_.new_id();
      const Id merge = module_.new_id();
      branch(values_[access.guard], taken, merge, merge);
      result = storage_.access(access);
      fall_into(merge);
      begin_block(merge);
      if (result != 0) {
        const Id type = values_.type(access.type, access.lanes);
        result =
            module_.compute(spv::OpPhi, type, {result, taken, module_.constant(spv::OpConstantNull, type), skipped});
      }
    }
    for (u32 lane = 0; result != 0 && lane < access.lanes; ++lane) {
      values_[access.result + lane] =
          access.lanes == 1 ? result : values_.compute(spv::OpCompositeExtract, access.type, {result, lane});
    }
  }

  void write_if(const Instruction& instruction) {
    const Id then = module_.new_id();
    const Id merge = module_.new_id();
    const Id otherwise = instruction.blocks[1].empty() ? merge : module_.new_id();
    branch(values_.operand(instruction, 0), then, otherwise, merge);
    write_block(instruction.blocks[0]);
    fall_into(merge);
    if (otherwise != merge) {
      begin_block(otherwise);
      write_block(instruction.blocks[1]);
      fall_into(merge);
    }
    begin_block(merge);
  }

  void write_loop(const Instruction& instruction) {
    const Id header = module_.new_id();
    const Id body = module_.new_id();
    const Loop loop{module_.new_id(), module_.new_id()};
    fall_into(header);
    begin_block(header);
    add(spv::OpLoopMerge, {loop.exit, loop.continuing, spv::LoopControlMaskNone});
    fall_into(body);
    begin_block(body);
    loops_.push_back(loop);
    write_block(instruction.blocks[0]);
    loops_.pop_back();
    fall_into(loop.continuing);
    begin_block(loop.continuing);
    write_block(instruction.blocks[1]);
    fall_into(header);
    begin_block(loop.exit);
  }

  const ir::Kernel& kernel_;
  const Features& features_;
  Module module_;
  Values values_;
  Storage storage_;
  Id library_ = module_.new_id();
  Id main_ = module_.new_id();
  /// The block being written, or zero after a jump.
  Id label_ = module_.new_id();
  std::vector<Loop> loops_;
  std::map<u32, Id> files_;
  /// The block, file and line of the last `OpLine`.
  std::array<u32, 3> line_{};
  bool uses_subgroups_ = false;
};

}  // namespace

Words write_spirv(const ir::Kernel& kernel, std::span<const Sharing> sharing, u32 push_bytes,
                  const Features& features) {
  return Writer(kernel, sharing, push_bytes, features).write();
}

}  // namespace reprise::vulkan
