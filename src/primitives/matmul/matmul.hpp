#pragma once

// The general matrix product, on strided operands and with other work fused in. Its kernels have no bounds checks: the
// caller vouches that every element that the sizes and strides name is in its buffer.

#include <reprise/stream.hpp>

#include <functional>
#include <string>
#include <vector>

#include "lang/any_val.hpp"
#include "primitives/fold.hpp"
#include "primitives/matmul/size.hpp"

namespace reprise::primitives {

/// Element `(batch..., row, column)` is at `offset + row * row_stride + column * column_stride`, plus each batch index
/// times its stride. Strides may be negative, and those of an operand zero. Pass a stride of 1 as a known number.
struct Matrix {
  AnyBuffer buffer;
  /// That of `buffer`, which `tune` does not need.
  ScalarType type = ScalarType::f32;
  Size offset;
  Size row_stride;
  Size column_stride;
  /// One for each axis of `Matmul::batch`.
  std::vector<Size> batch_strides = {};
  /// Promises that `buffer` starts at a multiple of 16 bytes, as a whole allocation does. Where promises do not prove
  /// that accesses can be wide, the kernel finds out as it runs, and is larger.
  bool starts_aligned = false;
};

/// The element that fused work is traced for, which is always in range. The indices are `u32`.
struct MatrixElement {
  lang::AnyVals batch;
  lang::AnyVal row;
  lang::AnyVal column;
  /// `Fusion::arguments[i]` is the kernel's parameter `first_parameter + i`.
  u32 first_parameter = 0;
};

/// Traced inside the kernel, perhaps many times and under divergent conditions, and only during the call that was
/// given it. It may use the whole kernel language but for barriers and subgroup operations.
using ElementFunction = std::function<lang::AnyVal(const lang::AnyVal& value, const MatrixElement& element)>;

/// Any of the functions may be empty.
struct Fusion {
  /// Equal keys must mean equal traces, as kernels are kept by it.
  std::string key;
  /// Buffers and scalars for the functions. `overwrite` is passed on.
  std::vector<Argument> arguments = {};
  /// From an element of `a` or `b` as stored, to what is multiplied, which is then converted to `Matmul::type`.
  ElementFunction on_a = {};
  ElementFunction on_b = {};
  /// From a sum, of `accumulator_of(type)`, to what is converted and stored in `out`. It runs exactly once for each
  /// element, so it may also store into its own buffers.
  ElementFunction epilogue = {};
};

/// `out = a * b`, where `a` is `rows` by `inner` and `b` is `inner` by `columns`. Each size, and the product of the
/// batch sizes, is 0 to 2^31 - 1. `out` overlaps neither operand.
struct Matmul {
  /// What is multiplied: any integer or float. Operands of another type are converted as they are loaded.
  ScalarType type = ScalarType::f32;
  std::vector<Size> batch = {};
  Size rows;
  Size columns;
  Size inner;
  Matrix a;
  Matrix b;
  /// With no buffer, what the epilogue returns is dropped.
  Matrix out;
  /// Every element of `out.buffer` is stored, as for `overwrite`.
  bool overwrites_out = false;
  Fusion fusion = {};
};

/// Whether `on_a` costs less than a pass of its own over `a`, as it does when `a` has few rows.
bool is_cheap_to_fuse_on_a(const Matmul& product);
bool is_cheap_to_fuse_on_b(const Matmul& product);

/// Queues the product, on any stream. It never tunes or waits, and takes the winner of an earlier `tune` if there is
/// one. Throws `invalid_argument`.
void matmul(const Stream& stream, const Matmul& product);

/// Times the kernels that could serve the typical sizes of `product`, on scratch buffers and a stream of its own, and
/// remembers the best. Of `product` it uses no buffer and no fused work. It returns at once if the winner is known or
/// tuning would not pay. Do not call it while this thread is in `record`.
void tune(const Device& device, const Matmul& product);

}  // namespace reprise::primitives
