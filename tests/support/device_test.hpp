#pragma once

// The fixture of the conformance suite.

#include <gtest/gtest.h>
#include <reprise/detail/function_ref.hpp>
#include <reprise/reprise.hpp>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rp = reprise;

namespace reprise::test {

/// The names in `REPRISE_TEST_DEVICES`, between commas, or else every back end.
std::vector<std::string> device_names();

/// Opens the device that its parameter names, or skips with the reason. Under CI only a missing GPU may skip.
class DeviceTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  [[nodiscard]] const Device& device() const { return device_.value(); }
  /// A stream of this test's own.
  [[nodiscard]] const Stream& stream() const { return stream_.value(); }

 private:
  std::optional<Device> device_;
  std::optional<Stream> stream_;
};

std::string name_of_instance(const testing::TestParamInfo<std::string>& info);

/// For `EXPECT_TRUE`: `body` throws an `Error` with `code`, whose message has each of `fragments`.
testing::AssertionResult fails_with(ErrorCode code, std::initializer_list<std::string_view> fragments,
                                    detail::FunctionRef<void()> body);

}  // namespace reprise::test

/// Declares the fixture `Suite`, whose `TEST_P`s run on every back end.
#define REPRISE_CONFORMANCE_SUITE(Suite)                                                \
  class Suite : public ::reprise::test::DeviceTest {};                                  \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(::reprise::test::device_names()), \
                           ::reprise::test::name_of_instance)
