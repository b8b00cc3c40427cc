#include "devices/backend_list.hpp"

#include "backends/cpu/cpu_backend.hpp"
#include "backends/cuda/cuda_backend.hpp"
#include "backends/reference/reference_backend.hpp"
#include "backends/vulkan/vulkan_backend.hpp"

namespace reprise::detail {

std::span<const BackendEntry> backend_list() {
  static constexpr BackendEntry kBackends[] = {
      {"cuda", cuda::discover, cuda::open},
      {"vulkan", vulkan::discover, vulkan::open},
      {"cpu", cpu::discover, cpu::open},
      {"reference", reference::discover, reference::open},
  };
  return kBackends;
}

}  // namespace reprise::detail
