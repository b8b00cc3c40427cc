// The launches that go before and after some variants.

#include <reprise/lang/group.hpp>

#include "ir/types.hpp"
#include "primitives/matmul/kernels.hpp"

namespace reprise::primitives {
namespace {

using lang::AnyVal;

constexpr u32 kRowsPackedByGroup = 64;
constexpr u32 kSplitGroupSize = 128;
constexpr u32 kTurnedSide = 32;
constexpr u32 kTurnGroupSize = 128;

}  // namespace

Matrix pack_b(const Stream& stream, const Matmul& product, u32 width, u32 group_size) {
  Matmul copy = without_epilogue(product);
  const ScalarType type = accumulator_of(product.type);
  const Scalar<i64> panels = ceil_div(product.columns.value, width);
  Matrix packed{.type = type, .row_stride = width, .column_stride = 1, .batch_strides = product.b.batch_strides};
  Scalar<i64> count = panels * product.inner.value * width;
  for (std::size_t axis = product.batch.size(); axis-- > 0;) {
    if (product.b.batch_strides[axis].is(0) && !product.fusion.on_b) {
      copy.batch[axis] = 1;
    } else {
      packed.batch_strides[axis] = Size(count, width);
      count = count * product.batch[axis].value;
    }
  }
  packed.buffer = stream.alloc(ir::element_type(type), count);

  copy.out = packed;
  copy.overwrites_out = true;
  ProductCall call("matmul_pack", copy, {});
  call.specialise(width);
  call.launch(stream, panels * ceil_div(product.inner.value, kRowsPackedByGroup), group_size,
              [&](TracedProduct& traced) {
                const AnyVal blocks = ceil_div(traced.inner_extent, kRowsPackedByGroup);
                const AnyVal panel = AnyVal(group_id()) / blocks;
                const AnyVal first = AnyVal(group_id()) % blocks * kRowsPackedByGroup;
                traced.b.matrix.rows.is_checked = false;
                lang::StridedMatrix to = traced.out->matrix;
                to.start = to.start + panel.to<i64>() * traced.inner_extent.to<i64>() * width;
                to.rows.is_checked = to.columns.is_checked = false;
                for_range(first, min(first + kRowsPackedByGroup, traced.inner_extent), 1, [&](const AnyVal& row) {
                  for (u32 column = 0; column < width; column += group_size) {
                    const AnyVal own = AnyVal(local_id()) + column;
                    to.store_run(row, own, traced.b.matrix.load_run(row, panel * width + own, 1, type));
                  }
                });
              });
  return packed;
}

Matmul with_a_turned(const Stream& stream, const Matmul& product) {
  Matrix turned{.type = product.type, .row_stride = 1, .column_stride = product.rows, .starts_aligned = true};
  allocate_dense(stream, turned, product, product.rows.value * product.inner.value, product.rows);
  Matmul copy = without_epilogue(product);
  copy.out = turned;
  copy.overwrites_out = true;
  ProductCall call("matmul_turn", copy, {});
  const Scalar<i64> tiles = ceil_div(product.rows.value, kTurnedSide) * ceil_div(product.inner.value, kTurnedSide);
  call.launch(stream, tiles, kTurnGroupSize, [&](TracedProduct& traced) {
    const AnyVal across = ceil_div(traced.inner_extent, kTurnedSide);
    const AnyVal top = AnyVal(group_id()) / across * kTurnedSide;
    const AnyVal left = AnyVal(group_id()) % across * kTurnedSide;
    const AnyVal lane = AnyVal(local_id()) % kTurnedSide;
    const AnyVal line = AnyVal(local_id()) / kTurnedSide;
    lang::StridedMatrix to = traced.out->matrix;
    to.columns.extent = traced.inner_extent;
    // Neighbours read along a row and write down a column. The odd pitch keeps both free of bank conflicts.
    constexpr u32 kPitch = kTurnedSide + 1;
    const lang::AnySpan square = lang::AnySpan::shared(product.type, u64{kTurnedSide} * kPitch);
    lang::AnyVals values;
    for (u32 on = 0; on < kTurnedSide; on += kTurnGroupSize / kTurnedSide) {
      values.push_back(traced.a.matrix.load_run(top + line, left + lane, 1, product.type, on).front());
    }
    for (u32 index = 0; index < values.size(); ++index) {
      square.store(line * kPitch + lane + index * kTurnGroupSize / kTurnedSide * kPitch, values[index]);
    }
    barrier();
    for (u32 on = 0; on < kTurnedSide; on += kTurnGroupSize / kTurnedSide) {
      to.store_run(top + lane, left + line + on, lang::AnyVals{square.load(lane * kPitch + line + on)});
    }
  });
  Matmul result = product;
  result.a = turned;
  result.fusion.on_a = {};
  return result;
}

void add_splits(const Stream& stream, const Matmul& product, u32 splits) {
  ProductCall call("matmul_add_splits", product, {});
  const NumberParameter split_count = call.add_size(splits);
  const Scalar<i64> tiles = ceil_div(product.rows.value * product.columns.value, kSplitGroupSize);
  call.launch(stream, tiles, kSplitGroupSize, [&](TracedProduct& traced) {
    const lang::StridedMatrix& parts = traced.a.matrix;
    const AnyVal element = AnyVal(global_id<u64>()).to<i64>();
    const AnyVal columns = traced.columns.to<i64>();
    const AnyVal elements = traced.rows.to<i64>() * columns;
    when(element < elements, [&] {
      const lang::AnyVar total(AnyVal(0).to(parts.span.type()));
      lang::for_range(0, split_count(), 1, [&](const AnyVal& split) {
        total.store(add_wrapping(total.load(), parts.span.load(parts.start + split.to<i64>() * elements + element)));
      });
      traced.finish((element / columns).to<u32>(), (element % columns).to<u32>(), {total.load()});
    });
  });
}

}  // namespace reprise::primitives
