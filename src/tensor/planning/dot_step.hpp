#pragma once

#include "tensor/planning/step.hpp"
#include "tensor/planning/task.hpp"

namespace reprise::lazy {

/// A launch for a task that has a vector.
Step dot_step(const StepContext& context, Task task);

}  // namespace reprise::lazy
