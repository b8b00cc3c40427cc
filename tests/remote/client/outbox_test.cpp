#include "remote/client/outbox.hpp"

#include <gtest/gtest.h>

namespace reprise::detail::remote {
namespace {

TEST(Outbox, ItSendsAtOnceToAServerThatKeepsUpAndNeverWaitsForOneThatDoesNot) {
  const auto [client, server] = Connection::pair({.peer = "the other end"});
  Outbox outbox(*client, false);
  // The server is never idle: it is always two answers behind.
  for (u64 sent = 0; sent < 100; ++sent) {
    outbox.signal(0, std::min<u64>(sent, 2));
    EXPECT_EQ(client->traffic().messages_sent, sent + 1);
    server->receive();
  }
  constexpr u64 kUnread = 20'000;
  for (u64 sent = 0; sent < kUnread; ++sent) outbox.signal(0, 2 + sent);
  EXPECT_LT(client->traffic().messages_sent, kUnread);
  client->close("the test is over");
}

TEST(Outbox, BatchesKeepTheirOrderWhicheverThreadSendsThem) {
  const auto [client, server] = Connection::pair({.peer = "the other end"});
  Outbox outbox(*client, true);
  for (u32 first = 0; first < 900; first += 3) {
    for (u32 handle = first; handle < first + 3; ++handle) {
      outbox.add([&](Builder& builder) { return protocol::CreateFree(builder, handle); });
      outbox.signal(0, handle - first);
    }
    for (u32 handle = first; handle < first + 3; ++handle) {
      const protocol::Batch& batch = verified_batch(server->receive().message);
      EXPECT_EQ(batch.actions()->GetAs<protocol::Free>(0)->handle(), handle);
    }
  }
  client->close("the test is over");
}

}  // namespace
}  // namespace reprise::detail::remote
