#include "backends/cpu/threads/thread_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "support/threads.hpp"

namespace reprise::test {
namespace {

using cpu::ThreadPool;

void expect_random_ranges_are_covered_once(ThreadPool& pool, detail::QueueIndex queue) {
  std::mt19937 random(queue);
  for (int turn = 0; turn < 300; ++turn) {
    const u64 begin = random() % 5;
    // Plain integers, so that a sanitizer sees any item or seat that two threads share.
    std::vector<u32> visits(begin + random() % 200);
    const cpu::Split split{.threads = static_cast<u32>(1 + random() % 7), .chunk = 1 + random() % 9};
    std::vector<u32> calls_by_seat(split.threads);
    pool.run(queue, begin, visits.size(), split, [&](u32 seat, u64 first, u64 end) {
      ++calls_by_seat.at(seat);
      for (u64 item = first; item < end; ++item) ++visits.at(item);
      if (turn % 50 == 0) std::this_thread::sleep_for(std::chrono::microseconds(20));
    });
    for (u64 item = 0; item < visits.size(); ++item) ASSERT_EQ(visits[item], item < begin ? 0 : 1);
  }
}

TEST(ThreadPool, CoversEachItemOnceForAllQueuesAtOnce) {
  ThreadPool pool(5);
  std::vector<std::jthread> queues;
  queues.reserve(detail::kQueueCount);
  for (detail::QueueIndex queue = 0; queue < detail::kQueueCount; ++queue) {
    queues.emplace_back([&pool, queue] { expect_random_ranges_are_covered_once(pool, queue); });
  }
}

TEST(ThreadPool, EveryThreadTakesPartAndThenSleeps) {
  ThreadPool pool(16);
  for (int turn = 0; turn < 3; ++turn) {
    std::atomic<u32> arrived = 0;
    pool.run(0, 0, 16, {.threads = 16}, [&](u32, u64, u64) {
      ++arrived;
      EXPECT_TRUE(eventually([&] { return arrived == 16; }));
    });
    EXPECT_TRUE(eventually([] { return states_of_threads("reprise-cpu") == std::string(15, 'S'); }));
  }
}

TEST(ThreadPool, OthersTakeOverThePartOfAThreadThatIsHeldUp) {
  ThreadPool pool(3);
  for (const u64 slow_item : {0, 40, 80}) {
    std::atomic<u64> finished = 0;
    pool.run(0, 0, 120, {.threads = 3}, [&](u32, u64 item, u64) {
      EXPECT_TRUE(item != slow_item || eventually([&] { return finished == 119; }));
      ++finished;
    });
  }
}

TEST(ThreadPool, AQueueFinishesWhileAnotherHoldsEveryHelper) {
  ThreadPool pool(3);
  std::atomic<u32> arrived = 0;
  std::atomic<u64> finished = 0;
  const std::jthread holder([&] {
    pool.run(1, 0, 3, {.threads = 3}, [&](u32, u64, u64) {
      ++arrived;
      EXPECT_TRUE(eventually([&] { return finished == 100; }));
    });
  });
  ASSERT_TRUE(eventually([&] { return arrived == 3; }));
  pool.run(0, 0, 100, {.threads = 3}, [&](u32, u64 begin, u64 end) { finished += end - begin; });
}

TEST(ThreadPool, WorkForOneThreadStartsNoOther) {
  ThreadPool pool(4);
  u64 done = 0;
  pool.run(0, 0, 1000, {.threads = 1}, [&](u32, u64 begin, u64 end) { done += end - begin; });
  pool.run(0, 0, 1, {.threads = 4}, [&](u32, u64 begin, u64 end) { done += end - begin; });
  EXPECT_EQ(done, 1001);
  EXPECT_TRUE(eventually([] { return states_of_threads("reprise-cpu").empty(); }));
}

TEST(ThreadPool, CallsInItsOtherThreadsWhenWorkOutlastsItsPatience) {
  cpu::ThreadPool pool(4);
  std::array<std::atomic<u32>, 4> items{};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  const auto all_have_come = [&] { return std::ranges::all_of(items, [](const auto& count) { return count > 0; }); };
  pool.run(0, 0, 100, {.threads = 2, .patience = std::chrono::nanoseconds(0)}, [&](u32 seat, u64, u64) {
    if (++items.at(seat) == 1 && seat == 0) return;
    while (!all_have_come() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  });
  EXPECT_TRUE(all_have_come());
  EXPECT_EQ(items[0] + items[1] + items[2] + items[3], 100);
}

}  // namespace
}  // namespace reprise::test
