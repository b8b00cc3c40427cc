#include "backends/vulkan/pipeline.hpp"

#include <fmt/core.h>

#include "backends/vulkan/inspector.hpp"
#include "base/utf8.hpp"

namespace reprise::vulkan {
namespace {

void name_for_profilers(const Context& context, VkPipeline pipeline, std::string_view name) {
  if (instance().set_object_name == nullptr) return;
  const std::string text = detail::as_utf8(name);
  const VkDebugUtilsObjectNameInfoEXT info{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                           .objectType = VK_OBJECT_TYPE_PIPELINE,
                                           .objectHandle = reinterpret_cast<u64>(pipeline),
                                           .pObjectName = text.c_str()};
  check(instance().set_object_name(context.device, &info), "vkSetDebugUtilsObjectNameEXT", ErrorCode::compile_failed);
}

}  // namespace

Compiler::Compiler(const Context& context) : context_(context) {
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, context.adapter.features.push_bytes};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &range};
  layout_ = {context, context.CreatePipelineLayout, context.DestroyPipelineLayout, info, "vkCreatePipelineLayout"};
}

std::shared_ptr<Pipeline> Compiler::compile(const ir::Kernel& kernel, detail::Variant variant) const {
  Shader shader = translate(kernel, variant, context_.adapter.features);
  if (inspector().on_module) inspector().on_module(shader.code);

  std::string key = context_.adapter.identity;
  key.append(reinterpret_cast<const char*>(shader.code.data()), shader.code.size() * sizeof(u32));
  std::vector<std::byte> bytes = disk_.load(key).value_or(std::vector<std::byte>());
  const VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                       .initialDataSize = bytes.size(),
                                       .pInitialData = bytes.data()};
  const Owned<VkPipelineCache> cache(context_, context_.CreatePipelineCache, context_.DestroyPipelineCache, info,
                                     "vkCreatePipelineCache");

  auto pipeline = std::make_shared<Pipeline>();
  pipeline->handle = build(kernel, shader, cache);
  name_for_profilers(context_, pipeline->handle, kernel.name);
  pipeline->layout = layout_;
  pipeline->arguments = std::move(shader.arguments);
  pipeline->group_size = kernel.options.group_size;

  std::size_t size = 0;
  if (bytes.empty() && context_.GetPipelineCacheData(context_.device, cache, &size, nullptr) == VK_SUCCESS) {
    bytes.resize(size);
    if (context_.GetPipelineCacheData(context_.device, cache, &size, bytes.data()) == VK_SUCCESS) {
      disk_.store(key, std::span(bytes).first(size));
    }
  }
  return pipeline;
}

Owned<VkPipeline> Compiler::build(const ir::Kernel& kernel, const Shader& shader, VkPipelineCache cache) const {
  const std::string failure = fmt::format("kernel \"{}\" did not compile: ", kernel.name);
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = shader.code.size() * sizeof(u32),
                                      .pCode = shader.code.data()};
  VkShaderModule module = VK_NULL_HANDLE;
  check(context_.CreateShaderModule(context_.device, &code, nullptr, &module), failure + "vkCreateShaderModule",
        ErrorCode::compile_failed);
  const Owned<VkShaderModule> owner(context_, module, context_.DestroyShaderModule);

  const Features& features = context_.adapter.features;
  const GroupSize size = kernel.options.group_size;
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT pin{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
      .requiredSubgroupSize = features.subgroups.size};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .module = module,
                                             .pName = "main"},
                                   .layout = layout_};
  if (shader.uses_subgroups && features.pins_subgroup_size) info.stage.pNext = &pin;
  if (shader.uses_subgroups && features.fills_subgroups && size.x * size.y * size.z % features.subgroups.size == 0) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
  }
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(context_.CreateComputePipelines(context_.device, cache, 1, &info, nullptr, &pipeline),
        failure + "vkCreateComputePipelines", ErrorCode::compile_failed);
  return {context_, pipeline, context_.DestroyPipeline};
}

}  // namespace reprise::vulkan
