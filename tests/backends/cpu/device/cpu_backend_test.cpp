#include "backends/cpu/cpu_backend.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "backends/cpu/program.hpp"
#include "ir/traced.hpp"
#include "runtime/device_state.hpp"
#include "support/device_test.hpp"
#include "support/scoped_variable.hpp"
#include "support/threads.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;

/// A device of this test's own, with four threads however many cores there are.
class CpuBackend : public testing::Test {
 protected:
  void SetUp() override {
    const detail::Discovery found = cpu::discover();
    if (found.devices.empty() && std::getenv("CI") == nullptr) GTEST_SKIP() << found.reason;
    ASSERT_TRUE(eventually([] { return states_of_threads("reprise-").empty(); }));
    stream_ = detail::make_device(cpu::open(0), {}).new_stream();
  }

  [[nodiscard]] const Stream& stream() const { return stream_.value(); }

 private:
  ScopedVariable threads_{"REPRISE_CPU_THREADS", "4"};
  std::optional<Stream> stream_;
};

const Kernel increment{"increment", [](Span<u32> x) { x[global_id()] += 1; }};

/// Counts itself in, and then waits for `wanted` to have done so, but not for ever.
Val<u32> meet(const Span<u32>& arrived, const Val<u32>& wanted) {
  atomic_add(arrived[0], 1);
  for_(0, 0xffff'ffffU, [&](Val<u32> /*turn*/) { if_(atomic_load(arrived[0]) >= wanted, [] { break_(); }); });
  return atomic_load(arrived[0]);
}

TEST_F(CpuBackend, TinyLaunchesReplaysAndReadsStartNoThread) {
  const Buffer<u32> x = stream().upload(std::vector<u32>(300));
  const auto chain = record(stream().device(), [](Stream& s, Buffer<u32> values) {
    for (int launch = 0; launch < 150; ++launch) s.launch(increment, threads(64), values);
  });
  stream().launch(increment, threads(300), x);
  EXPECT_EQ(stream().read_value(x, 299), 1);
  stream().replay(chain, x);
  EXPECT_EQ(stream().read_value(x), 151);
  EXPECT_EQ(states_of_threads("reprise-"), "");
}

TEST_F(CpuBackend, ALargeLaunchGetsEveryThreadAndThenTheySleep) {
  EXPECT_EQ(stream().device().info().compute_units, 4);
  const Kernel gather{
      "gather", [](Span<u32> arrived, Span<u32> seen) { seen[group_id()] = meet(arrived, 4); }, {.group_size = {1}}};
  const Buffer<u32> seen = stream().alloc<u32>(4);
  stream().launch(gather, groups(4), stream().upload({0U}), seen);
  EXPECT_THAT(stream().read(seen), Each(4));
  EXPECT_TRUE(eventually([] { return states_of_threads("reprise-") == "SSSS"; }));
}

TEST_F(CpuBackend, AKernelThatWasBriefGetsHelpOnceItIsNot) {
  const Kernel kernel{"changeable",
                      [](Span<u32> arrived, Span<u32> out, Val<u32> turns, Val<u32> wanted) {
                        Var<u32> state = turns;
                        for_(0, turns, [&](Val<u32> turn) { state = wrapping_multiply(state ^ turn, 2654435761U); });
                        if_(group_id() > 0, [&] { state = meet(arrived, wanted); });
                        out[group_id()] = state;
                      },
                      {.group_size = {1}}};
  const Buffer<u32> out = stream().alloc<u32>(3);
  for (int turn = 0; turn < 10; ++turn) stream().launch(kernel, groups(3), stream().upload({0U}), out, 0, 0);
  stream().launch(kernel, groups(3), stream().upload({0U}), out, 1'000'000, 2);
  EXPECT_THAT(stream().read(out.slice(1, 2)), Each(2));
}

TEST_F(CpuBackend, ThreadsOfAllQueuesKeepTheirSharedArraysApart) {
  const Kernel mirror{"mirror", [](Span<u32> x) {
                        const Shared<u32> kept(256);
                        for_(0, 21, [&](Val<u32> /*turn*/) {
                          kept[local_id()] = x[global_id()];
                          barrier();
                          x[global_id()] = kept[255 - local_id()];
                          barrier();
                        });
                      }};
  std::vector<u32> values(1U << 18U);
  std::iota(values.begin(), values.end(), 0);
  std::vector<Future<u32>> results;
  for (u32 queue = 0; queue < detail::kQueueCount; ++queue) {
    const Stream own = stream().device().new_stream();
    const Buffer<u32> x = own.upload(values);
    own.launch(mirror, groups(values.size() / 256), x);
    results.push_back(own.read_async(x));
  }
  for (u32& value : values) value ^= 255U;
  for (const Future<u32>& result : results) EXPECT_TRUE(std::ranges::equal(result.get(), values));
}

TEST_F(CpuBackend, ACopyThatThreadsShareKeepsEveryByteAndItsNeighbours) {
  std::vector<u8> bytes((1U << 20U) + 77);
  for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<u8>(at % 251);
  const Buffer<u8> from = stream().upload(bytes);
  const Buffer<u8> to = stream().upload(bytes);
  stream().copy(from.slice(0, bytes.size() - 4), to.slice(3, bytes.size() - 4));
  std::copy_backward(bytes.begin(), bytes.end() - 4, bytes.end() - 1);
  EXPECT_TRUE(stream().read(to) == bytes);
}

TEST_F(CpuBackend, AnEndlessKernelBlocksNeitherItsCallerNorAnotherQueue) {
  const auto waiter = [](Span<u32> flag) { while_([&] { return atomic_load(flag[0]) == 0; }, [] { fence(); }); };
  const std::unique_ptr<detail::Backend> backend = cpu::open(0);
  const auto memory = backend->allocate(detail::MemoryKind::host_cached, 256);
  const std::array<u64, 2> arguments{memory->address, 1};
  std::vector<std::shared_ptr<detail::Program>> programs;
  const auto start = [&](detail::QueueIndex queue, const auto& body) {
    programs.push_back(backend->compile(traced(body, {.bounds = Bounds::off}).ir, {}));
    backend->launch(queue,
                    {.program = programs.back().get(), .grid = {.counts = {4096, 1, 1}}, .arguments = arguments});
    backend->signal(queue);
  };
  start(0, waiter);
  EXPECT_FALSE(backend->wait(0, 1, 1ms));
  start(1, [](Span<u32> flag) { atomic_add(flag[0], 1); });
  EXPECT_TRUE(backend->wait(1, 1, std::chrono::nanoseconds::max()));
  EXPECT_TRUE(backend->wait(0, 1, std::chrono::nanoseconds::max()));
}

TEST_F(CpuBackend, ClosingTheDeviceReleasesAThreadThatRunsAnEndlessKernelAsItWaits) {
  const Kernel endless{"endless", [](Span<u32> x) { while_([&] { return atomic_load(x[0]) == 0; }, [] { fence(); }); }};
  stream().launch(endless, threads(4096), stream().upload({0U}));
  const std::jthread closer([&] {
    EXPECT_TRUE(eventually([] { return states_of_threads("reprise-cpu").size() == 3; }));
    stream().device().close();
  });
  EXPECT_TRUE(fails_with(ErrorCode::disposed, {}, [&] { stream().sync(); }));
}

TEST_F(CpuBackend, ClosingTheDeviceCutsShortAHugeLaunchOnOneThread) {
  const ScopedVariable one_thread("REPRISE_CPU_THREADS", "1");
  const Stream alone = detail::make_device(cpu::open(0), {}).new_stream();
  const Kernel count{"count", [](Span<u64> x) { atomic_add(x[0], global_id<u64>()); }};
  alone.launch(count, threads(u64{1} << 47U), alone.upload({u64{0}}));
  const std::jthread closer([&] {
    std::this_thread::sleep_for(20ms);
    alone.device().close();
  });
  EXPECT_TRUE(fails_with(ErrorCode::disposed, {}, [&] { alone.sync(); }));
}

TEST_F(CpuBackend, AGroupCanWaitForTheOneBeforeItThoughBothWouldFitOneVector) {
  const Kernel relay{"relay",
                     [](Span<u32> flags) {
                       const Val<u32> i = global_id();
                       if_(i >= 2, [&] { while_([&] { return atomic_load(flags[i - 2]) == 0; }, [] { fence(); }); });
                       atomic_add(flags[i], 1);
                     },
                     {.group_size = {2}}};
  const Buffer<u32> flags = stream().upload(std::vector<u32>(8));
  stream().launch(relay, threads(8), flags);
  EXPECT_THAT(stream().read(flags), Each(1));
}

TEST_F(CpuBackend, ThreadsThatTallyApartGiveWhatOneWould) {
  const Kernel tally{"tally",
                     [](Span<u32> counts, Span<i64> least, Span<u32> common, Span<u32> tickets, Span<u32> seen) {
                       const Val<u32> i = global_id();
                       atomic_add(counts[cast<u8>(i % 7)], 2);
                       atomic_min(least[i % 2], -cast<i64>(i));
                       atomic_and(common[0], i | 5);
                       // Its old value is used, so all threads must share it.
                       seen[atomic_add(tickets[0], 1)] = 1;
                     }};
  constexpr u32 kCount = 7 * 60'000;
  for (int turn = 0; turn < 3; ++turn) {
    const Buffer<u32> counts = stream().upload(std::vector<u32>(9, 1));
    const Buffer<i64> least = stream().upload(std::vector<i64>(3, 4));
    const Buffer<u32> common = stream().upload({14U, 9U});
    const Buffer<u32> seen = stream().upload(std::vector<u32>(kCount));
    stream().launch(tally, threads(kCount), counts.slice(1, 8), least, common, stream().upload({0U}), seen);
    EXPECT_THAT(stream().read(counts.slice(1, 7)), Each(120'001));
    EXPECT_EQ(stream().read_value(counts, 0) + stream().read_value(counts, 8), 2);
    EXPECT_THAT(stream().read(least), testing::ElementsAre(2 - i64{kCount}, 1 - i64{kCount}, 4));
    EXPECT_THAT(stream().read(common), testing::ElementsAre(4, 9));
    EXPECT_THAT(stream().read(seen), Each(1));
  }
}

TEST_F(CpuBackend, ABufferIsNoTallyWhereAnotherArgumentCanSeeIt) {
  const Kernel watch{"watch", [](Span<u32> counts, Span<const u32> same, Span<u32> seen) {
                       atomic_add(counts[group_id()], 1);
                       fence();
                       seen[global_id()] = atomic_load(same[group_id()]);
                     }};
  const Buffer<u32> counts = stream().upload(std::vector<u32>(1000));
  const Buffer<u32> seen = stream().alloc<u32>(256'000);
  stream().launch(watch, groups(1000), counts, counts, seen);
  EXPECT_THAT(stream().read(seen), Each(testing::Gt(0)));
}

TEST(Split, GivesAThreadOnlyWorkThatIsWorthItAndChunksThatBalance) {
  EXPECT_EQ(cpu::split_for(100, 50, 16).threads, 1);
  EXPECT_THAT(cpu::split_for(1000, 50, 16).threads, testing::AllOf(testing::Gt(1), testing::Lt(16)));
  EXPECT_EQ(cpu::split_for(1'000'000, 50, 16).threads, 16);
  EXPECT_EQ(cpu::split_for(3, 1e9, 16).threads, 3);
  EXPECT_EQ(cpu::split_for(1'000'000, 1e9, 16).chunk, 1);
  EXPECT_THAT(cpu::split_for(1'000'000, 50, 16).chunk, testing::AllOf(testing::Gt(100), testing::Lt(1000)));
  EXPECT_EQ(cpu::split_for(u64{1} << 48U, host::kUnbounded.count(), 16).chunk, 1);
}

}  // namespace
}  // namespace reprise::test
