#include <algorithm>
#include <cmath>
#include <limits>

#include "conformance/products/numbers.hpp"
#include "ir/types.hpp"
#include "primitives/attention/kernels.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Attention);

using primitives::Heads;
using primitives::Size;
using primitives::StreamedAttention;
using primitives::TiledAttention;
using S = ScalarType;

constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();

struct Case {
  S type = S::f32;
  i64 batch = 1;
  i64 query_heads = 4;
  i64 key_heads = 2;
  i64 queries = 1;
  i64 keys = 21;
  u32 key_features = 16;
  u32 value_features = 16;
  std::optional<i64> causal_offset = {};
  std::optional<S> mask = {};
  std::optional<f32> scale = {};
  std::optional<f32> soft_cap = {};
  /// Where every array starts in its buffer.
  i64 offset = 0;
};

/// An array on the host and on the device. Queries lie by position and then by head, and keys the other way round.
struct HeadArray {
  Heads heads;
  Numbers numbers;

  f64& at(i64 batch, i64 head, i64 position, i64 feature) {
    return numbers[heads.offset.typical + batch * heads.batch_stride.typical + head * heads.head_stride.typical +
                   position * heads.position_stride.typical + feature];
  }
};

class Problem {
 public:
  Problem(const Stream& stream, const Case& sizes) : stream_(stream), case_(sizes) {
    query_ = by_position(sizes.key_features, 1);
    out_ = by_position(sizes.value_features, 2);
    key_ = cache(sizes.key_features, 3);
    value_ = cache(sizes.value_features, 4);
    for (HeadArray* array : {&query_, &key_, &value_, &out_})
      array->heads.buffer = upload_as(stream, sizes.type, array->numbers);
    if (!sizes.mask) return;
    // One mask serves all heads, and its first query sees nothing.
    mask_ = {{.batch_stride = sizes.queries * sizes.keys, .position_stride = sizes.keys},
             whole_numbers(sizes.batch * sizes.queries * sizes.keys, 5)};
    std::fill_n(mask_.numbers.begin(), sizes.keys, -2);
    for (f64& number : mask_.numbers)
      number = sizes.mask == S::boolean ? f64(number >= 0) : number < -1 ? -kInfinity : number;
    mask_.heads.buffer = upload_as(stream, *sizes.mask, mask_.numbers);
  }

  [[nodiscard]] primitives::Attention described() const {
    return {case_.batch,        case_.query_heads,    case_.key_heads,     case_.queries, case_.keys,
            case_.key_features, case_.value_features, query_.heads,        key_.heads,    value_.heads,
            out_.heads,         mask_.heads,          case_.causal_offset, case_.scale,   case_.soft_cap};
  }

  testing::AssertionResult has_right_result() {
    for (i64 batch = 0; batch < case_.batch; ++batch) {
      for (i64 head = 0; head < case_.query_heads; ++head) {
        for (i64 position = 0; position < case_.queries; ++position) attend(batch, head, position);
      }
    }
    const f64 tolerance = case_.type == S::f64   ? 1e-12
                          : case_.type == S::f32 ? 1e-5
                          : case_.type == S::f16 ? 2e-3
                                                 : 1e-2;
    return are_close(read_numbers(stream_, out_.heads.buffer), out_.numbers, tolerance);
  }

 private:
  [[nodiscard]] Numbers eighths(i64 count, u32 seed) const {
    Numbers numbers = whole_numbers(case_.offset + count, seed, 8);
    for (f64& number : numbers) number /= 8;
    return numbers;
  }
  [[nodiscard]] HeadArray by_position(i64 features, u32 seed) const {
    const i64 width = case_.query_heads * features;
    return {{{}, case_.offset, case_.queries * width, features, width},
            eighths(case_.batch * case_.queries * width, seed)};
  }
  /// What lies past the keys so far must not be read.
  [[nodiscard]] HeadArray cache(i64 features, u32 seed) const {
    const i64 head_size = (case_.keys + 3) * features;
    HeadArray array{{{}, case_.offset, case_.key_heads * head_size, head_size, features},
                    eighths(case_.batch * case_.key_heads * head_size, seed)};
    for (i64 head = 0; head < case_.batch * case_.key_heads; ++head) {
      std::fill_n(&array.at(0, head, case_.keys, 0), 3 * features, std::numeric_limits<f64>::quiet_NaN());
    }
    return array;
  }

