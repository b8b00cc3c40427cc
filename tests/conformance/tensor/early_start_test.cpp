// A long step that repeats and ends in a read starts on the device before its last ops are called.

#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

class TensorEarlyStart : public TensorTest {
 protected:
  static constexpr i64 kLayers = 34;

  [[nodiscard]] std::vector<Tensor> layers() const {
    std::vector<Tensor> all;
    all.reserve(kLayers);
    for (u32 layer = 0; layer < kLayers; ++layer) all.push_back(noise({4, 4}, layer));
    return all;
  }

  static Tensor step(Tensor x, std::span<const Tensor> layers) {
    for (const Tensor& weights : layers) x = x + matmul(rms_norm(x), weights.transpose());
    return x;
  }

  /// A CPU's steps stay whole.
  [[nodiscard]] u64 parts() const { return device().info().kind == DeviceKind::cpu ? 1 : 3; }
};
INSTANTIATE_TEST_SUITE_P(, TensorEarlyStart, testing::ValuesIn(device_names()), name_of_instance);

TEST_P(TensorEarlyStart, ItsPartsAreTheSameKernelsAndGiveTheSameBits) {
  const std::vector<Tensor> model = layers();
  const Tensor x = noise({1, 4});
  Floats first;
  const TensorStats whole = counted([&] { first = step(x, model).to_vector<f32>(); });
  EXPECT_EQ(whole.segments, 1U);
  for (int turn = 1; turn < 4; ++turn) {
    const TensorStats before = stats();
    const Tensor y = step(x, model);
    const u64 early = stats().segments - before.segments;
    EXPECT_EQ(y.to_vector<f32>(), first);
    EXPECT_EQ(stats().compiles, before.compiles);
    EXPECT_EQ(stats().launches - before.launches, whole.launches);
    if (turn < 3) continue;
    EXPECT_EQ(early, parts() - 1);
    EXPECT_EQ(stats().hits - before.hits, parts());
  }
}

TEST_P(TensorEarlyStart, AStepThatOnlyStartsAlikeGetsCutsOfItsOwn) {
  const std::vector<Tensor> model = layers();
  std::vector<Tensor> longer;
  for (int copy = 0; copy < 2; ++copy) longer.insert(longer.end(), model.begin(), model.end());
  const Tensor x = noise({1, 4});
  for (int turn = 0; turn < 3; ++turn) (void)step(x, longer).to_vector<f32>();
  for (int turn = 0; turn < 3; ++turn) (void)step(x, model).to_vector<f32>();
  EXPECT_EQ(counted([&] { (void)step(x, model).to_vector<f32>(); }).segments, parts());
}

TEST_P(TensorEarlyStart, AStepThatFailedIsClearedByItsRetryWhicheverTurnItWas) {
  const std::vector<Tensor> model = layers();
  const Tensor table = noise({3, 4});
  const Tensor good = tensor(stream(), std::vector<u32>{1});
  const Tensor bad = tensor(stream(), std::vector<u32>{9});
  for (int failing = 1; failing < 4; ++failing) {
    set_tensor_options(stream(), {});
    const Tensor cache = noise({2, 4, 4});
    stream().sync();
    const auto run = [&](const Tensor& token) {
      cache.assign({{0, 2}, {1, 2}}, gather(table, token).broadcast_to({2, 1, 4}));
      return step(cache.reshape({8, 4}).slice({{1, 2}}) * 2, model).to_vector<f32>();
    };
    Floats expected;
    for (int turn = 0; turn < failing; ++turn) expected = run(good);
    EXPECT_THROW(run(bad), Error);
    EXPECT_EQ(run(good), expected) << failing;
  }
}

TEST_P(TensorEarlyStart, OtherOpsRecordingsAndStepsAfterNoReadStayWhole) {
  const std::vector<Tensor> model = layers();
  const Tensor x = noise({1, 4});
  const auto segments_to_read = [&](const Tensor& given, bool negates = false) {
    return counted([&] { (void)step(negates ? -given : given, model).to_vector<f32>(); }).segments;
  };
  for (int turn = 0; turn < 2; ++turn) segments_to_read(x);
  EXPECT_EQ(segments_to_read(x), parts());
  EXPECT_EQ(segments_to_read(x, true), 1U);

  const Floats expected = step(x, model).to_vector<f32>();
  stream().prepare_capture();
  Tensor kept;
  EXPECT_EQ(counted([&] { kept = step(x, model); }).segments, 1U);
  EXPECT_EQ(kept.to_vector<f32>(), expected);
  stream().begin_capture();
  (void)stream().end_capture();

  EXPECT_EQ(segments_to_read(x), 1U);
  set_tensor_options(stream(), {.start_early = false});
  EXPECT_EQ(segments_to_read(x), 1U);
}

}  // namespace
}  // namespace reprise::test
