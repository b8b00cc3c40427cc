#include "ir/passes/expand_plain_tiles.hpp"

#include <algorithm>
#include <array>

#include "ir/passes/expand_tiles.hpp"

namespace reprise::ir {
namespace {

using math::Expr;
using S = ScalarType;
using Values = TileCode::Values;

/// Rows, columns and steps along `inner` are each taken this many at a time, so an operand is loaded in wide runs
/// whichever way it is stored.
constexpr u32 kBlock = 4;

// The padding puts rows that are a block apart, which neighbours read at once, in different banks.
template <class Number>
Number offset_in(const TileShape& tile, Number row, Number column) {
  return row * tile.columns + (row >> 2U) * tile.chunk() + column;
}

/// How the rows, or the columns, of the sums are dealt out.
struct Deal {
  /// By one invocation.
  u32 held;
  u32 invocations;

  [[nodiscard]] u32 block() const { return std::min(held, kBlock); }
  /// From an invocation's first to the one of this number.
  [[nodiscard]] u32 distance(u32 index) const { return index / block() * block() * invocations + index % block(); }
};

struct Spread {
  Spread(const TileShape& shape, u32 group_size) {
    const u32 held = shape.rows * shape.columns / group_size;
    const u32 held_rows = std::min(held / (held >= 64 ? 8 : std::min(held, kBlock)), shape.rows);
    rows = {held_rows, shape.rows / held_rows};
    columns = {held / held_rows, shape.columns * held_rows / held};
  }

  /// The invocation's first row or column. Of any 16 neighbours, pairs share a column and eights a row, in the pattern
  /// for which a GPU serves a wide load in half the time.
  [[nodiscard]] Expr first(Builder& builder, bool of_rows) const {
    const Expr self(builder, builder.emit(Op::local_id, S::u32, {}));
    Expr position = self.like(0);
    std::array<u32, 2> dealt{1, 1};
    for (u32 bit = 0; dealt[0] * dealt[1] < rows.invocations * columns.invocations; ++bit) {
      const bool is_row = dealt[1] == columns.invocations || ((bit == 0 || bit == 4) && dealt[0] < rows.invocations);
      u32& weight = dealt[is_row ? 0 : 1];
      if (is_row == of_rows) position = position | ((self >> bit) & 1) * weight;
      weight *= 2;
    }
    return position * (of_rows ? rows : columns).block();
  }

  Deal rows{};
  Deal columns{};
};

/// One operand as an invocation reads it.
struct Operand {
  TileShape tile;
  /// Its stored rows run along `inner`.
  bool is_along_inner;
  Deal deal;
  u32 memory;
  /// Of the invocation's first row or column, at the first step of the turn.
  Expr start;

  [[nodiscard]] Operand advanced(Expr outer, Expr inner) const {
    Operand moved = *this;
    moved.start = start + (is_along_inner ? offset_in(tile, outer, inner) : offset_in(tile, inner, outer));
    return moved;
  }

  /// Its elements from `first` on, for a block of steps, as `[outer * kBlock + step]`.
  [[nodiscard]] Values load_block(u32 first, u32 step) const {
    const u32 outer = deal.distance(first);
    Values block(std::size_t{deal.block()} * kBlock, start);
    for (u32 line = 0; line < (is_along_inner ? deal.block() : kBlock); ++line) {
      const Values run = is_along_inner ? load_run(offset_in(tile, outer + line, step), kBlock)
                                        : load_run(offset_in(tile, step + line, outer), deal.block());
      for (u32 at = 0; at < run.size(); ++at) block[is_along_inner ? line * kBlock + at : at * kBlock + line] = run[at];
    }
    return block;
  }

