#include "runtime/recording/passes/rounds.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace reprise::detail {
namespace {

constexpr std::size_t kLongestPeriod = 18;
constexpr std::size_t kFewestTurns = 3;
constexpr std::size_t kMostTurnsInRound = 4096;
constexpr u64 kMostBodies = 24;
constexpr u64 kMostInstructions = 4000;
// With what `keep_in_shared` may add, this is within the 16 KiB that any device has.
constexpr u64 kMostSharedBytes = 8000;
// Back ends fetch a kernel's words as it starts, and each takes two registers.
constexpr std::size_t kMostWords = 64;

bool are_alike(const DraftStep& first, const DraftStep& second) {
  const PlanLaunch& one = first.launch;
  const PlanLaunch& other = second.launch;
  if (first.code != second.code || one.unit != other.unit || one.counts != other.counts ||
      one.count_address != other.count_address) {
    return false;
  }
  u32 word = 0;
  for (const Parameter& parameter : first.code->kernel->parameters) {
    const bool differs =
        parameter.kind != Parameter::Kind::scalar &&
        (one.arguments[word] != other.arguments[word] || one.arguments[word + 1] != other.arguments[word + 1]);
    if (differs) return false;
    word += ir::word_count(parameter);
  }
  return true;
}

Round first_round(DraftSteps launches) {
  Round best{launches.first(1)};
  for (std::size_t period = 1; period <= kLongestPeriod && period * kFewestTurns <= launches.size(); ++period) {
    const std::size_t most = std::min(launches.size(), period * kMostTurnsInRound);
    std::size_t end = period;
    while (end < most && are_alike(launches[end], launches[end - period])) ++end;
    const Round round{launches.first(end / period * period), period};
    // A multiple of a period that has reached the most turns would only be the same loop, unrolled.
    if (round.turns() < kFewestTurns || round.all.size() <= best.all.size() || best.turns() == kMostTurnsInRound)
      continue;
    Bulk bulk;
    bulk.add(round);
    if (bulk.is_bearable()) best = round;
  }
  return best;
}

/// How many of `run` one kernel can take; at least one.
std::size_t bearable_length(DraftSteps run) {
  Bulk bulk;
  std::size_t length = 0;
  while (length < run.size()) {
    const Round round = first_round(run.subspan(length));
    bulk.add(round);
    if (!bulk.is_bearable()) break;
    length += round.all.size();
  }
  return std::max<std::size_t>(length, 1);
}

}  // namespace

std::vector<Round> find_rounds(DraftSteps launches) {
  std::vector<Round> rounds;
  while (!launches.empty()) launches = launches.subspan(rounds.emplace_back(first_round(launches)).all.size());
  return rounds;
}

void Bulk::add(const Round& round) {
  turns_ += round.turns() > 1 ? round.turns() : 0;
  for (const DraftStep& step : round.all) turns_ += step.effort.turns;
  for (const DraftStep& step : round.all.first(round.period)) {
    const ir::Habits& habits = step.code->habits;
    ++bodies_;
    instructions_ += habits.instructions;
    shared_bytes_ += habits.shared_bytes;
    words_.insert(step.launch.arguments.begin(), step.launch.arguments.end());
    words_.insert(step.launch.counts[0]);
    if (habits.computes_with_floats) maths_.insert(step.code->kernel->options.math);
  }
}

bool Bulk::is_bearable() const {
  return bodies_ <= kMostBodies && instructions_ <= kMostInstructions && shared_bytes_ <= kMostSharedBytes &&
         turns_ <= kMostTurns && words_.size() <= kMostWords && maths_.size() <= 1;
}

void replace_runs(std::vector<DraftStep>& steps, FunctionRef<std::size_t(DraftSteps)> length_of_run,
                  FunctionRef<std::optional<DraftStep>(DraftSteps)> join) {
  std::vector<DraftStep> replaced;
  for (std::size_t next = 0; next < steps.size();) {
    const std::size_t end = next + std::max<std::size_t>(length_of_run(DraftSteps(steps).subspan(next)), 1);
    while (next < end) {
      const DraftSteps rest = DraftSteps(steps).subspan(next, end - next);
      const std::span part = std::span(steps).subspan(next, rest.size() == 1 ? 1 : bearable_length(rest));
      next += part.size();
      if (std::optional<DraftStep> joined = part.size() > 1 ? join(part) : std::nullopt) {
        replaced.push_back(std::move(*joined));
      } else {
        for (DraftStep& step : part) replaced.push_back(std::move(step));
      }
    }
  }
  steps = std::move(replaced);
}

std::string describe_launches(DraftSteps launches) {
  std::string text;
  for (const Round& round : find_rounds(launches)) {
    std::string turn;
    for (const DraftStep& step : round.all.first(round.period)) turn += (turn.empty() ? "" : ", ") + step.description;
    text += (text.empty() ? "" : ", ") + (round.turns() == 1 ? turn : fmt::format("{} x ({})", round.turns(), turn));
  }
  return text;
}

}  // namespace reprise::detail
