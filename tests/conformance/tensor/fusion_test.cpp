#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

class TensorFusion : public TensorTest {
 protected:
  /// How many kernels `compute` takes. Its result must be that of the same ops unfused.
  u64 launches_of(detail::FunctionRef<Tensor()> compute, f64 tolerance = 0) const {
    Tensor fused;
    const u64 launches = counted([&] { fused = compute(); }).launches;
    set_tensor_options(stream(), {.fuse = false});
    const Tensor unfused = compute();
    set_tensor_options(stream(), {});
    EXPECT_TRUE(is_near(fused, doubles_of(unfused), tolerance));
    return launches;
  }
};
INSTANTIATE_TEST_SUITE_P(, TensorFusion, testing::ValuesIn(device_names()), name_of_instance);

TEST_P(TensorFusion, AChainIsOneKernelWithTheSameBitsAndNoMemoryBetween) {
  const Tensor x = noise({64, 64}, 1);
  const Tensor y = noise({64, 64}, 2);
  EXPECT_EQ(launches_of([&] { return gelu(x * y + 1) * x; }), 1U);
  EXPECT_EQ((gelu(x * y + 1) * x, stats().pending.outputs), 1U);
}

TEST_P(TensorFusion, WithoutFusionEachOpIsAKernel) {
  set_tensor_options(stream(), {.fuse = false});
  const Tensor x = counting({4});
  Tensor y;
  EXPECT_EQ(counted([&] { y = (x + 1) * 2 - x; }).launches, 3U);
}

TEST_P(TensorFusion, ViewsInsideAChainAreFused) {
  const Tensor x = noise({4, 6});
  const Tensor bias = noise({6});
  EXPECT_EQ(launches_of([&] { return (x + bias).reshape({-1}) * 2; }), 1U);
  EXPECT_EQ(launches_of([&] { return ((x + bias).transpose().slice({{1, 5}, {.step = -2}}) * 2).reshape({2, 4}) + 1; }),
            1U);
}

TEST_P(TensorFusion, WorkBeforeAndAfterAReductionJoinsIt) {
  const Tensor x = noise({4, 6});
  const Tensor y = noise({6}, 2);
  EXPECT_EQ(launches_of([&] { return sqrt(sum(square(x - y), 1)) + 1; }, 1e-6), 1U);
  EXPECT_EQ(launches_of([&] { return x / max(abs(x), 1, {.keepdims = true}); }), 1U);
}

TEST_P(TensorFusion, WorkBeforeAndAfterAProductJoinsIt) {
  const Tensor x = noise({1, 16});
  const Tensor weights = cast<i8>(noise({12, 16}) * 50);
  const Tensor scales = noise({12, 1});
  const Tensor batch = noise({2, 5, 16});
  const Tensor bias = noise({12});
  EXPECT_EQ(launches_of([&] { return relu(matmul(batch, weights.transpose()) + bias); }, 1e-5), 1U);
  EXPECT_EQ(launches_of([&] { return matmul(x * 2, (weights * scales).transpose()) + 1; }, 1e-5), 1U);
}

TEST_P(TensorFusion, AValueThatIsStillHeldIsStoredByTheKernelThatUsesIt) {
  const Tensor x = counting({2, 4});
  Tensor middle;
  Tensor last;
  EXPECT_EQ(counted([&] {
              middle = x + 1;
              last = sum(middle * 2, 1);
            }).launches,
            1U);
  EXPECT_THAT(middle.to_vector<i32>(), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_THAT(last.to_vector<i32>(), ElementsAre(20, 52));
}

TEST_P(TensorFusion, OpsThatNothingCanSeeDoNotRun) {
  const Tensor x = counting({4});
  EXPECT_EQ(counted([&] { (x + 1).assign({{0, 2}}, sum(x)); }).launches, 0U);
}

TEST_P(TensorFusion, AResultTakesTheMemoryOfAnInputOnlyIfNothingCanSeeIt) {
  Tensor x = counting({8});
  EXPECT_EQ(counted([&] { x = x + 1; }).reused_buffers, 1U);

  Tensor view = x.slice({{0, 2}});
  EXPECT_EQ(counted([&] { x = x + 1; }).reused_buffers, 0U);
  EXPECT_THAT(view.to_vector<i32>(), ElementsAre(1, 2));

  const Buffer<i32> memory(x.buffer());
  EXPECT_EQ(counted([&] { x = x + 1; }).reused_buffers, 0U);
  EXPECT_EQ(stream().read_value(memory), 2);

  EXPECT_EQ(counted([&] { x = x + x.slice({{.step = -1}}); }).reused_buffers, 0U);
  EXPECT_THAT(x.to_vector<i32>(), testing::Each(13));
}

TEST_P(TensorFusion, ABufferThatStartsAnywhereIsReadAndWrittenRightly) {
  const Buffer<i32> memory = stream().upload(Integers(12, 1));
  for (u32 first = 0; first < 4; ++first) {
    const Tensor x = tensor(stream(), memory.slice(first, 8));
    x.assign({}, x + 1);
  }
  EXPECT_THAT(stream().read(memory), ElementsAre(2, 3, 4, 5, 5, 5, 5, 5, 4, 3, 2, 1));
}

TEST_P(TensorFusion, ALargeUpdateInPlaceChangesEachElementOnce) {
  constexpr i32 kCount = (1 << 20) + 20;
  const Tensor x = counting({kCount});
  x.assign({}, x + 1);
  const Integers values = x.to_vector<i32>();
  for (i32 at = 0; at < kCount; ++at) ASSERT_EQ(values[at], at + 1);
}

TEST_P(TensorFusion, AVeryDeepChainNeedsNoDeepStack) {
  Tensor x = counting({2});
  for (int turn = 0; turn < 20000; ++turn) x = std::move(x) + 1;
  EXPECT_THAT(x.to_vector<i32>(), ElementsAre(20000, 20001));
}

}  // namespace
}  // namespace reprise::test
