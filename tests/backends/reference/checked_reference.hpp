#pragma once

#include "support/device_test.hpp"

namespace reprise::test {

/// The reference back end in checked mode.
class CheckedReference : public testing::Test {
 protected:
  [[nodiscard]] Buffer<u32> zeros(std::size_t count) const { return stream.upload(std::vector<u32>(count)); }

  /// For `EXPECT_TRUE`: a command so far has faulted, with each of `fragments`.
  [[nodiscard]] testing::AssertionResult finds(std::initializer_list<std::string_view> fragments) const {
    return fails_with(ErrorCode::kernel_fault, fragments, [&] { stream.sync(); });
  }

  const Device device = Device::open("reference", {.checked = true});
  const Stream stream = device.new_stream();
};

}  // namespace reprise::test
