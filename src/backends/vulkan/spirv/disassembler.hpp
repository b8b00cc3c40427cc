#pragma once

#include <string>

#include "backends/vulkan/spirv/module.hpp"

namespace reprise::vulkan {

/// One of our own modules as text that `spirv-as` takes.
std::string disassemble(const Words& module);

}  // namespace reprise::vulkan
