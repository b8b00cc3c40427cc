#include <thread>

#include "conformance/tensor/own_device.hpp"
#include "conformance/tensor/tensor_test.hpp"

namespace reprise::test {
namespace {

REPRISE_TENSOR_SUITE(TensorStreams);

TEST_P(TensorStreams, AnOpSeesWhatIsPendingOnAnotherStream) {
  const Stream other = device().new_stream();
  const Tensor theirs = arange(other, 3) * 2;
  const Tensor sum = counting({3}) + theirs;
  EXPECT_EQ(sum.stream(), stream());
  EXPECT_THAT(sum.to_vector<i32>(), ElementsAre(0, 3, 6));
  EXPECT_EQ(copy(sum, other).stream(), other);
}

TEST_P(TensorStreams, AnAssignWaitsForReadsThatArePendingOnOtherStreams) {
  const Stream other = device().new_stream();
  const Tensor x = counting({3});
  const Tensor before = copy(x, other);
  x.assign({}, 9);
  const Tensor after = copy(x, other);
  EXPECT_THAT(before.to_vector<i32>(), ElementsAre(0, 1, 2));
  EXPECT_THAT(after.to_vector<i32>(), ElementsAre(9, 9, 9));
}

TEST_P(TensorStreams, MemoryThatAnotherStreamWillReadIsNotTakenOver) {
  Tensor x = counting({3});
  const Tensor theirs = copy(x, device().new_stream());
  x = x + 5;
  stream().sync();
  EXPECT_THAT(theirs.to_vector<i32>(), ElementsAre(0, 1, 2));
}

TEST_P(TensorStreams, AnAssignToAUsersBufferOutlivesItsTensorAndItsStream) {
  const Buffer<i32> memory = stream().upload({1, 2});
  tensor(device().new_stream(), memory).assign({}, 7);
  EXPECT_THAT(stream().read(memory), ElementsAre(7, 7));
}

TEST_P(TensorStreams, TensorsOfTwoDevicesMeetOnlyThroughACopy) {
  const OwnDevice other("reference");
  const Tensor theirs = tensor(other.device.new_stream(), {5, 6});
  const Tensor ours = counting({2});
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"copy(x, stream)"}, [&] { (void)(ours + theirs); }));
  EXPECT_THAT((ours + copy(theirs, stream())).to_vector<i32>(), ElementsAre(5, 7));
}

TEST_P(TensorStreams, ThreadsShareTensorsAndEachHandleFreesOnItsOwn) {
  const OwnDevice watched(GetParam());
  {
    Tensor shared = arange(watched.device.new_stream(), 4) + 1;
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (i32 id = 0; id < 4; ++id) {
      threads.emplace_back([&device = watched.device, shared, id] {
        for (i32 turn = 0; turn < 25; ++turn) {
          const Tensor own = full(device.stream(), {4}, id + turn);
          EXPECT_EQ(sum(own * shared).item<i32>(), 10 * (id + turn));
          EXPECT_EQ(sum(shared * own).item<i32>(), 10 * (id + turn));
        }
      });
    }
    shared = {};
  }
  EXPECT_EQ(watched.device.memory_stats().live_bytes, 0U);
}

// One back end will do, since it takes 64 MiB of messages for a flush to deliver any.
TEST(TensorsInSinks, ASinkThatAFlushCallsMayUseTheStreamsTensorsFromAnyThread) {
  constexpr u32 kMessages = 16000;
  const OwnDevice watched("reference", {.message_buffer_bytes = u64{kMessages} * 65 * 8});
  const Stream own = watched.device.new_stream();
  const Kernel chatter{"chatter", [](Val<Vec<u8, 16>> v) { print("{}{}{}{}", v, v, v, v); }};
  const Tensor x = tensor(own, {20});
  Tensor from_sink;
  own.on_message([&](const Message& /*message*/) {
    if (!from_sink.has_value()) std::thread([&, y = x + 1] { from_sink = y * 2; }).join();
  });
  for (int turn = 0; turn < 100 && !from_sink.has_value(); ++turn) {
    apply(own, chatter, threads(kMessages), {Vec<u8, 16>{}});
    own.flush();
  }
  ASSERT_TRUE(from_sink.has_value());
  EXPECT_EQ(from_sink.item<i32>(), 42);
}

REPRISE_TENSOR_SUITE(TensorFailures);

TEST_P(TensorFailures, AFaultReachesWhatFollowsFromItAndNothingElse) {
  const Tensor x = counting({3});
  const Tensor bad = gather(x, integers({7}));
  stream().flush();
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"index 7"}, [&] { (void)(bad + 1).to_vector<i32>(); }));
  EXPECT_EQ(sum(x).item<i32>(), 3);
}

