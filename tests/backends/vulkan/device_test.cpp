#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include <cstdlib>
#include <limits>
#include <spirv-tools/libspirv.hpp>

#include "backends/vulkan/context.hpp"
#include "backends/vulkan/inspector.hpp"
#include "backends/vulkan/probe.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::test {
namespace {

using VulkanDevice = VulkanProbe;

TEST_F(VulkanDevice, AValidationMessageFailsItsTest) {
  if (!vulkan::instance().is_validated) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "install the Vulkan validation layer";
    GTEST_SKIP() << "the validation layer is not installed";
  }
  const vulkan::Context context(vulkan::find_adapters().usable.at(0));
  const VkSemaphoreCreateInfo reserved_flag{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .flags = 1};
  EXPECT_NONFATAL_FAILURE(
      vulkan::Owned<VkSemaphore>(context, context.CreateSemaphore, context.DestroySemaphore, reserved_flag, "create"),
      "VUID-VkSemaphoreCreateInfo-flags");
}

TEST_F(VulkanDevice, ABufferPastTheLargestAllocationIsTooLargeWithTheLimit) {
  const Stream stream = open();
  const u64 limit = stream.device().info().max_buffer_bytes;
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {std::to_string(limit)},
                         [&] { static_cast<void>(stream.alloc<u8>(limit + 1)); }));
}

TEST_F(VulkanDevice, ASecondDeviceFindsItsPipelinesOnDisk) {
  const ScratchFolder folder;
  const ScopedVariable cache("REPRISE_CACHE_DIR", folder.path());
  const Kernel seven{"seven", [](Span<u32> out) { out[0] = 7; }};
  for (const u32 hits : {0U, 1U}) {
    const Stream stream = open();
    const Buffer<u32> out = stream.alloc<u32>(1);
    stream.launch(seven, threads(1), out);
    EXPECT_EQ(stream.read_value(out), 7);
    EXPECT_EQ(calls().caches_with_data, hits);
  }
}

TEST_F(VulkanDevice, AModuleHasItsKernelsNameAndLines) {
  const Stream stream = open();
  const std::string line = std::to_string(__LINE__ + 1);
  const Kernel named{"a \"b\"\xff", [](Span<u32> out) { out[0] = 7; }};
  const Buffer<u32> out = stream.alloc<u32>(1);
  stream.launch(named, threads(1), out);
  EXPECT_EQ(stream.read_value(out), 7);
  EXPECT_THAT(named.source(stream.device()),
              testing::AllOf(testing::HasSubstr("\"a \\\"b\\\"\uFFFD\""), testing::HasSubstr("device_test.cpp\""),
                             testing::ContainsRegex("OpLine %[0-9]+ " + line + " 0")));
}

TEST_F(VulkanDevice, TheSourceAssemblesToTheModuleThatRuns) {
  const Stream stream = open();
  const Kernel mixed{"mixed", [](Span<f32> x, Span<Vec<f64, 2>> wide, Span<f16> half) {
                       const Shared<i8> bytes(4);
                       bytes[local_id() % 4] = cast<i8>(subgroup_ballot(x[0] < std::numeric_limits<f32>::infinity()));
                       barrier();
                       for_(0, 3, [&](Val<u32> i) { atomic_add(x[i], subgroup_inclusive_scan(log(x[i]) * 0.1F)); });
                       wide.store_wide(0, sqrt(wide.load_wide(0)) + cast<f64>(bytes[1] / 3) + cast<f64>(half[0]));
                     }};
  std::vector<u32> module;
  const auto validate = std::exchange(vulkan::inspector().on_module,
                                      [&](std::span<const u32> words) { module.assign(words.begin(), words.end()); });
  stream.launch(mixed, groups(1), stream.upload({1.0F, 1.0F, 1.0F}), stream.upload({Vec<f64, 2>{}}),
                stream.upload({f16(1)}));
  stream.sync();
  vulkan::inspector().on_module = validate;

  const std::string source = mixed.source(stream.device());
  EXPECT_THAT(source, testing::Not(testing::HasSubstr("!")));
  std::vector<u32> assembled;
  ASSERT_TRUE(spvtools::SpirvTools(SPV_ENV_VULKAN_1_2)
                  .Assemble(source, &assembled, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS));
  // The header names the tool that made it.
  assembled.at(2) = module.at(2);
  EXPECT_EQ(assembled, module);
}

}  // namespace
}  // namespace reprise::test
