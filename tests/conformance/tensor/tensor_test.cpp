#include "conformance/tensor/tensor_test.hpp"

#include <cmath>
#include <numeric>
#include <random>

namespace reprise::test {
namespace {

std::size_t count_of(const Shape& shape) {
  return static_cast<std::size_t>(std::accumulate(shape.begin(), shape.end(), i64{1}, std::multiplies()));
}

}  // namespace

Tensor TensorTest::counting(const Shape& shape) const {
  Integers values(count_of(shape));
  std::iota(values.begin(), values.end(), 0);
  return integers(values, shape);
}

Tensor TensorTest::noise(const Shape& shape, u32 seed) const {
  std::mt19937 random(seed);
  Floats values(count_of(shape));
  for (f32& value : values) value = static_cast<f32>(random() % 4096) / 1024 - 2;
  return floats(values, shape);
}

TensorStats TensorTest::counted(detail::FunctionRef<void()> body) const {
  stream().flush();
  const TensorStats before = stats();
  body();
  stream().flush();
  TensorStats added = stats();
  for (const auto count : {&TensorStats::ops, &TensorStats::segments, &TensorStats::hits, &TensorStats::misses,
                           &TensorStats::compiles, &TensorStats::launches, &TensorStats::reused_buffers}) {
    added.*count -= before.*count;
  }
  return added;
}

std::vector<f64> doubles_of(const Tensor& tensor) {
  const Floats values = (tensor.type() == ScalarType::f32 ? tensor : cast<f32>(tensor)).to_vector<f32>();
  return {values.begin(), values.end()};
}

testing::AssertionResult is_near(const Tensor& actual, const std::vector<f64>& expected, f64 tolerance) {
  const std::vector<f64> values = doubles_of(actual);
  if (values.size() != expected.size()) {
    return testing::AssertionFailure() << values.size() << " elements, not " << expected.size();
  }
  for (std::size_t at = 0; at < values.size(); ++at) {
    const bool is_same = values[at] == expected[at] || (std::isnan(values[at]) && std::isnan(expected[at]));
    if (is_same || std::abs(values[at] - expected[at]) <= tolerance * (1 + std::abs(expected[at]))) continue;
    return testing::AssertionFailure() << "element " << at << " is " << values[at] << ", not " << expected[at];
  }
  return testing::AssertionSuccess();
}

}  // namespace reprise::test
