#include "lang/strided_matrix.hpp"

#include <algorithm>
#include <optional>

#include "ir/types.hpp"

namespace reprise::lang {
namespace {

/// Nothing means always.
using Guard = std::optional<AnyVal>;

Guard inside(const StridedMatrix::Axis& axis, const AnyVal& index, const Guard& also = {}) {
  if (!axis.is_checked) return also;
  const AnyVal is_inside = index < axis.extent;
  return also ? *also & is_inside : is_inside;
}

AnyVal offset_on(const StridedMatrix::Axis& axis, const AnyVal& index) { return index.to<i64>() * axis.stride; }

AnyVal clamped(const StridedMatrix::Axis& axis, const AnyVal& index) {
  return axis.is_checked ? min(index, axis.extent - 1) : index.to<u32>();
}

AnyVal is_aligned(const RunMatrix& runs) {
  const StridedMatrix& matrix = runs.matrix;
  const u32 bytes = std::min(runs.count * ir::size_bytes(matrix.span.type()), 16U);
  const AnyVal pitch = select(matrix.rows.extent > 1, matrix.rows.stride.to<u32>(), 0);
  return matrix.span.is_aligned(matrix.start, bytes) & (((pitch | matrix.columns.extent) & (runs.count - 1)) == 0);
}

}  // namespace

StridedMatrix StridedMatrix::transposed() const {
  StridedMatrix result{.span = span, .start = start, .rows = columns, .columns = rows};
  if (transform) {
    result.transform = [upright = transform](const AnyVal& value, const AnyVal& row, const AnyVal& column) {
      return upright(value, column, row);
    };
  }
  return result;
}

AnyVals StridedMatrix::load_run(const AnyVal& first_row, const AnyVal& column, u32 count, ScalarType type,
                                u32 rows_on) const {
  const AnyVal row = first_row + rows_on;
  const Guard has_row = inside(rows, row);
  AnyVal first = start + offset_on(rows, first_row) + offset_on(columns, column);
  if (rows_on != 0) first = first + offset_on(rows, rows_on);
  const u32 width = is_wide ? count : 1;
  AnyVals values;
  for (u32 done = 0; done < count; done += width) {
    const Guard guard = inside(columns, column + done, has_row);
    const AnyVal index = done == 0 ? first : first + offset_on(columns, done);
    for (AnyVal value : guard ? span.load_wide_if(*guard, index, width) : span.load_wide(index, width)) {
      if (transform) {
        value = transform(value, clamped(rows, row), clamped(columns, column + values.size())).to(type);
        if (guard) value = select(*guard, value, 0);
      }
      values.push_back(value.to(type));
    }
  }
  return values;
}

void StridedMatrix::store_run(const AnyVal& row, const AnyVal& column, std::span<const AnyVal> values) const {
  const Guard has_row = inside(rows, row);
  const AnyVal first = start + offset_on(rows, row) + offset_on(columns, column);
  const std::size_t width = is_wide ? values.size() : 1;
  for (std::size_t done = 0; done < values.size(); done += width) {
    const Guard guard = inside(columns, column + done, has_row);
    const AnyVal index = done == 0 ? first : first + offset_on(columns, done);
    AnyVals converted;
    for (const AnyVal& value : values.subspan(done, width)) converted.push_back(value.to(span.type()));
    guard ? span.store_wide_if(*guard, index, converted) : span.store_wide(index, converted);
  }
}

void with_run_widths(std::initializer_list<RunMatrix*> matrices, detail::FunctionRef<void()> body) {
  std::optional<AnyVal> all_are_aligned;
  for (const RunMatrix* runs : matrices) {
    if (runs->width != RunWidth::wide_if_aligned) continue;
    all_are_aligned = all_are_aligned ? *all_are_aligned & is_aligned(*runs) : is_aligned(*runs);
  }
  const auto trace_from = [&](RunWidth least) {
    for (RunMatrix* runs : matrices) runs->matrix.is_wide = runs->width >= least;
    body();
  };
  if (!all_are_aligned) return trace_from(RunWidth::wide);
  when(*all_are_aligned, [&] { trace_from(RunWidth::wide_if_aligned); }, [&] { trace_from(RunWidth::wide); });
}

}  // namespace reprise::lang
