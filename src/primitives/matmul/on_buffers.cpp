// The public product, of dense matrices.

#include <fmt/core.h>
#include <reprise/matmul.hpp>

#include "base/errors.hpp"
#include "base/handles.hpp"
#include "ir/types.hpp"
#include "primitives/matmul/matmul.hpp"
#include "primitives/overlap.hpp"
#include "primitives/tuning/kernel_call.hpp"
#include "runtime/compound_call.hpp"

namespace reprise {
namespace {

using detail::Handles;
using primitives::Matmul;
using primitives::Matrix;
using primitives::Size;

Size checked_size(std::string_view call, std::string_view name, const Count& count, const MatmulShape& shape) {
  const Size size(Scalar<i64>(count), shape.typical_size);
  primitives::check_size(call, name, size);
  return size;
}

Matrix dense(ScalarType type, const Size& rows, const Size& columns, bool is_transposed, bool is_shared) {
  return {.type = type,
          .row_stride = is_transposed ? 1 : columns,
          .column_stride = is_transposed ? rows : 1,
          .batch_strides = {is_shared ? 0 : Size(rows.value * columns.value, rows.typical * columns.typical)}};
}

Matmul describe(std::string_view call, ElementType type, const MatmulShape& shape) {
  if (type.lanes != 1 || (!ir::is_integer(type.scalar) && !ir::is_float(type.scalar))) {
    throw detail::bad_argument(call, "the elements", "integers or floats", to_string(type));
  }
  const Size rows = checked_size(call, "`rows`", shape.rows, shape);
  const Size columns = checked_size(call, "`columns`", shape.columns, shape);
  const Size inner = checked_size(call, "`inner`", shape.inner, shape);
  return {.type = type.scalar,
          .batch = {checked_size(call, "`batches`", shape.batches, shape)},
          .rows = rows,
          .columns = columns,
          .inner = inner,
          .a = dense(type.scalar, rows, inner, shape.a_is_transposed, shape.a_is_shared),
          .b = dense(type.scalar, inner, columns, shape.b_is_transposed, shape.b_is_shared),
          .out = dense(type.scalar, rows, columns, false, false),
          .overwrites_out = true};
}

/// The slice is what keeps the kernels, which have no checks, inside the buffer.
void bind(const Stream& stream, Matrix& matrix, std::string_view name, const AnyBuffer& buffer,
          const Scalar<i64>& count) {
  if (!buffer) throw detail::bad_argument("matmul", std::string(name), "a buffer", "none");
  if (count.is_known() && buffer.extent().is_known() && static_cast<u64>(count.value()) > buffer.size()) {
    throw detail::bad_argument("matmul", std::string(name), fmt::format("at least {} elements long", count.value()),
                               std::to_string(buffer.size()));
  }
  matrix.buffer = buffer.slice(0, count);
  // In a recording, a parameter or a loop's swap may put any slice in a buffer's place.
  const AnyScalar& offset = Handles::offset_bytes(buffer);
  matrix.starts_aligned =
      stream.capture_status() != CaptureStatus::recording && offset.is_known() && offset.value<u64>() % 16 == 0;
}

void refuse_overlap(const AnyBuffer& out, const AnyBuffer& operand, std::string_view name) {
  if (primitives::overlap_of(out, operand) == primitives::Overlap::unseen) return;
  throw detail::bad_argument("matmul", "`out`", fmt::format("apart from {}", name), "a buffer that overlaps it");
}

/// All of `out`, unless the shape says that the product fills less. It takes any arguments.
AnyBuffer written_part(const AnyBuffer& out, const MatmulShape& shape) {
  if (!out || !out.extent().is_known()) return out;
  u64 count = 1;
  for (const Count* size : {&shape.rows, &shape.columns, &shape.batches}) {
    if (!size->is_known() || __builtin_mul_overflow(count, Handles::bits(*size), &count)) return out;
  }
  return count < out.size() ? out.slice(0, count) : out;
}

}  // namespace

void detail::matmul(const Stream& stream, const AnyBuffer& a, const AnyBuffer& b, const AnyBuffer& out,
                    const MatmulShape& shape) {
  compound_call(stream, "matmul", {written_part(out, shape)}, [&] {
    if (!a) throw bad_argument("matmul", "`a`", "a buffer", "none");
    Matmul product = describe("matmul", a.type(), shape);
    const Scalar<i64> batches = product.batch[0].value;
    bind(stream, product.a, "`a`", a, product.rows.value * product.inner.value * (shape.a_is_shared ? 1 : batches));
    bind(stream, product.b, "`b`", b, product.inner.value * product.columns.value * (shape.b_is_shared ? 1 : batches));
    bind(stream, product.out, "`out`", out, product.rows.value * product.columns.value * batches);
    refuse_overlap(product.out.buffer, product.a.buffer, "`a`");
    refuse_overlap(product.out.buffer, product.b.buffer, "`b`");
    primitives::matmul(stream, product);
  });
}

void tune_matmul(const Device& device, ElementType type, const MatmulShape& shape) {
  primitives::tune(device, describe("tune_matmul", type, shape));
}

}  // namespace reprise
