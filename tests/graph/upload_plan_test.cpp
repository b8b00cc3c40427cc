#include "graph/residency/upload_plan.hpp"

#include <gtest/gtest.h>

namespace reprise::graph {
namespace {

constexpr u64 kPlenty = u64{1} << 40U;

// A cold map, offsets and neighbours.
UploadPlan plan_for(u64 arcs, const UploadLimits& limits, bool allows_windows = true) {
  const ArrayShape arrays[] = {{.count = arcs, .allows_windows = allows_windows},
                               {.count = 100, .is_hot = true},
                               {.count = arcs, .allows_windows = allows_windows, .is_hot = true}};
  return plan_upload(arrays, limits);
}

TEST(UploadPlan, SmallArraysShareAnArenaWithTheHotOnesFirst) {
  const UploadPlan plan = plan_for(1000, {kPlenty, kPlenty});
  EXPECT_EQ(plan.kind, UploadKind::arena);
  EXPECT_EQ(plan.offsets_bytes, (std::vector<u64>{4608, 0, 512}));
  EXPECT_EQ(plan.size_bytes, 8608U);
}

TEST(UploadPlan, ArraysThatFitButNotInAnArenaGetABufferEach) {
  EXPECT_EQ(plan_for(1000, {8607, kPlenty}).kind, UploadKind::separate);
  EXPECT_EQ(plan_for(1000, {kPlenty, 8400}).kind, UploadKind::separate);
  EXPECT_EQ(plan_for(100'000'000, {kPlenty, kPlenty}).kind, UploadKind::separate);
}

TEST(UploadPlan, ArcsPastTheLargestBufferStayInWindows) {
  const UploadPlan plan = plan_for(3'000'000'000, {4'292'870'144, kPlenty});
  EXPECT_EQ(plan.kind, UploadKind::resident_windows);
  EXPECT_EQ(plan.window_length, 1U << 29U);
}

TEST(UploadPlan, ArcsPastTheBudgetAreStreamedTwoWindowsAtATime) {
  const UploadPlan plan = plan_for(1'000'000, {kPlenty, 400 + 2 * 8 * 4096});
  EXPECT_EQ(plan.kind, UploadKind::streamed_windows);
  EXPECT_EQ(plan.window_length, 4096U);
  EXPECT_EQ(plan_for(1'000'000, {kPlenty, 399 + 2 * 8 * 4096}).window_length, 2048U);
  EXPECT_EQ(plan_for(1'000'000, {4096, 1'000'000}).window_length, 1024U);
}

TEST(UploadPlan, ARefusalGivesWhatWouldBeNeeded) {
  const auto expect = [](const UploadPlan& plan, UploadKind kind, u64 size_bytes) {
    EXPECT_EQ(plan.kind, kind);
    EXPECT_EQ(plan.size_bytes, size_bytes);
  };
  expect(plan_for(5000, {19'999, kPlenty}, false), UploadKind::past_largest_buffer, 20'000);
  expect(plan_for(5000, {kPlenty, 40'399}, false), UploadKind::past_budget, 40'400);
  expect(plan_for(5000, {4095, kPlenty}), UploadKind::past_largest_buffer, 4096);
  expect(plan_for(5000, {kPlenty, 16'783}), UploadKind::past_budget, 16'784);
}

}  // namespace
}  // namespace reprise::graph
