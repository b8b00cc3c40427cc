#include "primitives/tuning/tuner.hpp"

#include <fmt/core.h>
#include <reprise/error.hpp>
#include <reprise/lang/group.hpp>

#include <algorithm>
#include <memory>
#include <vector>

#include "base/environment.hpp"
#include "primitives/tuning/kernel_call.hpp"
#include "runtime/compile_pool.hpp"

namespace reprise::primitives {
namespace {

using lang::AnySpan;
using lang::AnyVal;
using std::chrono::nanoseconds;

/// Part of every key. Raise it when the kernels change so much that old winners should be forgotten.
constexpr u32 kFormatVersion = 1;
constexpr int kRounds = 3;
/// Short kernels are timed back to back, or the host's delay before a launch would count as theirs.
constexpr std::chrono::milliseconds kTimedSpan{1};
constexpr i64 kMostRunsInSpan = 4;
/// Candidates this close change places from one trial to the next.
constexpr i64 kLevelPercent = 2;

std::string key_of(const DeviceInfo& device, const Contest& contest) {
  std::string key = fmt::format("winner, version {}\n{}\n{}\n{} {} {} {}\n{}", kFormatVersion, device.description,
                                device.driver, device.compute_units, device.subgroup_size, device.has_f16_tiles,
                                device.has_bf16_tiles, contest.problem);
  for (const std::string& candidate : contest.candidates) key += "\n" + candidate;
  return key;
}

bool are_equal(const Stream& stream, const AnyBuffer& first, const AnyBuffer& second) {
  const Buffer<u32> differs = stream.upload({0U});
  KernelCall call("find_difference");
  call.add_input(first);
  call.add_input(second);
  call.add(differs);
  call.launch(stream, threads(first.extent()), 256, [] {
    const AnyVal index = global_id<u64>();
    when(AnySpan::parameter(0).load(index) != AnySpan::parameter(1).load(index), [] {
      const detail::Input first_element = AnyVal(0).to<u32>().input();
      const detail::Lvalue flag = detail::trace::element(AnySpan::parameter(2).memory(), {&first_element, 1}, {});
      detail::trace::atomic("atomic_or", flag, {AnyVal(1).to<u32>().input()});
    });
  });
  return stream.read_value(differs) == 0;
}

/// Runs the plain way and each candidate once, all at a time, which compiles them. Gives how many candidates began
/// within the budget.
std::size_t compile_candidates(const Contest& contest, const Trial& trial) {
  const auto deadline = std::chrono::steady_clock::now() + trial.budget;
  std::vector<u8> has_run(contest.candidates.size());
  detail::compile_in_parallel(has_run.size() + 1, [&](std::size_t task) {
    if (task == 0) return trial.run_plainly();
    if (task > 1 && std::chrono::steady_clock::now() >= deadline) return;
    trial.run(task - 1);
    has_run[task - 1] = 1;
  });
  return static_cast<std::size_t>(std::ranges::find(has_run, 0) - has_run.begin());
}

nanoseconds time_of(const Trial& trial, std::size_t candidate, i64 runs) {
  return trial.stream.time([&] {
    for (i64 run = 0; run < runs; ++run) trial.run(candidate);
  }) / runs;
}

}  // namespace

std::vector<nanoseconds> time_candidates(const Contest& contest, const Trial& trial) {
  const Stream& stream = trial.stream;
  const AnyBuffer expected = stream.alloc(trial.result.type(), trial.result.extent());
  std::vector<nanoseconds> times(compile_candidates(contest, trial));
  trial.run_plainly();
  stream.copy(trial.result, expected);

  for (std::size_t candidate = 0; candidate < times.size(); ++candidate) {
    // Or a candidate that stores nothing would inherit a right answer.
    stream.fill(trial.result, AnyScalar(101).to(trial.result.type()));
    times[candidate] = time_of(trial, candidate, 1);
    if (!are_equal(stream, trial.result, expected)) {
      throw Error(ErrorCode::kernel_fault, fmt::format("tuning {}: the kernel \"{}\" disagrees with the plain one",
                                                       contest.problem, contest.candidates[candidate]));
    }
  }
  const i64 runs = std::clamp<i64>(kTimedSpan / std::max(std::ranges::min(times), nanoseconds(1)), 1, kMostRunsInSpan);
  std::ranges::fill(times, nanoseconds::max());
  // They take turns, so that a clock that is still rising or falling favours none.
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t candidate = 0; candidate < times.size(); ++candidate) {
      times[candidate] = std::min(times[candidate], time_of(trial, candidate, runs));
    }
  }
  return times;
}

std::size_t winner_of(std::span<const nanoseconds> times) {
  const nanoseconds best = std::ranges::min(times);
  const auto is_level = [&](nanoseconds time) { return time - best <= best * kLevelPercent / 100; };
  return static_cast<std::size_t>(std::ranges::find_if(times, is_level) - times.begin());
}

Winners& Winners::of_user() {
  // Never destroyed, since kernels may be launched while the process exits.
  static Winners* const winners = std::make_unique<Winners>(detail::DiskCache::of_user("tuning")).release();
  return *winners;
}

std::optional<std::size_t> Winners::find(const DeviceInfo& device, const Contest& contest) {
  const std::string key = key_of(device, contest);
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = known_.try_emplace(key);
  if (!is_new) return entry->second;
  if (const auto bytes = disk_.load(key)) {
    const std::string_view name(reinterpret_cast<const char*>(bytes->data()), bytes->size());
    const auto winner = std::ranges::find(contest.candidates, name);
    if (winner != contest.candidates.end()) entry->second = winner - contest.candidates.begin();
  }
  return entry->second;
}

void Winners::keep(const DeviceInfo& device, const Contest& contest, std::size_t winner) {
  const std::string key = key_of(device, contest);
  disk_.store(key, std::as_bytes(std::span(contest.candidates.at(winner))));
  const std::lock_guard lock(mutex_);
  known_[key] = winner;
}

bool is_tuning_on() { return detail::environment_switch("matmul", "REPRISE_TUNE", true); }

}  // namespace reprise::primitives