  void attend(i64 batch, i64 head, i64 position) {
    const i64 key_head = head / (case_.query_heads / case_.key_heads);
    Numbers sums(case_.value_features);
    f64 total = 0;
    for (i64 key = 0; key < case_.keys && key <= position + case_.causal_offset.value_or(case_.keys); ++key) {
      f64 score = 0;
      for (i64 at = 0; at < case_.key_features; ++at)
        score += query_.at(batch, head, position, at) * key_.at(batch, key_head, key, at);
      score *= case_.scale ? *case_.scale : 1 / std::sqrt(case_.key_features);
      if (case_.soft_cap) score = *case_.soft_cap * std::tanh(score / *case_.soft_cap);
      const f64 mask = case_.mask ? mask_.at(batch, 0, position, key) : 0;
      const f64 weight = case_.mask == S::boolean ? mask * std::exp(score) : std::exp(score + mask);
      total += weight;
      for (i64 at = 0; at < case_.value_features; ++at) sums[at] += weight * value_.at(batch, key_head, key, at);
    }
    for (i64 at = 0; at < case_.value_features; ++at)
      out_.at(batch, head, position, at) = total == 0 ? 0 : sums[at] / total;
  }

  Stream stream_;
  Case case_;
  HeadArray query_, key_, value_, out_, mask_;
};

testing::AssertionResult is_right(const Stream& stream, const Case& sizes) {
  Problem problem(stream, sizes);
  attention(stream, problem.described());
  const testing::AssertionResult as_chosen = problem.has_right_result();
  if (!as_chosen || sizes.queries < 16 || compiles_slowly(stream.device())) return as_chosen;
  // Only a GPU chooses tiles.
  Problem again(stream, sizes);
  launch(stream, again.described(), TiledAttention{16, 16, 32});
  return again.has_right_result();
}

TEST_P(Attention, DecodesAndPrefillsInEveryFloatType) {
  for (const S type : cases_for<S>(device(), 2, {S::bf16, S::f32, S::f16, S::f64})) {
    if (type == S::f64 && !device().info().has_f64) continue;
    EXPECT_TRUE(is_right(stream(), {.type = type, .batch = 2})) << ir::name_of(type);
    EXPECT_TRUE(is_right(stream(), {.type = type, .queries = 19, .keys = 37, .causal_offset = 18}))
        << ir::name_of(type);
  }
}

TEST_P(Attention, TakesOddFeaturesAndUnalignedArrays) {
  for (const i64 queries : {3, 18}) {
    EXPECT_TRUE(is_right(
        stream(), {.query_heads = 3, .key_heads = 1, .queries = queries, .key_features = 7, .value_features = 20}));
    EXPECT_TRUE(is_right(stream(), {.type = S::f16, .queries = queries, .offset = 1}));
  }
}

TEST_P(Attention, MasksScalesAndCapsItsScores) {
  for (const i64 queries : {2, 18}) {
    EXPECT_TRUE(is_right(stream(), {.batch = 2, .queries = queries, .mask = S::boolean, .scale = 0.5F}));
    EXPECT_TRUE(is_right(stream(), {.queries = queries, .causal_offset = 5, .mask = S::f32, .soft_cap = 0.75F}));
  }
}

TEST_P(Attention, AQueryThatSeesNoKeyGivesZeros) {
  EXPECT_TRUE(is_right(stream(), {.keys = 0}));
  EXPECT_TRUE(is_right(stream(), {.queries = 19, .keys = 0, .causal_offset = 0}));
  EXPECT_TRUE(is_right(stream(), {.queries = 19, .causal_offset = -17}));
  EXPECT_TRUE(is_right(stream(), {.queries = 0}));
}

