#include "backends/cuda/tiles/tensor_cores.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <set>
#include <utility>

#include "backends/cuda/tiles/natives.hpp"
#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/expand_tiles.hpp"

namespace reprise::cuda {
namespace {

using ir::Op;
using ir::TileShape;
using ir::math::Expr;
using Kind = Native::Kind;
using S = ScalarType;
using Values = ir::TileCode::Values;

constexpr u32 kWarpSize = 32;
constexpr u32 kWarpsInWarpGroup = 4;
/// Sums are dealt out in square blocks of this side, of which a lane holds eight. A step along `inner` is as long.
constexpr u32 kBlock = 16;
constexpr u32 kHeldInBlock = kBlock * kBlock / kWarpSize;
constexpr u32 kWarpGroupRows = kWarpsInWarpGroup * kBlock;

/// Within a panel, bits 7 and up of an element's byte offset are XORed into bits 4 and up, as many as a row has chunks.
/// That is the swizzle that `wgmma` reads, and it spreads the eight rows of an `ldmatrix` over all the banks.
template <class Number>
Number offset_in(const TileShape& tile, Number row, Number column) {
  const u32 width = panel_width(tile.columns);
  const auto width_bits = static_cast<u32>(std::countr_zero(width));
  const Number swizzle = ((row >> (6 - width_bits)) & (width / 8 - 1)) << 3U;
  return (column >> width_bits) * (tile.rows * width) + row * width + ((column & (width - 1)) ^ swizzle);
}

struct Operand {
  TileShape tile;
  /// Its stored rows do not run along `inner`.
  bool is_turned;
  Expr start;

  template <class Number>
  [[nodiscard]] Number offset(Number outer, Number inner) const {
    return is_turned ? offset_in(tile, inner, outer) : offset_in(tile, outer, inner);
  }

  /// All of a `wgmma` descriptor but the address. Distances are in units of 16 bytes.
  [[nodiscard]] u64 descriptor_fields() const {
    const u64 width = panel_width(tile.columns);
    const u64 between_panels = is_turned ? tile.rows * width / 8 : 1;
    const u64 between_eights_of_rows = width;
    const u64 swizzle = width == 64 ? 1 : width == 32 ? 2 : 3;
    return between_panels << 16U | between_eights_of_rows << 32U | swizzle << 62U;
  }
};

/// How the blocks of the sums are dealt to warps. A lane holds them by row of blocks, and then by column.
struct Deal {
  /// In units of one warp, or of one warp group.
  u32 units_down = 1;
  u32 units_across = 1;
  bool by_warp_groups = false;
  /// Of one unit.
  u32 rows = 0;
  u32 columns = 0;

