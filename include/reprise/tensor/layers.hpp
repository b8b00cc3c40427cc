#pragma once

// Products, and the layers of neural networks. 16-bit floats are computed in `f32` and rounded once.

#include <reprise/tensor/handle.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// As in NumPy: the last two axes are matrices, the rest are broadcast, and a vector is a row on the left and a column
/// on the right. Views are read where they lie.
Tensor matmul(TensorRef a, TensorRef b);

/// `exp(x)` over its sum on `axis`, without overflow.
Tensor softmax(TensorRef x, i64 axis = -1);
/// `log(softmax(x))`, without underflow.
Tensor log_softmax(TensorRef x, i64 axis = -1);

/// The options of `layer_norm` and `rms_norm`.
struct NormOptions {
  f64 epsilon = 1e-5;
  /// This axis and all after it are normalised together.
  i64 axis = -1;
};

/// `(x - mean) / sqrt(variance + epsilon) * weight + bias`. Either of those two may be no tensor.
Tensor layer_norm(TensorRef x, const Tensor& weight = {}, const Tensor& bias = {}, const NormOptions& options = {});
/// `x / sqrt(mean(x * x) + epsilon) * weight`, which may be no tensor.
Tensor rms_norm(TensorRef x, const Tensor& weight = {}, const NormOptions& options = {});

/// The options of `rotary_embedding`.
struct RotaryOptions {
  /// Pairs each even feature with the next, and not feature `i` with `i + pairs`.
  bool interleaved = false;
};

/// Turns pairs of features on the last axis. `cos` and `sin` have an entry for each pair on their last axis, and their
/// others are broadcast to those of `x`. Features beyond the pairs are kept.
Tensor rotary_embedding(TensorRef x, TensorRef cos, TensorRef sin, const RotaryOptions& options = {});

/// The options of `attention`.
struct AttentionOptions {
  /// Query `i` sees only the keys up to `i + causal_offset`.
  bool causal = false;
  /// By default `keys - queries`, which suits a cache whose last keys are those of the queries.
  std::optional<i64> causal_offset = {};
  /// Broadcast to `(batch, heads, queries, keys)`: bool, where false hides a key, or floats to add to the scores.
  Tensor mask = {};
  /// By default `1 / sqrt(features)`.
  std::optional<f32> scale = {};
  /// Before the mask, a score `s` becomes `soft_cap * tanh(s / soft_cap)`.
  std::optional<f32> soft_cap = {};
};

/// `softmax(scale * query * key^T) * value` without storing the scores. Each is `(batch, heads, positions, features)`,
/// or lacks the first one or two of those. Consecutive query heads share a head of `key` and `value` if those have
/// fewer. A query that sees no key gives zeros. There are at most 512 features.
Tensor attention(TensorRef query, TensorRef key, TensorRef value, const AttentionOptions& options = {});

}  // namespace reprise

#pragma GCC visibility pop
