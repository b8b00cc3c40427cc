// When messages arrive, where, and what a sink may do.

#include <atomic>
#include <future>
#include <stdexcept>
#include <thread>

#include "conformance/debugging/collected_messages.hpp"
#include "conformance/runtime/watched_device.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Delivery);

const Kernel say{"say", [](Val<u32> number) { print("{}", number); }};
/// Its messages have no bound that the host knows, so each launch takes a whole buffer.
const Kernel say_range{"say_range",
                       [](Val<u32> begin, Val<u32> end) { for_(begin, end, [](Val<u32> i) { print("{}", i); }); }};
const Kernel count_aloud{"count_aloud", [](Span<u32> x, Val<u32> index) {
                           print("{}", x[index]);
                           x[index] += 1;
                         }};

Texts numbers(u32 count) {
  Texts texts;
  for (u32 number = 0; number < count; ++number) texts.push_back(std::to_string(number));
  return texts;
}

TEST_P(Delivery, EveryKindOfWaitFindsTheMessagesThere) {
  const CollectedMessages messages(stream());
  const Buffer<u32> x = stream().upload({0U});
  const Stream other = device().new_stream();
  const std::function<void()> waits[] = {
      [&] { stream().sync(); }, [&] { (void)stream().read(x); }, [&] { (void)stream().read_value(x); },
      [&] { (void)stream().read_async(x).get(); },
      [&] { EXPECT_TRUE(stream().read_async(x).wait_for(std::chrono::hours(1))); }, [&] { (void)other.read(x); },
      // This settles the launch, so the read has nothing left to follow.
      [&] {
        for (int turn = 0; turn < 100; ++turn) (void)device().memory_stats();
        (void)other.read(x);
      },
      [&] {
        const auto done = std::make_shared<std::promise<void>>();
        other.read_async(x).on_complete([done](const Future<u32>&) { done->set_value(); });
        done->get_future().wait();
      }};
  u32 count = 0;
  for (const auto& wait : waits) {
    stream().launch(count_aloud, threads(1), x, 0);
    wait();
    EXPECT_THAT(messages.take(), ElementsAre(std::to_string(count++)));
  }
  EXPECT_THAT(messages.after_sync(), IsEmpty());
}

TEST_P(Delivery, StreamsThatShareAQueueKeepTheirOwnSinks) {
  std::vector<Stream> streams;
  std::vector<CollectedMessages> messages;
  for (u32 index = 0; index < 9; ++index) {
    messages.emplace_back(streams.emplace_back(device().new_stream()));
    streams.back().launch(say, threads(1), index);
  }
  for (u32 index = 9; index-- > 0;) EXPECT_THAT(messages[index].after_sync(), ElementsAre(std::to_string(index)));
}

TEST_P(Delivery, ALaunchKeepsTheSinkThatItWasIssuedWith) {
  const CollectedMessages first(stream());
  stream().launch(say, threads(1), 1);
  const CollectedMessages second(stream());
  stream().launch(say, threads(1), 2);
  stream().on_message(nullptr);
  stream().launch(say, threads(1), 3);
  testing::internal::CaptureStdout();
  stream().sync();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "3\n");
  EXPECT_THAT(first.take(), ElementsAre("1"));
  EXPECT_THAT(second.take(), ElementsAre("2"));
}

TEST_P(Delivery, ThousandsOfSmallLaunchesNeitherWaitNorLoseAMessage) {
  const WatchedDevice watched(GetParam(), {.message_buffer_bytes = 16});
  const Stream own = watched.device.new_stream();
  const CollectedMessages messages(own);
  for (u32 number = 0; number < 2000; ++number) own.launch(say, threads(1), number);
  EXPECT_EQ(watched->waits, 0);
  EXPECT_EQ(messages.after_sync(), numbers(2000));
}

TEST_P(Delivery, LaunchesThatNeedWholeBuffersHoldBoundedMemory) {
  const WatchedDevice watched(GetParam());
  const Stream own = watched.device.new_stream();
  const CollectedMessages messages(own);
  for (u32 number = 0; number < 500; ++number) own.launch(say_range, threads(1), number, number + 1);
  EXPECT_LT(watched->host_bytes, u64{200} << 20U);
  EXPECT_EQ(messages.after_sync(), numbers(500));
}

TEST_P(Delivery, TwoThreadsThatWaitAtOnceBothSeeAllInOrder) {
  Texts texts;
  std::atomic<u32> arrived{0};
  stream().on_message([&](const Message& message) {
    std::this_thread::yield();
    texts.push_back(message.text);
    ++arrived;
  });
  for (u32 end = 10; end <= 200; end += 10) {
    for (u32 number = end - 10; number < end; ++number) stream().launch(say, threads(1), number);
    const auto wait = [&] {
      stream().sync();
      EXPECT_EQ(arrived, end);
    };
    const std::jthread other(wait);
    wait();
  }
  EXPECT_EQ(texts, numbers(200));
}

