#pragma once

// What every kernel of a product has in common: its parameters, its operands, and what becomes of its sums.

#include "primitives/matmul/matmul.hpp"
#include "primitives/matmul/run_width.hpp"
#include "primitives/tuning/kernel_call.hpp"

namespace reprise::primitives {

/// How a kernel walks a matrix.
struct Runs {
  u32 count = 1;
  /// Down its columns. The kernel then sees the matrix transposed.
  bool go_down = false;
};

struct ProductRuns {
  Runs a;
  Runs b;
  Runs out;
};

/// How a product's work is cut up, beyond the tiles of one kernel.
struct Partition {
  /// The second axis of the launch divides `inner` into this many shares. Each has its own `out`, `split_stride` on.
  u32 splits = 1;
  Scalar<i64> split_stride;
};

/// One group's batch and share of `inner`, while a kernel is traced.
struct TracedProduct {
  lang::AnyVal rows;
  lang::AnyVal columns;
  lang::AnyVal inner_extent;
  lang::AnyVal inner_begin;
  lang::AnyVal inner_end;
  RunMatrix a;
  RunMatrix b;
  std::optional<RunMatrix> out = {};
  /// Applies the epilogue to the sums of a run that starts inside the product, and stores them.
  std::function<void(const lang::AnyVal& row, const lang::AnyVal& column, lang::AnyVals sums)> finish;
};

Scalar<i64> batch_count(const Matmul& product);

/// Gives `matrix` a new buffer with `elements` for each batch of `product`, which is a multiple of `side`.
void allocate_dense(const Stream& stream, Matrix& matrix, const Matmul& product, Scalar<i64> elements,
                    const Size& side);

/// For a launch that leaves the epilogue to a later one, and so overwrites none of its buffers.
Matmul without_epilogue(Matmul product);

class ProductCall : public KernelCall {
 public:
  ProductCall(std::string name, const Matmul& product, const ProductRuns& runs, const Partition& partition = {});

  /// Launches `tiles` groups on the first axis, for each share and batch.
  void launch(const Stream& stream, const Scalar<i64>& tiles, u32 group_size,
              detail::FunctionRef<void(TracedProduct&)> body);

 private:
  struct MatrixParameters {
    u32 buffer = 0;
    NumberParameter offset, row_stride, column_stride;
    std::vector<NumberParameter> batch_strides;
    Runs runs;
    RunWidth width = RunWidth::narrow;
  };

  MatrixParameters add_matrix(u32 buffer, const Matrix& matrix, const Size& rows, const Size& columns, Runs runs);
  [[nodiscard]] lang::AnyVals trace_batch() const;
  [[nodiscard]] RunMatrix trace_matrix(const MatrixParameters& parameters, const MatrixElement& batch,
                                       const lang::AnyVal& rows, const lang::AnyVal& columns,
                                       const ElementFunction& function) const;
  void finish(const TracedProduct& traced, MatrixElement element, lang::AnyVals sums) const;

  const Matmul& product_;
  u32 splits_;
  NumberParameter rows_, columns_, inner_, share_, split_stride_;
  /// Nothing for an axis that is known to be 1 long.
  std::vector<std::optional<NumberParameter>> batch_;
  MatrixParameters a_, b_, out_;
  u32 first_fused_ = 0;
};

}  // namespace reprise::primitives
