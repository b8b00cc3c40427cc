// Tracing of matrix tiles.

#include "lang/tiles.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ir/tiles.hpp"
#include "lang/tile_places.hpp"
#include "lang/tracer.hpp"

namespace reprise::lang {
namespace {

using ir::Op;
using ir::TileShape;
using ir::ValueId;
namespace trace = detail::trace;

constexpr u32 kMostStages = 16;

/// Faults unless `index` is under `extent`, and gives whether it is.
ValueId check_axis(const Tile& tile, const Input& index, u32 extent, u32 axis) {
  Tracer& tracer = Tracer::at(index.line);
  const ScalarType type = index.type.scalar == ScalarType::u32 ? ScalarType::u32 : ScalarType::u64;
  return tracer.define({.op = Op::check_axis,
                        .target = tracer.node(tile.memory).target,
                        .immediate = axis,
                        .operands = {tracer.scalar(AnyVal(index).to(type).input()), tracer.constant(type, extent)}});
}

void end_batch(u32 pending) { Tracer::at({}).statement({.op = Op::await_copies, .immediate = pending}); }

/// If `held` has its elements, `a` gives only its sides.
void multiply(Tracer& tracer, const TileSums& sums, const Tile& a, const Tile& b, const ProductOptions& options,
              std::span<const AnyVal> held) {
  const auto sides = [](const Tile& tile) {
    return tile.is_transposed ? std::pair(tile.columns, tile.rows) : std::pair(tile.rows, tile.columns);
  };
  const auto [rows, inner] = sides(a);
  if (rows != sums.rows || sides(b) != std::pair(inner, sums.columns)) {
    tracer.fail(fmt::format("expected tiles whose product is ({}, {}), received ({}, {}) and ({}, {})", sums.rows,
                            sums.columns, rows, inner, sides(b).first, sides(b).second));
  }
  const TileShape shape{sums.type,          rows,          sums.columns,   inner, a.is_transposed, b.is_transposed,
                        options.is_by_rows, !held.empty(), options.may_lag};
  static_cast<void>(tracer.node(b.memory));
  ir::Instruction product{.op = Op::tile_multiply,
                          .type = shape.sum_type(),
                          .lanes = static_cast<u8>(sums.held.size()),
                          .target = tracer.node(a.memory).target,
                          .immediate = shape.immediate(),
                          .operands = {id_of(as_u32(a.start)), id_of(as_u32(b.start))}};
  for (const Lvalue& place : sums.held)
    product.operands.push_back(tracer.load_variable(tracer.node(place.root).target));
  for (const AnyVal& element : held) product.operands.push_back(tracer.scalar(element.input()));
  ValueId result = tracer.define(std::move(product));
  for (const Lvalue& place : sums.held) tracer.store_variable(tracer.node(place.root).target, result++);
}

}  // namespace

u64 tile_bytes(ScalarType type, u32 rows, u32 columns) {
  return u64{TileShape{type, rows, columns}.footprint()} * ir::size_bytes(type);
}

Tile stage_of(const Tile& tile, const AnyVal& index) {
  Tile stage = tile;
  stage.start = (as_u32(tile.start) + index.to<u32>() * shape_of(tile).footprint()).input().value;
  stage.stages = 1;
  return stage;
}

Tile transposed(Tile tile, bool transposes) {
  tile.is_transposed = tile.is_transposed != transposes;
  return tile;
}

void multiply_tiles(const TileSums& sums, const Tile& a, const Tile& b, const ProductOptions& options) {
  multiply(Tracer::at({}), sums, a, b, options, {});
}

void multiply_held(const TileSums& sums, std::span<const AnyVal> a, const Tile& b) {
  const Tile sides{b.memory, b.start, b.type, sums.rows, static_cast<u32>(2 * a.size()), 1, false};
  multiply(Tracer::at({}), sums, sides, b, {.is_by_rows = true}, a);
}

AnyVals load_sums(const TileSums& sums) {
  AnyVals values;
  for (const Lvalue& place : sums.held) values.emplace_back(Input{trace::load(place), place.type, {}});
  return values;
}

void store_sums(const TileSums& sums, std::span<const AnyVal> values) {
  for (std::size_t held = 0; held < values.size(); ++held) trace::store(sums.held[held], values[held].input());
}

void end_batch_of_loads() { end_batch(ir::kMostPendingCopies); }

void end_all_loads() { end_batch(0); }

void for_each_sum(const TileSums& sums,
                  detail::FunctionRef<void(const AnyVal& sum, const AnyVal& row, const AnyVal& column)> visit) {
  const auto each = [&](const Lvalue& place, Value row, Value column) {
    visit(AnyVal(Input{trace::load(place), place.type, {}}), as_u32(row), as_u32(column));
  };
  trace::for_each_sum(sums, each, {});
}

void update_sums(const TileSums& sums, detail::FunctionRef<AnyVal(const AnyVal& sum, const AnyVal& row)> update) {
  const auto each = [&](const Lvalue& place, Value row, Value /*column*/) {
    trace::store(place, update(AnyVal(Input{trace::load(place), place.type, {}}), as_u32(row)).input());
  };
  trace::for_each_sum(sums, each, {});
}

}  // namespace reprise::lang