TEST_P(Delivery, ASinkMayUseTheLibrary) {
  const Buffer<u32> x = stream().upload({41U});
  Texts texts;
  stream().on_message([&](const Message& message) {
    texts.push_back(message.text);
    EXPECT_EQ(stream().read_value(x), 41);
    if (message.text == "0") stream().launch(say, threads(1), 2);
    if (message.text == "1") stream().on_message(nullptr);
    stream().sync();
  });
  stream().launch(say_range, threads(1), 0, 2);
  stream().sync();
  EXPECT_EQ(texts, numbers(3));
}

TEST_P(Delivery, ASinksDestructorMayUseTheLibrary) {
  bool has_ended = false;
  std::shared_ptr<void> guard(nullptr, [&](void*) { has_ended = stream().read_value(stream().upload({true})); });
  stream().on_message([held = std::move(guard)](const Message&) {});
  stream().launch(say_range, threads(1), 0, 0);
  stream().on_message(nullptr);
  stream().sync();
  EXPECT_TRUE(has_ended);
}

TEST_P(Delivery, WhatASinkThrowsGoesToItsOwnStreamsSyncAndLosesNothing) {
  Texts texts;
  stream().on_message([&](const Message& message) {
    texts.push_back(message.text);
    throw std::out_of_range("a sink's own");
  });
  const Buffer<u32> x = stream().upload({0U});
  for (int turn = 0; turn < 3; ++turn) stream().launch(count_aloud, threads(1), x, 0);
  EXPECT_EQ(device().new_stream().read_value(x), 3);
  EXPECT_EQ(texts, numbers(3));
  EXPECT_THROW(stream().sync(), std::out_of_range);
  stream().sync();
}

TEST_P(Delivery, ALaunchThatFailsStillPrintsButOneThatUsesItsOutputDoesNot) {
  const CollectedMessages messages(stream());
  const Buffer<u32> x = stream().upload({7U});
  stream().launch(count_aloud, threads(1), x, 1);
  stream().launch(count_aloud, threads(1), x, 0);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"element 1"}, [&] { stream().sync(); }));
  EXPECT_THAT(messages.take(), ElementsAre("0"));
}

TEST_P(Delivery, AReplaysIndependentLaunchesAndLoopsPrintInOrderToTheStreamThatReplays) {
  const Stream other = device().new_stream();
  const CollectedMessages own(stream());
  const CollectedMessages others(other);
  const Buffer<u32> x = stream().upload({40U});
  {
    const auto speech = record(device(), [&](Stream& s, Buffer<u32> counter, Scalar<u32> turns) {
      s.launch(say_range, threads(1), 0, 30);
      for (u32 number = 30; number < 40; ++number) s.launch(say, threads(1), number);
      s.repeat(turns, [&] { s.launch(count_aloud, threads(1), counter, 0); });
      s.launch(say, threads(1), turns + 40U);
    });
    stream().replay(speech, x, 20);
    other.replay(speech, other.upload({40U}), 0);
  }
  EXPECT_EQ(own.after_sync(), numbers(61));
  EXPECT_EQ(others.after_sync(), numbers(41));
}

TEST_P(Delivery, AWindowPrintsAtEachReplayAndNotWhileItIsRecorded) {
  const CollectedMessages messages(stream());
  const Buffer<u32> x = stream().upload({0U});
  stream().prepare_capture();
  stream().begin_capture();
  stream().repeat(3, [&] { stream().launch(count_aloud, threads(1), x, 0); });
  const Recording<> window = stream().end_capture();
  EXPECT_THAT(messages.after_sync(), IsEmpty());
  for (int turn = 0; turn < 100; ++turn) stream().replay(window);
  EXPECT_EQ(messages.after_sync(), numbers(300));
}

TEST_P(Delivery, NothingArrivesOnceCloseHasReturned) {
  const WatchedDevice watched(GetParam());
  const Stream own = watched.device.new_stream();
  const CollectedMessages messages(own);
  watched->is_stalled = true;
  own.launch(say, threads(1), 1);
  watched.device.close();
  watched->is_stalled = false;
  EXPECT_TRUE(fails_with(ErrorCode::disposed, {}, [&] { own.sync(); }));
  watched.device.close();
  EXPECT_THAT(messages.take(), IsEmpty());
}

TEST_P(Delivery, ABufferSizeOutOfRangeIsRefused) {
  for (const u64 bytes : {u64{0}, (u64{1} << 30U) + 1}) {
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"message_buffer_bytes"},
                           [&] { Device::open(GetParam(), {.message_buffer_bytes = bytes}); }));
  }
}

}  // namespace
}  // namespace reprise::test
