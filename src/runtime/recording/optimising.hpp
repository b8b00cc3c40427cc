#pragma once

#include <reprise/types.hpp>

#include <optional>

namespace reprise::detail {

/// When a recording's plan is optimised.
enum class Optimising : u8 {
  never,
  /// In the background, once replays have shown it to be worth compiling for.
  when_hot,
  /// By the first replay of each class of sizes, which waits for it.
  at_once,
  /// For tests: the same with every pass, also on devices that gain nothing from them.
  everywhere,
};

/// What holds for a recording that this thread makes now: the innermost `ScopedOptimising`, or else `REPRISE_OPTIMIZE`.
/// Throws `invalid_argument` for a value that means nothing.
Optimising chosen_optimising();

/// For tests and benchmarks. It has no effect on a server.
class ScopedOptimising {
 public:
  explicit ScopedOptimising(Optimising optimising);
  ScopedOptimising(const ScopedOptimising&) = delete;
  ScopedOptimising& operator=(const ScopedOptimising&) = delete;
  ~ScopedOptimising();

 private:
  std::optional<Optimising> outer_;
};

}  // namespace reprise::detail
