#include "backends/cpu/codegen/plan.hpp"

#include "backends/cpu/codegen/passes/join_stores.hpp"
#include "backends/cpu/codegen/passes/simplify.hpp"
#include "backends/cpu/codegen/tallies.hpp"
#include "ir/passes/expand_group_any.hpp"
#include "ir/passes/expand_math.hpp"
#include "ir/passes/expand_subgroups.hpp"
#include "ir/passes/fuse_multiply_add.hpp"
#include "ir/passes/merge_repeats.hpp"
#include "ir/passes/widen_halves.hpp"

namespace reprise::cpu::codegen {
namespace {

void expand(ir::Kernel& kernel, InstructionSet instructions) {
  const bool is_modern = instructions != InstructionSet::sse;
  // A CPU has no rough `exp` or `sin` of its own for a fast kernel to keep.
  if (kernel.options.math == Math::fast) kernel.options.math = Math::standard;
  if (is_modern) ir::fuse_multiply_add(kernel);
  ir::widen_halves(kernel);
  ir::expand_subgroups(kernel,
                       {.size = subgroup_size(instructions), .combines = true, .combines_64_bit_integers = true});
  ir::expand_group_any(kernel);
  ir::expand_math(kernel,
                  {.fused_fma = is_modern, .divide_and_roots = true, .min_and_max = true, .f16_casts = is_modern});
}

void tidy(ir::Kernel& kernel) {
  ir::merge_repeats(kernel, ir::FaultNotes(kernel));
  simplify(kernel, [](u32) { return false; });
  join_stores(kernel);
}

}  // namespace

Plan::Plan(ir::Kernel lowered, const Target& for_target, bool buffers_are_disjoint)
    : kernel(std::move(lowered)), target(for_target), is_disjoint(buffers_are_disjoint) {
  expand(kernel, target.instructions);
  layout = lay_out(kernel, target.instructions);
  tidy(kernel);
  if (is_disjoint) tallies = find_tallies(kernel);
  split = split_at_barriers(kernel);

  VariableShapes kept;
  regions.resize(split.regions.size());
  for (bool is_settled = false; !is_settled;) {
    const VariableShapes before = kept;
    for (std::size_t index = 0; index < regions.size(); ++index)
      regions[index].shapes = analyse_shapes(kernel, split, split.regions[index], layout.width, kept);
    is_settled = kept == before;
  }

  for (std::size_t index = 0; index < regions.size(); ++index) {
    RegionPlan& region = regions[index];
    region.fast_path = find_fast_path(kernel, split, split.regions[index], region.shapes, layout);
    if (!region.fast_path) continue;
    VariableShapes fast_kept = kept;
    region.fast_shapes =
        analyse_shapes(kernel, split, region.fast_path->code, layout.width, fast_kept, region.fast_path->assumptions);
    // Both copies must keep a variable in the same form.
    if (fast_kept != kept) region.fast_path.reset();
  }
  storage = plan_storage(kernel, split, kept, layout);
}

}  // namespace reprise::cpu::codegen
