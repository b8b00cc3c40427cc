#include "backends/vulkan/shader.hpp"

#include <fmt/core.h>
#include <reprise/error.hpp>

#include <algorithm>

#include "backends/vulkan/passes/address_memory.hpp"
#include "backends/vulkan/passes/narrow_barriers.hpp"
#include "backends/vulkan/passes/replace_fences.hpp"
#include "backends/vulkan/passes/retype_atomic_operands.hpp"
#include "backends/vulkan/passes/round_doubles_by_bits.hpp"
#include "backends/vulkan/passes/use_matrix_units.hpp"
#include "backends/vulkan/spirv/writer.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/decline_tile_copies.hpp"
#include "ir/passes/expand_for_loops.hpp"
#include "ir/passes/expand_group_any.hpp"
#include "ir/passes/expand_integers.hpp"
#include "ir/passes/expand_math.hpp"
#include "ir/passes/expand_plain_tiles.hpp"
#include "ir/passes/fuse_multiply_add.hpp"
#include "ir/passes/hide_float_constants.hpp"
#include "ir/passes/hide_halves.hpp"
#include "ir/passes/hide_loop_starts.hpp"
#include "ir/passes/hide_single_bits.hpp"
#include "ir/passes/settle_copies.hpp"
#include "ir/passes/widen_halves.hpp"

namespace reprise::vulkan {
namespace {

using ir::Op;

/// Enough for loads from shared memory to overlap arithmetic. Drivers unroll further if they wish.
constexpr u32 kUnrolledProducts = 1024;

std::vector<Sharing> choose_sharing(const ir::Kernel& kernel, bool is_disjoint) {
  std::vector<bool> is_read(kernel.memories.size());
  std::vector<bool> is_written(kernel.memories.size());
  bool synchronises = false;
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    synchronises = synchronises || instruction.op == Op::barrier || instruction.op == Op::fence;
    if (!is_access(instruction.op)) return;
    if (instruction.op != Op::store) is_read[instruction.target] = true;
    if (instruction.op != Op::load) is_written[instruction.target] = true;
  });
  std::vector<Sharing> sharing(kernel.memories.size(), Sharing::plain);
  for (std::size_t memory = 0; memory < sharing.size(); ++memory) {
    if (is_disjoint && !is_written[memory]) {
      sharing[memory] = Sharing::unchanging;
    } else if (synchronises && (is_read[memory] || !is_disjoint)) {
      sharing[memory] = Sharing::coherent;
    }
  }
  return sharing;
}

}  // namespace

Shader translate(ir::Kernel kernel, detail::Variant variant, const Features& features) {
  if (!features.has_f64 && std::ranges::count(kernel.value_types, ScalarType::f64) != 0) {
    throw Error(ErrorCode::unsupported,
                fmt::format("kernel \"{}\" uses f64, and this device lacks shaderFloat64", kernel.name));
  }
  ir::decline_tile_copies(kernel);
  use_matrix_units(kernel, features);
  ir::expand_plain_tiles(kernel, kUnrolledProducts);
  ir::settle_copies(kernel);
  if (features.fuses_fma) ir::fuse_multiply_add(kernel);
  ir::widen_halves(kernel);
  if (features.converts_f16) ir::hide_halves(kernel);
  ir::hide_counter_starts(kernel);
  ir::hide_for_starts(kernel);
  if (features.has_lavapipe_float_faults) ir::hide_float_constants(kernel);
  ir::expand_subgroups(kernel, features.subgroups);
  ir::expand_group_any(kernel);
  std::vector<Sharing> sharing = choose_sharing(kernel, variant.disjoint);
  narrow_barriers(kernel, sharing);
  if (features.fences_wait_for_group) replace_fences(kernel);
  address_memory(kernel, features);
  if (features.has_lavapipe_float_faults) retype_atomic_operands(kernel);
  ir::hide_single_bits(kernel);

  Shader shader{.arguments = bind_launch(kernel, variant.use != detail::Use::eager, features),
                .uses_subgroups = exchanges_within_subgroups(kernel)};
  sharing.resize(kernel.memories.size());
  sharing.back() = variant.use == detail::Use::loop_control ? Sharing::plain : Sharing::unchanging;
  ir::expand_math(
      kernel,
      {.fused_fma = features.fuses_fma, .f16_casts = features.converts_f16, .f32_exp2 = features.has_precise_exp2});
  if (features.has_lavapipe_float_faults) round_doubles_by_bits(kernel);
  ir::expand_for_loops(kernel);
  ir::expand_integers(kernel);
  shader.code = write_spirv(kernel, sharing, shader.arguments.push_bytes, features);
  return shader;
}

}  // namespace reprise::vulkan