namespace reprise::detail {

using ir::Op;
using ir::TileShape;
using lang::AnyVal;
using lang::Tracer;

Tile trace::shared_tile(ScalarType type, u32 rows, u32 columns, u32 stages, Line line) {
  Tracer& tracer = Tracer::at(line);
  const TileShape shape{type, rows, columns};
  if (const std::string mistake = ir::mistake_in_tile(shape); !mistake.empty()) tracer.fail(mistake);
  if (stages == 0 || stages > lang::kMostStages) {
    tracer.fail(fmt::format("expected a tile to have 1 to {} stages, received {}", lang::kMostStages, stages));
  }
  const u32 memory = tracer.tile_memory(type);
  u32& count = tracer.kernel().memories[memory].count;
  const u32 start = count;
  if (__builtin_add_overflow(start, shape.footprint() * stages, &count)) tracer.fail("has too many tiles");
  return {tracer.add({.kind = lang::Node::Kind::memory, .target = memory}),
          {Value::kBits, start},
          type,
          rows,
          columns,
          stages,
          false};
}

Tile trace::tile_stage(const Tile& tile, const Input& index) {
  lang::check_axis(tile, index, tile.stages, 0);
  return lang::stage_of(tile, min(AnyVal(index).to<u32>(), tile.stages - 1));
}

Lvalue trace::tile_element(const Tile& tile, const Input& row, const Input& column) {
  const Input& stored_row = tile.is_transposed ? column : row;
  const Input& stored_column = tile.is_transposed ? row : column;
  const ir::ValueId has_row = lang::check_axis(tile, stored_row, tile.rows, tile.is_transposed ? 1 : 0);
  const ir::ValueId has_column = lang::check_axis(tile, stored_column, tile.columns, tile.is_transposed ? 0 : 1);
  Tracer& tracer = Tracer::at(row.line);
  const ElementType type = ir::element_type(tile.type);
  const Value root = tracer.add({.kind = lang::Node::Kind::element,
                                 .target = tracer.node(tile.memory).target,
                                 .type = type,
                                 .index = lang::id_of(lang::index_in(tile, AnyVal(stored_row), AnyVal(stored_column))),
                                 .choices = {{tracer.binary(Op::bit_and, has_row, has_column)}}});
  return {root, 0, type, row.line};
}

void trace::load_tile(const Tile& tile, Value source, const Input& first, const Input& row_stride, const Input& rows,
                      const Input& columns) {
  Tracer::at(first.line);
  const lang::StridedMatrix matrix{.span = {source, tile.type},
                                   .start = AnyVal(first).to<i64>(),
                                   .rows = {AnyVal(rows), AnyVal(row_stride).to<i64>()},
                                   .columns = {AnyVal(columns), 1}};
  if (tile.is_transposed) return lang::load_tile(tile, matrix.transposed(), 0, 0);
  lang::RunMatrix runs{matrix, lang::RunWidth::wide_if_aligned, lang::shape_of(tile).chunk()};
  lang::with_run_widths({&runs}, [&] { lang::load_tile(tile, runs.matrix, 0, 0, lang::Copies::either_way); });
}

void trace::await_tiles(u32 pending, Line line) {
  Tracer& tracer = Tracer::at(line);
  if (pending > ir::kMostPendingCopies) {
    tracer.fail(fmt::format("expected at most {} pending batches, received {}", ir::kMostPendingCopies, pending));
  }
  lang::end_batch(pending);
  tracer.statement({.op = Op::barrier});
}

TileSums trace::tile_sums(ScalarType type, u32 rows, u32 columns, Line line) {
  Tracer& tracer = Tracer::at(line);
  const TileShape shape{type, rows, columns};
  const GroupSize group = tracer.kernel().options.group_size;
  if (const std::string mistake = ir::mistake_in_sums(shape, group); !mistake.empty()) tracer.fail(mistake);
  TileSums sums{type, rows, columns, {}};
  const Input zero = AnyVal(0).to(shape.sum_type()).input();
  while (sums.held.size() < rows * columns / group.x) sums.held.push_back(variable(zero));
  return sums;
}

void trace::multiply_tiles(const TileSums& sums, const Tile& a, const Tile& b, Line line) {
  lang::multiply(Tracer::at(line), sums, a, b, {}, {});
}

void trace::for_each_sum(const TileSums& sums, FunctionRef<void(const Lvalue&, Value row, Value column)> visit,
                         Line line) {
  Tracer& tracer = Tracer::at(line);
  const auto positions = [&](Op op) {
    return tracer.define({.op = op,
                          .type = ScalarType::u32,
                          .lanes = static_cast<u8>(sums.held.size()),
                          .immediate = TileShape{sums.type, sums.rows, sums.columns}.immediate()});
  };
  ir::ValueId row = positions(Op::tile_rows);
  ir::ValueId column = positions(Op::tile_columns);
  for (const Lvalue& place : sums.held) {
    const Value own_row = tracer.add(row++);
    visit(place, own_row, tracer.add(column++));
  }
}

}  // namespace reprise::detail
