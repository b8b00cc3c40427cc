#include <algorithm>
#include <cmath>
#include <limits>

#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

REPRISE_TENSOR_SUITE(TensorReductions);

constexpr f32 kNan = std::numeric_limits<f32>::quiet_NaN();

TEST_P(TensorReductions, AnyAxesMayBeReduced) {
  const Tensor x = counting({2, 3, 2});
  EXPECT_EQ(sum(x).item<i32>(), 66);
  EXPECT_THAT(sum(x, {0, -1}).to_vector<i32>(), ElementsAre(14, 22, 30));
  EXPECT_EQ(max(x, 1, {.keepdims = true}).shape(), Shape(2, 1, 2));
  EXPECT_THAT(min(x, 1).to_vector<i32>(), ElementsAre(0, 1, 6, 7));
  EXPECT_THAT(prod(x, 0).to_vector<i32>(), ElementsAre(0, 7, 16, 27, 40, 55));
  EXPECT_TRUE(is_near(mean(x, {1, 2}), {2.5, 8.5}));
  EXPECT_THAT(all(x, {1, 2}).to_vector<bool>(), ElementsAre(false, true));
  EXPECT_THAT(any(x > 6, {1, 2}).to_vector<bool>(), ElementsAre(false, true));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"sum", "(0, -3)"}, [&] { sum(x, {0, -3}); }));
}

// One shape for each way that teams are laid over rows and columns, with and without wide loads.
TEST_P(TensorReductions, EveryClassOfShapeSumsExactly) {
  for (const Shape& shape : {Shape(300, 3), Shape(130, 44), Shape(3, 100), Shape(2, 2052), Shape(2, 9001),
                             Shape(1, 40000), Shape(65, 16388), Shape(5000, 3), Shape(1100, 40)}) {
    const Tensor x = counting(shape);
    const auto rows = static_cast<u32>(shape[0]);
    const auto columns = static_cast<u32>(shape[1]);
    std::vector<u32> across(columns);
    std::vector<u32> along(rows);
    for (u32 at = 0; at < rows * columns; ++at) {
      across[at % columns] += at;
      along[at / columns] += at;
    }
    EXPECT_EQ(cast<u32>(sum(x, 1)).to_vector<u32>(), along) << to_string(shape);
    if (columns < 1000) {
      EXPECT_EQ(cast<u32>(sum(x, 0)).to_vector<u32>(), across) << to_string(shape);
    }
  }
}

TEST_P(TensorReductions, NarrowTypesAccumulateWidely) {
  EXPECT_EQ(sum(ones(stream(), {1000}, ScalarType::bf16)).item<f32>(), 1000);
  EXPECT_EQ(sum(full(stream(), {8}, u8{200})).item<i32>(), 1600);
  EXPECT_EQ(sum(counting({5}) > 1).item<i32>(), 3);
}

TEST_P(TensorReductions, ArgmaxGivesTheFirstOfEqualsAndTheFirstNan) {
  const Tensor x = floats({-0.0F, 0, -1, 3, kNan, kNan, -5, -2, -5}, {3, 3});
  EXPECT_THAT(argmax(x, 1).to_vector<i64>(), ElementsAre(0, 1, 1));
  EXPECT_THAT(argmin(x, 1).to_vector<i64>(), ElementsAre(2, 1, 0));
  EXPECT_EQ(argmax(x).item<i64>(), 4);
  EXPECT_EQ(argmin(integers({3, -7, 2, -7})).item<i64>(), 1);
  EXPECT_THAT(argmax(tensor<i64>(stream(), {1, i64{1} << 40, i64{1} << 40, 5}, {2, 2}), 0).to_vector<i64>(),
              ElementsAre(1, 0));
  EXPECT_EQ(argmax(-abs(counting({20000}) - 17001)).item<i64>(), 17001);
}

TEST_P(TensorReductions, CumsumSortAndTopKWorkAlongAnyAxis) {
  const Tensor x = integers({3, 1, 3, 0, 5, 4}, {2, 3});
  EXPECT_THAT(cumsum(x, 0).to_vector<i32>(), ElementsAre(3, 1, 3, 3, 6, 7));
  EXPECT_THAT(sort(x).to_vector<i32>(), ElementsAre(1, 3, 3, 0, 4, 5));
  EXPECT_THAT(argsort(x, {.axis = 0}).to_vector<i64>(), ElementsAre(1, 0, 0, 0, 1, 1));
  const auto [values, indices] = top_k(x, 2);
  EXPECT_THAT(values.to_vector<i32>(), ElementsAre(3, 3, 5, 4));
  EXPECT_THAT(indices.to_vector<i64>(), ElementsAre(0, 2, 1, 2));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"top_k", "0 to 3"}, [&] { top_k(x, 4); }));
}

REPRISE_TENSOR_SUITE(TensorLayers);

/// `body(row)` changes each row of the last axis in place.
template <class Body>
std::vector<f64> by_rows(const Tensor& x, const Body& body) {
  std::vector<f64> values = doubles_of(x);
  for (std::size_t first = 0; first < values.size(); first += x.shape(-1))
    body(std::span(values).subspan(first, x.shape(-1)));
  return values;
}

void soften(std::span<f64> row) {
  f64 total = 0;
  const f64 most = std::ranges::max(row);
  for (f64& value : row) total += value = std::exp(value - most);
  for (f64& value : row) value /= total;
}

