#pragma once

// A recording's own list of commands. Sizes, scalars and slice bounds may be expressions of its parameters.

#include <reprise/stream.hpp>

#include <variant>
#include <vector>

#include "runtime/launch_command.hpp"

namespace reprise::detail {

struct Command;

/// Where a temporary's life may begin.
struct AllocCommand {
  AnyBuffer buffer;
};

/// Ways in which two buffers must keep clear of each other.
enum class Separation : u8 {
  copy,          ///< The same bytes, or none in common.
  swapped,       ///< No bytes in common.
  swapped_part,  ///< The first lies within the second, or has no bytes in common with it.
};
Error overlap_error(Separation rule);

struct SeparationCommand {
  Separation rule;
  AnyBuffer first;
  AnyBuffer second;
};

struct LoopCommand {
  Scalar<u64> max_turns;
  /// Empty for `repeat`.
  AnyBuffer flag;
  AtCap at_cap = AtCap::stop;
  AnyBuffer turns = {};
  /// See `LoopState`.
  AnyBuffer state = {};
  /// In pairs.
  std::vector<AnyBuffer> swapped = {};
  std::vector<Command> body;
  /// Copies that bring the result back to the first of each pair after an odd number of turns.
  std::vector<Command> copies_back;
};

struct Command {
  std::variant<LaunchCommand, AllocCommand, SeparationCommand, LoopCommand> value;
};

struct Rebinding {
  FunctionRef<AnyBuffer(const AnyBuffer&)> buffer;
  FunctionRef<AnyScalar(const AnyScalar&)> scalar;
};

/// Replaces each buffer and scalar, in nested commands too.
void rebind(Command& command, const Rebinding& rebinding);

/// Appends what `command` does to real memory.
void append_accesses(const Command& command, std::vector<Access>& accesses);

/// Changes with a recording's kernels and their known counts.
Signature signature_of(std::span<const Command> commands);

}  // namespace reprise::detail
