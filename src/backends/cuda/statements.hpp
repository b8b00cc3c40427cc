#pragma once

#include <set>
#include <string>
#include <vector>

#include "backends/cuda/nvrtc.hpp"
#include "ir/kernel.hpp"

namespace reprise::cuda {

/// The name of the byte pointer to memory `index`.
std::string memory_name(const ir::Kernel& kernel, u32 index);

/// The body of one invocation. It can use each `memory_name`, `arguments.wordN`, `earlier`, and `group` and `groups`,
/// which have a number for each axis.
struct Statements {
  std::string text;
  /// The argument words that it uses.
  std::set<u32> words;
};

/// `is_fixed` says of each memory whether it is a buffer that nothing changes while the kernel runs.
Statements statements_of(const ir::Kernel& kernel, const std::vector<bool>& is_fixed, Architecture target);

}  // namespace reprise::cuda
