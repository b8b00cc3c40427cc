#pragma once

#include "runtime/backend.hpp"

namespace reprise::vulkan {

detail::Discovery discover();
/// Opens entry `index` of `discover()`.
std::unique_ptr<detail::Backend> open(u32 index);

}  // namespace reprise::vulkan
