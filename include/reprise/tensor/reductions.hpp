#pragma once

// Ops that combine or order the elements along axes. No `axes` means all of them.

#include <reprise/tensor/handle.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// The options of `sum`, `mean`, `argmax` and their kin.
struct ReductionOptions {
  /// Leaves each reduced axis in the result, with size 1.
  bool keepdims = false;
};

// `sum`, `prod`, `min`, `max`, `all` and `any`, which op_table.inc describes.
#define REPRISE_REDUCTION(name, ...)                                                             \
  inline Tensor name(TensorRef x, const Axes& axes = {}, const ReductionOptions& options = {}) { \
    return detail::tensors::reduce(detail::tensors::OpCode::name, x, axes, options);             \
  }
#include <reprise/tensor/op_table.inc>

/// The mean, as floats. That of no elements is NaN.
Tensor mean(TensorRef x, const Axes& axes = {}, const ReductionOptions& options = {});
/// The mean squared distance from the mean.
Tensor var(TensorRef x, const Axes& axes = {}, const ReductionOptions& options = {});

/// The `i64` position of the first greatest element, or of the first NaN. With no axis, its position in row-major
/// order.
Tensor argmax(TensorRef x, std::optional<i64> axis = {}, const ReductionOptions& options = {});
/// As `argmax`, for the least.
Tensor argmin(TensorRef x, std::optional<i64> axis = {}, const ReductionOptions& options = {});

/// The sum of each element and those before it on `axis`, of the type that `sum` gives.
Tensor cumsum(TensorRef x, i64 axis = -1);

/// The options of a tensor's `sort` and `argsort`.
struct TensorSortOptions {
  i64 axis = -1;
  bool descending = false;
};

/// The result of `top_k`.
struct ValuesAndIndices {
  Tensor values;
  /// The `i64` position on the axis that each value came from.
  Tensor indices;
};

/// Stable in both directions. NaN is greater than any number.
Tensor sort(TensorRef x, const TensorSortOptions& options = {});
/// The `i64` position on the axis that each element of `sort` came from.
Tensor argsort(TensorRef x, const TensorSortOptions& options = {});

/// The options of `top_k`.
struct TopKOptions {
  i64 axis = -1;
  bool descending = true;
};

/// The first `k` of a sort, which are the greatest unless `descending` is false.
ValuesAndIndices top_k(TensorRef x, i64 k, const TopKOptions& options = {});

}  // namespace reprise

#pragma GCC visibility pop
