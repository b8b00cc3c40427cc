#pragma once

#include "backends/cuda/queue.hpp"

namespace reprise::cuda {

/// Replays `plan` without a graph, as ordinary launches, for tools that cannot follow one. It waits for the card
/// before each turn of a loop. `table` already holds the plan's constants, and the caller makes the context current.
void replay_in_steps(const detail::Plan& plan, Queue& queue, detail::Address table, std::span<const u64> words);

}  // namespace reprise::cuda
