#pragma once

#include "backends/vulkan/adapter.hpp"

namespace reprise::vulkan {

/// Takes away the features that `REPRISE_VULKAN_WITHOUT` names, so that their emulations run.
void mask_features(Adapter& adapter);

}  // namespace reprise::vulkan