TEST_P(TensorFailures, AFailedAssignMarksOnlyItsSliceAndAGoodOneMendsIt) {
  const Tensor x = counting({3, 2});
  x.assign({{1, 2}}, gather(counting({3}), integers({7})));
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"index 7"}, [&] { (void)x.to_vector<i32>(); }));
  EXPECT_THAT((x.slice({{0, 1}}) + x.slice({{2}})).to_vector<i32>(), ElementsAre(4, 6));
  x.assign({{1, 2}}, 9);
  EXPECT_THAT(x.to_vector<i32>(), ElementsAre(0, 1, 9, 9, 4, 5));
}

TEST_P(TensorFailures, AnAssignWithGapsMendsOnlyTheSameSlice) {
  const Tensor table = counting({3});
  const Tensor good = integers({2});
  const Tensor bad = integers({7});
  for (const bool is_recorded : {false, true}) {
    const Tensor x = counting({3, 3});
    const auto set_column = [&](i64 column, const Tensor& index) {
      const auto ops = [&] { x.assign({{}, {column, column + 1}}, gather(table, index)); };
      if (is_recorded) {
        stream().replay(record(device(), [&](Stream&) { ops(); }));
      } else {
        ops();
      }
      stream().flush();
    };
    set_column(1, bad);
    set_column(0, good);
    set_column(2, good);
    EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"index 7"}, [&] { (void)x.to_vector<i32>(); })) << is_recorded;
    set_column(1, good);
    EXPECT_EQ(x.to_vector<i32>(), Integers(9, 2));
  }
}

TEST_P(TensorFailures, AnAssignDoesNotMendOneWithTheSameEndsAndSmallerGaps) {
  const Tensor x = counting({9});
  const Tensor table = counting({3});
  x.assign({{.step = 2}}, gather(table, integers({7})));
  x.assign({{.step = 4}}, gather(table, integers({1})));
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"index 7"}, [&] { (void)x.to_vector<i32>(); }));
}

TEST_P(TensorFailures, ASegmentThatCannotRunFailsItsResultsAndFreesEverything) {
  const OwnDevice watched(GetParam());
  const Stream own = watched.device.new_stream();
  {
    const Tensor x = tensor(own, {1, 2, 3, 4});
    watched->fails_compiles = true;
    const Tensor y = x * 2;
    x.assign({{2}}, 0);
    own.flush();
    watched->fails_compiles = false;
    EXPECT_THROW((void)y.to_vector<i32>(), Error);
    EXPECT_NO_THROW(own.sync());
    EXPECT_THROW((void)(y + 1).to_vector<i32>(), Error);
    EXPECT_THROW((void)x.to_vector<i32>(), Error);
    EXPECT_THAT((x.slice({{0, 2}}) * 2).to_vector<i32>(), ElementsAre(2, 4));
    const Tensor never_run = x + 1;
  }
  own.sync();
  EXPECT_EQ(watched.device.memory_stats().live_bytes, 0U);
}

TEST_P(TensorFailures, APendingAssignDoesNotClearTheMarkOfALaterDroppedView) {
  const Buffer<i32> memory = stream().upload({1, 2});
  const Tensor shared = tensor(stream(), memory);
  {
    const WriteView<i32> dropped = stream().write_view(memory);
    shared.assign({}, 7);
  }
  EXPECT_TRUE(fails_with(ErrorCode::not_computed, {"dropped"}, [&] { (void)stream().read(memory); }));
}

TEST_P(TensorFailures, RunningOutOfMemoryIsThrownBySyncAndByEachRead) {
  const OwnDevice watched(GetParam(), {.memory_limit_bytes = 16U << 20U});
  const Stream own = watched.device.new_stream();
  const Tensor large = zeros(own, {1 << 23});
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, {}, [&] { own.sync(); }));
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, {}, [&] { (void)large.buffer(); }));
  EXPECT_EQ(ones(own, {}).item<f32>(), 1);
}

TEST_P(TensorFailures, ClosingTheDeviceLeavesPendingTensorsSafeToDrop) {
  const OwnDevice watched(GetParam());
  const Tensor x = tensor(watched.device.new_stream(), {1}) + 1;
  watched.device.close();
  EXPECT_TRUE(fails_with(ErrorCode::disposed, {}, [&] { (void)x.item<i32>(); }));
}

}  // namespace
}  // namespace reprise::test
