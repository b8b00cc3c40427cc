// The product whose operands go from memory straight to registers.

#include <algorithm>

#include "base/numbers.hpp"
#include "ir/types.hpp"
#include "primitives/matmul/kernels.hpp"
#include "primitives/matmul/lanes.hpp"

namespace reprise::primitives {
namespace {

using lang::AnyVal;
using lang::AnyVals;

/// The bits of a lane's number in which the invocations that share a sum differ, as for `combine_lanes`.
std::pair<u32, u32> inner_bits(const Streamed& shape, u32 subgroup_size) {
  const u32 first_bit = shape.along_inner ? 1 : std::min(shape.column_threads, subgroup_size);
  return {first_bit, std::min(first_bit * shape.inner_threads, subgroup_size)};
}

class StreamedKernel {
 public:
  StreamedKernel(TracedProduct& product, const Streamed& shape, ScalarType sum_type, u32 subgroup_size)
      : product_(product),
        shape_(shape),
        sum_type_(sum_type),
        subgroup_size_(subgroup_size),
        group_columns_(shape.columns * shape.column_threads),
        sums_(lang::make_variables(shape.rows * shape.columns, AnyVal(0).to(sum_type))) {
    // Rows go first, so that the groups that run together read the same part of `b`.
    const AnyVal row_tiles = ceil_div(product.rows, shape.rows);
    const AnyVal tile = group_id();
    first_row_ = tile % row_tiles * shape.rows;
    first_column_ = tile / row_tiles * group_columns_;
    inner_thread_ = position(shape.inner_threads, shape.along_inner ? 1 : shape.column_threads);
    column_thread_ = position(shape.column_threads, shape.along_inner ? shape.inner_threads : 1);
  }

  void trace() {
    lang::StridedMatrix& a = product_.a.matrix;
    lang::StridedMatrix& b = product_.b.matrix;
    const u32 step = shape_.inner_threads * shape_.unroll * (shape_.along_inner ? shape_.run : 1);
    b.span = b.span.eager();
    // A row or column past the edge repeats the last, which needs no guard. Its sum is dropped.
    a.rows.is_checked = false;
    a.columns.is_checked = step > 1;
    b.rows.is_checked = step > 1 && !shape_.along_inner;
    if (shape_.packs_b) {
      b.start = b.start + first_column_.to<i64>() * product_.inner_extent.to<i64>();
      b.rows.stride = group_columns_;
      b.columns.is_checked = false;
    }
    lang::with_run_widths({&product_.a, &product_.b}, [&] {
      for_range(product_.inner_begin, product_.inner_end, step, [&](const AnyVal& inner) {
        AnyVals sums = load_all(sums_);
        shape_.along_inner ? add_dot_products(inner, sums) : add_scaled_rows(inner, sums);
        store_all(sums_, sums);
      });
    });
    finish();
  }

 private:
  /// This invocation's place among `count` that are `stride` apart. Nothing varies where there is only one.
  [[nodiscard]] AnyVal position(u32 count, u32 stride) const {
    if (count == 1) return AnyVal(0).to<u32>();
    const AnyVal self = AnyVal(local_id()) / stride;
    return count * stride == shape_.inner_threads * shape_.column_threads ? self : self & (count - 1);
  }
  [[nodiscard]] AnyVal row(u32 index) const { return min(first_row_ + index, product_.rows - 1); }
  /// Among the group's columns.
  [[nodiscard]] AnyVal own_column(u32 index) const {
    if (shape_.along_inner) return column_thread_ * shape_.columns + index;
    return column_thread_ * shape_.run + (index / shape_.run * shape_.column_threads * shape_.run + index % shape_.run);
  }

  void add_dot_products(const AnyVal& first, AnyVals& sums) const {
    const auto inner = [&](u32 turn) {
      return first + inner_thread_ * shape_.run + turn * shape_.inner_threads * shape_.run;
    };
    std::vector<AnyVals> b;
    for (u32 turn = 0; turn < shape_.unroll; ++turn) {
      for (u32 column = 0; column < shape_.columns; ++column) {
        const AnyVal clamped = min(first_column_ + own_column(column), product_.columns - 1);
        b.push_back(product_.b.matrix.load_run(clamped, inner(turn), shape_.run, sum_type_));
      }
    }
    for (u32 turn = 0; turn < shape_.unroll; ++turn) {
      for (u32 index = 0; index < shape_.rows; ++index) {
        const AnyVals a = product_.a.matrix.load_run(row(index), inner(turn), shape_.run, sum_type_);
        for (u32 column = 0; column < shape_.columns; ++column) {
          AnyVal& sum = sums[index * shape_.columns + column];
          for (u32 lane = 0; lane < shape_.run; ++lane) {
            sum = multiply_add(a[lane], b[turn * shape_.columns + column][lane], sum);
          }
        }
      }
    }
  }

