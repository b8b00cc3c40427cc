#include "ir/passes/expand_tiles.hpp"

#include <map>
#include <set>

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/define_as.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {
namespace {

using math::Expr;

std::set<ScalarType> served_types(const Kernel& kernel, const TileCode& code) {
  std::set<ScalarType> served;
  std::set<ScalarType> refused;
  walk(kernel.body, [&](const Instruction& instruction) {
    if (!is_tile_operation(instruction.op)) return;
    const TileShape shape = TileShape::of(instruction);
    const bool is_served = code.has_type(shape.type) &&
                           (instruction.op == Op::tile_index || code.can_spread(shape, kernel.options.group_size.x));
    (is_served ? served : refused).insert(shape.type);
  });
  std::erase_if(served, [&](ScalarType type) { return refused.contains(type); });
  return served;
}

/// A row that is another plus a constant.
struct ShiftedRow {
  ValueId row;
  ValueId shift;
};

// Compilers do not see through a swizzle, and would keep a register for each row of an unrolled copy.
std::map<ValueId, ShiftedRow> find_shifted_rows(const Kernel& kernel) {
  const std::vector<const Instruction*> definitions = definitions_of(kernel);
  std::map<ValueId, ShiftedRow> rows;
  walk(kernel.body, [&](const Instruction& index) {
    if (index.op != Op::tile_index || definitions[index.operands[0]]->op != Op::add) return;
    const std::vector<ValueId>& terms = definitions[index.operands[0]]->operands;
    const Instruction& shift = *definitions[terms[1]];
    if (shift.op == Op::constant && shift.immediate % TileCode::kRowPeriod == 0 && shift.immediate < kMostTileSide) {
      rows[index.result] = {terms[0], terms[1]};
    }
  });
  return rows;
}

TileCode::Values expand(Builder& builder, const Instruction& instruction, const TileCode& code) {
  const TileShape shape = TileShape::of(instruction);
  TileCode::Values operands;
  for (const ValueId operand : instruction.operands) operands.emplace_back(builder, operand);
  if (instruction.op == Op::tile_index) return {code.index(shape, operands[0], operands[1])};
  if (instruction.op != Op::tile_multiply) return code.positions(builder, shape, instruction.op == Op::tile_rows);
  const Memory memory = builder.kernel().memories[instruction.target];
  const auto end_of_sums = operands.begin() + 2 + instruction.lanes;
  return code.multiply({shape,
                        instruction.target,
                        safe_start(operands[0], shape.a(), memory),
                        safe_start(operands[1], shape.b(), memory),
                        {end_of_sums, operands.end()}},
                       {operands.begin() + 2, end_of_sums});
}

}  // namespace

Expr safe_start(Expr start, const TileShape& tile, const Memory& memory) {
  return math::apply(Op::min, start, memory.count - tile.footprint()) &
         ~(kTileAlignmentBytes / size_bytes(tile.type) - 1);
}

bool expand_tiles(Kernel& kernel, const TileCode& code) {
  const std::set<ScalarType> types = served_types(kernel, code);
  if (types.empty()) return false;
  const std::map<ValueId, ShiftedRow> shifted = find_shifted_rows(kernel);
  rewrite(kernel, [&](Builder& builder, Instruction instruction) {
    if (!is_tile_operation(instruction.op) || !types.contains(TileShape::of(instruction).type)) {
      return builder.append(std::move(instruction));
    }
    ValueId result = instruction.result;
    if (const auto found = shifted.find(result); found != shifted.end()) {
      const TileShape shape = TileShape::of(instruction);
      const Expr column(builder, instruction.operands[1]);
      const Expr first = code.index(shape, {builder, found->second.row}, column);
      return define_as(builder, result,
                       (first + code.index(shape, {builder, found->second.shift}, column.like(0))).id());
    }
    for (const Expr& value : expand(builder, instruction, code)) define_as(builder, result++, value.id());
  });
  return true;
}

}  // namespace reprise::ir
