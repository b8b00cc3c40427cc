#pragma once

// What makes a launch small: one group can do its work, about as fast.

#include "runtime/recording/passes/composer.hpp"

namespace reprise::detail {

/// How many of `steps`, from the first, one group can do; and the size of that group.
struct SmallRun {
  std::size_t length = 0;
  u32 group_size = 0;
};
SmallRun find_small_run(Draft& draft, DraftSteps steps);

/// Has a kernel of `Form::one_group` work on copies of its small buffers in shared memory, as far as there is room.
void share_small_buffers(Draft& draft, Composer& composer);

}  // namespace reprise::detail
