#include "backends/cpu/codegen/fast_path.hpp"

#include <algorithm>
#include <ranges>

#include "backends/cpu/codegen/passes/simplify.hpp"
#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"

namespace reprise::cpu::codegen {
namespace {

using ir::Instruction;
using ir::Op;
using ir::ValueId;
using ValueSet = std::unordered_set<ValueId>;

constexpr std::size_t kMostInstructions = 4000;
// The fast path saves about five instructions for each access or guess, which is nothing beside this many.
constexpr std::size_t kMostInstructionsForEachSaving = 60;

/// The values that are known before the region runs, and linear if their guesses hold.
ValueSet find_foreseeable(const std::vector<const Instruction*>& in_order, const Split& split, const Shapes& shapes) {
  ValueSet foreseeable;
  for (const Instruction* instruction : in_order) {
    const Op op = instruction->op;
    // These are linear within a vector, but not along the row that the fast path runs over.
    if (op == Op::subgroup_id || op == Op::subgroup_lane) continue;
    const bool is_given =
        ir::is_source(op) || (op == Op::variable_load && split.homes[instruction->target] == Home::group &&
                              !shapes.scopes.variables.at(instruction->target).is_stored);
    const bool follows =
        ir::is_arithmetic(op) && !shapes.of(instruction->result).is_varying() &&
        std::ranges::all_of(instruction->operands, [&](ValueId id) { return foreseeable.contains(id); });
    if (is_given || follows) foreseeable.insert(instruction->result);
  }
  return foreseeable;
}

/// The comparisons that guard accesses. They are checks of range and alignment, or else edges, and so nearly always
/// true.
ValueSet find_truths(const std::vector<const Instruction*>& in_order, const ValueSet& foreseeable,
                     const Shapes& shapes) {
  ValueSet guards;
  ValueSet truths;
  for (const Instruction* instruction : std::views::reverse(in_order)) {
    if (instruction->guard != ir::kNoValue) guards.insert(instruction->guard);
    if (!guards.contains(instruction->result)) continue;
    const Op op = instruction->op;
    if (op == Op::bit_and) guards.insert(instruction->operands.begin(), instruction->operands.end());
    const bool is_likely =
        op == Op::less || op == Op::less_equal || (op == Op::equal && !shapes.guesses.contains(instruction->result));
    if (is_likely && foreseeable.contains(instruction->result)) truths.insert(instruction->result);
  }
  return truths;
}

const Instruction* find_store_to_align(const std::vector<const Instruction*>& in_order, const ir::Kernel& kernel,
                                       const ValueSet& foreseeable, const Shapes& shapes) {
  const auto found = std::ranges::find_if(in_order, [&](const Instruction* store) {
    if (store->op != Op::store) return false;
    const ir::Memory& memory = kernel.memories[store->target];
    return memory.space == ir::Space::buffer && memory.element.size_bytes == ir::size_bytes(store->type) &&
           foreseeable.contains(store->operands[0]) && shapes.of(store->operands[0]).stride == 1;
  });
  return found == in_order.end() ? nullptr : *found;
}

bool is_worth_compiling(const FastPath& path) {
  std::size_t size = 0;
  std::size_t savings = path.assumptions.size();
  bool saves_in_loop = false;
  ir::walk(path.code, [&](const Instruction& instruction) {
    size += instruction.op == Op::constant ? 0 : 1;
    savings += ir::is_access(instruction.op) ? 1 : 0;
    if (!ir::is_loop(instruction.op) || saves_in_loop) return;
    saves_in_loop = ir::contains(instruction, [](const Instruction& inner) { return ir::is_access(inner.op); });
  });
  return size <= kMostInstructions && (saves_in_loop || size <= savings * kMostInstructionsForEachSaving);
}

}  // namespace

std::optional<FastPath> find_fast_path(ir::Kernel& kernel, const Split& split, const ir::Block& region,
                                       const Shapes& shapes, const Layout& layout) {
  if (!layout.joins_groups && layout.extents[0] < layout.width) return std::nullopt;
  std::vector<const Instruction*> in_order;
  ir::walk(region, [&](const Instruction& instruction) { in_order.push_back(&instruction); });
  const ValueSet foreseeable = find_foreseeable(in_order, split, shapes);

  FastPath path{.truths = find_truths(in_order, foreseeable, shapes)};
  ValueSet needed = path.truths;
  // Elsewhere a vector has its own place in the group.
  if (layout.joins_groups) path.aligned_store = find_store_to_align(in_order, kernel, foreseeable, shapes);
  if (path.aligned_store != nullptr) needed.insert(path.aligned_store->operands[0]);
  for (const Instruction* instruction : std::views::reverse(in_order)) {
    const ValueId value = instruction->result;
    if (foreseeable.contains(value) && shapes.guesses.contains(value)) {
      path.assumptions[value] = shapes.of(value).stride;
    } else if (!needed.contains(value)) {
      continue;
    }
    needed.insert(instruction->operands.begin(), instruction->operands.end());
    path.probe.push_back(instruction);
  }
  std::ranges::reverse(path.probe);
  if (path.probe.empty() && !layout.has_partial_vectors()) return std::nullopt;

  kernel.body = region;
  ir::walk(kernel.body, [&](Instruction& instruction) {
    if (path.truths.contains(instruction.result)) instruction = {.result = instruction.result, .immediate = 1};
  });
  simplify(kernel, [&](u32 variable) { return split.homes[variable] != Home::region; });
  path.code = std::exchange(kernel.body, {});
  if (!is_worth_compiling(path)) return std::nullopt;
  return path;
}

}  // namespace reprise::cpu::codegen
