#pragma once

// Scaled dot-product attention that never stores its scores. Its kernels have no bounds checks: the caller vouches
// that every element that the sizes and strides name is in its buffer.

#include <reprise/stream.hpp>

#include <optional>

#include "primitives/matmul/size.hpp"

namespace reprise::primitives {

/// An array of `(batch, head, position, feature)`, with any strides. Pass a stride of 1 as a known number.
struct Heads {
  AnyBuffer buffer;
  Size offset;
  Size batch_stride;
  Size head_stride;
  Size position_stride;
  Size feature_stride = 1;
  /// Promises that `buffer` starts at a multiple of 16 bytes, as a whole allocation does.
  bool starts_aligned = false;
};

/// `out = softmax(scale * query * key^T + mask) * value`, for each batch and head. The four have one float type, and
/// 16-bit floats accumulate in `f32`. A query that sees no key gives zeros. Each size is 0 to 2^31 - 1.
struct Attention {
  static constexpr u32 kMostFeatures = 512;

  Size batch = 1;
  Size query_heads;
  /// Divides `query_heads`. Query head `h` uses key and value head `h / (query_heads / key_heads)`.
  Size key_heads;
  Size queries;
  /// The length of the cache so far. Nothing past it is read.
  Size keys;
  /// Features of a query or key, and of a value: 1 to `kMostFeatures`. Kernels are specialised on these exactly.
  u32 key_features = 0;
  u32 value_features = 0;

  Heads query;
  Heads key;
  Heads value;
  Heads out;
  /// Optional, of `(batch, query head, query, key)`, with strides of zero to broadcast. Either bool, where false hides
  /// a key, or floats that are added to the scores.
  Heads mask = {};
  /// Query `i` sees the keys up to `i + *causal_offset`. With a cache that is `keys - queries`.
  std::optional<Scalar<i64>> causal_offset = {};
  /// `1 / sqrt(key_features)` if not given.
  std::optional<Scalar<f32>> scale = {};
  /// Before the mask, a score `s` becomes `soft_cap * tanh(s / soft_cap)`.
  std::optional<Scalar<f32>> soft_cap = {};
  /// Every element of `out.buffer` is stored, as for `overwrite`.
  bool overwrites_out = false;
};

/// Queues one or two launches, on any stream. Throws `invalid_argument`.
void attention(const Stream& stream, const Attention& problem);

}  // namespace reprise::primitives
