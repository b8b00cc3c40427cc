#include "runtime/compile_pool.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <stdexcept>
#include <vector>

namespace reprise::detail {
namespace {

TEST(CompilePool, RunsEachTaskOnceEvenWhenTasksStartMore) {
  std::vector<std::atomic<int>> runs(400);
  compile_in_parallel(
      20, [&](std::size_t outer) { compile_in_parallel(20, [&](std::size_t inner) { ++runs[outer * 20 + inner]; }); });
  for (const std::atomic<int>& count : runs) EXPECT_EQ(count, 1);
}

TEST(CompilePool, ThrowsTheFailureOfTheLowestIndex) {
  const auto fail_from_the_fourth = [](std::size_t index) {
    if (index >= 3) throw std::runtime_error(std::to_string(index));
  };
  for (int run = 0; run < 100; ++run) {
    EXPECT_THAT([&] { compile_in_parallel(50, fail_from_the_fourth); },
                testing::ThrowsMessage<std::runtime_error>(testing::StrEq("3")));
  }
}

TEST(CompilePool, ABatchEndsWhileEveryThreadIsBusyInTheBackground) {
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  for (int task = 0; task < 16; ++task) compile_in_background([released] { released.wait(); });
  std::atomic<int> runs = 0;
  compile_in_parallel(10, [&](std::size_t) { ++runs; });
  release.set_value();
  EXPECT_EQ(runs, 10);
}

}  // namespace
}  // namespace reprise::detail
