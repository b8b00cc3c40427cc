// What the verifier accepts is lowered, run, and given to the code generator of every back end.

#include <bit>
#include <cstring>

#include "backends/cpu/codegen/generate.hpp"
#include "backends/cuda/kernel_source.hpp"
#include "backends/vulkan/shader.hpp"
#include "base/handles.hpp"
#include "fuzz/targets.hpp"
#include "ir/kernel_state.hpp"
#include "ir/printer.hpp"
#include "ir/proof/bounds_proof.hpp"
#include "remote/codec/kernel_codec.hpp"

namespace reprise::fuzz {
namespace {

using detail::Handles;
using detail::remote::Trust;

/// Changing bytes seldom gives a field that its table had left out, or a new operation. An edit does.
struct Edit {
  u16 instruction = 0;
  /// Zero for none.
  u8 field = 0;
  u8 shift = 0;
  u32 value = 0;
};

struct Preface {
  std::array<Edit, 6> edits{};
  /// Chooses checked mode and the code generator.
  u64 choices = 0;
};

void apply(const Edit& edit, ir::Kernel& kernel) {
  std::vector<ir::Instruction*> all;
  ir::walk(kernel.body, [&](ir::Instruction& instruction) { all.push_back(&instruction); });
  if (all.empty()) return;
  ir::Instruction& edited = *all[edit.instruction % all.size()];
  const auto type = static_cast<ScalarType>(edit.value % 14);
  switch (edit.field % 12) {
    case 1: edited.op = static_cast<ir::Op>(edit.value % ir::kOpCount); break;
    case 2:
      for (ScalarType& each : kernel.value_types) each = each == edited.type ? type : each;
      for (ScalarType& each : kernel.variables) each = each == edited.type ? type : each;
      for (const ScalarType old = edited.type; ir::Instruction * each : all)
        each->type = each->type == old ? type : each->type;
      break;
    case 3: edited.lanes = static_cast<u8>(edit.value); break;
    case 4: edited.wraps = !edited.wraps; break;
    case 5: edited.target = edit.value; break;
    case 6: edited.offset_bytes = edit.value; break;
    case 7: edited.guard = edit.value; break;
    case 8: edited.immediate ^= u64{edit.value} << (edit.shift % 64U); break;
    case 9: edited.operands.resize(edit.shift % 5U, edit.value); break;
    case 10:
      if (!edited.operands.empty()) edited.operands[edit.shift % edited.operands.size()] = edit.value;
      break;
    case 11: edited.location = {edit.value, edit.shift}; break;
    default: break;
  }
}

void generate_code(const ir::Kernel& kernel, u64 choices) {
  const bool is_checked = (choices & 1U) != 0;
  const bool is_modern = (choices & 2U) != 0;
  const ir::Lowered lowered = ir::lower(kernel, {.checks = {is_checked, is_modern, is_checked}});
  const detail::Variant variant{detail::Use::eager, (choices & 4U) != 0};
  const vulkan::MemoryFeatures memory{is_modern, is_modern, true};
  switch (choices / 8 % 4) {
    case 0: ir::print(lowered.kernel); break;
    case 1: cuda::generate(lowered.kernel, variant, is_modern ? 90 : 75); break;
    case 2:
      vulkan::translate(lowered.kernel, variant,
                        {.has_f64 = is_modern, .buffers = memory, .arrays = memory, .subgroups = {.size = 32}});
      break;
    default: cpu::generate(lowered.kernel, {}, variant.disjoint);
  }
}

/// The `proofs` target tests what it says. Here it meets every operation, and arguments that mean nothing.
void try_to_prove(const ir::Kernel& kernel, u64 choices) {
  const ir::BoundsProof proof(kernel, 32);
  std::vector<u64> values;
  for (const auto& [word, mask] : proof.inputs()) values.push_back(std::rotr(choices, static_cast<int>(word)) & mask);
  values.insert(values.end(), {2, 1, 1});
  static_cast<void>(proof.holds(values, detail::GridUnit::groups));
}

bool run(Bytes input) {
  Preface preface;
  if (input.size() < sizeof preface) return false;
  std::memcpy(&preface, input.data(), sizeof preface);
  try {
    const AnyKernel sent = detail::remote::decode_kernel(input.subspan(sizeof preface), Trust::none);
    ir::Kernel edited = Handles::state(sent)->ir;
    for (const Edit& edit : preface.edits) apply(edit, edited);
    const AnyKernel kernel = detail::remote::decode_kernel(detail::remote::encode_kernel(edited), Trust::none);

    const Stream stream = Device::open(kDeviceName, {.checked = (preface.choices & 1U) != 0}).new_stream();
    stream.on_message([](const Message&) {});
    stream.launch(kernel, groups(2), arguments_for(stream, kernel.parameters()));
    generate_code(Handles::state(kernel)->ir, preface.choices);
    try_to_prove(Handles::state(kernel)->ir, preface.choices);
    stream.sync();
  } catch (const Error& error) {
    return error.code() == ErrorCode::kernel_fault;
  }
  return true;
}

std::vector<Input> seeds() {
  std::vector<Input> inputs;
  for (const AnyKernel& kernel : sample_kernels()) {
    for (const u64 choices : {1, 8 + 2, 16 + 6, 24}) {
      const Preface preface{.choices = choices};
      const Bytes front = std::as_bytes(std::span(&preface, 1));
      Input& input = inputs.emplace_back(detail::remote::encode_kernel(Handles::state(kernel)->ir));
      input.insert(input.begin(), front.begin(), front.end());
    }
  }
  return inputs;
}

}  // namespace

const Target kKernels{"kernels", run, seeds};

}  // namespace reprise::fuzz
