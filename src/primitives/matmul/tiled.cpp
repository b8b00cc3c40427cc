// The product whose operands pass through a pipeline of tiles in shared memory.

#include <algorithm>
#include <utility>

#include "ir/types.hpp"
#include "lang/tiles.hpp"
#include "primitives/matmul/kernels.hpp"

namespace reprise::primitives {
namespace {

using lang::AnyVal;
using lang::Copies;
using lang::Tile;

/// The groups that run at once cover a band of this many rows, and so a squarish part of the result, whose operands
/// stay in the cache.
constexpr u32 kBandRows = 2048;

struct Corner {
  AnyVal row;
  AnyVal column;
};

Corner corner_of_group(const TracedProduct& product, const Tiled& shape) {
  const u32 band_height = kBandRows / shape.rows;
  const AnyVal tiles_in_band = ceil_div(product.columns, shape.columns) * band_height;
  const AnyVal first = AnyVal(group_id()) / tiles_in_band * band_height;
  const AnyVal height = min(ceil_div(product.rows, shape.rows) - first, band_height);
  const AnyVal within = AnyVal(group_id()) % tiles_in_band;
  return {(first + within % height) * shape.rows, within / height * shape.columns};
}

/// The stages of one operand, stored the way round that it is in memory.
class Stages {
 public:
  /// `is_along_inner` tells whether the rows of `source` run along `inner`.
  Stages(const RunMatrix& source, bool is_along_inner, AnyVal first_outer, u32 outer, const Tiled& shape,
         ScalarType type)
      : source_(source),
        is_along_inner_(is_along_inner),
        first_outer_(first_outer),
        tile_(detail::trace::shared_tile(type, is_along_inner ? outer : shape.inner,
                                         is_along_inner ? shape.inner : outer, shape.stages, {})) {}

  void load(const AnyVal& stage, const AnyVal& inner, Copies copies) const {
    lang::load_tile(lang::stage_of(tile_, stage), source_.matrix, is_along_inner_ ? first_outer_ : inner,
                    is_along_inner_ ? inner : first_outer_, copies);
  }
  void fetch(const lang::FetchedTile& into, const AnyVal& inner) const {
    into.fetch(source_.matrix, is_along_inner_ ? first_outer_ : inner, is_along_inner_ ? inner : first_outer_);
  }
  [[nodiscard]] const Tile& tile() const { return tile_; }
  /// As `outer` by `inner`.
  [[nodiscard]] Tile at(const AnyVal& stage) const {
    return lang::transposed(lang::stage_of(tile_, stage), !is_along_inner_);
  }

 private:
  const RunMatrix& source_;
  bool is_along_inner_;
  AnyVal first_outer_;
  Tile tile_;
};

/// Loads past the end touch nothing and give zeros, so neither form needs draining.
struct Pipeline {
  const TracedProduct& product;
  const Tiled& shape;
  Stages a;
  Stages b;
  lang::TileSums sums;

  void trace() const { shape.stages == 1 ? refill_stage() : load_ahead(); }

  [[nodiscard]] AnyVal after(const AnyVal& stage) const { return select(stage == shape.stages - 1, 0, stage + 1); }

  void load(const AnyVal& stage, const AnyVal& inner, Copies copies) const {
    a.load(stage, inner, copies);
    b.load(stage, inner, copies);
  }

  /// These loads are under way while a copy engine is being set up.
  void fill(u32 stages) const {
    lang::for_range(0, stages, 1, [&](const AnyVal& stage) {
      lang::end_batch_of_loads();
      load(stage, product.inner_begin + stage * shape.inner, Copies::by_invocations);
    });
  }

  void multiply(const AnyVal& stage) const {
    lang::multiply_tiles(sums, a.at(stage), lang::transposed(b.at(stage)), {.may_lag = shape.lags});
  }

  void load_ahead() const {
    const u32 ahead = shape.stages - (shape.lags ? 2 : 1);
    fill(ahead);
    const lang::AnyVar current(0);
    const lang::AnyVar spent(ahead);
    for_range(product.inner_begin, product.inner_end, shape.inner, [&](const AnyVal& inner) {
      await_tiles(ahead - 1);
      const AnyVal stage = current.load();
      load(spent.load(), inner + ahead * shape.inner, shape.copies_in_bulk ? Copies::in_bulk : Copies::by_invocations);
      multiply(stage);
      spent.store(after(spent.load()));
      current.store(after(stage));
    });
  }

