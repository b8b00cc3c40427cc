#include <fmt/core.h>

#include <csignal>

#include "conformance/runtime/sample_kernels.hpp"
#include "support/loopback_server.hpp"

namespace reprise::test {
namespace {

class Tls : public testing::Test {
 protected:
  /// A certificate that signs itself, in `NAME.crt` with `NAME.key`.
  std::string certify(const std::string& name, const char* subject) const {
    const std::string stem = folder.path() + "/" + name;
    const std::string line = fmt::format(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN={0} "
        "-addext subjectAltName={1} -keyout '{2}.key' -out '{2}.crt' 2>/dev/null",
        name, subject, stem);
    EXPECT_EQ(std::system(line.c_str()), 0) << line;  // NOLINT(bugprone-command-processor): as a user would make one
    return stem;
  }

  ScratchFolder folder;
  const std::string own = certify("own", "DNS:localhost");
  LoopbackServer server{{"--device", "reference", "--cert", own + ".crt", "--key", own + ".key"}};
  const std::string url = fmt::format("tls://localhost:{}", server.port());
};

TEST_F(Tls, CarriesKernelsAndLargeBuffersBothWaysAtOnce) {
  const Device device = Device::open(url, {.ca_file = own + ".crt"});
  const Stream stream = device.stream();
  const Values values = counting(3U << 20U);
  const Buffer<u32> first = stream.upload(values);
  const auto coming = stream.read_async(first);
  const Buffer<u32> second = stream.upload(values);
  stream.launch(increment, threads(2), second);
  EXPECT_TRUE(coming.get() == values);
  EXPECT_THAT(stream.read(second.slice(0, 3)), ElementsAre(1, 2, 2));
  EXPECT_TRUE(server.logs("accepted over TLS"));
  device.close();
  EXPECT_TRUE(server.logs(" ended: "));
}

TEST_F(Tls, TheClientVerifiesTheCertificate) {
  EXPECT_TRUE(fails_with(ErrorCode::unauthorized, {"self-signed", "REPRISE_CA_FILE"}, [&] { Device::open(url); }));
  const std::string other = certify("other", "DNS:localhost") + ".crt";
  EXPECT_TRUE(fails_with(ErrorCode::unauthorized, {"certificate"}, [&] { Device::open(url, {.ca_file = other}); }));
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"missing", "No such file"},
                         [&] { Device::open(url, {.ca_file = folder.path() + "/missing"}); }));
  EXPECT_THAT(server.workers(), testing::IsEmpty());
}

TEST_F(Tls, TheClientVerifiesTheHostName) {
  EXPECT_TRUE(fails_with(ErrorCode::unauthorized, {"IP address mismatch"},
                         [&] { Device::open(server.url(), {.ca_file = own + ".crt"}); }));
  const std::string numeric = certify("numeric", "DNS:elsewhere.invalid,IP:127.0.0.1");
  const LoopbackServer other({"--device", "reference", "--cert", numeric + ".crt", "--key", numeric + ".key"});
  const DeviceOptions options{.ca_file = numeric + ".crt"};
  EXPECT_TRUE(fails_with(ErrorCode::unauthorized, {"hostname mismatch"},
                         [&] { Device::open(fmt::format("tls://localhost:{}", other.port()), options); }));
  EXPECT_NO_THROW(Device::open(other.url(), options).close());
}

TEST_F(Tls, TheTokenIsStillWanted) {
  EXPECT_TRUE(fails_with(ErrorCode::unauthorized, {"wants its token"},
                         [&] { Device::open(url, {.token = "wrong", .ca_file = own + ".crt"}); }));
}

TEST_F(Tls, TheWrongSchemeIsToldTheRightOne) {
  EXPECT_TRUE(fails_with(ErrorCode::unauthorized, {"use tls://"}, [&] { Device::open("tcp" + url.substr(3)); }));
  const LoopbackServer plain;
  EXPECT_TRUE(
      fails_with(ErrorCode::device_lost, {"reached by tcp://"}, [&] { Device::open("tls" + plain.url().substr(3)); }));
}

TEST_F(Tls, AWorkersLastWordsReachItsClient) {
  const Stream stream = Device::open(url, {.ca_file = own + ".crt"}).stream();
  server.signal(SIGTERM);
  server.signal(SIGINT);
  EXPECT_EQ(server.wait(), 0);
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"shutting down"}, [&] { return stream.read(stream.upload({1U})); }));
}

TEST_F(Tls, AKeyOfAnotherCertificateStopsTheServerAtItsStart) {
  const std::string other = certify("other", "DNS:localhost");
  EXPECT_THAT([&] { LoopbackServer({"--cert", own + ".crt", "--key", other + ".key"}); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("expected the certificate's private key")));
}

}  // namespace
}  // namespace reprise::test
