#include "base/environment.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <string>

#include "base/disk_cache.hpp"

namespace reprise::detail {
namespace {

// Sets a variable until the end of the test.
class Environment : public testing::Test {
 protected:
  static constexpr const char* kName = "REPRISE_CACHE_LIMIT_MIB";

  void TearDown() override { set(before_.c_str()); }
  static void set(const char* value) { setenv(kName, value, 1); }
  static auto refuses(const std::string& value) {
    return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(kName), testing::HasSubstr(value)));
  }

 private:
  std::string before_ = environment_variable(kName);
};

TEST_F(Environment, ASwitchIsZeroOrOneOrNotSet) {
  for (const bool by_default : {false, true}) {
    unsetenv(kName);
    EXPECT_EQ(environment_switch("call", kName, by_default), by_default);
    set("");
    EXPECT_EQ(environment_switch("call", kName, by_default), by_default);
    set(by_default ? "0" : "1");
    EXPECT_EQ(environment_switch("call", kName, by_default), !by_default);
  }
  for (const char* value : {"off", "true", "2", "1 "}) {
    set(value);
    EXPECT_THAT([] { environment_switch("call", kName, true); }, refuses(value));
  }
}

TEST_F(Environment, ALimitOfTheCacheThatIsNoNumberIsRefused) {
  for (const char* value : {"2G", "-1", "0.5", "4294967296"}) {
    set(value);
    EXPECT_THAT([] { DiskCache::of_user("part"); }, refuses(value));
  }
  set("");
  EXPECT_NO_THROW(DiskCache::of_user("part"));
}

}  // namespace
}  // namespace reprise::detail
