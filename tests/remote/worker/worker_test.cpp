// What a worker does with messages that the library's own client would never send.

#include <random>

#include "conformance/runtime/sample_kernels.hpp"
#include "ir/kernel_state.hpp"
#include "remote/codec/kernel_codec.hpp"
#include "remote/codec/recording_codec.hpp"
#include "remote/protocol.hpp"
#include "remote/worker/worker_thread.hpp"
#include "runtime/recording/recording_state.hpp"

namespace reprise::test {
namespace {

namespace protocol = detail::protocol;
using detail::remote::Builder;
using detail::remote::Bytes;
using detail::remote::place_of;
using detail::remote::WorkerLimits;
using protocol::Range;
using testing::HasSubstr;

constexpr u64 kFirst = place_of(1);
constexpr u64 kFirstBytes = 1024;

/// Speaks the protocol by hand, an action to a message. It starts with allocation 1, of `kFirstBytes`.
class RawClient {
 public:
  struct Answers {
    std::vector<Error> failures;
    std::vector<std::byte> data;
  };

  explicit RawClient(const WorkerLimits& limits = {}, const std::string& device = "reference")
      : worker(limits, device), connection_(worker.take_connection()) {
    send([](Builder& b) { return protocol::CreateOpen(b, false, false, false, 1024); });
    EXPECT_NE(detail::remote::verified_reply(connection_->receive().message).answer_as_Opened(), nullptr);
    allocate(1, kFirstBytes);
  }

  template <class Make>
  void send(const Make& make, Bytes payload = {}) {
    Builder builder;
    [&]<class Table>(flatbuffers::Offset<Table> table) {
      const std::vector types{protocol::ActionTraits<Table>::enum_value};
      const std::vector actions{table.Union()};
      builder.Finish(protocol::CreateBatchDirect(builder, &types, &actions));
    }(make(builder));
    send_bytes(detail::remote::bytes_of(builder), payload);
  }
  void send_bytes(Bytes message, Bytes payload = {}) { connection_->send(message, payload); }

  void allocate(u32 handle, u64 size_bytes) {
    send([&](Builder& b) { return protocol::CreateAllocate(b, handle, size_bytes); });
  }
  void free(u32 handle) {
    send([&](Builder& b) { return protocol::CreateFree(b, handle); });
  }
  void read(const Range& from, u8 queue = 0) {
    send([&](Builder& b) { return protocol::CreateRead(b, queue, &from); });
  }
  void define(u32 id, u32 word_count, Bytes kernel) {
    send([&](Builder& b) { return protocol::CreateDefineKernel(b, id, word_count, kernel.size()); }, kernel);
  }
  void define(u32 id, u32 word_count, const AnyKernel& kernel) {
    define(id, word_count, detail::remote::encode_kernel(detail::Handles::state(kernel)->ir));
  }
  void define(u32 id, u32 word_count, Bytes recording, const std::vector<u32>& kernels,
              const std::vector<Range>& fixed) {
    send(
        [&](Builder& b) {
          return protocol::CreateDefineRecordingDirect(b, id, word_count, recording.size(), &kernels, &fixed);
        },
        recording);
  }
  void run(u32 id, const std::vector<u64>& words, u8 queue = 0) {
    std::vector<u16> positions;
    while (positions.size() < words.size()) positions.push_back(static_cast<u16>(positions.size()));
    send([&](Builder& b) { return protocol::CreateRunDirect(b, queue, id, &positions, &words); });
  }

  /// Signals, and gathers what comes before the answer.
  Answers settle(u8 queue = 0) {
    send([&](Builder& b) { return protocol::CreateSignal(b, queue); });
    for (Answers answers;;) {
      const detail::remote::Frame frame = connection_->receive();
      const protocol::Reply& reply = detail::remote::verified_reply(frame.message);
      if (reply.answer_as_Reached() != nullptr) return answers;
      if (const auto* failed = reply.answer_as_Failed()) {
        answers.failures.push_back(detail::remote::read_error(*failed->error()));
      }
      answers.data.resize(answers.data.size() + frame.payload_bytes);
      connection_->read_payload(std::span(answers.data).last(frame.payload_bytes));
    }
  }

  WorkerThread worker;

