#pragma once

#include "backends/vulkan/context.hpp"
#include "backends/vulkan/shader.hpp"
#include "base/disk_cache.hpp"

namespace reprise::vulkan {

struct Pipeline final : detail::Program {
  Owned<VkPipeline> handle;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  ArgumentLayout arguments;
  GroupSize group_size;
};

/// Makes pipelines, on any thread. Each has a pipeline cache of its own on disk, so processes never have to merge them.
class Compiler {
 public:
  explicit Compiler(const Context& context);

  [[nodiscard]] std::shared_ptr<Pipeline> compile(const ir::Kernel& kernel, detail::Variant variant) const;

 private:
  [[nodiscard]] Owned<VkPipeline> build(const ir::Kernel& kernel, const Shader& shader, VkPipelineCache cache) const;

  const Context& context_;
  /// All pipelines share it: there are no descriptors, only push constants.
  Owned<VkPipelineLayout> layout_;
  detail::DiskCache disk_ = detail::DiskCache::of_user("vulkan");
};

}  // namespace reprise::vulkan
