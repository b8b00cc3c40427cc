#include "backends/vulkan/passes/row_layout.hpp"

#include <map>
#include <utility>

#include "backends/vulkan/passes/matrix_operation.hpp"
#include "ir/definitions.hpp"
#include "ir/tiles.hpp"

namespace reprise::vulkan {
namespace {

using ir::Instruction;
using ir::Op;
using ir::RowLayout;
using ir::math::Expr;
using S = ScalarType;

constexpr u32 kSide = 16;
constexpr u32 kLanes = 32;
constexpr u32 kHeld = kSide * kSide / kLanes;

/// Gives the body of `other` values of its own in `kernel`. Variables are shared, as only one of the two runs.
ir::Block adopt_body(ir::Kernel& kernel, ir::Kernel other) {
  const auto first = static_cast<ir::ValueId>(kernel.value_types.size());
  kernel.value_types.insert(kernel.value_types.end(), other.value_types.begin(), other.value_types.end());
  ir::walk(other.body, [&](Instruction& it) {
    if (it.result != ir::kNoValue) it.result += first;
    if (it.guard != ir::kNoValue) it.guard += first;
    for (ir::ValueId& operand : it.operands) operand += first;
  });
  return std::move(other.body);
}

/// Of the matrix at the start of `memory`, whose elements are their own numbers.
Expr is_out_of_place(MatrixOperation load, u32 memory, Expr lane) {
  const Expr first = RowLayout::first_row(lane) * kSide + RowLayout::first_column(lane);
  const std::vector<Expr> numbers = split_matrix(load, load_matrix(load, memory, lane.like(0), kSide), kHeld);
  Expr differs = lane != lane;
  for (u32 held = 0; held < kHeld; ++held) {
    const u32 distance = RowLayout::side_of(held) * RowLayout::kRowsApart * kSide + RowLayout::column_of(held);
    differs = differs | (numbers[in_other_order(held)] != (first + distance).cast(S::f32));
  }
  return differs;
}

/// In pairs, so that the array stays one of whole words. No tile is in use yet, and the smallest has room.
void number_elements(u32 memory, S type, Expr self) {
  ir::Builder& builder = self.builder();
  for (u32 first = 0; first < kSide * kSide; first += 2 * builder.kernel().options.group_size.x) {
    const Expr number = self * 2 + first;
    const auto as_element = [&](Expr whole) { return whole.cast(S::f32).cast(type).id(); };
    builder.statement({.op = Op::store,
                       .type = type,
                       .lanes = 2,
                       .target = memory,
                       .guard = (number < kSide * kSide).id(),
                       .operands = {number.id(), as_element(number), as_element(number + 1)}});
  }
  builder.statement({.op = Op::barrier});
}

}  // namespace

bool may_hold_by_rows(const MatrixUnits& units, u32 subgroup_size) {
  return subgroup_size == kLanes && units.rows == kSide && units.columns == kSide && units.inner == kSide;
}

bool multiplies_by_rows(const ir::Kernel& kernel) {
  return contains(kernel.body,
                  [](const Instruction& it) { return it.op == Op::tile_multiply && ir::TileShape::of(it).is_by_rows; });
}

void check_row_layout(ir::Kernel& kernel, ir::Kernel original, u32 table) {
  std::map<u32, S> tiles;
  ir::walk(kernel.body, [&](const Instruction& it) {
    const MatrixOperation operation = MatrixOperation::of(it);
    if (it.op == Op::native && operation.use == MatrixOperation::Use::b) tiles[it.target] = operation.type;
  });
  ir::Block on_units = std::exchange(kernel.body, {});
  ir::Builder builder(kernel, kernel.body);
  const Expr self(builder, builder.emit(Op::local_id, S::u32, {}));
  const Expr lane = self & (kLanes - 1);
  Expr differs = is_out_of_place({}, table, lane);
  for (const auto& [memory, type] : tiles) {
    number_elements(memory, type, self);
    differs = differs | is_out_of_place({.use = MatrixOperation::Use::a, .type = type}, memory, lane);
  }
  Instruction choice{.op = Op::if_, .operands = {builder.emit(Op::group_any, S::boolean, {differs.id()})}};
  choice.blocks.push_back(adopt_body(kernel, std::move(original)));
  choice.blocks.push_back(std::move(on_units));
  builder.statement(std::move(choice));
}

}  // namespace reprise::vulkan
