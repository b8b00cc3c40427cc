#include "support/device_test.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;

REPRISE_CONFORMANCE_SUITE(Time);

const Kernel poke{"poke", [](Span<u32> out, Val<u32> index) { out[index] = 7; }};

TEST_P(Time, LiesWithinThatOfAnEnclosingCall) {
  const Buffer<u32> x = stream().alloc<u32>(4096);
  std::chrono::nanoseconds first{};
  std::chrono::nanoseconds second{};
  const std::chrono::nanoseconds whole = stream().time([&](Stream& s) {
    first = s.time([&] { s.fill(x, 1); });
    second = s.time([&] { s.fill(x, 2); });
  });
  EXPECT_GT(first, 0ns);
  EXPECT_GT(second, 0ns);
  EXPECT_LE(first + second, whole);
  EXPECT_EQ(stream().read_value(x, 4095), 2);
}

TEST_P(Time, CoversReplaysLoopsAndNothingAtAll) {
  const Buffer<u32> x = stream().upload({0U, 0U});
  const Recording<> step = record(device(), [&](Stream& s) { s.launch(poke, threads(1), x, 0); });
  EXPECT_GT(stream().time([&] { stream().replay(step); }), 0ns);
  EXPECT_GT(stream().time([&] { stream().repeat(3, [&] { stream().launch(poke, threads(1), x, 1); }); }), 0ns);
  EXPECT_GE(stream().time([] {}), 0ns);
  EXPECT_EQ(stream().read(x), (std::vector<u32>{7, 7}));
}

TEST_P(Time, ThrowsTheFailureOfACommandAndLeavesSyncSilent) {
  const Buffer<u32> x = stream().alloc<u32>(4);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"time: ", "poke"},
                         [&] { stream().time([&] { stream().launch(poke, threads(1), x, 4); }); }));
  stream().sync();
}

TEST_P(Time, ThrowsEvenIfTheBodyCaughtTheFailure) {
  const Buffer<u32> x = stream().alloc<u32>(4);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"time: "}, [&] {
    stream().time([&] {
      stream().launch(poke, threads(1), x, 4);
      EXPECT_THROW(stream().sync(), Error);
    });
  }));
}

TEST_P(Time, ThrowsIfAnEarlierFailureKeptItsCommandsFromRunning) {
  const Buffer<u32> x = stream().alloc<u32>(4);
  stream().launch(poke, threads(1), x, 4);
  EXPECT_THROW(stream().sync(), Error);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"poke", "copy used its output"},
                         [&] { stream().time([&] { stream().copy(x, stream().alloc<u32>(4)); }); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::kernel_fault, {"time: "}, [&] { stream().time([&] { (void)stream().read_async(x); }); }));
}

TEST_P(Time, LeavesAnUnrelatedEarlierFailureToSync) {
  stream().launch(poke, threads(1), stream().alloc<u32>(4), 4);
  stream().time([&] { stream().fill(stream().alloc<u32>(4), 0); });
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"sync"}, [&] { stream().sync(); }));
}

TEST_P(Time, PassesOnWhatTheBodyThrows) {
  EXPECT_THROW(stream().time([] { throw std::runtime_error("mine"); }), std::runtime_error);
  stream().sync();
}

TEST_P(Time, IsRefusedInARecordingWithoutCallingTheBody) {
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"time", "recorded"},
                         [&] { (void)record(device(), [](Stream& s) { s.time([] { ADD_FAILURE(); }); }); }));
  stream().prepare_capture();
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_state, {"time"}, [&] { stream().time([&] { stream().begin_capture(); }); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_state, {"time"}, [&] { stream().time([] { ADD_FAILURE(); }); }));
}

}  // namespace
}  // namespace reprise::test
