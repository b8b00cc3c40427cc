#include "remote/transport/address.hpp"

#include "support/device_test.hpp"

namespace reprise::detail::remote {
namespace {

TEST(ServerAddress, HasASchemeAHostAPortAndPerhapsADevice) {
  const ServerAddress named = parse_server_address("tls://gpu.example:7411/cuda:1");
  EXPECT_TRUE(named.uses_tls);
  EXPECT_EQ(named.place.host, "gpu.example");
  EXPECT_EQ(named.place.port, 7411);
  EXPECT_EQ(named.device, "cuda:1");

  const ServerAddress numeric = parse_server_address("tcp://[::1]:80/");
  EXPECT_EQ(numeric.place.host, "::1");
  EXPECT_EQ(numeric.device, "");
  EXPECT_EQ(to_string(numeric), "tcp://[::1]:80");
}

TEST(ServerAddress, AnyOtherFormIsRefusedWithTheRightOne) {
  for (const char* name : {"tcp://host", "tcp://:1", "tcp://host:0", "tcp://host:65536", "tcp://host:1x",
                           "tcp://::1:80", "tcp://user@host:1", "tcp://a b:1", "udp://host:1", "tcp://"}) {
    EXPECT_TRUE(
        test::fails_with(ErrorCode::invalid_argument, {"tcp://HOST:PORT", name}, [&] { parse_server_address(name); }));
  }
}

TEST(ServerAddress, OnlyANumericAddressCountsAsLoopback) {
  for (const char* host : {"127.0.0.1", "127.8.9.10", "::1"}) EXPECT_TRUE(is_loopback(host)) << host;
  for (const char* host : {"localhost", "127.0.0.1.example", "0.0.0.0", "::", "192.0.2.1", ""}) {
    EXPECT_FALSE(is_loopback(host)) << host;
  }
}

}  // namespace
}  // namespace reprise::detail::remote
