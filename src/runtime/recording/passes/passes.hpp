#pragma once

// The passes over a recording's plan, in the order that they run. None changes a result, a report or a message.

#include "runtime/recording/passes/draft.hpp"

namespace reprise::detail {

/// Drops launches of no invocations, and those that cannot fault or print and write only temporaries that nothing
/// reads.
void drop_dead_launches(Draft& draft);

/// Joins consecutive launches over the same range, whose invocations share no bytes that one of them writes.
void fuse_launches(Draft& draft);

/// Turns a loop whose body is all small launches into one launch.
void merge_small_loops(Draft& draft);

/// Turns consecutive small launches into one group's work, with barriers between them.
void merge_small_launches(Draft& draft);

}  // namespace reprise::detail