 private:
  std::unique_ptr<detail::remote::Connection> connection_;
};

/// `misbehave` ends the connection, and both sides know why.
testing::AssertionResult is_cut_off(std::string_view reason, detail::FunctionRef<void(RawClient&)> misbehave) {
  RawClient client({.cache_bytes = 100'000});
  const testing::AssertionResult is_lost = fails_with(ErrorCode::device_lost, {}, [&] {
    misbehave(client);
    client.settle();
  });
  if (!is_lost) return is_lost;
  const std::string said = client.worker.wait_for_end();
  if (said.find(reason) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the worker said: " << said;
}

// The words of `increment` on one thread.
std::vector<u64> increment_words(u64 place, u64 count) { return {0, 1, 1, 1, 0, place, count}; }

// Two launches through a temporary, with the words: arena, its size, x, its count.
detail::remote::EncodedRecording recording_with_a_temporary() {
  const auto step = record(Device::open("reference"), [](Stream& s, Buffer<u32> x) {
    const Buffer<u32> between = s.alloc<u32>(x.extent());
    s.launch(add, threads(x.extent()), x, between, 1);
    s.launch(add, threads(x.extent()), between, x, 1);
  });
  return detail::remote::encode_recording(step.parameters(), detail::Handles::state(step)->commands());
}

void define_recording(RawClient& client, const std::vector<Range>& fixed = {}) {
  client.define(1, 10, add);
  client.define(2, 4, recording_with_a_temporary().bytes, {1}, fixed);
}

TEST(Worker, AHandleThatNamesNothingEndsTheConnection) {
  EXPECT_TRUE(is_cut_off("names nothing", [](RawClient& c) { c.read({place_of(2), 4}); }));
  EXPECT_TRUE(is_cut_off("names nothing", [](RawClient& c) {
    c.free(1);
    c.free(1);
  }));
  EXPECT_TRUE(is_cut_off("in use already", [](RawClient& c) { c.allocate(1, 256); }));
  EXPECT_TRUE(is_cut_off("out of range", [](RawClient& c) { c.allocate(0, 256); }));
  EXPECT_TRUE(is_cut_off("no kernel or recording", [](RawClient& c) { c.run(7, {}); }));
  EXPECT_TRUE(is_cut_off("a queue that there is not", [](RawClient& c) { c.read({kFirst, 4}, 4); }));
}

TEST(Worker, OneClientCannotNameAnothersMemory) {
  RawClient owner;
  owner.allocate(2, 256);
  owner.settle();
  EXPECT_TRUE(is_cut_off("names nothing", [](RawClient& c) { c.read({place_of(2), 4}); }));
  owner.read({place_of(2), 4});
  EXPECT_EQ(owner.settle().data.size(), 4);
}

TEST(Worker, ARangePastItsAllocationEndsTheConnection) {
  constexpr std::string_view kPast = "passes its allocation's end";
  EXPECT_TRUE(is_cut_off(kPast, [](RawClient& c) { c.read({kFirst + kFirstBytes - 3, 4}); }));
  EXPECT_TRUE(is_cut_off(kPast, [](RawClient& c) {
    const Range to(kFirst + kFirstBytes, 1);
    c.send([&](Builder& b) { return protocol::CreateWrite(b, 0, &to); }, std::as_bytes(std::span("")));
  }));
  EXPECT_TRUE(is_cut_off(kPast, [](RawClient& c) {
    const Range from(kFirst + 8, ~u64{0} - 7);
    c.send([&](Builder& b) { return protocol::CreateCopy(b, 0, &from, kFirst); });
  }));
  // The last would wrap to no bytes at all.
  for (const u64 count : {kFirstBytes / 4 + 1, u64{1} << 62U}) {
    EXPECT_TRUE(is_cut_off(kPast, [&](RawClient& c) {
      c.define(1, 7, increment);
      c.run(1, increment_words(kFirst, count));
    }));
  }
  EXPECT_TRUE(is_cut_off(kPast, [](RawClient& c) {
    c.define(1, 7, increment);
    c.run(1, {0, 1, 1, 1, kFirst + kFirstBytes, kFirst, 1});
  }));
  EXPECT_TRUE(is_cut_off(kPast, [](RawClient& c) { define_recording(c, {{kFirst, kFirstBytes + 1}}); }));
}

TEST(Worker, WordsThatDoNotFitTheirKernelEndTheConnection) {
  const auto launches = [](u32 word_count, const std::vector<u64>& words) {
    return [=](RawClient& c) {
      c.define(1, word_count, increment);
      c.run(1, words);
    };
  };
  EXPECT_TRUE(is_cut_off("not aligned", launches(7, increment_words(kFirst + 2, 1))));
  EXPECT_TRUE(is_cut_off("not those of its parameters", launches(6, {0, 1, 1, 1, 0, kFirst})));
  EXPECT_TRUE(is_cut_off("a word that there is not", launches(6, increment_words(kFirst, 1))));
  EXPECT_TRUE(is_cut_off("unknown unit", launches(7, {9, 1, 1, 1, 0, kFirst, 1})));
}

TEST(Worker, TheCacheHoldsNoMoreThanWasGranted) {
  EXPECT_TRUE(is_cut_off("pass the cache", [](RawClient& c) { c.define(1, 7, std::vector<std::byte>(100'000)); }));
  EXPECT_TRUE(is_cut_off("pass the cache", [](RawClient& c) { c.define(1, 20'000, increment); }));
  EXPECT_TRUE(is_cut_off("a kernel that a recording uses", [](RawClient& c) {
    define_recording(c);
    c.send([](Builder& b) { return protocol::CreateEvict(b, 1); });
  }));
}

TEST(Worker, MemoryThatAPlanTakesToLieApartMustDoSo) {
  EXPECT_TRUE(is_cut_off("fixed buffers overlap",
                         [](RawClient& c) { define_recording(c, {{kFirst, 512}, {kFirst + 256, 4}}); }));
  EXPECT_TRUE(is_cut_off("overlaps a buffer", [](RawClient& c) {
    define_recording(c);
    c.run(2, {kFirst, 512, kFirst + 256, 4});
  }));
}

TEST(Worker, AReplayWhoseArenaIsTooSmallGetsOneOfItsOwn) {
  RawClient client;
  define_recording(client);
  client.run(2, {kFirst + 512, 4, kFirst, 100});
  client.read({kFirst + 396, 4});
  client.read({kFirst + 512, 512});
  std::vector<std::byte> expected(516);
  expected[0] = std::byte{2};
  EXPECT_EQ(client.settle().data, expected);
}

TEST(Worker, AQueueCannotWaitForASignalThatNeverCame) {
  EXPECT_TRUE(is_cut_off("not signalled",
                         [](RawClient& c) { c.send([](Builder& b) { return protocol::CreateFollow(b, 0, 1, 1); }); }));
}

TEST(Worker, BytesThatAreNoMessageEndTheConnection) {
  std::mt19937 random(1);
  for (const std::size_t size : {1, 8, 64, 4096}) {
    std::vector<std::byte> noise(size);
    for (std::byte& each : noise) each = static_cast<std::byte>(random());
    EXPECT_TRUE(is_cut_off("malformed", [&](RawClient& c) { c.send_bytes(noise); }));
  }
  EXPECT_TRUE(
      is_cut_off("out of place", [](RawClient& c) { c.send([](Builder& b) { return protocol::CreateOpen(b); }); }));
}

TEST(Worker, ABadKernelOrGridFailsItsCommandAndNothingElse) {
  RawClient client;
  client.define(1, 7, std::vector<std::byte>(64, std::byte{0xff}));
  client.run(1, increment_words(kFirst, 1));
  client.define(2, 7, increment);
  client.run(2, {0, u64{1} << 60U, 1, 1, 0, kFirst, 1});
  client.run(2, increment_words(kFirst, 1));
  client.read({kFirst, 1});
  const RawClient::Answers answers = client.settle();
  ASSERT_EQ(answers.failures.size(), 2);
  EXPECT_EQ(answers.failures[0].code(), ErrorCode::invalid_argument);
  EXPECT_EQ(answers.failures[1].code(), ErrorCode::too_large);
  EXPECT_THAT(answers.data, ElementsAre(std::byte{1}));
}

TEST(Worker, MemoryPastTheLimitFailsItsCommandsUntilThereIsRoom) {
  RawClient client({.memory_limit_bytes = 4096});
  client.allocate(2, 4096);
  client.read({place_of(2), 4});
  const RawClient::Answers refused = client.settle();
  ASSERT_EQ(refused.failures.size(), 1);
  EXPECT_EQ(refused.failures[0].code(), ErrorCode::out_of_memory);
  client.free(1);
  client.read({place_of(2), 4});
  EXPECT_EQ(client.settle().data.size(), 4);
}

TEST(Worker, MemoryThatIsFreedInUseOutlivesItsCommands) {
  RawClient client({.max_queued_commands = 2});
  client.define(1, 7, increment);
  for (int turn = 0; turn < 50; ++turn) {
    client.allocate(2, 4096);
    client.run(1, {0, 1024, 1, 1, 0, place_of(2), 1024});
    client.read({place_of(2) + 4092, 1});
    client.free(2);
  }
  EXPECT_EQ(client.settle().data, std::vector(50, std::byte{1}));
}

REPRISE_CONFORMANCE_SUITE(Workers);

TEST_P(Workers, NewMemoryReadsAsZerosOnEveryQueue) {
  // Sizes that a driver serves from what was freed before, with an odd end.
  for (const u64 size_bytes : {u64{4096}, (u64{3} << 20U) + 256}) {
    RawClient client({}, GetParam());
    const std::vector ones(size_bytes, std::byte{0xff});
    const Range all(place_of(2), size_bytes);
    for (u8 queue = 0; queue < 3; ++queue) {
      client.allocate(2, size_bytes);
      const Range start(place_of(2), 1);
      client.send([&](Builder& b) { return protocol::CreateCopy(b, 3, &start, kFirst); });
      client.read(all, queue);
      EXPECT_TRUE(client.settle(queue).data == std::vector(size_bytes, std::byte{0}));
      client.settle(3);
      client.send([&](Builder& b) { return protocol::CreateWrite(b, queue, &all); }, ones);
      client.settle(queue);
      client.free(2);
    }
  }
}

TEST_P(Workers, BoundsAreCheckedWhateverAKernelAsks) {
  const Kernel reckless{"reckless", [](Span<u32> x, Val<u32> index) { x[index] = 1; }, {.bounds = Bounds::off}};
  WorkerThread worker({}, GetParam());
  const Stream s = worker.open().new_stream();
  const Buffer<u32> x = s.upload({0U, 0U});
  s.launch(reckless, threads(1), x.slice(0, 1), 1);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"reckless", "element 1"}, [&] { s.sync(); }));
  EXPECT_EQ(s.read_value(x, 1), 0);
  const auto step = record(s.device(), [&](Stream& r) { r.launch(reckless, threads(1), x.slice(1, 1), 1 << 30); });
  s.replay(step);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"reckless"}, [&] { s.sync(); }));
}

TEST(Worker, ATrustedClientsKernelRunsWithoutBounds) {
  const Kernel reckless{"reckless", [](Span<u32> x, Val<u32> index) { x[index] = 1; }, {.bounds = Bounds::off}};
  const auto source_with = [&](bool is_trusted) {
    WorkerThread worker({.trusts_client = is_trusted});
    return reckless.source(worker.open());
  };
  EXPECT_THAT(source_with(true), HasSubstr("bounds(off)"));
  EXPECT_THAT(source_with(false), HasSubstr("bounds(on)"));
}

TEST(Worker, ItsClockRunsOnlyWhileThereIsWork) {
  const Kernel spin{"spin", [](Span<u32> x) { while_([&] { return atomic_load(x[0]) == 0U; }, [] { fence(); }); }};
  const Kernel release{"release", [](Span<u32> x) { atomic_add(x[0], 1U); }};
  RawClient client;
  client.define(1, 7, increment);
  client.run(1, increment_words(kFirst + 4, 1));
  client.settle();
  EXPECT_EQ(client.worker.clock.elapsed().count(), 0);

  // No signal follows it, and another queue's commands keep ending.
  client.define(2, 7, spin);
  client.run(2, increment_words(kFirst, 1));
  while (client.worker.clock.elapsed() < std::chrono::milliseconds(30)) {
    client.read({kFirst + 4, 4}, 1);
    client.settle(1);
  }
  client.define(3, 7, release);
  client.run(3, increment_words(kFirst, 1), 1);
  client.settle(1);
  client.settle();
  EXPECT_EQ(client.worker.clock.elapsed().count(), 0);
}

}  // namespace
}  // namespace reprise::test
