#include "ir/lower.hpp"

#include "ir/passes/cheapen_fault_notes.hpp"
#include "ir/passes/decline_tile_copies.hpp"
#include "ir/passes/detect_cut_loops.hpp"
#include "ir/passes/end_loops_on_fault.hpp"
#include "ir/passes/expand_plain_tiles.hpp"
#include "ir/passes/expand_prints.hpp"
#include "ir/passes/fault_notes.hpp"
#include "ir/passes/fold_constants.hpp"
#include "ir/passes/hoist_bounds_checks.hpp"
#include "ir/passes/insert_arithmetic_checks.hpp"
#include "ir/passes/insert_bounds_checks.hpp"
#include "ir/passes/merge_repeats.hpp"
#include "ir/passes/note_assertions.hpp"
#include "ir/passes/prove_conditions.hpp"
#include "ir/passes/remove_dead_code.hpp"
#include "ir/passes/settle_copies.hpp"

namespace reprise::ir {
namespace {

constexpr u32 kUnrolledProducts = 128;

void drop_proved_checks(Kernel& kernel, const FaultNotes& notes) {
  merge_repeats(kernel, notes);
  fold_constants(kernel, notes);
  prove_conditions(kernel);
  fold_constants(kernel, notes);
  merge_repeats(kernel, notes);
  remove_dead_code(kernel);
}

void cheapen_other_checks(Kernel& kernel, const FaultNotes& notes) {
  hoist_bounds_checks(kernel, notes);
  fold_constants(kernel, notes);
  cheapen_fault_notes(kernel, notes);
  merge_repeats(kernel, notes);
  remove_dead_code(kernel);
}

}  // namespace

Lowered lower(const Kernel& kernel, const LoweringOptions& options) {
  const bool is_checked = options.checks.enabled;
  Lowered lowered{.kernel = kernel, .is_checked = is_checked};
  if (is_checked) {
    lowered.kernel.options.bounds = Bounds::on;
    insert_arithmetic_checks(lowered.kernel, options.checks);
  }
  FaultNotes notes(lowered.kernel);
  note_assertions(lowered.kernel, notes);
  insert_bounds_checks(lowered.kernel, notes);
  // Drivers optimise well enough what has no checks.
  const bool optimise = options.optimise && notes.any_is_left();
  if (optimise) drop_proved_checks(lowered.kernel, notes);
  end_loops_on_fault(lowered.kernel, notes, options);
  if (optimise) cheapen_other_checks(lowered.kernel, notes);
  if (options.detect_cut_loops) detect_cut_loops(lowered.kernel, notes);
  if (!options.keeps_tiles) {
    decline_tile_copies(lowered.kernel);
    expand_plain_tiles(lowered.kernel, kUnrolledProducts);
    settle_copies(lowered.kernel);
  }
  lowered.prints = expand_prints(lowered.kernel);
  lowered.can_fault = notes.any_is_left() || (is_checked && options.has_own_checks);
  if (lowered.can_fault) lowered.sites = notes.report(is_checked);
  return lowered;
}

}  // namespace reprise::ir
