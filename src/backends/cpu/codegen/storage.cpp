#include "backends/cpu/codegen/storage.hpp"

#include <set>

#include "ir/op_classes.hpp"

namespace reprise::cpu::codegen {
namespace {

// The thread that runs a kernel may be the user's, with a small stack.
constexpr u64 kMostStackBytes = u64{16} * 1024;

constexpr u64 round_up(u64 bytes, u64 unit) { return (bytes + unit - 1) / unit * unit; }

std::vector<std::set<u32>> sizes_of_accesses(const ir::Kernel& kernel, const Split& split) {
  std::vector<std::set<u32>> sizes(kernel.memories.size());
  for (const ir::Block& region : split.regions) {
    ir::walk(region, [&](const ir::Instruction& access) {
      if (ir::is_access(access.op)) sizes[access.target].insert(ir::size_bytes(access.type));
    });
  }
  return sizes;
}

}  // namespace

Storage plan_storage(const ir::Kernel& kernel, const Split& split, const VariableShapes& kept, const Layout& layout) {
  Storage storage{.arrays = std::vector<ArrayPlace>(kernel.memories.size())};
  const auto take = [&](u64 bytes, bool is_for_each_vector) {
    const Compartment taken{storage.size_bytes, is_for_each_vector ? bytes : 0};
    storage.size_bytes +=
        round_up(bytes * (is_for_each_vector ? layout.vectors_in_group() : 1), kScratchAlignmentBytes);
    return taken;
  };

  for (const bool is_zeroed : {true, false}) {
    for (u32 variable = 0; variable < kernel.variables.size(); ++variable) {
      if (!kept.contains(variable) || split.starts_as_zero[variable] != is_zeroed) continue;
      const u64 lanes = kept.at(variable).is_linear() ? 1 : layout.width;
      storage.variables[variable] = take(lanes * ir::size_bytes(kernel.variables[variable]), true);
    }
    if (is_zeroed) storage.zeroed_bytes = storage.size_bytes;
  }

  const std::vector<std::set<u32>> sizes = sizes_of_accesses(kernel, split);
  u64 stack_bytes = 0;
  for (std::size_t index = 0; index < kernel.memories.size(); ++index) {
    const ir::Memory& memory = kernel.memories[index];
    if (memory.space == ir::Space::buffer || sizes[index].empty()) continue;
    ArrayPlace& place = storage.arrays[index];
    const u64 bytes = round_up(u64{memory.count} * memory.element.size_bytes, 16);
    if (memory.space == ir::Space::shared) {
      place.compartment = take(bytes, false);
      continue;
    }
    if (layout.width > 1) {
      const bool alternates = sizes[index].size() == 1;
      place.lane_stride_bytes = alternates ? *sizes[index].begin() : bytes;
      place.spread = alternates ? layout.width : 1;
    }
    const u64 vector_bytes = bytes * layout.width;
    if (split.is_kept[index] || stack_bytes + vector_bytes > kMostStackBytes) {
      place.compartment = take(vector_bytes, split.is_kept[index]);
    } else {
      stack_bytes += place.stack_bytes = vector_bytes;
    }
  }
  return storage;
}

}  // namespace reprise::cpu::codegen
