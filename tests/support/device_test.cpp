#include "support/device_test.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <sstream>

namespace reprise::test {

std::vector<std::string> device_names() {
  const char* chosen = std::getenv("REPRISE_TEST_DEVICES");
  if (chosen == nullptr) return {"reference", "cpu", "cuda", "vulkan"};
  std::vector<std::string> names;
  std::istringstream list(chosen);
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

void DeviceTest::SetUp() {
  try {
    device_ = Device::open(GetParam());
  } catch (const Error& error) {
    const bool was_asked_for = std::getenv("REPRISE_TEST_DEVICES") != nullptr;
    const bool needs_no_gpu_in_ci = std::getenv("CI") != nullptr && GetParam() != "cuda";
    if (error.code() != ErrorCode::unsupported || was_asked_for || needs_no_gpu_in_ci) throw;
    GTEST_SKIP() << error.what();
  }
  stream_ = device_->new_stream();
}

std::string name_of_instance(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

testing::AssertionResult fails_with(ErrorCode code, std::initializer_list<std::string_view> fragments,
                                    detail::FunctionRef<void()> body) {
  try {
    body();
  } catch (const Error& error) {
    if (error.code() != code) {
      return testing::AssertionFailure() << "expected " << to_string(code) << ", but it threw "
                                         << to_string(error.code()) << ": " << error.what();
    }
    for (const std::string_view fragment : fragments) {
      if (std::string_view(error.what()).find(fragment) == std::string_view::npos) {
        return testing::AssertionFailure() << "expected \"" << fragment << "\" in: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "expected " << to_string(code) << ", but nothing was thrown";
}

}  // namespace reprise::test
