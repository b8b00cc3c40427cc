#pragma once

// What the runtime tells, and asks, a back end that hands its commands to a runtime in another process.
//
// That one trusts nothing, so it lowers kernels and plans recordings for itself, and it keeps the reports and records
// that kernels write. Order, marks, memory and capture stay here. So for such a back end:
//   compile  takes the kernel as it was traced, once for all variants
//   launch   has only the words of the kernel's own parameters
//   replay   has the arena's address and size, and then the words of the recording's arguments

#include <reprise/detail/function_ref.hpp>
#include <reprise/error.hpp>
#include <reprise/message.hpp>

#include <optional>

#include "runtime/backend.hpp"

namespace reprise::detail {

struct Command;

/// The words of a forwarded replay that come before its arguments'.
enum ForwardedWord : u8 { kArenaAddress, kArenaBytes, kFirstArgumentWord };

class Forwarder {
 public:
  struct Outcome {
    /// The first.
    std::optional<Error> failure;
    std::vector<Message> messages;
  };

  virtual ~Forwarder() = default;

  /// A recording, for `Plan::described`. It holds the programs of its kernels, and no buffer. Any thread may call it.
  virtual std::shared_ptr<Program> describe(std::span<const Parameter> parameters, std::span<const Command> commands,
                                            FunctionRef<std::shared_ptr<Program>(const AnyKernel&)> program_of) = 0;
  /// Any thread may call it.
  [[nodiscard]] virtual DeviceStats stats() const = 0;
  /// Lets the other process go, with all that it holds. From then on the back end is as if lost. Any thread may call
  /// it.
  virtual void disconnect() = 0;

  // These two follow the rules of a back end's queue calls.

  /// How many launches, copies and so on `queue` has been given.
  [[nodiscard]] virtual u64 commands_given(QueueIndex queue) const = 0;
  /// What came of the first `commands` of them, whose point was reached, and was not taken before.
  virtual Outcome take_outcome(QueueIndex queue, u64 commands) = 0;
};

}  // namespace reprise::detail