  void refill_stage() const {
    const lang::FetchedTile next_a(a.tile());
    const lang::FetchedTile next_b(b.tile());
    const auto fetch = [&](const AnyVal& inner) {
      a.fetch(next_a, inner);
      b.fetch(next_b, inner);
    };
    fetch(product.inner_begin + shape.inner);
    fill(1);
    await_tiles();
    for_range(product.inner_begin, product.inner_end, shape.inner, [&](const AnyVal& inner) {
      multiply(AnyVal(0).to<u32>());
      barrier();
      next_a.store();
      next_b.store();
      fetch(inner + 2 * shape.inner);
      barrier();
    });
  }
};

void trace_tiled(TracedProduct& product, const Tiled& shape, ScalarType type, const ProductRuns& runs) {
  const Corner corner = corner_of_group(product, shape);
  const Pipeline pipeline{product, shape, Stages(product.a, !runs.a.go_down, corner.row, shape.rows, shape, type),
                          Stages(product.b, runs.b.go_down, corner.column, shape.columns, shape, type),
                          detail::trace::tile_sums(type, shape.rows, shape.columns, {})};
  lang::make_room_for_runs_of_sums(type, shape.rows, shape.columns);
  lang::with_run_widths({&product.a, &product.b}, [&] {
    const bool needs_elements = product.a.matrix.transform || product.b.matrix.transform;
    needs_elements ? when(product.inner_begin < product.inner_end, [&] { pipeline.trace(); }) : pipeline.trace();
  });

  lang::for_each_run_of_sums(pipeline.sums, runs.out.count,
                             [&](lang::AnyVals run, const AnyVal& row, const AnyVal& column) {
                               when((corner.row + row < product.rows) & (corner.column + column < product.columns),
                                    [&] { product.finish(corner.row + row, corner.column + column, std::move(run)); });
                             });
}

}  // namespace

u64 shared_bytes(const Tiled& shape, ScalarType type) {
  const auto either_way = [&](u32 outer) {
    return std::max(lang::tile_bytes(type, outer, shape.inner), lang::tile_bytes(type, shape.inner, outer));
  };
  return std::max((either_way(shape.rows) + either_way(shape.columns)) * shape.stages,
                  lang::bytes_for_runs_of_sums(type, shape.rows, shape.columns));
}

ScalarType tile_type_of(ScalarType type) { return ir::is_float(type) ? type : accumulator_of(type); }

void launch(const Stream& stream, const Matmul& product, const Tiled& shape, const Partition& partition) {
  if (shape.turns_operands) {
    const SizeClass sizes = size_class_of(product);
    Matmul turned = sizes.a_is_along_inner ? with_a_turned(stream, product) : product;
    if (sizes.b_is_along_inner) turned = transposed(with_a_turned(stream, transposed(turned)));
    Tiled plain = shape;
    plain.turns_operands = false;
    return launch(stream, turned, plain, partition);
  }
  const ScalarType type = tile_type_of(product.type);
  const u32 chunk = 16 / ir::size_bytes(type);
  const auto runs_of = [&](const Matrix& matrix) {
    return Runs{chunk, matrix.row_stride.is(1) && !matrix.column_stride.is(1)};
  };
  // Four sums are one access to shared memory, and eight halves one store. An epilogue's own accesses are not wide, and
  // so coalesce only if neighbours have adjacent elements.
  const bool has_wide_out = product.out.buffer && product.out.column_stride.is(1);
  const u32 out_run = ir::size_bytes(product.out.type) == 2 && !product.fusion.epilogue ? 8 : 4;
  const ProductRuns runs{runs_of(product.a), runs_of(product.b), {has_wide_out ? out_run : 1U}};
  ProductCall call("matmul_tiled", product, runs, partition);
  call.specialise(shape.rows, shape.columns, shape.inner, shape.stages, shape.lags, shape.copies_in_bulk,
                  runs.out.count);
  const Scalar<i64> tiles = ceil_div(product.rows.value, shape.rows) * ceil_div(product.columns.value, shape.columns);
  call.launch(stream, tiles, shape.group_size, [&](TracedProduct& traced) { trace_tiled(traced, shape, type, runs); });
}

}  // namespace reprise::primitives
