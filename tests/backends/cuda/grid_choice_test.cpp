#include "backends/cuda/grid_choice.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace reprise::cuda {
namespace {

constexpr u32 kResident = 1000;

/// Counts graphs as an executable would build them.
struct Replays {
  const std::vector<u32>& run(std::initializer_list<u32> wanted) {
    std::vector<BlockNeed> needs;
    for (const u32 blocks : wanted) needs.push_back({blocks, kResident});
    const std::size_t place = choice.choose(needs);
    if (built.at(place) != choice.blocks(place)) ++builds;
    return built[place] = choice.blocks(place);
  }

  GridChoice choice;
  std::array<std::vector<u32>, GridChoice::kMaxGraphs> built;
  int builds = 0;
};

TEST(GridChoice, APlanThatKeepsItsSizeGetsOneExactGraph) {
  Replays replays;
  for (int turn = 0; turn < 3; ++turn) EXPECT_EQ(replays.run({1, 300}), (std::vector<u32>{1, 300}));
  EXPECT_EQ(replays.builds, 1);
}

TEST(GridChoice, SmallAndLargeReplaysInTurnEachKeepTheirGraph) {
  Replays replays;
  for (int turn = 0; turn < 10; ++turn) {
    EXPECT_EQ(replays.run({1})[0], 1);
    EXPECT_GE(replays.run({9000})[0], 9000);
  }
  EXPECT_EQ(replays.builds, 2);
}

TEST(GridChoice, AGrowingSizeNeverLeavesTheCardShortOfBlocks) {
  Replays replays;
  for (u32 wanted = 1; wanted < 16 * kResident; ++wanted) {
    ASSERT_GE(replays.run({wanted})[0], std::min(wanted, kResident));
  }
  EXPECT_LE(replays.builds, 16);
}

TEST(GridChoice, SizesThatNeverRepeatRebuildRarely) {
  Replays replays;
  std::mt19937 random(1);
  const auto size = [&] { return 1U << (random() % 14); };
  constexpr int kReplays = 5000;
  for (int turn = 0; turn < kReplays; ++turn) replays.run({size(), size(), size()});
  EXPECT_LE(replays.builds, GridChoice::kMaxGraphs + kReplays / GridChoice::kMissesPerRebuild);
}

TEST(GridChoice, ASizeThatComesLateAndStaysGetsItsOwnGraph) {
  Replays replays;
  for (u32 wanted = 8; wanted < 8192; wanted *= 2) replays.run({wanted});
  for (u32 turn = 0; turn < GridChoice::kMissesPerRebuild; ++turn) replays.run({1});
  EXPECT_EQ(replays.run({1})[0], 1);
}

}  // namespace
}  // namespace reprise::cuda