  [[nodiscard]] Values load_run(u32 offset, u32 count) const {
    Builder& builder = start.builder();
    const auto lanes = static_cast<u8>(std::min(count, tile.chunk()));
    Values run;
    while (run.size() < count) {
      const Expr index = start + (offset + run.size());
      const ValueId first = builder.define(
          {.op = Op::load, .type = tile.type, .lanes = lanes, .target = memory, .operands = {index.id()}});
      for (u32 lane = 0; lane < lanes; ++lane) run.push_back(Expr(builder, first + lane).cast(tile.sum_type()));
    }
    return run;
  }
};

void add_block_of_steps(const Operand& a, const Operand& b, u32 first_step, Values& sums) {
  Values right;
  for (u32 column = 0; column < b.deal.held; column += b.deal.block()) {
    const Values block = b.load_block(column, first_step);
    right.insert(right.end(), block.begin(), block.end());
  }
  for (u32 first_row = 0; first_row < a.deal.held; first_row += a.deal.block()) {
    const Values left = a.load_block(first_row, first_step);
    for (u32 step = 0; step < kBlock; ++step) {
      for (u32 row = 0; row < a.deal.block(); ++row) {
        for (u32 turn = 0; turn < b.deal.held; ++turn) {
          // Back and forth, so that each product shares a factor with the one before.
          const u32 column = row % 2 == 0 ? turn : b.deal.held - 1 - turn;
          Expr& sum = sums[(first_row + row) * b.deal.held + column];
          sum = sum + left[row * kBlock + step] * right[column * kBlock + step];
        }
      }
    }
  }
}

/// Slow, as only a device whose matrix units have this layout has a reason to ask for it.
Values multiply_by_rows(const TileCode::Product& product, const Values& first_sums) {
  Builder& builder = product.a_start.builder();
  const TileShape& shape = product.shape;
  const Expr self(builder, builder.emit(Op::local_id, S::u32, {}));
  const auto load = [&](const TileShape& tile, bool is_transposed, Expr start, Expr row, Expr column) {
    const Expr index = start + (is_transposed ? offset_in(tile, column, row) : offset_in(tile, row, column));
    const ValueId element =
        builder.define({.op = Op::load, .type = tile.type, .target = product.memory, .operands = {index.id()}});
    return Expr(builder, element).cast(S::f32);
  };
  const auto left = [&](u32 side, Expr step) {
    if (!shape.a_is_held) {
      const Expr row = RowLayout::first_row(self) + side * RowLayout::kRowsApart;
      return load(shape.a(), shape.a_is_transposed, product.a_start, row, step);
    }
    Expr offered = product.a.front();
    for (u32 held = 0; held < product.a.size(); ++held) {
      if (RowLayout::side_of(held) != side) continue;
      offered = select((step & ~6U) == RowLayout::column_of(held), product.a[held], offered);
    }
    const Expr holder = (self & ~(RowLayout::kTeamSize - 1)) + ((step >> 1U) & 3U);
    const ValueId element = builder.emit(Op::subgroup_shuffle, S::f32, {offered.id(), holder.id()});
    return Expr(builder, element).cast(shape.type).cast(S::f32);
  };
  const std::vector<math::Variable> sums(first_sums.begin(), first_sums.end());
  builder.for_(self.like(0).id(), self.like(shape.inner).id(), self.like(1).id(), [&](ValueId counter) {
    const Expr step(builder, counter);
    const Values a{left(0, step), left(1, step)};
    for (u32 held = 0; held < sums.size(); ++held) {
      const Expr column = RowLayout::first_column(self) + RowLayout::column_of(held);
      const Expr b = load(shape.b(), shape.b_is_transposed, product.b_start, step, column);
      sums[held].set(sums[held].get() + a[RowLayout::side_of(held)] * b);
    }
  });
  Values results;
  for (const math::Variable& sum : sums) results.push_back(sum.get());
  return results;
}

class PlainTiles final : public TileCode {
 public:
  explicit PlainTiles(u32 unrolled_products) : unrolled_products_(unrolled_products) {}

  [[nodiscard]] bool has_type(ScalarType /*type*/) const override { return true; }
  [[nodiscard]] bool can_spread(const TileShape& /*shape*/, u32 /*group_size*/) const override { return true; }

  [[nodiscard]] Expr index(const TileShape& shape, Expr row, Expr column) const override {
    return offset_in(shape, row, column);
  }

  [[nodiscard]] Values positions(Builder& builder, const TileShape& shape, bool of_rows) const override {
    const Spread spread(shape, builder.kernel().options.group_size.x);
    const Expr first = spread.first(builder, of_rows);
    Values all;
    for (u32 row = 0; row < spread.rows.held; ++row) {
      for (u32 column = 0; column < spread.columns.held; ++column) {
        all.push_back(first + (of_rows ? spread.rows.distance(row) : spread.columns.distance(column)));
      }
    }
    return all;
  }

  [[nodiscard]] Values multiply(const Product& product, Values sums) const override {
    if (product.shape.is_by_rows) return multiply_by_rows(product, sums);
    Builder& builder = product.a_start.builder();
    const TileShape& shape = product.shape;
    const Spread spread(shape, builder.kernel().options.group_size.x);
    const Expr zero = product.a_start.like(0);
    const Operand a = Operand{shape.a(), !shape.a_is_transposed, spread.rows, product.memory, product.a_start}.advanced(
        spread.first(builder, true), zero);
    const Operand b =
        Operand{shape.b(), shape.b_is_transposed, spread.columns, product.memory, product.b_start}.advanced(
            spread.first(builder, false), zero);
    const u32 steps = std::clamp(unrolled_products_ / static_cast<u32>(sums.size()), kBlock, shape.inner);
    const auto add_turn = [&](const Operand& left, const Operand& right) {
      for (u32 step = 0; step < steps; step += kBlock) add_block_of_steps(left, right, step, sums);
    };
    if (steps == shape.inner) {
      add_turn(a, b);
      return sums;
    }

    const std::vector<math::Variable> held(sums.begin(), sums.end());
    const auto reload = [&] { std::ranges::transform(held, sums.begin(), &math::Variable::get); };
    builder.for_(zero.id(), zero.like(shape.inner).id(), zero.like(steps).id(), [&](ValueId step) {
      reload();
      add_turn(a.advanced(zero, {builder, step}), b.advanced(zero, {builder, step}));
      for (std::size_t index = 0; index < sums.size(); ++index) held[index].set(sums[index]);
    });
    reload();
    return sums;
  }

 private:
  u32 unrolled_products_;
};

}  // namespace

void expand_plain_tiles(Kernel& kernel, u32 unrolled_products) { expand_tiles(kernel, PlainTiles(unrolled_products)); }

}  // namespace reprise::ir