TEST_P(Attention, TheKernelsThatOtherDevicesChooseAreRightToo) {
  for (const DeviceInfo& info : cases_for<DeviceInfo>(device(), 1, {as_cpu(device()), as_large_gpu(device())})) {
    // Long enough to be split.
    Problem decode(stream(), {.type = S::bf16,
                              .query_heads = 3,
                              .key_heads = 1,
                              .keys = 530,
                              .key_features = 64,
                              .value_features = 64,
                              .causal_offset = 520});
    const StreamedAttention shape = streamed_shape(info, decode.described());
    EXPECT_TRUE(shape.most_splits > 1 || info.kind == DeviceKind::cpu);
    launch(stream(), decode.described(), shape);
    EXPECT_TRUE(decode.has_right_result());
  }
  if (compiles_slowly(device())) return;
  Problem prefill(stream(), {.type = S::f16,
                             .query_heads = 2,
                             .key_heads = 1,
                             .queries = 70,
                             .keys = 75,
                             .key_features = 32,
                             .value_features = 32,
                             .causal_offset = 5});
  const std::optional<TiledAttention> shape = tiled_shape(as_large_gpu(device()), prefill.described());
  ASSERT_TRUE(shape);
  launch(stream(), prefill.described(), *shape);
  EXPECT_TRUE(prefill.has_right_result());
}

TEST_P(Attention, ScoresThatStayInRegistersGiveTheSameResults) {
  const std::initializer_list<Case> cases{
      {.type = S::bf16, .query_heads = 2, .key_heads = 1, .queries = 19, .keys = 53, .causal_offset = 34},
      {.type = S::bf16, .query_heads = 1, .key_heads = 1, .queries = 19, .causal_offset = -17},
      {.type = S::f16, .batch = 2, .queries = 3, .key_features = 7, .value_features = 21, .scale = -0.5F, .offset = 1}};
  bool holds_queries = false;
  for (const Case& sizes : cases_for<Case>(device(), 2, cases)) {
    Problem problem(stream(), sizes);
    holds_queries = !holds_queries;
    launch(stream(), problem.described(), primitives::HeldAttention{16, 16, holds_queries});
    EXPECT_TRUE(problem.has_right_result());
  }
  if (!device().info().has_f16_tiles) return;
  for (const u32 features : {64U, 128U}) {
    for (const primitives::HeldAttention shape :
         {primitives::HeldAttention{features, features}, {features, 32, true}}) {
      Problem problem(stream(), {features == 64 ? S::f16 : S::bf16, 1, 2, 1, 200, 333, features, features, 133});
      if (!fits(device().info(), problem.described(), shape)) continue;
      launch(stream(), problem.described(), shape);
      EXPECT_TRUE(problem.has_right_result()) << features << " features, " << shape.keys << " keys";
    }
  }
}

TEST_P(Attention, OneRecordingServesEveryLengthOfCache) {
  Problem longest(stream(), {.keys = 40});
  const primitives::Attention all = longest.described();
  const auto step = record(device(), [&](Stream& s, Scalar<i64> keys) {
    primitives::Attention some = all;
    some.keys = Size(keys, 1000);
    attention(s, some);
  });
  stream().replay(step, 1);
  const Numbers out = read_numbers(stream(), all.out.buffer);
  const Numbers values = read_numbers(stream(), all.value.buffer);
  EXPECT_TRUE(are_close({out.begin(), out.begin() + 16}, {values.begin(), values.begin() + 16}, 1e-6));
  stream().replay(step, 40);
  EXPECT_TRUE(longest.has_right_result());
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {}, [&] { stream().replay(step, -1); }));
}

TEST_P(Attention, AWrongCallSaysWhatIsWrong) {
  const Problem problem(stream(), {});
  const auto refuses = [&](std::string_view words, const std::function<void(primitives::Attention&)>& spoil) {
    primitives::Attention described = problem.described();
    spoil(described);
    return fails_with(ErrorCode::invalid_argument, {words}, [&] { attention(stream(), described); });
  };
  EXPECT_TRUE(refuses("a divisor of 4", [](auto& it) { it.key_heads = 3; }));
  EXPECT_TRUE(refuses("1 to 512", [](auto& it) { it.key_features = 513; }));
  EXPECT_TRUE(refuses("`value` to be f32", [&](auto& it) { it.value.buffer = stream().alloc<f16>(1); }));
  EXPECT_TRUE(refuses("bool or floats", [&](auto& it) { it.mask.buffer = stream().alloc<i32>(1); }));
}

}  // namespace
}  // namespace reprise::test
