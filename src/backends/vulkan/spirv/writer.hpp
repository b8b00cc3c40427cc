#pragma once

#include <span>

#include "backends/vulkan/features.hpp"
#include "backends/vulkan/spirv/storage.hpp"

namespace reprise::vulkan {

/// The module for a kernel that has been through the passes of `translate`.
Words write_spirv(const ir::Kernel& kernel, std::span<const Sharing> sharing, u32 push_bytes, const Features& features);

}  // namespace reprise::vulkan
