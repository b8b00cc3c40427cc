// Whom a real `reprise serve` lets in. Every socket here leads to a server or a listener that the test has started.

#include <arpa/inet.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <poll.h>

#include <filesystem>
#include <future>
#include <list>

#include "remote/transport/channel.hpp"
#include "remote/transport/dial.hpp"
#include "remote/transport/handshake.hpp"
#include "remote/transport/token.hpp"
#include "support/device_test.hpp"
#include "support/loopback_server.hpp"

namespace reprise::detail::remote {
namespace {

using namespace std::chrono_literals;
using test::fails_with;
using test::LoopbackServer;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
namespace fs = std::filesystem;

std::unique_ptr<Connection> dial_url(const std::string& url, const DialOptions& options = {}) {
  return dial(parse_server_address(url), options);
}

sockaddr_in loopback(u16 port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}; }

/// A socket on which a test speaks the protocol by hand, or fails to.
class Bare : Channel {
 public:
  explicit Bare(Descriptor socket) : Channel(std::move(socket)) {}
  explicit Bare(const LoopbackServer& server) : Channel(connected(server.port())) {}

  void say(Bytes bytes) { EXPECT_EQ(write(bytes, {}).bytes, bytes.size()); }

  /// All that comes until the other end hangs up.
  std::string rest() {
    std::string text;
    std::array<char, 4096> part{};
    try {
      while (wait(POLLIN, 60s)) text.append(part.data(), read(std::as_writable_bytes(std::span(part))).bytes);
      ADD_FAILURE() << "the other end never hung up";
    } catch (const Error&) {
      return text;
    }
    return {};
  }

 private:
  static Descriptor connected(u16 port) {
    Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address = loopback(port);
    EXPECT_EQ(connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    return socket;
  }
};

/// Holds a loopback port, and is no Reprise server.
struct Stranger {
  explicit Stranger(bool listens) {
    sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    EXPECT_TRUE(bind(socket.get(), generic, size) == 0 && getsockname(socket.get(), generic, &size) == 0);
    EXPECT_TRUE(!listens || listen(socket.get(), 4) == 0);
    url = fmt::format("tcp://127.0.0.1:{}", ntohs(address.sin_port));
  }

  Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string url;
};

fs::path token_path_in(const std::string& log) {
  constexpr std::string_view kMark = "the token is in ";
  const std::size_t begin = log.find(kMark) + kMark.size();
  return log.substr(begin, log.find('\n', begin) - begin);
}

TEST(Admission, ALocalClientFindsTheTokenInAFileThatOnlyItsUserReads) {
  LoopbackServer server;
  const fs::path file = token_path_in(server.log());
  EXPECT_EQ(fs::status(file).permissions(), fs::perms(0600));
  EXPECT_EQ(fs::status(file.parent_path()).permissions(), fs::perms(0700));
  const std::string token = read_token_file(file);
  EXPECT_EQ(token.size(), 64);

  dial_url(server.url());
  dial_url(fmt::format("tcp://localhost:{}", server.port()));
  EXPECT_TRUE(server.logs(" ended: ", 2));
  server.signal(SIGTERM);
  EXPECT_EQ(server.wait(), 0);
  EXPECT_FALSE(fs::exists(file));
  EXPECT_THAT(server.log(), Not(HasSubstr(token)));
}

TEST(Admission, TheLocalTokenIsOnlyForItsOwnLoopbackAddress) {
  const LoopbackServer holds_the_port;
  const u16 port = holds_the_port.port();
  const LocalToken exact({"127.0.0.2", port});
  EXPECT_EQ(find_local_token({"127.0.0.2", port}), exact.token());
  EXPECT_EQ(find_local_token({"127.0.0.3", port}), std::nullopt);

  const LocalToken everywhere({"0.0.0.0", port});
  const LocalToken outward({"192.0.2.1", port});
  EXPECT_EQ(find_local_token({"127.0.0.3", port}), everywhere.token());
  EXPECT_EQ(find_local_token({"::1", port}), std::nullopt);
  EXPECT_EQ(find_local_token({"192.0.2.1", port}), std::nullopt);

  fs::permissions(everywhere.path(), fs::perms(0644));
  EXPECT_EQ(find_local_token({"127.0.0.3", port}), std::nullopt);
}

TEST(Admission, WithoutTheTokenThereIsNoWorker) {
  const test::ScratchFolder folder;
  const LoopbackServer server({"--token-file", folder.write("token", "\xef\xbb\xbf a token of some length\r\n")});
  EXPECT_TRUE(fails_with(ErrorCode::unauthorized, {server.url(), "shown none", "REPRISE_TOKEN"},
                         [&] { dial_url(server.url()); }));
  for (const char* token : {"a token of some lengt", "a token of some length!", "A token of some length"}) {
    EXPECT_TRUE(fails_with(ErrorCode::unauthorized, {"shown another"},
                           [&] { dial_url(server.url() + "/cuda:9", {.token = token}); }));
  }
  EXPECT_TRUE(server.logs("refused", 4));
  EXPECT_THAT(server.log(), Not(HasSubstr("worker")));

  dial_url(server.url(), {.token = "a token of some length"});
  setenv("REPRISE_TOKEN", "a token of some length\n", 1);
  EXPECT_NO_THROW(dial_url(server.url()));
  unsetenv("REPRISE_TOKEN");
  EXPECT_TRUE(server.logs("accepted: worker", 2));
}

TEST(Admission, AClientOfAnotherVersionIsToldWhichEndToUpgrade) {
  const LoopbackServer server;
  for (const auto& [hello, advice] :
       {std::pair(Hello{7, 9}, "client 7 to 9; upgrade the server"), std::pair(Hello{0, 0}, "upgrade the client")}) {
    Bare client(server);
    client.say(frame_of(hello));
    EXPECT_THAT(client.rest(), HasSubstr(advice));
  }
  Bare later(server);
  later.say(frame_of(Hello{1, 9}));
  later.say(frame_of(Login{"wrong"}));
  EXPECT_THAT(later.rest(), HasSubstr("wants its token"));
}

TEST(Admission, WhatIsNoHelloIsRefusedWithoutWaitingForMore) {
  const LoopbackServer server({"--handshake-timeout", "3600"});
  const FrameHeader huge{FrameKind::handshake, ~0U};
  for (const Bytes bytes :
       {Bytes(std::as_bytes(std::span("GET / HTTP/1.1\r\n\r\n"))), Bytes(std::as_bytes(std::span(&huge, 1)))}) {
    Bare client(server);
    client.say(bytes);
    EXPECT_THAT(client.rest(), HasSubstr("expected the hello of a Reprise client"));
  }
}

TEST(Admission, AHandshakeThatStallsIsDropped) {
  const LoopbackServer server({"--handshake-timeout", "0.2"});
  Bare silent(server);
  Bare halfway(server);
  halfway.say(Bytes(frame_of(Hello{})).first(14));
  EXPECT_THAT(silent.rest(), IsEmpty());
  EXPECT_THAT(halfway.rest(), IsEmpty());
  EXPECT_TRUE(server.logs("no handshake within 0.2 s", 2));
}

TEST(Admission, ConnectionsThatSayNothingKeepNobodyOut) {
  const LoopbackServer server({"--handshake-timeout", "3600", "--max-connections", "1"});
  std::list<Bare> idle;
  while (idle.size() < 300) idle.emplace_back(server);
  EXPECT_NO_THROW(dial_url(server.url()));
  EXPECT_THAT(idle.front().rest(), IsEmpty());
}

TEST(Admission, AFullServerSaysSoUntilAClientLeaves) {
  const LoopbackServer server({"--max-connections", "2"});
  auto first = dial_url(server.url());
  const auto second = dial_url(server.url());
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"full", "--max-connections is 2"}, [&] { dial_url(server.url()); }));
  first.reset();
  ASSERT_TRUE(server.logs(" ended: "));
  EXPECT_NO_THROW(dial_url(server.url()));
}

