#pragma once

#include <string>

#include "backends/cuda/nvrtc.hpp"
#include "ir/kernel.hpp"

namespace reprise::cuda {

/// The name of the byte pointer to memory `index`.
std::string memory_name(const ir::Kernel& kernel, u32 index);

/// The statements of one invocation. They can use each `memory_name`, the argument `words`, and `group` and `groups`,
/// which have a number for each axis.
std::string statements_of(const ir::Kernel& kernel, Architecture target);

}  // namespace reprise::cuda
