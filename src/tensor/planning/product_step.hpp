#pragma once

#include "tensor/planning/fuser.hpp"
#include "tensor/planning/step.hpp"

namespace reprise::lazy {

/// Whether computing an operand as the product loads it costs less than a pass of its own.
bool wants_prologues(const Node& product);

/// A matrix product, with its prologues and its epilogue. It is tuned now.
Step product_step(const StepContext& context, Task task);

}  // namespace reprise::lazy
