#include "remote/transport/connection.hpp"

#include <gmock/gmock.h>
#include <poll.h>

#include <future>
#include <numeric>
#include <thread>

#include "remote/transport/channel.hpp"
#include "remote/transport/frame.hpp"
#include "support/device_test.hpp"

namespace reprise::detail::remote {
namespace {

using namespace std::chrono_literals;
using test::fails_with;

Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }
std::string text_of(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

const ConnectionOptions kPatient{.peer = "the peer", .silence_timeout = 60s, .peer_silence_timeout = 60s};

/// A connection whose other end is a bare socket, which sends no heartbeats.
struct HalfBare {
  explicit HalfBare(const ConnectionOptions& options, std::pair<Descriptor, Descriptor> ends = socket_pair())
      : bare(std::move(ends.first)), connection(std::make_unique<Channel>(std::move(ends.second)), options) {}

  void send_header(const FrameHeader& header) { bare.write(std::as_bytes(std::span(&header, 1)), {}); }

  Channel bare;
  Connection connection;
};

TEST(Connection, DeliversMessagesAndPayloadsInOrder) {
  const auto [near, far] = Connection::pair(kPatient);
  std::vector<u32> large(1U << 20U);
  std::iota(large.begin(), large.end(), 0);
  std::jthread sender([&, &near = near] {
    near->post(bytes_of("first"), bytes_of("small"));
    near->post(bytes_of("second"), std::as_bytes(std::span(large)));
    near->send({});
  });

  Frame frame = far->receive();
  EXPECT_EQ(text_of(frame.message), "first");
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(frame.message.data()) % 8, 0);
  std::vector<std::byte> small(frame.payload_bytes);
  far->read_payload(small);
  EXPECT_EQ(text_of(small), "small");

  frame = far->receive();
  std::vector<u32> received(frame.payload_bytes / sizeof(u32));
  far->read_payload(std::as_writable_bytes(std::span(received).first(3)));
  far->read_payload(std::as_writable_bytes(std::span(received).subspan(3)));
  EXPECT_EQ(text_of(frame.message), "second");
  EXPECT_TRUE(received == large);
  EXPECT_TRUE(far->receive().message.empty());

  sender.join();
  EXPECT_EQ(near->traffic().messages_sent, 3);
  EXPECT_EQ(far->traffic().messages_received, 3);
  EXPECT_EQ(near->traffic().bytes_sent, 3 * sizeof(FrameHeader) + 16 + (4U << 20U));
  EXPECT_EQ(far->traffic().bytes_received, near->traffic().bytes_sent);
}

TEST(Connection, KeepsPostedFramesUntilAFlush) {
  const auto [near, far] = Connection::pair(kPatient);
  near->post(bytes_of("later"));
  EXPECT_FALSE(far->receive_for(0s));
  near->flush();
  EXPECT_EQ(text_of(far->receive_for(std::chrono::nanoseconds::max()).value().message), "later");
}

TEST(Connection, SkipsAPayloadThatWasNotRead) {
  const auto [near, far] = Connection::pair(kPatient);
  near->send(bytes_of("a"), std::vector<std::byte>(40'000));
  near->send(bytes_of("b"));
  EXPECT_EQ(far->receive().payload_bytes, 40'000);
  EXPECT_EQ(text_of(far->receive().message), "b");
}

TEST(Connection, ManyThreadsFramesDoNotMix) {
  const auto [near, far] = Connection::pair(kPatient);
  std::vector<std::jthread> senders;
  for (const char letter : {'a', 'b', 'c'}) {
    senders.emplace_back([letter, &near = near] {
      for (int turn = 0; turn < 20; ++turn) near->send(bytes_of({&letter, 1}), bytes_of(std::string(100'000, letter)));
    });
  }
  for (int turn = 0; turn < 60; ++turn) {
    const Frame frame = far->receive();
    std::vector<std::byte> payload(frame.payload_bytes);
    far->read_payload(payload);
    EXPECT_TRUE(payload == std::vector(100'000, frame.message[0]));
  }
}

TEST(Connection, APeerThatIsBusyForLongerThanTheTimeoutIsNotLost) {
  const auto [near, far] = Connection::pair({.silence_timeout = 1s, .peer_silence_timeout = 100ms});
  std::jthread busy([&far = far] {
    std::this_thread::sleep_for(1300ms);
    std::vector<std::byte> payload(far->receive().payload_bytes);
    far->read_payload(payload);
    std::this_thread::sleep_for(1300ms);
    far->send(bytes_of("done"));
  });
  // Far more than the socket holds, so both the send and the receive wait.
  near->send({}, std::vector<std::byte>(4U << 20U));
  EXPECT_EQ(text_of(near->receive().message), "done");
  EXPECT_EQ(near->traffic().messages_received, 1);
}

TEST(Connection, ASilentPeerIsLostWhateverWaitsOnIt) {
  const ConnectionOptions hasty{.peer = "the peer", .silence_timeout = 50ms};
  const auto is_lost = [&](const std::function<void(HalfBare&)>& wait) {
    HalfBare ends(hasty);
    return fails_with(ErrorCode::device_lost, {"the peer", "silent for 0.05 s"}, [&] { wait(ends); });
  };
  EXPECT_TRUE(is_lost([](HalfBare& ends) { ends.connection.receive(); }));
  EXPECT_TRUE(is_lost([](HalfBare& ends) { ends.connection.send({}, std::vector<std::byte>(4U << 20U)); }));
  EXPECT_TRUE(is_lost([](HalfBare& ends) {
    while (!ends.connection.receive_for(1ms)) continue;
  }));
  EXPECT_TRUE(is_lost([](HalfBare& ends) {
    ends.send_header({.message_bytes = 100});
    ends.connection.receive();
  }));
}

TEST(Connection, ClosingGivesThePeerTheEarlierFramesAndThenTheReason) {
  const auto [near, far] = Connection::pair(kPatient);
  near->post(bytes_of("last"));
  near->close("it is time");
  EXPECT_EQ(text_of(far->receive().message), "last");
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"it is time"}, [&far = far] { far->receive(); }));
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"it is time"}, [&far = far] { far->send({}); }));
  EXPECT_TRUE(near->failure());
}

TEST(Connection, ClosingEndsTheWaitsOfOtherThreads) {
  HalfBare ends(kPatient);
  auto receiver = std::async(std::launch::async, [&] { ends.connection.receive(); });
  auto sender = std::async(std::launch::async, [&] { ends.connection.send({}, std::vector<std::byte>(4U << 20U)); });
  ends.bare.wait(POLLIN, 60s);
  ends.connection.close("enough");
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"enough"}, [&] { receiver.get(); }));
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"enough"}, [&] { sender.get(); }));
}

