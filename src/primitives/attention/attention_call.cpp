#include "primitives/attention/attention_call.hpp"

#include <reprise/lang/group.hpp>

#include <cmath>
#include <limits>
#include <numbers>

#include "primitives/matmul/matmul.hpp"

namespace reprise::primitives {

using lang::AnyVal;

Size sharing_of(const Attention& problem) {
  return {problem.query_heads.value / max(problem.key_heads.value, 1),
          problem.query_heads.typical / std::max<i64>(problem.key_heads.typical, 1)};
}

namespace {

/// Kernels divide by it, which is slow unless it is a constant.
std::optional<u32> known_sharing(const Attention& problem) {
  const Size sharing = sharing_of(problem);
  if (!sharing.value.is_known() || sharing.typical < 1) return std::nullopt;
  return static_cast<u32>(sharing.typical);
}

}  // namespace

AttentionCall::AttentionCall(std::string name, const Attention& problem, const AttentionRuns& runs)
    : KernelCall(std::move(name)),
      problem_(problem),
      queries_(add_size(problem.queries.value)),
      keys_(add_size(problem.keys.value)),
      sharing_(add_size(sharing_of(problem).value)) {
  specialise(problem.key_features, problem.value_features, !problem.scale, !problem.soft_cap, !problem.causal_offset,
             !problem.mask.buffer, problem.queries.is(1), known_sharing(problem).value_or(0));
  if (problem.scale) scale_ = {add(*problem.scale)};
  if (problem.soft_cap) soft_cap_ = {add(*problem.soft_cap)};
  if (problem.causal_offset) causal_offset_ = add_offset(*problem.causal_offset);
  query_ = add_array(add_input(problem.query.buffer), problem.query, problem.key_features, runs.query);
  key_ = add_array(add_input(problem.key.buffer), problem.key, problem.key_features, runs.key_and_value);
  value_ = add_array(add_input(problem.value.buffer), problem.value, problem.value_features, runs.key_and_value);
  const AnyBuffer& out = problem.out.buffer;
  out_ = add_array(add(problem.overwrites_out ? Argument(overwrite(out)) : Argument(out)), problem.out,
                   problem.value_features, runs.out);
  if (problem.mask.buffer) mask_ = add_array(add_input(problem.mask.buffer), problem.mask, 1, 1);
}

AttentionCall::ArrayParameters AttentionCall::add_array(u32 buffer, const Heads& array, u32 features, u32 run) {
  const Size batch_stride = problem_.batch.is(1) ? 0 : array.batch_stride;
  const Size multiples[]{array.offset, batch_stride, array.head_stride, array.position_stride, features};
  const ArrayParameters parameters{buffer,
                                   add_offset(array.offset.value),
                                   add_offset(batch_stride.value),
                                   add_offset(array.head_stride.value),
                                   add_offset(array.position_stride.value),
                                   add_stride(array.feature_stride),
                                   run,
                                   run_width(run, array.feature_stride, multiples, array.starts_aligned)};
  specialise(run, parameters.width);
  return parameters;
}

ScalarType AttentionCall::sum_type() const { return accumulator_of(type()); }

AnyVal AttentionCall::queries() const { return problem_.queries.is(1) ? AnyVal(1).to<u32>() : queries_(); }

AnyVal AttentionCall::sharing() const {
  const std::optional<u32> known = known_sharing(problem_);
  return known ? AnyVal(*known).to<u32>() : sharing_();
}

AnyVal AttentionCall::visible_keys(const AnyVal& position) const {
  if (!problem_.causal_offset) return keys();
  const AnyVal offset = min(causal_offset_(), kMostElementsOnAxis);
  return min(max(position.to<i64>() + 1 + offset, 0), keys().to<i64>()).to<u32>();
}

RunMatrix AttentionCall::matrix(const ArrayParameters& array, const AnyVal& head, const AnyVal& positions,
                                const AnyVal& features) {
  const AnyVal batch = group_id(2);
  return {{.span = lang::AnySpan::parameter(array.buffer),
           .start = array.offset() + batch.to<i64>() * array.batch_stride() + head.to<i64>() * array.head_stride(),
           .rows = {positions, array.position_stride()},
           .columns = {features.to<u32>(), array.feature_stride()}},
          array.width,
          array.run};
}

RunMatrix AttentionCall::query_matrix(const AnyVal& head) const {
  return matrix(query_, head, queries(), problem_.key_features);
}
RunMatrix AttentionCall::key_matrix(const AnyVal& key_head, const AnyVal& length) const {
  return matrix(key_, key_head, length, problem_.key_features);
}
RunMatrix AttentionCall::value_matrix(const AnyVal& key_head, const AnyVal& length) const {
  return matrix(value_, key_head, length, problem_.value_features);
}
RunMatrix AttentionCall::out_matrix(const AnyVal& head) const {
  return matrix(out_, head, queries(), problem_.value_features);
}

AnyVal AttentionCall::scale() const {
  return (problem_.scale ? scale_() : AnyVal(1 / std::sqrt(problem_.key_features))).to(sum_type());
}

AnyVal AttentionCall::score(const AnyVal& product, const Query& query, const AnyVal& key, const AnyVal& end) const {
  AnyVal result = product * scale();
  if (problem_.soft_cap) {
    const AnyVal cap = soft_cap_().to(sum_type());
    result = lang::apply("tanh", {result / cap}) * cap;
  }
  AnyVal is_seen = key < end;
  if (problem_.mask.buffer) {
    const lang::StridedMatrix mask = matrix(mask_, query.head, queries(), end).matrix;
    if (mask.span.type() == ScalarType::boolean) {
      is_seen = mask.load_run(query.position, key, 1, ScalarType::boolean).front();
    } else {
      result = result + mask.load_run(query.position, key, 1, sum_type()).front();
    }
  }
  return select(is_seen, result, minus_infinity(sum_type()));
}

AnyVal minus_infinity(ScalarType type) { return AnyVal(-std::numeric_limits<f64>::infinity()).to(type); }

AnyVal reference_for(const AnyVal& greatest) {
  return select(greatest == minus_infinity(greatest.type()), 0, greatest);
}

AnyVal power_of(const AnyVal& exponent) {
  const AnyVal power = lang::apply("exp2", {exponent});
  return exponent.type() == ScalarType::f32 ? select(exponent < -126, 0, power) : power;
}

AnyVal weight_of(const AnyVal& score, const AnyVal& reference) {
  return power_of((score - reference) * std::numbers::log2e);
}

AnyVal normaliser_of(const AnyVal& total) {
  const AnyVal is_empty = total == 0;
  return select(is_empty, 0, 1 / select(is_empty, 1, total));
}

}  // namespace reprise::primitives
