#pragma once

// A recording as a back end sees it: launches and loops that take every word from a table.

#include <reprise/grid.hpp>

#include <array>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

namespace reprise::detail {

class Program;

/// The index of a 64-bit word in a replay's table.
using Slot = u32;

struct PlanRange {
  Slot address = 0;
  Slot size_bytes = 0;
};

struct PlanLaunch {
  /// Compiled for `Use::replayed`, or for `Use::loop_control` as a loop's `enter` and `advance`.
  std::shared_ptr<Program> program;
  /// One for each of the kernel's argument words.
  std::vector<Slot> arguments;
  GridUnit unit = GridUnit::threads;
  /// As in `LaunchGrid`, but any of them may be zero.
  std::array<Slot, 3> counts{};
  std::optional<Slot> count_address;
  /// Only for a back end with a `MemoryChecker`: the temporaries that begin their lives here, unwritten.
  std::vector<PlanRange> unwritten = {};
  /// The kernel's buffer parameters that no step of the plan writes, in order. They may be read before its turn.
  std::vector<u32> unchanging = {};
};

struct PlanStep;

/// `enter; while (*go != 0) { body; advance; }`, where `go` is a u32 in device memory that only those two launches
/// write. Each is one invocation. They keep the count of turns, and may rewrite addresses in the table, so a launch
/// must not read its words before the control launches that it follows have finished.
struct PlanLoop {
  PlanLaunch enter;
  std::vector<PlanStep> body;
  /// Follows every step of the body.
  PlanLaunch advance;
  Slot go_address = 0;
  /// The loop takes at most this many turns; unless `ends_early`, exactly this many if nothing faults.
  Slot max_turns = 0;
  bool ends_early = false;
};

struct PlanStep {
  std::variant<PlanLaunch, PlanLoop> work;
  /// Earlier steps of the same list that this one follows, and through them theirs. Others may run beside it.
  std::vector<u32> after;
};

/// The table lies in device memory, and no two replays that run at once share one. Its first `replay_words` words are
/// given at each replay. The rest are `constants`, set once, of which loops rewrite some addresses: never a count, and
/// never a word whose old value a later replay needs.
struct Plan {
  u32 replay_words = 0;
  std::vector<u64> constants;
  /// The constant that the back end replaces with the table's own address.
  Slot table_address = 0;
  std::vector<PlanStep> steps;
  /// Only for a back end with a `Forwarder`: what its `describe` gave for this plan's recording.
  std::shared_ptr<Program> described;

  [[nodiscard]] bool is_constant(Slot slot) const { return slot >= replay_words; }
  [[nodiscard]] u64 constant(Slot slot) const { return constants[slot - replay_words]; }
};

}  // namespace reprise::detail