TEST(Admission, OnlyTheDeviceThatIsLentCanBeAskedFor) {
  const LoopbackServer server({"--device", "reference"});
  EXPECT_NO_THROW(dial_url(server.url() + "/reference:0"));
  EXPECT_TRUE(
      fails_with(ErrorCode::unsupported, {"lends only reference"}, [&] { dial_url(server.url() + "/vulkan"); }));
}

TEST(Admission, AClientCannotMakeTheServerConnectOnward) {
  const LoopbackServer server;
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"the server's own devices"},
                         [&] { dial_url(server.url() + "/" + server.url()); }));
}

TEST(Dialing, SaysWhenNothingListensOrNothingAnswers) {
  const Stranger closed(false);
  EXPECT_TRUE(
      fails_with(ErrorCode::device_lost, {closed.url, "refused", "reprise serve"}, [&] { dial_url(closed.url); }));
  const Stranger mute(true);
  for (const std::string& url : {mute.url, "tls" + mute.url.substr(3)}) {
    EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"in time"}, [&] { dial_url(url, {.timeout = 100ms}); }));
  }
}

TEST(Dialing, ShowsNoTokenToAnotherService) {
  const Stranger other(true);
  auto heard = std::async(std::launch::async, [&] {
    Bare peer(Descriptor(accept4(other.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)));
    peer.say(std::as_bytes(std::span("220 some other service\r\n")));
    return peer.rest();
  });
  EXPECT_TRUE(
      fails_with(ErrorCode::device_lost, {"not a Reprise server"}, [&] { dial_url(other.url, {.token = "secret"}); }));
  EXPECT_THAT(heard.get(), Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace reprise::detail::remote
