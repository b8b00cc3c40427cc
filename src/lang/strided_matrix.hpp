#pragma once

#include <functional>

#include "lang/any_val.hpp"

namespace reprise::lang {

/// A matrix in a `Span`, as a kernel sees it. Indices and extents are `u32`; the start and the strides are `i64`.
struct StridedMatrix {
  /// Elements at `extent` and past it are zeros, and are never touched.
  struct Axis {
    AnyVal extent;
    AnyVal stride;
    /// False if the caller keeps its indices under `extent`.
    bool is_checked = true;
  };
  using Transform = std::function<AnyVal(const AnyVal& value, const AnyVal& row, const AnyVal& column)>;

  AnySpan span;
  AnyVal start;
  Axis rows;
  Axis columns;
  /// Columns are adjacent, and each run that is asked for is aligned, and wholly inside the matrix or wholly outside.
  bool is_wide = false;
  /// Is given each loaded element. It sees no index that is out of range, so the matrix must not be empty.
  Transform transform = {};

  /// Its runs go down the columns of this one. They are not wide.
  [[nodiscard]] StridedMatrix transposed() const;
  /// `count` elements of a row from `column` on, converted to `type`. A constant part of the row is best given as
  /// `rows_on`, so that runs share the work of finding their addresses.
  [[nodiscard]] AnyVals load_run(const AnyVal& first_row, const AnyVal& column, u32 count, ScalarType type,
                                 u32 rows_on = 0) const;
  void store_run(const AnyVal& row, const AnyVal& column, std::span<const AnyVal> values) const;
};

/// Whether a matrix can be accessed in wide runs: not at all, as the kernel finds when it runs, or by a promise.
enum class RunWidth : u8 { narrow, wide_if_aligned, wide };

/// A matrix whose runs of `count` elements along its rows have that width.
struct RunMatrix {
  lang::StridedMatrix matrix;
  RunWidth width = RunWidth::narrow;
  u32 count = 1;
};

/// Traces `body` with `is_wide` set in each of `matrices`: once, or in two branches if any is `wide_if_aligned`. The
/// branch is uniform if the matrices are.
void with_run_widths(std::initializer_list<RunMatrix*> matrices, detail::FunctionRef<void()> body);

}  // namespace reprise::lang