  void add_scaled_rows(const AnyVal& first, AnyVals& sums) const {
    const auto inner = [&](u32 turn) { return first + inner_thread_ + turn * shape_.inner_threads; };
    AnyVals b;
    for (u32 turn = 0; turn < shape_.unroll; ++turn) {
      for (u32 column = 0; column < shape_.columns; column += shape_.run) {
        const AnyVal at = shape_.packs_b ? own_column(column) : first_column_ + own_column(column);
        const AnyVals run = product_.b.matrix.load_run(inner(turn), at, shape_.run, sum_type_);
        b.insert(b.end(), run.begin(), run.end());
      }
    }
    for (u32 turn = 0; turn < shape_.unroll; ++turn) {
      for (u32 index = 0; index < shape_.rows; ++index) {
        const AnyVal a = product_.a.matrix.load_run(row(index), inner(turn), 1, sum_type_).front();
        for (u32 column = 0; column < shape_.columns; ++column) {
          AnyVal& sum = sums[index * shape_.columns + column];
          sum = multiply_add(a, b[turn * shape_.columns + column], sum);
        }
      }
    }
  }

  /// Sums meet within each subgroup by shuffles, and then in shared memory, so the epilogue is traced only once.
  void finish() const {
    const u32 group_size = shape_.inner_threads * shape_.column_threads;
    const auto [first_bit, end_bit] = inner_bits(shape_, subgroup_size_);
    const u32 joined = end_bit / first_bit;
    const u32 parts = shape_.inner_threads / joined;
    const u32 outputs = shape_.rows * group_columns_;

    const lang::AnySpan partial = lang::AnySpan::shared(sum_type_, u64{parts} * outputs);
    AnyVals sums = load_all(sums_);
    for (AnyVal& sum : sums) sum = combine_lanes(sum, Combine::add, first_bit, end_bit, subgroup_size_);
    const AnyVal part = inner_thread_ / joined * outputs;
    const auto store = [&] {
      for (u32 index = 0; index < sums.size(); ++index) {
        partial.store(part + own_column(index % shape_.columns) + index / shape_.columns * group_columns_, sums[index]);
      }
    };
    joined == 1 ? store() : when((inner_thread_ & (joined - 1)) == 0, store);
    barrier();

    // The loop is uniform and holds no division of what varies, so a CPU sees adjacent elements.
    const bool has_whole_turns = group_columns_ % group_size == 0;
    lang::for_range(0, outputs, group_size, [&](const AnyVal& first) {
      const AnyVal self = local_id();
      const AnyVal output = first + self;
      const AnyVal out_row = first_row_ + (has_whole_turns ? first : output) / group_columns_;
      const AnyVal column = first_column_ + (has_whole_turns ? first % group_columns_ + self : output % group_columns_);
      when((output < outputs) & (out_row < product_.rows) & (column < product_.columns), [&] {
        AnyVal total = partial.load(output);
        for (u32 other = 1; other < parts; ++other) total = add_wrapping(total, partial.load(output + other * outputs));
        product_.finish(out_row, column, {total});
      });
    });
  }

  TracedProduct& product_;
  Streamed shape_;
  ScalarType sum_type_;
  u32 subgroup_size_;
  u32 group_columns_;
  lang::AnyVars sums_;
  AnyVal first_row_, first_column_, inner_thread_, column_thread_;
};

}  // namespace

u64 shared_bytes(const Streamed& shape, ScalarType type, u32 subgroup_size) {
  const auto [first_bit, end_bit] = inner_bits(shape, subgroup_size);
  const u64 sums = u64{shape.inner_threads} * first_bit / end_bit * shape.rows * shape.columns * shape.column_threads;
  return detail::round_up(sums * ir::size_bytes(accumulator_of(type)), 16);
}

void launch(const Stream& stream, const Matmul& product, const Streamed& shape, const Partition& partition) {
  const u32 subgroup_size = stream.device().info().subgroup_size;
  const u32 group_size = shape.inner_threads * shape.column_threads;
  const u32 group_columns = shape.columns * shape.column_threads;
  std::optional<Matmul> packed;
  if (shape.packs_b) {
    packed = product;
    packed->b = pack_b(stream, product, group_columns, group_size);
    packed->fusion.on_b = {};
  }
  ProductCall call("matmul_streamed", packed ? *packed : product,
                   {.a = {shape.along_inner ? shape.run : 1}, .b = {shape.run, shape.along_inner}}, partition);
  call.specialise(shape.rows, shape.columns, shape.unroll, shape.inner_threads, shape.packs_b, subgroup_size);
  const Scalar<i64> tiles = ceil_div(product.rows.value, shape.rows) * ceil_div(product.columns.value, group_columns);
  call.launch(stream, tiles, group_size, [&](TracedProduct& traced) {
    // Packing has rounded each element to the product's type already.
    if (shape.packs_b) traced.b.matrix.transform = {};
    StreamedKernel(traced, shape, accumulator_of(product.type), subgroup_size).trace();
  });
}

}  // namespace reprise::primitives
