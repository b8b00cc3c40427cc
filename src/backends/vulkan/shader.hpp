#pragma once

#include "backends/vulkan/passes/bind_launch.hpp"
#include "runtime/backend.hpp"

namespace reprise::vulkan {

/// A kernel as SPIR-V.
struct Shader {
  std::vector<u32> code;
  ArgumentLayout arguments;
  bool uses_subgroups = false;
};

/// Throws `unsupported`, naming what the device lacks.
Shader translate(ir::Kernel kernel, detail::Variant variant, const Features& features);

}  // namespace reprise::vulkan
