// A launch that the bounds proof passes must pass its checks, as the reference back end makes them.

#include <array>
#include <random>

#include "backends/reference/interpreter.hpp"
#include "fuzz/random_indexing.hpp"
#include "ir/lower.hpp"
#include "ir/printer.hpp"
#include "ir/proof/bounds_proof.hpp"
#include "ir/verifier.hpp"

namespace reprise::fuzz {
namespace {

using detail::GridUnit;
using detail::LaunchGrid;
using Words = std::array<u64, kIndexingWords>;

constexpr u64 kMostElements = 256;

bool is_proved(const ir::BoundsProof& proof, const Words& words, const LaunchGrid& grid) {
  std::vector<u64> values;
  for (const auto& [word, mask] : proof.inputs()) values.push_back(words[word] & mask);
  values.insert(values.end(), grid.counts.begin(), grid.counts.end());
  return proof.holds(values, grid.unit);
}

bool faults(const reference::InterpretedProgram& program, const Words& words, const LaunchGrid& grid) {
  u32 claim = 0;
  std::array<u64, ir::kReportWords> report{};
  std::vector<u64> all(words.begin(), words.end());
  all.insert(all.end(), {reinterpret_cast<u64>(&claim), 1, reinterpret_cast<u64>(report.data()), report.size(), 1});
  program.run(0, grid, all, false);
  return report[ir::kReportSite] != 0;
}

/// Lowers `word`, with which `holds()`, to where it holds and would not with one less. That is where an error shows.
template <class Holds>
void tighten(u64& word, const Holds& holds) {
  u64 enough = word;
  for (u64 least = 0; least < enough;) {
    // Most are small, so those are tried first.
    word = least < enough / 32 ? least * 16 : least + (enough - least) / 2;
    if (holds()) {
      enough = word;
    } else {
      least = word + 1;
    }
  }
  word = enough;
}

/// Accepts a launch that is proved, and that faults with one element less: neither the proof nor the run was empty.
bool run(Bytes input) {
  alignas(16) static const std::array<u64, kMostElements + 2> kMemory{};
  Choices choices(input);
  LaunchGrid grid{choices.among({GridUnit::threads, GridUnit::groups})};
  grid.counts = {1 + choices.below(grid.unit == GridUnit::groups ? 3 : 24), choices.among({1U, 1U, 3U}),
                 choices.among({1U, 1U, 1U, 2U})};
  const u64 address = reinterpret_cast<u64>(kMemory.data()) + choices.among({0U, 0U, 4U, 8U});
  Words words{address, kMostElements, choices.number(), choices.number(), ~u64{0}};
  // A count that is read on the device may be less than the one that was proved.
  LaunchGrid taken = grid;
  if (choices.below(4) == 1) taken.counts[0] = 1 + choices.below(grid.counts[0]);
  const ir::Kernel kernel = random_indexing(choices);
  ir::verify(kernel);

  const ir::BoundsProof proof(kernel, reference::kSubgroupSize);
  const auto holds = [&] { return is_proved(proof, words, grid); };
  if (!holds()) return false;
  tighten(words[kSize], holds);
  tighten(words[kExtent], holds);
  const reference::InterpretedProgram program(ir::lower(kernel, {.optimise = false}).kernel);
  if (faults(program, words, taken)) report_finding("a launch that was proved has failed a check:\n" + print(kernel));
  for (const IndexingWord word : {kSize, kExtent}) words[word] -= words[word] > 0 ? 1 : 0;
  return faults(program, words, taken);
}

std::vector<Input> seeds() {
  std::mt19937 random(1);
  std::vector<Input> inputs;
  while (inputs.size() < 64) {
    Input input(160);
    for (std::byte& byte : input) byte = static_cast<std::byte>(random());
    if (run(input)) inputs.push_back(std::move(input));
  }
  return inputs;
}

}  // namespace

const Target kProofs{"proofs", run, seeds};

}  // namespace reprise::fuzz
