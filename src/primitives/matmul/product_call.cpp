#include "primitives/matmul/product_call.hpp"

#include <reprise/lang/group.hpp>

#include <algorithm>

#include "ir/types.hpp"

namespace reprise::primitives {
namespace {

using lang::AnyVal;
using lang::AnyVals;

/// No run is longer, so none straddles two shares.
constexpr i64 kShareStep = 64;

}  // namespace

Scalar<i64> batch_count(const Matmul& product) {
  Scalar<i64> count = 1;
  for (const Size& size : product.batch) count = count * size.value;
  return count;
}

void allocate_dense(const Stream& stream, Matrix& matrix, const Matmul& product, Scalar<i64> elements,
                    const Size& side) {
  matrix.batch_strides.resize(product.batch.size());
  for (std::size_t axis = product.batch.size(); axis-- > 0;) {
    matrix.batch_strides[axis] = Size(elements, side.typical, side.multiple_of);
    elements = elements * product.batch[axis].value;
  }
  matrix.buffer = stream.alloc(ir::element_type(matrix.type), elements);
}

Matmul without_epilogue(Matmul product) {
  Fusion& fusion = product.fusion;
  fusion.epilogue = {};
  if (!fusion.on_a && !fusion.on_b) fusion = {};
  for (Argument& argument : fusion.arguments) {
    if (argument.is_buffer()) argument = Argument(argument.buffer());
  }
  return product;
}

ProductCall::ProductCall(std::string name, const Matmul& product, const ProductRuns& runs, const Partition& partition)
    : KernelCall(std::move(name)),
      product_(product),
      splits_(partition.splits),
      rows_(add_size(product.rows.value)),
      columns_(add_size(product.columns.value)),
      inner_(add_size(product.inner.value)) {
  const Fusion& fusion = product.fusion;
  specialise(product.type, product.batch.size(), splits_ > 1, !product.out.buffer, fusion.arguments.size());
  specialise(!fusion.on_a, !fusion.on_b, !fusion.epilogue);
  specialise_on_text(fusion.key);
  if (splits_ > 1) {
    share_ = add_size(ceil_div(product.inner.value, kShareStep * splits_) * kShareStep);
    split_stride_ = add_offset(partition.split_stride);
  }
  for (const Size& size : product.batch) {
    specialise(size.is(1));
    batch_.push_back(size.is(1) ? std::nullopt : std::optional(add_size(size.value)));
  }
  a_ = add_matrix(add_input(product.a.buffer), product.a, product.rows, product.inner, runs.a);
  b_ = add_matrix(add_input(product.b.buffer), product.b, product.inner, product.columns, runs.b);
  if (const AnyBuffer& out = product.out.buffer) {
    out_ = add_matrix(add(product.overwrites_out ? Argument(overwrite(out)) : Argument(out)), product.out, product.rows,
                      product.columns, runs.out);
  }
  first_fused_ = next_position();
  for (const Argument& argument : fusion.arguments) add(argument);
}

ProductCall::MatrixParameters ProductCall::add_matrix(u32 buffer, const Matrix& matrix, const Size& rows,
                                                      const Size& columns, Runs runs) {
  MatrixParameters parameters{.buffer = buffer,
                              .offset = add_offset(matrix.offset.value),
                              .row_stride = add_stride(matrix.row_stride),
                              .column_stride = add_stride(matrix.column_stride),
                              .runs = runs};
  std::vector<Size> multiples{matrix.offset, runs.go_down ? rows : columns};
  if (!(runs.go_down ? columns : rows).is(1))
    multiples.push_back(runs.go_down ? matrix.column_stride : matrix.row_stride);
  parameters.batch_strides.resize(batch_.size());
  for (std::size_t axis = 0; axis < batch_.size(); ++axis) {
    if (!batch_[axis]) continue;
    parameters.batch_strides[axis] = add_offset(matrix.batch_strides[axis].value);
    multiples.push_back(matrix.batch_strides[axis]);
  }
  parameters.width =
      run_width(runs.count, runs.go_down ? matrix.row_stride : matrix.column_stride, multiples, matrix.starts_aligned);
  specialise(runs.count, runs.go_down, parameters.width);
  return parameters;
}

AnyVals ProductCall::trace_batch() const {
  AnyVals indices(batch_.size(), AnyVal(0).to<u32>());
  AnyVal rest = group_id(2);
  for (std::size_t axis = batch_.size(); axis-- > 0;) {
    if (!batch_[axis]) continue;
    const bool is_outermost = std::none_of(batch_.data(), &batch_[axis], [](const auto& size) { return size; });
    indices[axis] = is_outermost ? rest : rest % (*batch_[axis])();
    if (!is_outermost) rest = rest / (*batch_[axis])();
  }
  return indices;
}

RunMatrix ProductCall::trace_matrix(const MatrixParameters& parameters, const MatrixElement& batch, const AnyVal& rows,
                                    const AnyVal& columns, const ElementFunction& function) const {
  lang::StridedMatrix matrix{.span = lang::AnySpan::parameter(parameters.buffer),
                             .start = parameters.offset(),
                             .rows = {rows, parameters.row_stride()},
                             .columns = {columns, parameters.column_stride()}};
  for (std::size_t axis = 0; axis < batch_.size(); ++axis) {
    if (batch_[axis]) matrix.start = matrix.start + batch.batch[axis].to<i64>() * parameters.batch_strides[axis]();
  }
  if (function) {
    matrix.transform = [&function, batch, type = product_.type](const AnyVal& value, const AnyVal& row,
                                                                const AnyVal& column) {
      return function(value, {batch.batch, row, column, batch.first_parameter}).to(type);
    };
  } else if (matrix.span.type() != product_.type) {
    matrix.transform = [type = product_.type](const AnyVal& value, const AnyVal&, const AnyVal&) {
      return value.to(type);
    };
  }
  return {parameters.runs.go_down ? matrix.transposed() : matrix, parameters.width, parameters.runs.count};
}

void ProductCall::finish(const TracedProduct& traced, MatrixElement element, AnyVals sums) const {
  const AnyVal first_column = element.column;
  const Matrix& out = product_.out;
  if (const ElementFunction& epilogue = product_.fusion.epilogue) {
    for (u32 lane = 0; lane < sums.size(); ++lane) {
      element.column = first_column + lane;
      if (lane == 0 || (out.buffer && out_.width == RunWidth::wide)) {
        sums[lane] = epilogue(sums[lane], element);
        continue;
      }
      const lang::AnyVar result(AnyVal(0).to(out.buffer ? out.type : ScalarType::u32));
      when(element.column < traced.columns, [&] {
        const AnyVal value = epilogue(sums[lane], element);
        result.store(out.buffer ? value.to(out.type) : 0);
      });
      sums[lane] = result.load();
    }
  }
  if (!out.buffer) return;
  RunMatrix runs = *traced.out;
  runs.matrix.rows.is_checked = false;
  lang::with_run_widths({&runs}, [&] {
    runs.matrix.columns.is_checked = !runs.matrix.is_wide && sums.size() > 1;
    runs.matrix.store_run(element.row, first_column, sums);
  });
}

void ProductCall::launch(const Stream& stream, const Scalar<i64>& tiles, u32 group_size,
                         detail::FunctionRef<void(TracedProduct&)> body) {
  KernelCall::launch(stream, groups(tiles, splits_, batch_count(product_)), group_size, [&] {
    const MatrixElement batch{.batch = trace_batch(), .first_parameter = first_fused_};
    AnyVal begin = AnyVal(0).to<u32>();
    AnyVal end = inner_();
    if (splits_ > 1) {
      begin = min(AnyVal(group_id(1)) * share_(), end);
      end = min(begin + share_(), end);
    }
    TracedProduct traced{.rows = rows_(),
                         .columns = columns_(),
                         .inner_extent = inner_(),
                         .inner_begin = begin,
                         .inner_end = end,
                         .a = trace_matrix(a_, batch, rows_(), end, product_.fusion.on_a),
                         .b = trace_matrix(b_, batch, end, columns_(), product_.fusion.on_b)};
    if (product_.out.buffer) {
      AnyVal& start = traced.out.emplace(trace_matrix(out_, batch, rows_(), columns_(), {})).matrix.start;
      if (splits_ > 1) start = start + AnyVal(group_id(1)).to<i64>() * split_stride_();
    }
    traced.finish = [&](const AnyVal& row, const AnyVal& column, AnyVals sums) {
      finish(traced, {batch.batch, row, column, first_fused_}, std::move(sums));
    };
    body(traced);
  });
}

}  // namespace reprise::primitives
