#pragma once

// What the kernels of attention have in common: their parameters, their arrays, and the way from a product to a score.

#include "primitives/attention/attention.hpp"
#include "primitives/matmul/run_width.hpp"
#include "primitives/tuning/kernel_call.hpp"

namespace reprise::primitives {

/// The runs in which a kernel walks the features of each array.
struct AttentionRuns {
  u32 query = 1;
  u32 key_and_value = 1;
  u32 out = 1;
};

/// One query of one head, in the batch that the third axis of the launch names.
struct Query {
  lang::AnyVal head;
  lang::AnyVal position;
};

/// Its functions after the constructor are for use while a kernel is traced.
class AttentionCall : public KernelCall {
 public:
  AttentionCall(std::string name, const Attention& problem, const AttentionRuns& runs);

  [[nodiscard]] const Attention& problem() const { return problem_; }
  [[nodiscard]] ScalarType type() const { return problem_.query.buffer.type().scalar; }
  [[nodiscard]] ScalarType sum_type() const;

  [[nodiscard]] lang::AnyVal queries() const;
  [[nodiscard]] lang::AnyVal keys() const { return keys_(); }
  /// Query heads for each key head.
  [[nodiscard]] lang::AnyVal sharing() const;
  /// The keys that a query at `position` may see, as far as the causal rule goes.
  [[nodiscard]] lang::AnyVal visible_keys(const lang::AnyVal& position) const;

  /// Each is positions by features.
  [[nodiscard]] RunMatrix query_matrix(const lang::AnyVal& head) const;
  [[nodiscard]] RunMatrix key_matrix(const lang::AnyVal& key_head, const lang::AnyVal& length) const;
  [[nodiscard]] RunMatrix value_matrix(const lang::AnyVal& key_head, const lang::AnyVal& length) const;
  [[nodiscard]] RunMatrix out_matrix(const lang::AnyVal& head) const;

  [[nodiscard]] lang::AnyVal scale() const;
  /// Scales, caps and masks `product`. A key at `end` or past it scores minus infinity.
  [[nodiscard]] lang::AnyVal score(const lang::AnyVal& product, const Query& query, const lang::AnyVal& key,
                                   const lang::AnyVal& end) const;

 private:
  struct ArrayParameters {
    u32 buffer = 0;
    NumberParameter offset, batch_stride, head_stride, position_stride, feature_stride;
    u32 run = 1;
    RunWidth width = RunWidth::narrow;
  };

  ArrayParameters add_array(u32 buffer, const Heads& array, u32 features, u32 run);
  static RunMatrix matrix(const ArrayParameters& array, const lang::AnyVal& head, const lang::AnyVal& positions,
                          const lang::AnyVal& features);

  const Attention& problem_;
  NumberParameter queries_, keys_, sharing_, scale_, soft_cap_, causal_offset_;
  ArrayParameters query_, key_, value_, out_, mask_;
};

/// `query_heads / key_heads`.
Size sharing_of(const Attention& problem);

// Softmax as the keys go by: weights are relative to the greatest score so far.

lang::AnyVal minus_infinity(ScalarType type);
/// What scores are taken relative to: `greatest`, or zero while no key has been seen.
lang::AnyVal reference_for(const lang::AnyVal& greatest);
/// `exp2`, but zero where an `f32` would be subnormal. Such a weight counts for nothing, and a GPU is faster without
/// it.
lang::AnyVal power_of(const lang::AnyVal& exponent);
/// `exp(score - reference)`.
lang::AnyVal weight_of(const lang::AnyVal& score, const lang::AnyVal& reference);
/// `1 / total`, or zero if no key was seen.
lang::AnyVal normaliser_of(const lang::AnyVal& total);

}  // namespace reprise::primitives