TEST(Connection, NoticesAHangUpWhileNobodyReads) {
  std::promise<void> noticed;
  HalfBare ends({.on_end = [&](const std::string&) { noticed.set_value(); }});
  ends.send_header({});
  ends.bare.shut_down();
  EXPECT_EQ(noticed.get_future().wait_for(60s), std::future_status::ready);
}

TEST(Connection, RefusesToSendPastItsLimitAndStaysUsable) {
  const auto [near, far] = Connection::pair({.max_message_bytes = 4});
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"at most 4 bytes", "5 bytes"},
                         [&near = near] { near->send(bytes_of("12345")); }));
  near->send(bytes_of("1234"));
  EXPECT_EQ(text_of(far->receive().message), "1234");
}

TEST(Connection, RefusesABadHeaderWithoutWaitingForItsFrame) {
  const auto refuses = [](const FrameHeader& header, std::string_view reason) {
    HalfBare ends(kPatient);
    ends.send_header(header);
    return fails_with(ErrorCode::device_lost, {reason}, [&] { ends.connection.receive(); });
  };
  EXPECT_TRUE(refuses({.message_bytes = ~0U}, "a message of at most 16777216 bytes"));
  EXPECT_TRUE(refuses({.payload_bytes = ~0U}, "a payload of at most 67108864 bytes"));
  EXPECT_TRUE(refuses({FrameKind::goodbye, 5000}, "at most 4096 bytes"));
  EXPECT_TRUE(refuses({FrameKind::heartbeat, 0, 1}, "at most 0 bytes"));
  EXPECT_TRUE(refuses({FrameKind::handshake}, "unknown kind"));
}

}  // namespace
}  // namespace reprise::detail::remote
