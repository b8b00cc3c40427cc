#include <gmock/gmock.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <spirv-tools/libspirv.hpp>

#include "backends/vulkan/inspector.hpp"

namespace {

std::atomic<bool> tests_are_over = false;

/// Fails the test that is running, or else the process.
void fail(const std::string& message) {
  if (tests_are_over) {
    std::fprintf(stderr, "%s\n", message.c_str());
    std::_Exit(EXIT_FAILURE);
  }
  ADD_FAILURE() << message;
}

/// Debian 12's validator predates cooperative matrices.
bool predates(const spvtools::SpirvTools& tools, std::span<const std::uint32_t> module) {
  constexpr std::uint32_t kCapability = 2U << 16U | 17U;
  constexpr std::size_t kHeaderWords = 5;
  for (std::size_t at = kHeaderWords; module[at] == kCapability; at += 2) {
    const char* name = module[at + 1] == 6022   ? "CooperativeMatrixKHR"
                       : module[at + 1] == 5116 ? "BFloat16TypeKHR"
                                                : nullptr;
    std::vector<std::uint32_t> words;
    if (name != nullptr && !tools.Assemble(std::string("OpCapability ") + name, &words)) return true;
  }
  return false;
}

void validate(std::span<const std::uint32_t> module) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
  if (predates(tools, module)) return;
  tools.SetMessageConsumer([](spv_message_level_t, const char*, const spv_position_t&, const char* message) {
    fail(std::string("spirv-val: ") + message);
  });
  spvtools::ValidatorOptions options;
  options.SetFriendlyNames(false);
  if (!tools.Validate(module.data(), module.size(), options)) fail("a SPIR-V module is not valid");
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  reprise::vulkan::inspector().on_message = [](std::string_view message) { fail(std::string(message)); };
  reprise::vulkan::inspector().on_module = &validate;
  const int status = RUN_ALL_TESTS();
  tests_are_over = true;
  return status;
}
