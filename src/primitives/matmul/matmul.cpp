#include "primitives/matmul/matmul.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "ir/types.hpp"
#include "primitives/matmul/kernels.hpp"

namespace reprise::primitives {
namespace {

using lang::AnyVal;

/// Up to here, fused work on an operand is repeated for few enough tiles of the other.
constexpr i64 kFewRows = 8;

void check_matrix(const Matrix& matrix, std::string_view name, std::size_t batch_axes) {
  if (!matrix.buffer) throw detail::bad_argument("matmul", std::string(name), "a buffer", "none");
  if (matrix.type >= ScalarType::structure || matrix.buffer.type() != ir::element_type(matrix.type)) {
    throw detail::bad_argument("matmul", std::string(name), to_string(ir::element_type(matrix.type)),
                               to_string(matrix.buffer.type()));
  }
  if (matrix.batch_strides.size() != batch_axes) {
    throw detail::bad_argument("matmul", std::string(name), fmt::format("given {} batch strides", batch_axes),
                               std::to_string(matrix.batch_strides.size()));
  }
}

void check(const Matmul& product) {
  if (!ir::is_integer(product.type) && !ir::is_float(product.type)) {
    throw detail::bad_argument("matmul", "the elements", "integers or floats", std::string(ir::name_of(product.type)));
  }
  check_size("matmul", "`rows`", product.rows);
  check_size("matmul", "`columns`", product.columns);
  check_size("matmul", "`inner`", product.inner);
  for (const Size& size : product.batch) check_size("matmul", "a batch size", size);
  check_size("matmul", "the number of batches", Size(batch_count(product), 1));
  check_matrix(product.a, "`a`", product.batch.size());
  check_matrix(product.b, "`b`", product.batch.size());
  if (!product.out.buffer && product.fusion.epilogue) return;
  check_matrix(product.out, "`out`", product.batch.size());
  if (product.out.buffer.is_read_only()) throw detail::bad_argument("matmul", "`out`", "writable", "a const buffer");
}

bool is_fused(const Matmul& product) { return product.fusion.on_a || product.fusion.on_b || product.fusion.epilogue; }

ElementFunction on_transposed(const ElementFunction& function) {
  if (!function) return {};
  return [function](const AnyVal& value, MatrixElement element) {
    std::swap(element.row, element.column);
    return function(value, element);
  };
}

void launch_kernel(const Stream& stream, const Matmul& product, const Variant& variant, const Partition& partition) {
  std::visit([&](const auto& shape) { launch(stream, product, shape, partition); }, variant.kernel);
}

}  // namespace

bool is_cheap_to_fuse_on_a(const Matmul& product) { return product.rows.typical <= kFewRows; }

bool is_cheap_to_fuse_on_b(const Matmul& product) { return product.columns.typical <= kFewRows; }

Matmul transposed(const Matmul& product) {
  Matmul result = product;
  result.fusion.key = is_fused(product) ? "transposed " + product.fusion.key : "";
  std::swap(result.rows, result.columns);
  std::swap(result.a, result.b);
  for (Matrix* matrix : {&result.a, &result.b, &result.out}) std::swap(matrix->row_stride, matrix->column_stride);
  result.fusion.on_a = on_transposed(product.fusion.on_b);
  result.fusion.on_b = on_transposed(product.fusion.on_a);
  result.fusion.epilogue = on_transposed(product.fusion.epilogue);
  return result;
}

Matmul oriented(const Matmul& product) {
  if (product.columns.typical <= kFewRows && product.columns.typical < product.rows.typical) return transposed(product);
  // So that no key of a caller's can pass for a transposed one.
  Matmul result = product;
  result.fusion.key = is_fused(product) ? "upright " + product.fusion.key : "";
  return result;
}

void matmul_by(const Stream& stream, const Matmul& product, const Variant& variant) {
  if (variant.splits == 1) return launch_kernel(stream, product, variant, {});

  const Scalar<i64> elements = product.rows.value * product.columns.value;
  Matrix parts{
      .type = accumulator_of(product.type), .row_stride = product.columns, .column_stride = 1, .starts_aligned = true};
  allocate_dense(stream, parts, product, elements * variant.splits, product.columns);

  Matmul first = without_epilogue(product);
  first.out = parts;
  first.overwrites_out = true;
  launch_kernel(stream, first, variant, {variant.splits, elements});

  Matmul second = product;
  second.a = second.b = parts;
  second.fusion.on_a = second.fusion.on_b = {};
  add_splits(stream, second, variant.splits);
}

void matmul(const Stream& stream, const Matmul& product) {
  check(product);
  const Matmul upright = oriented(product);
  matmul_by(stream, upright, chosen_variant(stream.device().info(), size_class_of(upright)));
}

}  // namespace reprise::primitives