  [[nodiscard]] u32 block_rows() const { return by_warp_groups ? kWarpGroupRows : kBlock; }
  [[nodiscard]] Expr unit(Expr self) const {
    return self / (by_warp_groups ? kWarpsInWarpGroup * kWarpSize : kWarpSize);
  }
  [[nodiscard]] Expr first_row(Expr self) const { return (unit(self) & (units_down - 1)) * rows; }
  [[nodiscard]] Expr first_column(Expr self) const { return unit(self) / units_down * columns; }
};

std::optional<Deal> deal_to_warp_groups(const TileShape& shape, u32 group_size) {
  const u32 units = group_size / (kWarpsInWarpGroup * kWarpSize);
  const u32 down = std::min(units, shape.rows / kWarpGroupRows);
  if (down == 0) return std::nullopt;
  const Deal deal{down, units / down, true, shape.rows / down, shape.columns * down / units};
  // A descriptor cannot start inside a panel's row.
  return deal.columns >= panel_width(shape.columns) ? std::optional(deal) : std::nullopt;
}

/// Each warp gets as square a part as may be, which needs the fewest fragments.
Deal deal_to_warps(const TileShape& shape, u32 group_size) {
  if (shape.is_by_rows) return {.units_down = shape.rows / kBlock, .rows = kBlock, .columns = shape.columns};
  Deal deal{.rows = shape.rows, .columns = shape.columns};
  while (deal.units_down * deal.units_across * kWarpSize < group_size) {
    const bool halves_rows = deal.rows > deal.columns;
    (halves_rows ? deal.rows : deal.columns) /= 2;
    (halves_rows ? deal.units_down : deal.units_across) *= 2;
  }
  return deal;
}

Expr self_of(ir::Builder& builder) { return {builder, builder.emit(Op::local_id, S::u32, {})}; }

Values emit(Native native, S type, std::size_t lanes, const Values& operands, u32 memory = 0) {
  ir::Builder& builder = operands.front().builder();
  ir::Instruction instruction{.op = Op::native,
                              .type = type,
                              .lanes = static_cast<u8>(lanes),
                              .target = memory,
                              .immediate = native.immediate()};
  for (const Expr& operand : operands) instruction.operands.push_back(operand.id());
  const ir::ValueId first = builder.define(std::move(instruction));
  Values results;
  for (u32 lane = 0; lane < lanes; ++lane) results.emplace_back(builder, first + lane);
  return results;
}

/// Updates `sums` by an instruction that takes them after `inputs`.
void update(Native native, Values inputs, std::span<Expr> sums) {
  inputs.insert(inputs.end(), sums.begin(), sums.end());
  std::ranges::copy(emit(native, S::f32, sums.size(), inputs), sums.begin());
}

/// Of an `a` that is held: four registers for each step.
std::vector<Values> held_fragments(const ir::TileCode::Product& product) {
  std::vector<Values> fragments(product.a.size() / kHeldInBlock);
  for (std::size_t held = 0; held < product.a.size(); held += 2) {
    const Values pair{product.a[held], product.a[held + 1]};
    fragments[held / kHeldInBlock].push_back(emit({Kind::pack, product.shape.type}, S::u32, 1, pair)[0]);
  }
  return fragments;
}

void multiply_in_warps(const ir::TileCode::Product& product, const Operand& a, const Operand& b, const Deal& deal,
                       Values& sums) {
  const Expr self = self_of(a.start.builder());
  // Lanes 8q to 8q + 7 name the rows of fragment q. Those of `a` go down first, and those of `b` along `inner`.
  const Expr low = self & 8;
  const Expr high = (self & 16) >> 1;
  const auto load = [&](const Operand& operand, Expr outer, Expr inner) {
    const Expr index =
        operand.is_turned ? operand.offset(outer, inner + (self & 7)) : operand.offset(outer + (self & 7), inner);
    return emit({Kind::load_fragments, product.shape.type, operand.is_turned}, S::u32, 4, {operand.start + index},
                product.memory);
  };
  const std::vector<Values> held = held_fragments(product);
  for (u32 step = 0; step < product.shape.inner; step += kBlock) {
    std::vector<Values> left;
    for (u32 row = 0; row < deal.rows; row += kBlock)
      left.push_back(product.shape.a_is_held ? held[step / kBlock]
                                             : load(a, deal.first_row(self) + low + row, high + step));
    for (u32 column = 0; column < deal.columns; column += kBlock) {
      const Values right = load(b, deal.first_column(self) + high + column, low + step);
      for (std::size_t row = 0; row < left.size(); ++row) {
        for (std::size_t half = 0; half < 2; ++half) {
          Values inputs = left[row];
          inputs.insert(inputs.end(), {right[2 * half], right[2 * half + 1]});
          const std::size_t block = (row * deal.columns + column) / kBlock;
          update({Kind::multiply, product.shape.type}, inputs,
                 std::span(sums).subspan(block * kHeldInBlock + 4 * half, 4));
        }
      }
    }
  }
}

void multiply_in_warp_groups(const ir::TileCode::Product& product, const Operand& a, const Operand& b, const Deal& deal,
                             Values& sums) {
  const Expr self = self_of(a.start.builder());
  const auto describe = [&](const Operand& operand, Expr outer) {
    return emit({Kind::describe}, S::u64, 1, {operand.start + operand.offset(outer, self.like(0))}, product.memory)[0];
  };
  const Expr left = describe(a, deal.first_row(self));
  const Expr right = describe(b, deal.first_column(self));
  const auto advanced = [](const Operand& operand, Expr first, u32 outer, u32 inner) {
    return first + (operand.descriptor_fields() + operand.offset(outer, inner) / 8);
  };
  const Native multiply{Kind::multiply_in_warp_group, product.shape.type, a.is_turned, b.is_turned};
  const u32 held_in_row = deal.columns / kBlock * kHeldInBlock;

  const std::vector<Values> held = held_fragments(product);
  update({Kind::begin_warp_group}, {}, sums);
  for (u32 step = 0; step < product.shape.inner; step += kBlock) {
    for (u32 row = 0; row < deal.rows; row += kWarpGroupRows) {
      Values inputs = product.shape.a_is_held ? held[step / kBlock] : Values{advanced(a, left, row, step)};
      inputs.push_back(advanced(b, right, 0, step));
      update(multiply, inputs, std::span(sums).subspan(row / kWarpGroupRows * held_in_row, held_in_row));
    }
  }
  self.builder().statement({.op = Op::native, .immediate = Native{Kind::end_warp_group}.immediate()});
  update({product.shape.may_lag ? Kind::wait_for_earlier_products : Kind::wait_for_warp_group}, {}, sums);
}

class TensorCores final : public ir::TileCode {
 public:
  explicit TensorCores(bool has_warp_groups) : has_warp_groups_(has_warp_groups) {}

