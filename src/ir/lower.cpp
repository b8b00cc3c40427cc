#include "ir/lower.hpp"

#include <fmt/core.h>

#include "ir/passes/cheapen_fault_notes.hpp"
#include "ir/passes/detect_cut_loops.hpp"
#include "ir/passes/end_loops_on_fault.hpp"
#include "ir/passes/fault_notes.hpp"
#include "ir/passes/fold_constants.hpp"
#include "ir/passes/hoist_bounds_checks.hpp"
#include "ir/passes/insert_bounds_checks.hpp"
#include "ir/passes/merge_repeats.hpp"
#include "ir/passes/prove_conditions.hpp"
#include "ir/passes/remove_dead_code.hpp"
#include "ir/printer.hpp"

namespace reprise::ir {
namespace {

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

std::string name_memory(const Kernel& kernel, u32 index) {
  const Memory& memory = kernel.memories[index];
  if (memory.space == Space::buffer) return fmt::format("argument {}", memory.parameter);
  return fmt::format("a {} array of {}", memory.space == Space::shared ? "shared" : "local", to_string(memory.element));
}

/// Tracing checks a subscript of a value as an axis of this array, which holds nothing.
bool stands_for_a_value(const Memory& memory) {
  return memory.space == Space::local && memory.count == 1 && memory.element == element_type(ScalarType::u8);
}

/// Nothing has 2^63 elements, so an index with its top bit set was negative.
i64 as_written(u64 index) { return static_cast<i64>(index); }

std::string describe_deed(const Kernel& kernel, const FaultSite& site, u64 first, u64 second) {
  const auto access = [&](std::string_view verb) {
    const std::string elements = site.detail > 1 ? fmt::format("{} elements from element", site.detail) : "element";
    return fmt::format("{} {} {} of {} (size {})", verb, elements, as_written(first), name_memory(kernel, site.memory),
                       second);
  };
  switch (site.kind) {
    case FaultSite::Kind::read: return access("read");
    case FaultSite::Kind::write: return access("wrote");
    case FaultSite::Kind::atomic: return access("made an atomic access to");
    case FaultSite::Kind::axis:
      if (stands_for_a_value(kernel.memories[site.memory])) {
        return fmt::format("used position {} of a Vec or an array member (size {})", as_written(first), second);
      }
      return fmt::format("used index {} on axis {} (size {}) of a view of {}", as_written(first), site.detail, second,
                         name_memory(kernel, site.memory));
    case FaultSite::Kind::misaligned:
      return fmt::format("made a wide access that is not aligned to {} bytes, to element {} of {}", site.detail,
                         as_written(first), name_memory(kernel, site.memory));
    case FaultSite::Kind::loop_cut_short: return "took more loop turns than this driver runs, and was cut short";
  }
  return "faulted";
}

}  // namespace

Lowered lower(const Kernel& kernel, const LoweringOptions& options) {
  Lowered lowered{kernel, {}};
  FaultNotes notes(lowered.kernel);
  insert_bounds_checks(lowered.kernel, notes);
  // Drivers optimise well enough what has no checks.
  const bool optimise = options.optimise && notes.any_is_left();
  if (optimise) drop_proved_checks(lowered.kernel, notes);
  end_loops_on_fault(lowered.kernel, notes, options);
  if (optimise) cheapen_other_checks(lowered.kernel, notes);
  if (options.detect_cut_loops) detect_cut_loops(lowered.kernel, notes);
  lowered.sites = notes.report();
  return lowered;
}

std::string describe_fault(const Lowered& lowered, u32 site, u64 first, u64 second) {
  const Kernel& kernel = lowered.kernel;
  // A kernel without bounds may have overwritten the report.
  if (site >= lowered.sites.size()) return fmt::format("kernel \"{}\" faulted, and its report is damaged", kernel.name);
  const FaultSite& place = lowered.sites[site];
  const std::string line = place.location.line == 0 ? "" : " at " + describe(kernel, place.location);
  return fmt::format("kernel \"{}\" {}{}", kernel.name, describe_deed(kernel, place, first, second), line);
}

}  // namespace reprise::ir
