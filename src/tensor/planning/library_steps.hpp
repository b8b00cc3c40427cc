#pragma once

#include "tensor/planning/step.hpp"

namespace reprise::lazy {

/// Attention, a scan, a sort or a user's kernel: the ops that nothing is fused into.
Step library_step(const StepContext& context, const Node& node);

}  // namespace reprise::lazy
