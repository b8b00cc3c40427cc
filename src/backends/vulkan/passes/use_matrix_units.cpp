#include "backends/vulkan/passes/use_matrix_units.hpp"

#include <optional>
#include <utility>

#include "backends/vulkan/passes/matrix_operation.hpp"
#include "backends/vulkan/passes/row_layout.hpp"
#include "ir/passes/expand_tiles.hpp"

namespace reprise::vulkan {
namespace {

using ir::Op;
using ir::TileShape;
using ir::math::Expr;
using Kind = MatrixOperation::Kind;
using Use = MatrixOperation::Use;
using S = ScalarType;
using Values = ir::TileCode::Values;

/// A chunk of padding starts the rows of a matrix in different banks.
u32 pitch_of(const TileShape& tile) { return tile.columns + tile.chunk(); }

Values reordered(const Values& elements) {
  Values result = elements;
  for (u32 held = 0; held < elements.size(); ++held) result[held] = elements[in_other_order(held)];
  return result;
}

/// The part of the sums that one subgroup has.
struct Part {
  u32 rows;
  u32 columns;
  Expr first_row;
  Expr first_column;
};

class MatrixTiles final : public ir::TileCode {
 public:
  /// `table` is the number of an array that will hold 0, 1, 2 and so on, for the elements of one matrix of sums.
  MatrixTiles(const Features& features, u32 table)
      : units_(features.matrix_units), subgroup_size_(features.subgroups.size), table_(table) {}

  [[nodiscard]] bool has_type(ScalarType type) const override {
    return (type == S::f16 && units_.has_f16) || (type == S::bf16 && units_.has_bf16);
  }
  [[nodiscard]] bool can_spread(const TileShape& shape, u32 group_size) const override {
    if (shape.is_by_rows) return may_hold_by_rows(units_, subgroup_size_);
    return group_size >= subgroup_size_ && shape.rows * shape.columns >= group_size * held();
  }

  [[nodiscard]] Expr index(const TileShape& shape, Expr row, Expr column) const override {
    return row * pitch_of(shape) + column;
  }

  /// Vulkan does not say which lane holds which element, so a matrix of the elements' own numbers is loaded.
  [[nodiscard]] Values positions(ir::Builder& builder, const TileShape& shape, bool of_rows) const override {
    const Part part = part_of(builder, shape);
    Values in_matrix = split_matrix({}, load_matrix({}, table_, part.first_row.like(0), units_.columns), held());
    for (Expr& number : in_matrix) {
      // The low bits of this sum are the number, for far fewer instructions than a saturating cast.
      const Expr bits = (number + 0x1p23).bits();
      number = of_rows ? part.first_row + (bits / units_.columns & (units_.rows - 1))
                       : part.first_column + (bits & (units_.columns - 1));
    }
    Values all;
    for (u32 row = 0; row < part.rows; row += units_.rows) {
      for (u32 column = 0; column < part.columns; column += units_.columns) {
        for (const Expr& position : in_matrix) all.push_back(position + (of_rows ? row : column));
      }
    }
    return all;
  }

  [[nodiscard]] Values multiply(const Product& product, Values sums) const override {
    const TileShape& shape = product.shape;
    const Part part = part_of(product.a_start.builder(), shape);
    const auto load_operand = [&](Use use, Expr row, Expr column) {
      const TileShape tile = use == Use::a ? shape.a() : shape.b();
      const bool is_transposed = use == Use::a ? shape.a_is_transposed : shape.b_is_transposed;
      const Expr start = use == Use::a ? product.a_start : product.b_start;
      return load_matrix({Kind::load, use, shape.type, is_transposed}, product.memory,
                         start + (is_transposed ? index(tile, column, row) : index(tile, row, column)), pitch_of(tile));
    };
    const auto held_operand = [&](u32 step) {
      const auto first = product.a.begin() + step / units_.inner * held();
      return make_matrix({Kind::join, Use::a, shape.type}, reordered({first, first + held()}));
    };
    if (shape.is_by_rows) sums = reordered(sums);
    Values matrices;
    for (auto first = sums.begin(); first != sums.end(); first += held()) {
      matrices.push_back(make_matrix({Kind::join}, {first, first + held()}));
    }
    for (u32 step = 0; step < shape.inner; step += units_.inner) {
      const Expr inner = part.first_row.like(step);
      Values right;
      for (u32 column = 0; column < part.columns; column += units_.columns) {
        right.push_back(load_operand(Use::b, inner, part.first_column + column));
      }
      auto matrix = matrices.begin();
      for (u32 row = 0; row < part.rows; row += units_.rows) {
        const Expr left = shape.a_is_held ? held_operand(step) : load_operand(Use::a, part.first_row + row, inner);
        for (const Expr& factor : right) {
          *matrix = make_matrix({Kind::multiply}, {left, factor, *matrix});
          ++matrix;
        }
      }
    }
    sums.clear();
    for (const Expr& matrix : matrices) {
      const Values own = split_matrix({}, matrix, held());
      sums.insert(sums.end(), own.begin(), own.end());
    }
    return shape.is_by_rows ? reordered(sums) : sums;
  }

 private:
  [[nodiscard]] u32 held() const { return units_.rows * units_.columns / subgroup_size_; }

  /// As square as may be, which needs the fewest loads.
  [[nodiscard]] Part part_of(ir::Builder& builder, const TileShape& shape) const {
    const Expr subgroup(builder, builder.emit(Op::subgroup_id, S::u32, {}));
    if (shape.is_by_rows) return {units_.rows, shape.columns, subgroup * units_.rows, subgroup.like(0)};
    u32 rows = shape.rows;
    u32 columns = shape.columns;
    for (u32 size = subgroup_size_; size < builder.kernel().options.group_size.x; size *= 2) {
      (columns == units_.columns || (rows > columns && rows > units_.rows) ? rows : columns) /= 2;
    }
    const u32 down = shape.rows / rows;
    return {rows, columns, (subgroup & (down - 1)) * rows, subgroup / down * columns};
  }

  MatrixUnits units_;
  u32 subgroup_size_;
  u32 table_;
};

void add_table(ir::Kernel& kernel, u32 count) {
  const auto table = static_cast<u32>(kernel.memories.size());
  kernel.memories.push_back({.space = ir::Space::shared, .element = element_type_of<f32>(), .count = count});
  ir::Block fill;
  ir::Builder builder(kernel, fill);
  const Expr self(builder, builder.emit(Op::local_id, S::u32, {}));
  for (u32 first = 0; first < count; first += kernel.options.group_size.x) {
    const Expr number = self + first;
    builder.statement({.op = Op::store,
                       .type = S::f32,
                       .target = table,
                       .guard = (number < count).id(),
                       .operands = {number.id(), number.cast(S::f32).id()}});
  }
  builder.statement({.op = Op::barrier});
  kernel.body.insert(kernel.body.begin(), fill.begin(), fill.end());
}

}  // namespace

void use_matrix_units(ir::Kernel& kernel, const Features& features) {
  const auto table = static_cast<u32>(kernel.memories.size());
  std::optional<ir::Kernel> original = multiplies_by_rows(kernel) ? std::optional(kernel) : std::nullopt;
  if (!ir::expand_tiles(kernel, MatrixTiles(features, table))) return;
  if (original && may_hold_by_rows(features.matrix_units, features.subgroups.size)) {
    check_row_layout(kernel, std::move(*original), table);
  }
  add_table(kernel, features.matrix_units.rows * features.matrix_units.columns);
}

}  // namespace reprise::vulkan
