#include <thread>

#include "conformance/tensor/own_device.hpp"
#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

REPRISE_TENSOR_SUITE(TensorReplay);

TEST_P(TensorReplay, ALoopsSecondTurnIsOneReplayWhateverItsScalarsAndSliceBounds) {
  const OwnDevice watched(GetParam());
  const Stream own = watched.device.new_stream();
  const Tensor x = arange(own, 100);
  own.flush();
  const auto turn = [&](i32 at) {
    const u64 replays = watched->replays;
    EXPECT_EQ(sum(x.slice({{at, at + 8}}) * at + x.slice({{0, 8}})).item<i32>(), (8 * at + 28) * at + 28);
    EXPECT_EQ(watched->replays, replays + 1);
  };
  turn(0);
  const u64 compiles = watched->compiles;
  const TensorStats first = tensor_stats(own);
  for (i32 at = 1; at <= 9; ++at) turn(at);
  EXPECT_EQ(watched->compiles, compiles);
  EXPECT_EQ(watched->launches, 0U);
  EXPECT_EQ(tensor_stats(own).hits, first.hits + 9);
}

TEST_P(TensorReplay, SizesOfOneClassShareARecordingAndANewClassGetsItsOwn) {
  const OwnDevice watched(GetParam());
  const Stream own = watched.device.new_stream();
  const auto misses_after = [&](i32 rows, i32 columns) {
    const Tensor x = tensor(own, Integers(rows * columns, 1), {rows, columns});
    EXPECT_THAT((sum(x * 3, 1) + 1).to_vector<i32>(), testing::Each(3 * columns + 1));
    return tensor_stats(own).misses;
  };
  EXPECT_EQ(misses_after(3, 40), 1U);
  const u64 compiles = watched->compiles;
  EXPECT_EQ(misses_after(7, 64), 1U);
  EXPECT_EQ(misses_after(2, 36), 1U);
  EXPECT_EQ(watched->compiles, compiles);
  EXPECT_EQ(tensor_stats(own).compiles, 1U);
  EXPECT_EQ(misses_after(3, 400), 2U);
  EXPECT_EQ(misses_after(1, 40), 3U);
  EXPECT_EQ(misses_after(5, 48), 3U);
}

TEST_P(TensorReplay, ScalarsThatWereEqualByChanceCostOneMorePlanAndNoCompile) {
  const Tensor x = counting({5});
  const auto turn = [&](i32 first, i32 second) {
    return counted([&] { EXPECT_EQ(((x ^ first) * 3 ^ second).to_vector<i32>()[0], (first * 3) ^ second); });
  };
  turn(4, 4);
  EXPECT_EQ(turn(4, 5).compiles, 0U);
  EXPECT_EQ(turn(6, 7).hits, 1U);
  EXPECT_EQ(turn(8, 8).hits, 1U);
}

TEST_P(TensorReplay, ADecodeStepIsOneReplayAndCompilesNothingAsItsCacheGrows) {
  const OwnDevice watched(GetParam());
  const Stream own = watched.device.new_stream();
  const Tensor table = random_normal(own, {12, 16}, 1);
  const Tensor weights = random_normal(own, {16, 16}, 2);
  const Tensor angles = random_normal(own, {12, 4}, 3);
  const Tensor cache = zeros(own, {2, 12, 8});
  Tensor token = zeros(own, {1}, ScalarType::i64);
  own.flush();
  const auto step = [&](i64 position) {
    const Tensor x = gather(table, std::move(token));
    const Tensor angle = angles.slice({{position, position + 1}});
    const Tensor query = rotary_embedding(matmul(rms_norm(x), weights).reshape({2, 1, 8}), cos(angle), sin(angle));
    cache.assign({{}, {position, position + 1}}, query);
    const Tensor seen = cache.slice(1, {0, position + 1});
    return argmax(matmul(x + attention(query, seen, seen, {.causal = true}).reshape({1, 16}), table.transpose()), -1);
  };
  u64 compiles = 0;
  for (i64 position = 0; position < 12; ++position) {
    const u64 replays = watched->replays;
    token = step(position);
    EXPECT_LT(token.item<i64>(), 12);
    EXPECT_EQ(watched->replays, replays + 1);
    if (position == 1) compiles = watched->compiles;
  }
  EXPECT_EQ(watched->compiles, compiles);
}

