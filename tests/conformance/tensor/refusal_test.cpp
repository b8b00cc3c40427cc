// Calls that could be given some meaning, but hardly the one that their caller has in mind.

#include <functional>
#include <limits>

#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

REPRISE_TENSOR_SUITE(TensorRefusals);

testing::AssertionResult is_refused(const char* words, const std::function<void()>& call) {
  return fails_with(ErrorCode::invalid_argument, {words}, call);
}

TEST_P(TensorRefusals, ShowTheShapesAsTheyWereGiven) {
  const Tensor x = counting({2, 3});
  EXPECT_TRUE(is_refused("one -1, received (-1, -1)", [&] { reshape(x, {-1, -1}); }));
  EXPECT_TRUE(is_refused("any size, received (0, -1)", [&] { reshape(zeros(stream(), {0, 3}), {0, -1}); }));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"(-1, "}, [&] { reshape(x, {-1, i64{1} << 60U}); }));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"pad:"}, [&] { pad(x, {{i64{1} << 48U, 0}}, {PadMode::edge}); }));
  EXPECT_TRUE(is_refused("(2, 2, 3) and (3, 3, 1)", [&] { matmul(counting({2, 2, 3}), counting({3, 3, 1})); }));
  EXPECT_TRUE(is_refused("(2, 3) and (3, 1)", [&] { take_along_axis(x, counting({3, 1}), 1); }));
}

TEST_P(TensorRefusals, NameAnOptionThatWouldBeIgnoredOrSpoilTheResult) {
  const Tensor x = noise({2, 4});
  EXPECT_TRUE(is_refused("causal_offset", [&] { attention(x, x, x, {.causal_offset = 1}); }));
  for (const f32 cap : {0.0F, -1.0F, std::numeric_limits<f32>::infinity()}) {
    EXPECT_TRUE(is_refused("soft_cap", [&] { attention(x, x, x, {.soft_cap = cap}); }));
  }
  EXPECT_TRUE(is_refused("epsilon", [&] { rms_norm(x, {}, {.epsilon = -1}); }));
}

TEST_P(TensorRefusals, ScatterCombinesNoFloatsWithIntegers) {
  const Tensor counts = integers({0, 0});
  EXPECT_TRUE(is_refused("cast", [&] { scatter(counts, integers({0, 0}), floats({0.5, 0.5}), 0, ScatterMode::add); }));
  EXPECT_THAT(scatter(counts, integers({1}), floats({2.5})).to_vector<i32>(), ElementsAre(0, 2));
}

TEST_P(TensorRefusals, SayHowToKeepWhatALoopMade) {
  Tensor x = floats({1});
  stream().repeat(3, [&] { x = x + 1; });
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"loop", "assign"}, [&] { (void)x.item<f32>(); }));
  x = floats({1});
  stream().repeat(3, [&] { x.assign({}, x + 1); });
  EXPECT_EQ(x.item<f32>(), 4);
}

}  // namespace
}  // namespace reprise::test
