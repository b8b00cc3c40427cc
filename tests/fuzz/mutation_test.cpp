// The fuzzers' targets on the same few thousand inputs each time. scripts/fuzz searches further.

#include <gtest/gtest.h>

#include <random>

#include "fuzz/targets.hpp"

namespace reprise::fuzz {
namespace {

Input mutated(Input input, std::mt19937& random) {
  for (u32 left = 1 + random() % 2; left > 0; --left) {
    // The start says more than the rest.
    const std::size_t at = random() % (random() % 4 == 0 ? std::min<std::size_t>(input.size(), 64) : input.size());
    const auto old = static_cast<u32>(input[at]);
    const u64 choices[] = {0, 0xff, old + 1, old - 1, old ^ (1U << (random() % 8)), random() % 16, random()};
    input[at] = static_cast<std::byte>(choices[random() % std::size(choices)]);
  }
  if (random() % 32 == 0) input.resize(random() % input.size());
  return input;
}

void expect_survival(const Target& target, int count) {
  const std::vector<Input> seeds = target.seeds();
  for (const Input& seed : seeds) EXPECT_TRUE(target.run(seed)) << "seed " << &seed - seeds.data();
  std::mt19937 random(1);
  int accepted = 0;
  for (int turn = 0; turn < count; ++turn) accepted += target.run(mutated(seeds[turn % seeds.size()], random)) ? 1 : 0;
  // Otherwise the mutations reach nothing, or get no further than the first check.
  EXPECT_GT(accepted, count / 20);
  EXPECT_LT(accepted, count - count / 20);
}

TEST(Mutations, OfMessagesAreRunOrRefused) { expect_survival(kMessages, 600); }
TEST(Mutations, OfKernelsAreRunOrRefused) { expect_survival(kKernels, 2000); }
TEST(Mutations, OfSavedRecordingsAreRunOrRefused) { expect_survival(kFiles, 3000); }

TEST(BoundsProof, NoLaunchOfAnyTypesGuardsAndGridThatItPassesFailsItsChecks) {
  constexpr int kCount = 6000;
  std::mt19937 random(2);
  int exact = 0;
  for (int turn = 0; turn < kCount; ++turn) {
    Input input(160);
    for (std::byte& byte : input) byte = static_cast<std::byte>(random());
    exact += kProofs.run(input) ? 1 : 0;
  }
  // Those that were proved, and that one element less made fail.
  EXPECT_GT(exact, kCount / 8);
}

TEST(Mutations, OfGraphFilesAreReadOrRefused) {
  for (const Target& target : graph_targets()) {
    SCOPED_TRACE(target.name);
    expect_survival(target, 3000);
  }
}

}  // namespace
}  // namespace reprise::fuzz