TEST_P(TensorReplay, TheCacheKeepsOnlyTheRecordingsUsedLast) {
  const OwnDevice watched(GetParam());
  const Stream own = watched.device.new_stream();
  set_tensor_options(own, {.max_cached_recordings = 2});
  const Tensor x = tensor(own, {1});
  const auto run_chain = [&](i32 length) {
    Tensor y = x;
    for (i32 op = 0; op < length; ++op) y = y + 1;
    EXPECT_EQ(y.item<i32>(), 1 + length);
    return tensor_stats(own).misses;
  };
  for (const i32 length : {1, 2, 1, 3}) run_chain(length);
  EXPECT_EQ(tensor_stats(own).cached_recordings, 2U);
  EXPECT_EQ(run_chain(1), 3U);
  EXPECT_EQ(run_chain(2), 4U);
  EXPECT_EQ(tensor_stats(own).compiles, 3U);
}

REPRISE_TENSOR_SUITE(TensorCapture);

TEST_P(TensorCapture, AWindowRecordsTensorCodeAndItsReplayUpdatesTheResults) {
  const Tensor state = counting({4});
  Tensor total;
  const auto pass = [&] {
    state.assign({}, state + 1);
    total = {};
    total = sum(cumsum(state * 2));
  };
  stream().prepare_capture();
  pass();
  stream().begin_capture();
  pass();
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {}, [&] { (void)total.item<i32>(); }));
  const Recording<> step = stream().end_capture();
  EXPECT_THAT(state.to_vector<i32>(), ElementsAre(1, 2, 3, 4));
  stream().replay(step);
  EXPECT_EQ(total.item<i32>(), 60);
  stream().replay(step);
  EXPECT_EQ(total.item<i32>(), 80);
}

TEST_P(TensorCapture, MemoryThatARecordingUsesIsNeverTakenOver) {
  Tensor x = counting({4});
  const auto read_x = record(device(), [&](Stream& s, Buffer<i32> out) { tensor(s, out, {4}).assign({}, x); });
  x = x + 100;
  const Buffer<i32> out = stream().alloc<i32>(4);
  stream().replay(read_x, out);
  EXPECT_THAT(stream().read(out), ElementsAre(0, 1, 2, 3));
}

TEST_P(TensorCapture, RecordTakesParametersAndTensorsThatAreStillPending) {
  const Tensor weights = arange(stream(), 1, 4, 1, ScalarType::f32) * 2;
  const auto step = record(device(), [&](Stream& s, Buffer<const f32> in, Scalar<f32> gain, Buffer<f32> out) {
    const Tensor y = sum(weights * tensor(s, in, {2, 3}), 1) * gain;
    s.copy(Buffer<f32>(y.buffer()), out);
  });
  const Buffer<f32> out = stream().alloc<f32>(2);
  stream().replay(step, stream().upload(Floats{1, 1, 1, 1, 0, 0}), 1.0F, out);
  EXPECT_THAT(stream().read(out), ElementsAre(12, 2));
  stream().replay(step, stream().upload(Floats{0, 0, 1, 0, 1, 0}), 0.5F, out);
  EXPECT_THAT(stream().read(out), ElementsAre(3, 2));
}

TEST_P(TensorCapture, ALoopsBodyMayBeTensorCode) {
  const Tensor x = counting({3}) + 1;
  stream().repeat(4, [&] { x.assign({}, x * 2); });
  EXPECT_THAT(x.to_vector<i32>(), ElementsAre(16, 32, 48));
}

TEST_P(TensorCapture, ALoopsBodyTakesTheOpsOfItsOwnThreadAndNoOthers) {
  const Tensor inside = counting({2});
  const Tensor outside = counting({2});
  const auto on_another_thread = [](const auto& call) { std::thread(call).join(); };
  stream().repeat(3, [&] {
    inside.assign({}, inside + 1);
    on_another_thread([&] { stream().flush(); });
    inside.assign({}, inside * 2);
    on_another_thread([&] { outside.assign({}, outside + 1); });
    inside.assign({}, inside + 1);
    on_another_thread([&] { outside.assign({}, outside + 1); });
  });
  EXPECT_THAT(inside.to_vector<i32>(), ElementsAre(21, 29));
  EXPECT_THAT(outside.to_vector<i32>(), ElementsAre(2, 3));
}

TEST_P(TensorCapture, ATensorOfARecordingCannotBeUsedAfterIt) {
  const Tensor x = counting({2});
  Tensor escaped;
  static_cast<void>(record(device(), [&](Stream&) { escaped = x + 1; }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {}, [&] { (void)escaped.to_vector<i32>(); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {}, [&] { (void)(x + escaped).to_vector<i32>(); }));
}

}  // namespace
}  // namespace reprise::test