  [[nodiscard]] bool has_type(ScalarType type) const override { return ir::is_half(type); }
  [[nodiscard]] bool can_spread(const TileShape& shape, u32 group_size) const override {
    return group_size >= kWarpSize && shape.rows * shape.columns >= group_size * kHeldInBlock;
  }

  [[nodiscard]] Expr index(const TileShape& shape, Expr row, Expr column) const override {
    return offset_in(shape, row, column);
  }

  [[nodiscard]] Values positions(ir::Builder& builder, const TileShape& shape, bool of_rows) const override {
    const Deal deal = deal_of(builder, shape);
    const Expr self = self_of(builder);
    const Expr warp_row = deal.by_warp_groups ? (self / kWarpSize & (kWarpsInWarpGroup - 1)) * kBlock : self.like(0);
    const Expr first =
        of_rows ? deal.first_row(self) + warp_row + (self >> 2 & 7) : deal.first_column(self) + (self & 3) * 2;
    Values all;
    for (u32 row = 0; row < deal.rows; row += deal.block_rows()) {
      for (u32 held = 0; held < deal.columns / 2; ++held) {
        all.push_back(first + (of_rows ? row + held / 2 % 2 * 8 : held / 4 * 8 + held % 2));
      }
    }
    return all;
  }

  [[nodiscard]] Values multiply(const Product& product, Values sums) const override {
    const TileShape& shape = product.shape;
    const Deal deal = deal_of(product.a_start.builder(), shape);
    const Operand a{shape.a(), shape.a_is_transposed, product.a_start};
    const Operand b{shape.b(), !shape.b_is_transposed, product.b_start};
    (deal.by_warp_groups ? multiply_in_warp_groups : multiply_in_warps)(product, a, b, deal, sums);
    return sums;
  }

 private:
  [[nodiscard]] Deal deal_of(const ir::Builder& builder, const TileShape& shape) const {
    const u32 group_size = builder.kernel().options.group_size.x;
    const std::optional<Deal> deal = has_warp_groups_ ? deal_to_warp_groups(shape, group_size) : std::nullopt;
    return deal ? *deal : deal_to_warps(shape, group_size);
  }

  bool has_warp_groups_;
};

void publish_stores(ir::Block& block, const std::set<u32>& tiles) {
  bool has_stored = false;
  const auto publish = [&] {
    if (std::exchange(has_stored, false)) {
      block.push_back({.op = Op::native, .immediate = Native{Kind::publish_to_warp_groups}.immediate()});
    }
  };
  for (ir::Instruction& instruction : std::exchange(block, {})) {
    if (ir::is_group_operation(instruction.op) || ir::is_jump(instruction.op) || !instruction.blocks.empty()) publish();
    for (ir::Block& inner : instruction.blocks) publish_stores(inner, tiles);
    has_stored |= ir::is_access(instruction.op) && instruction.op != Op::load && tiles.contains(instruction.target);
    block.push_back(std::move(instruction));
  }
  publish();
}

}  // namespace

void use_tensor_cores(ir::Kernel& kernel, bool has_warp_groups) {
  ir::expand_tiles(kernel, TensorCores(has_warp_groups));
}

void publish_stores(ir::Kernel& kernel) {
  std::set<u32> tiles;
  ir::walk(kernel.body, [&](const ir::Instruction& it) {
    if (is_native(it, Kind::describe)) tiles.insert(it.target);
  });
  if (!tiles.empty()) publish_stores(kernel.body, tiles);
}

bool uses_warp_groups(const ir::Kernel& kernel) {
  return contains(kernel.body, [](const ir::Instruction& it) { return is_native(it, Kind::describe); });
}

}  // namespace reprise::cuda
