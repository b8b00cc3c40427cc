#include "runtime/recording/dependencies.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bitset>
#include <random>

namespace reprise::detail {
namespace {

constexpr u32 kSteps = 400;

bool conflict(const std::vector<Extent>& first, const std::vector<Extent>& second) {
  return std::ranges::any_of(first, [&](const Extent& left) {
    return std::ranges::any_of(second, [&](const Extent& right) {
      return left.space == right.space && (left.writes || right.writes) && left.range.overlaps(right.range);
    });
  });
}

TEST(Dependencies, OrderEveryConflictAndHaveNoEdgeWithoutOne) {
  for (const u32 spaces : {2U, 20U, 300U}) {
    std::mt19937 random(spaces);
    std::vector<std::vector<Extent>> steps(kSteps);
    for (auto& extents : steps) {
      for (u64 count = 1 + random() % 3; count > 0; --count) {
        const u64 begin = random() % 4;
        extents.push_back({random() % spaces, {begin, begin + random() % 4}, random() % 2 == 0});
      }
    }
    const auto after = find_dependencies(steps);
    std::vector<std::bitset<kSteps>> ancestors(kSteps);
    for (u32 step = 0; step < kSteps; ++step) {
      for (const u32 earlier : after[step]) {
        ASSERT_TRUE(conflict(steps[earlier], steps[step]));
        (ancestors[step] |= ancestors[earlier]).set(earlier);
      }
      for (u32 earlier = 0; earlier < step; ++earlier) {
        ASSERT_TRUE(ancestors[step][earlier] || !conflict(steps[earlier], steps[step])) << earlier << " " << step;
      }
    }
  }
}

TEST(Dependencies, AChainThatKeepsReadingItsFirstResultHasOneEdgeAStep) {
  std::vector<std::vector<Extent>> steps{{{9, {0, 4}, true}}};
  for (u64 step = 1; step < kSteps; ++step)
    steps.push_back({{9, {0, 4}}, {step % 2, {0, 4}}, {1 - step % 2, {0, 4}, true}});
  const auto after = find_dependencies(steps);
  for (u32 step = 1; step < kSteps; ++step) ASSERT_EQ(after[step], std::vector<u32>{step - 1});
}

}  // namespace
}  // namespace reprise::detail
