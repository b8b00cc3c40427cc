#include "backends/cpu/codegen/passes/simplify.hpp"

#include "ir/definitions.hpp"
#include "ir/passes/fold_constants.hpp"
#include "ir/passes/remove_dead_code.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::cpu::codegen {
namespace {

using ir::Instruction;
using ir::Op;

// Dropping the checks frees the code of a fault, that frees its report, and that the words that it reports.
constexpr u32 kMostRounds = 3;

bool drop_idle_variables(ir::Kernel& kernel, detail::FunctionRef<bool(u32)> is_shared) {
  const std::vector<const Instruction*> definitions = ir::definitions_of(kernel);
  std::vector<bool> is_read(kernel.variables.size());
  std::vector<bool> is_changed(kernel.variables.size());
  ir::walk(kernel.body, [&](const Instruction& access) {
    if (access.op == Op::variable_load) is_read[access.target] = true;
    if (access.op != Op::variable_store) return;
    const Instruction& stored = *definitions[access.operands[0]];
    const bool keeps_zero = (stored.op == Op::constant && stored.immediate == 0) ||
                            (stored.op == Op::variable_load && stored.target == access.target);
    if (!keeps_zero) is_changed[access.target] = true;
  });
  bool has_dropped = false;
  ir::rewrite(kernel, [&](ir::Builder& builder, Instruction access) {
    const bool is_idle = (access.op == Op::variable_load || access.op == Op::variable_store) &&
                         !(is_read[access.target] && is_changed[access.target]) && !is_shared(access.target);
    if (!is_idle) return builder.append(std::move(access));
    has_dropped = true;
    if (access.op == Op::variable_load)
      builder.append({.op = Op::constant, .type = access.type, .result = access.result});
  });
  return has_dropped;
}

}  // namespace

void simplify(ir::Kernel& kernel, detail::FunctionRef<bool(u32)> is_shared) {
  // Lowering is over, so no branch is a note any more.
  const ir::FaultNotes no_notes(kernel);
  for (u32 round = 0;; ++round) {
    ir::fold_constants(kernel, no_notes);
    ir::remove_dead_code(kernel);
    if (round == kMostRounds || !drop_idle_variables(kernel, is_shared)) return;
  }
}

}  // namespace reprise::cpu::codegen
