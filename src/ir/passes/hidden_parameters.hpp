#pragma once

// The parameters that lowering adds after the user's.

#include "ir/builder.hpp"

namespace reprise::ir {

/// Gives the parameter's position.
inline u32 add_hidden_scalar(Kernel& kernel, ScalarType type) {
  kernel.parameters.push_back({Parameter::Kind::scalar, element_type(type)});
  return static_cast<u32>(kernel.parameters.size() - 1);
}

/// Gives the buffer's memory.
inline u32 add_hidden_buffer(Kernel& kernel, ScalarType type) {
  kernel.memories.push_back({.element = element_type(type), .parameter = static_cast<u32>(kernel.parameters.size())});
  kernel.parameters.push_back({Parameter::Kind::buffer, element_type(type)});
  return static_cast<u32>(kernel.memories.size() - 1);
}

}  // namespace reprise::ir
