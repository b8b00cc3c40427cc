#pragma once

// The process's threads for compiling. There are at most as many as cores, and they end when there is nothing to do.
// Exit drops the tasks that have not begun, and waits for the others.

#include <reprise/detail/function_ref.hpp>

#include <cstddef>
#include <functional>

namespace reprise::detail {

/// Calls `task` with each index under `count`, on this thread and on the pool's, and returns when all have ended.
/// Throws what the lowest index threw; after a failure, higher ones may be left out.
void compile_in_parallel(std::size_t count, FunctionRef<void(std::size_t)> task);

/// `task` does not throw. It is dropped if no thread can be started, or if the process exits first.
void compile_in_background(std::function<void()> task);

/// Whether exit is waiting for the pool, so that a long task should give up.
bool is_compile_pool_closed();

}  // namespace reprise::detail