void normalise(std::span<f64> row, bool is_centred) {
  const auto count = static_cast<f64>(row.size());
  f64 mean = 0;
  f64 variance = 0;
  for (const f64 value : row) mean += is_centred ? value / count : 0;
  for (const f64 value : row) variance += (value - mean) * (value - mean) / count;
  for (f64& value : row) value = (value - mean) / std::sqrt(variance + 1e-5);
}

TEST_P(TensorLayers, SoftmaxAndTheNormsAreOneKernelEach) {
  for (const Shape& shape : {Shape(2, 3, 5), Shape(2, 8192)}) {
    const Tensor x = noise(shape) * 50;
    const Tensor twos = full(stream(), {x.shape(-1)}, 2.0F);
    Tensor y;
    EXPECT_EQ(counted([&] { y = softmax(x); }).launches, 1U);
    EXPECT_TRUE(is_near(y, by_rows(x, soften), 1e-6));
    EXPECT_EQ(counted([&] { y = rms_norm(x, twos) / 2; }).launches, 1U);
    EXPECT_TRUE(is_near(y, by_rows(x, [](std::span<f64> row) { normalise(row, false); })));
    EXPECT_EQ(counted([&] { y = (layer_norm(x, twos, twos) - 2) / 2; }).launches, 1U);
    EXPECT_TRUE(is_near(y, by_rows(x, [](std::span<f64> row) { normalise(row, true); })));
  }
}

TEST_P(TensorLayers, SoftmaxServesOtherAxesLongRowsAndHalves) {
  const Tensor x = noise({40, 6});
  Tensor y;
  EXPECT_EQ(counted([&] { y = softmax(x, 0); }).launches, 1U);
  EXPECT_TRUE(is_near(y.transpose(), by_rows(x.transpose(), soften), 1e-6));
  EXPECT_TRUE(is_near(exp(log_softmax(x)), by_rows(x, soften)));
  const Tensor halves = cast<bf16>(noise({2, 16}));
  EXPECT_EQ(softmax(halves).type(), ScalarType::bf16);
  EXPECT_TRUE(is_near(softmax(halves), by_rows(halves, soften), 2e-3));
  const Tensor row = noise({1, 20000});
  EXPECT_TRUE(is_near(softmax(row), by_rows(row, soften), 1e-9));
}

TEST_P(TensorLayers, MatmulBroadcastsBatchesAndTakesVectorsAndViews) {
  const Tensor a = floats({1, 2, 3, 4, 5, 6}, {2, 3});
  const Tensor v = floats({1, 0, -1});
  EXPECT_THAT(matmul(a, a.transpose()).to_vector<f32>(), ElementsAre(14, 32, 32, 77));
  EXPECT_THAT(matmul(a.slice(1, {.step = -1}), v).to_vector<f32>(), ElementsAre(2, 2));
  EXPECT_EQ(matmul(v, v).shape(), Shape());
  const Tensor batched = matmul(v, a.reshape({2, 3, 1}));
  EXPECT_EQ(batched.shape(), Shape(2, 1));
  EXPECT_THAT(batched.to_vector<f32>(), ElementsAre(-2, -2));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument,
                         {"matmul: expected the inner sizes to agree, received (2, 3) and (2, 3)"},
                         [&] { matmul(a, a); }));
}

TEST_P(TensorLayers, RotaryEmbeddingTurnsEachPair) {
  const Tensor x = floats({1, 2, 3, 4, 5}, {1, 5});
  const Tensor cos = floats({0, 1});
  const Tensor sin = floats({1, 0});
  EXPECT_THAT(rotary_embedding(x, cos, sin).to_vector<f32>(), ElementsAre(-3, 2, 1, 4, 5));
  EXPECT_THAT(rotary_embedding(x, cos, sin, {.interleaved = true}).to_vector<f32>(), ElementsAre(-2, 1, 3, 4, 5));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"at most 2"}, [&] { rotary_embedding(x, x, x); }));
}

TEST_P(TensorLayers, AttentionInF64HasAllItsDigits) {
  if (!device().info().has_f64) GTEST_SKIP() << "the device lacks f64";
  const Tensor keys = cast<f64>(floats({1, 0, 0, 0}, {2, 2}));
  const f64 first = 1 / (1 + std::exp(-1 / std::sqrt(2.0)));
  EXPECT_NEAR(attention(keys.slice({{0, 1}}), keys, keys).to_vector<f64>().front(), first, 1e-13);
}

TEST_P(TensorLayers, AttentionEqualsItsDefinitionWithGroupedHeadsOnACache) {
  const Tensor query = noise({4, 3, 8}, 1);
  const Tensor key = noise({2, 9, 8}, 2).slice(1, {0, 5});
  const Tensor value = noise({2, 9, 4}, 3).slice(1, {0, 5});
  const Tensor heads = integers({0, 0, 1, 1});
  const Tensor is_seen = arange(stream(), 5) <= expand_dims(arange(stream(), 2, 5), 1);
  const Tensor scores = matmul(query, swapaxes(gather(key, heads), 1, 2)) / std::sqrt(8.0);
  const std::vector<f64> expected = doubles_of(matmul(softmax(where(is_seen, scores, -1e30)), gather(value, heads)));
  EXPECT_TRUE(is_near(attention(query, key, value, {.causal = true}), expected));
  EXPECT_TRUE(is_near(attention(query, key, value, {.mask = is_seen}), expected));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"attention", "divide"},
                         [&] { attention(query.slice({{1}}), key, value); }));
}

}  // namespace
}  // namespace reprise::test
