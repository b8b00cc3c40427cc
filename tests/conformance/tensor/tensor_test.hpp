#pragma once

// The fixture of the tensor suites.

#include <gmock/gmock.h>
#include <reprise/tensor.hpp>

#include <vector>

#include "support/device_test.hpp"

namespace reprise {

inline void PrintTo(const Shape& shape, std::ostream* out) { *out << to_string(shape); }

namespace test {

using testing::ElementsAre;
using Floats = std::vector<f32>;
using Integers = std::vector<i32>;

class TensorTest : public DeviceTest {
 protected:
  [[nodiscard]] Tensor floats(const Floats& values, const Shape& shape) const {
    return tensor(stream(), values, shape);
  }
  [[nodiscard]] Tensor floats(const Floats& values) const { return tensor(stream(), values); }
  [[nodiscard]] Tensor integers(const Integers& values, const Shape& shape) const {
    return tensor(stream(), values, shape);
  }
  [[nodiscard]] Tensor integers(const Integers& values) const { return tensor(stream(), values); }
  /// 0, 1, 2 and so on, in memory.
  [[nodiscard]] Tensor counting(const Shape& shape) const;
  /// Floats from -2 to 2, in memory, and the same on every device.
  [[nodiscard]] Tensor noise(const Shape& shape, u32 seed = 1) const;

  [[nodiscard]] TensorStats stats() const { return tensor_stats(stream()); }
  /// What `body`, and the flush after it, add to the stream's counts.
  TensorStats counted(detail::FunctionRef<void()> body) const;
};

/// For `EXPECT_TRUE`: each element is within `tolerance * (1 + |expected|)`.
testing::AssertionResult is_near(const Tensor& actual, const std::vector<f64>& expected, f64 tolerance = 1e-5);
std::vector<f64> doubles_of(const Tensor& tensor);

}  // namespace test
}  // namespace reprise

#define REPRISE_TENSOR_SUITE(Suite)                                                     \
  class Suite : public ::reprise::test::TensorTest {};                                  \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::reprise::test::device_names()), \
                           ::reprise::test::name_of_instance)
