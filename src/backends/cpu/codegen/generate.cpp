#include "backends/cpu/codegen/generate.hpp"

#include "backends/cpu/codegen/cost.hpp"
#include "backends/cpu/codegen/llvm/groups.hpp"

namespace reprise::cpu {

std::string pass_pipeline(u32 llvm_major) {
  // From 18 on, unless told otherwise, it aborts if a second run would still find something to do.
  const std::string combine = llvm_major >= 18 ? "instcombine<no-verify-fixpoint>" : "instcombine";
  return "function(sroa,early-cse,simplifycfg," + combine +
         ",loop-mssa(licm,simple-loop-unswitch),loop(indvars,loop-deletion,loop-unroll-full),sroa,early-cse<memssa>," +
         combine + ",adce,simplifycfg)";
}

GeneratedModule generate(ir::Kernel kernel, const Target& target, bool is_disjoint) {
  const codegen::Plan plan(std::move(kernel), target, is_disjoint);
  codegen::Module module(plan);
  codegen::write_groups(module);
  const codegen::Cost cost = codegen::estimate_cost(plan);
  return {module.finish(), plan.storage.size_bytes, cost.group_nanoseconds, cost.has_unbounded_loop, plan.tallies};
}

}  // namespace reprise::cpu
