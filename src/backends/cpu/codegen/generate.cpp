#include "backends/cpu/codegen/generate.hpp"

#include "backends/cpu/codegen/cost.hpp"
#include "backends/cpu/codegen/llvm/groups.hpp"

namespace reprise::cpu {

GeneratedModule generate(ir::Kernel kernel, const Target& target, bool is_disjoint) {
  const codegen::Plan plan(std::move(kernel), target, is_disjoint);
  codegen::Module module(plan);
  codegen::write_groups(module);
  const codegen::Cost cost = codegen::estimate_cost(plan);
  return {module.finish(), plan.storage.size_bytes, cost.group_nanoseconds, cost.has_unbounded_loop};
}

}  // namespace reprise::cpu
