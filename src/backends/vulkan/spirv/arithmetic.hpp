#pragma once

#include "backends/vulkan/spirv/values.hpp"

namespace reprise::vulkan {

/// Writes an operation from `add` to `fmod` that the passes left. `library` is the import of GLSL.std.450.
Id write_arithmetic(Values& values, Id library, const ir::Instruction& instruction);

}  // namespace reprise::vulkan
