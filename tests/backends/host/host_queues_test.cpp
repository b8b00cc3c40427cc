#include "backends/host/host_queues.hpp"

#include <cfenv>
#include <random>

#include "support/device_test.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;
using host::Cost;
using host::HostQueues;
using Flag = std::atomic<bool>;

constexpr auto kForever = std::chrono::nanoseconds::max();

TEST(HostQueues, OnlyBriefTasksRunOnTheCallersThread) {
  HostQueues queues;
  detail::Point point = 0;
  const auto runs_on_the_caller = [&](std::initializer_list<Cost> costs) {
    std::thread::id runner;
    for (const Cost cost : costs) queues.push(0, [&](const Flag&) { runner = std::this_thread::get_id(); }, cost);
    queues.signal(0);
    EXPECT_TRUE(queues.wait(0, ++point, kForever));
    return runner == std::this_thread::get_id();
  };
  EXPECT_TRUE(runs_on_the_caller({1us, 1us}));
  EXPECT_FALSE(runs_on_the_caller({HostQueues::kMostForTheCaller, 1us}));
  EXPECT_FALSE(runs_on_the_caller({host::kUnbounded}));
  EXPECT_TRUE(runs_on_the_caller({1us}));
}

TEST(HostQueues, ABriefTaskNeitherOvertakesNorWaitsForALongOne) {
  HostQueues queues;
  Flag may_end = false;
  std::vector<int> order;
  queues.push(0, [&](const Flag&) {
    while (!may_end) std::this_thread::sleep_for(100us);
    order.push_back(1);
  });
  queues.signal(0);
  queues.push(0, [&](const Flag&) { order.push_back(2); }, 1us);
  queues.signal(0);
  queues.follow(1, 0, 2);
  queues.push(1, [&](const Flag&) { order.push_back(3); }, 1us);
  queues.signal(1);
  EXPECT_FALSE(queues.wait(1, 1, 1ms));
  EXPECT_FALSE(queues.wait(0, 1, 0ms));
  may_end = true;
  EXPECT_TRUE(queues.wait(1, 1, kForever));
  EXPECT_EQ(order, (std::vector{1, 2, 3}));
}

TEST(HostQueues, LaterPointsWaitForOneThatWasKeptForAWaitingThread) {
  HostQueues queues;
  std::vector<std::thread::id> runners;
  const auto note_runner = [&](const Flag&) { runners.push_back(std::this_thread::get_id()); };
  queues.push(0, note_runner);
  ASSERT_TRUE(queues.signal_or_keep(0));
  queues.push(0, note_runner);
  EXPECT_FALSE(queues.signal_or_keep(0));
  queues.follow(1, 0, 2);
  EXPECT_FALSE(queues.signal_or_keep(1));
  EXPECT_FALSE(queues.wait(0, 1, 1ms));
  queues.run_kept_point(0);
  EXPECT_TRUE(queues.wait(1, 1, kForever));
  EXPECT_EQ(runners.at(0), std::this_thread::get_id());
  EXPECT_NE(runners.at(1), std::this_thread::get_id());
}

TEST(HostQueues, AKeptPointThatWasCutShortCancelsAllThatFollowsIt) {
  HostQueues queues;
  bool was_cancelled = false;
  queues.push(0, [&](const Flag&) { queues.release_borrowed(); });
  ASSERT_TRUE(queues.signal_or_keep(0));
  queues.follow(1, 0, 1);
  queues.push(1, [&](const Flag& is_cancelled) { was_cancelled = is_cancelled; });
  queues.signal(1);
  queues.run_kept_point(0);
  EXPECT_TRUE(queues.wait(1, 1, kForever));
  EXPECT_TRUE(was_cancelled);
}

TEST(HostQueues, AKeptPointEndsWhenAnotherQueueLosesTheDevice) {
  HostQueues queues;
  Flag has_started = false;
  queues.push(0, [&](const Flag& is_cancelled) {
    has_started = true;
    while (!is_cancelled) std::this_thread::yield();
  });
  ASSERT_TRUE(queues.signal_or_keep(0));
  queues.push(1, [&](const Flag&) {
    while (!has_started) std::this_thread::yield();
    throw std::runtime_error("no memory");
  });
  queues.signal(1);
  queues.run_kept_point(0);
  EXPECT_THROW(queues.reached(0), Error);
}

TEST(HostQueues, TasksOfAnyCostKeepTheirOrderAcrossQueues) {
  HostQueues queues;
  std::mt19937 random(1);
  std::array<detail::Point, detail::kQueueCount> points{};
  detail::QueueIndex last = 0;
  u32 next = 0;
  for (u32 turn = 0; turn < 2000; ++turn) {
    const detail::QueueIndex queue = random() % detail::kQueueCount;
    if (queue != last) queues.follow(queue, last, points[last]);
    queues.push(queue, [&next, turn](const Flag&) { EXPECT_EQ(next++, turn); }, random() % 4 == 0 ? 100us : 1us);
    if (random() % 2 == 0) {
      queues.signal(queue);
    } else if (queues.signal_or_keep(queue)) {
      queues.run_kept_point(queue);
    }
    ++points[last = queue];
    EXPECT_TRUE(random() % 8 != 0 || queues.wait(queue, points[queue], kForever));
  }
  EXPECT_TRUE(queues.wait(last, points[last], kForever));
  EXPECT_EQ(next, 2000);
}

TEST(HostQueues, TasksRoundToNearestWhateverTheCallerDoesAndLeaveItsModesAlone) {
  HostQueues queues;
  const auto rounds_up = [] {
    const volatile f32 tiny = 1e-30F;
    const volatile f32 sum = 1 + tiny;
    return sum > 1;
  };
  std::fesetround(FE_UPWARD);
  detail::Point point = 0;
  for (const Cost cost : {Cost(1us), host::kUnbounded}) {
    bool task_rounded_up = true;
    queues.push(0, [&](const Flag&) { task_rounded_up = rounds_up(); }, cost);
    queues.signal(0);
    EXPECT_TRUE(queues.wait(0, ++point, kForever));
    EXPECT_FALSE(task_rounded_up);
    EXPECT_TRUE(rounds_up());
  }
  std::fesetround(FE_TONEAREST);
}

TEST(HostQueues, ABriefTaskThatThrowsLosesTheDevice) {
  HostQueues queues;
  queues.push(0, [](const Flag&) { throw std::runtime_error("out of cheese"); }, 1us);
  queues.signal(0);
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"out of cheese"}, [&] { queues.wait(0, 1, kForever); }));
}

}  // namespace
}  // namespace reprise::test
