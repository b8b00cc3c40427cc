#pragma once

#include "runtime/device_state.hpp"
#include "runtime/plan.hpp"
#include "runtime/recording/arena.hpp"
#include "runtime/recording/step_notes.hpp"

namespace reprise::detail {

/// How a replay works out one word of its table: a node's value, plus an address or a size that only the replay knows.
struct ReplayWord {
  enum class Base : u8 { none, arena, claim, report, counters, records, record_words };
  Base base = Base::none;
  Node node = {};

  friend auto operator<=>(const ReplayWord&, const ReplayWord&) = default;
};

struct BuiltPlan {
  std::shared_ptr<Plan> plan;
  std::vector<ReplayWord> words;
  /// By the number in a launch's ticket.
  std::vector<std::shared_ptr<DeviceKernel>> kernels;
  bool can_fault = false;
  /// The most words of records that a replay can make.
  u64 record_words = 0;
  /// One for each of the plan's steps.
  std::vector<StepNote> notes = {};
  /// The constant that holds the number of words in the table.
  Slot table_size = 0;
};

/// Whether a plan may take the recording's parameters and fixed buffers to lie apart.
enum class Aliasing : u8 { none, possible };

/// Compiles the kernels, so it throws what a back end does.
BuiltPlan build_plan(DeviceState& device, Steps& steps, const Arena& arena, Tape& tape, Aliasing aliasing);

}  // namespace reprise::detail
