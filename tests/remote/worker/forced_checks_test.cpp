// Replays of a stranger's kernels that ask for no bounds checks: they lose those only while they are proved not to need
// them.

#include <gmock/gmock.h>

#include "conformance/runtime/watched_device.hpp"
#include "ir/kernel_state.hpp"
#include "remote/codec/recording_codec.hpp"
#include "remote/worker/definitions.hpp"
#include "remote/worker/worker_thread.hpp"
#include "support/device_test.hpp"

namespace reprise::test {
namespace {

namespace protocol = detail::protocol;
namespace remote = detail::remote;
using detail::Handles;
using testing::HasSubstr;

constexpr u32 kLinks = 8;

const Kernel reckless{
    "reckless", [](Span<u32> x, Val<u32> first) { x[first + global_id()] += 1U; }, {.bounds = Bounds::off}};
const Kernel wide{"wide", [](Span<u32> x) { x.store_wide(0, x.load_wide<4>(0)); }, {.bounds = Bounds::off}};

auto chain_of(const Device& device, const AnyKernel& kernel) {
  return record(device, [&](Stream& s, Buffer<u32> x, Scalar<u32> first, Scalar<u32> count) {
    const std::vector<Argument> arguments{x, first};
    for (u32 link = 0; link < kLinks; ++link) s.launch(kernel, threads(count), arguments);
  });
}

std::vector<std::byte> encoded(const AnyKernel& kernel) { return remote::encode_kernel(Handles::state(kernel)->ir); }

REPRISE_CONFORMANCE_SUITE(ForcedChecks);

TEST_P(ForcedChecks, AnyWordThatMovesSteadilyOutOfRangeFaultsAtThatReplay) {
  WorkerThread worker({}, GetParam());
  const Stream s = worker.open().new_stream();
  const auto chain = chain_of(s.device(), reckless);
  struct Motion {
    u32 first, count, size;
  };
  for (const Motion motion : {Motion{1, 0, 0}, Motion{0, 1, 0}, Motion{0, 0, 1}}) {
    const Buffer<u32> all = s.upload(std::vector<u32>(16));
    // Each of the three reaches the end at turn 6. Asked twice, it must not pass on the strength of the first time.
    for (const u32 turn : {0U, 1U, 2U, 3U, 4U, 5U, 6U, 7U, 7U}) {
      const u32 size = 8 - turn * motion.size;
      s.fill(all, 0U);
      s.replay(chain, all.slice(0, size), turn * motion.first, 2 + turn * motion.count);
      if (turn <= 6) {
        ASSERT_EQ(s.read_value(all, u64{turn} * motion.first), kLinks) << "turn " << turn;
        continue;
      }
      EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"reckless"}, [&] { s.sync(); }));
      EXPECT_EQ(s.read_value(all, size), 0);
    }
  }
}

TEST_P(ForcedChecks, AnAddressThatLosesItsAlignmentFaults) {
  WorkerThread worker({}, GetParam());
  const Stream s = worker.open().new_stream();
  const auto chain = record(s.device(), [&](Stream& r, Buffer<u32> x) {
    for (u32 link = 0; link < kLinks; ++link) r.launch(wide, threads(1), x);
  });
  const Buffer<u32> all = s.upload(std::vector<u32>(32));
  for (u32 turn = 0; turn < 4; ++turn) s.replay(chain, all.slice(4 * turn, 4));
  s.sync();
  s.replay(chain, all.slice(17, 4));
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"wide", "aligned"}, [&] { s.sync(); }));
}

/// The second replay compiles the plan without checks.
class SecondReplay : public testing::Test {
 protected:
  WatchedDevice watched{"cpu"};
  const detail::ScopedOptimising optimising{detail::Optimising::when_hot};
  const Stream stream = watched.device.new_stream();
};

TEST_F(SecondReplay, ExplainSaysThatChecksWereDroppedOrWhyNot) {
  const auto explained = [&](bool fails) {
    const AnyKernel forced = remote::decode_kernel(encoded(reckless), remote::Trust::none);
    const auto chain = chain_of(watched.device, forced);
    const Buffer<u32> x = stream.upload({0U});
    for (u32 turn = 0; turn < 3; ++turn) {
      watched->fails_compiles = fails && turn == 1;
      stream.replay(chain, x, 0, 1);
    }
    EXPECT_EQ(stream.read_value(x, 0), 3 * kLinks);
    return chain.explain();
  };
  EXPECT_THAT(explained(true), HasSubstr("checks are kept, since the plan without them failed: injected by the test"));
  EXPECT_THAT(explained(false), HasSubstr("8 launches run without bounds checks"));
}

TEST_F(SecondReplay, AWorkerTellsItsOperatorOnceThatItFailed) {
  std::vector<std::string> warnings;
  remote::LentMemory memory(*Handles::state(watched.device));
  remote::Definitions definitions(memory, remote::Trust::none, 1U << 20U,
                                  [&](const std::string& text) { warnings.push_back(text); });
  memory.allocate(1, 4);
  const auto [client, worker] = remote::Connection::pair({.peer = "the other end"});
  remote::Builder builder;
  const auto define = [&](auto table, remote::Bytes payload) {
    client->send({}, payload);
    worker->receive();
    definitions.define(*GetTemporaryPointer(builder, table), *worker);
  };
  const std::vector<std::byte> kernel = encoded(reckless);
  define(protocol::CreateDefineKernel(builder, 1, 0, kernel.size()), kernel);
  const auto chain = chain_of(watched.device, reckless);
  const auto commands = remote::encode_recording(chain.parameters(), Handles::state(chain)->commands()).bytes;
  const std::vector<u32> kernels{1};
  const std::vector<protocol::Range> fixed;
  define(protocol::CreateDefineRecordingDirect(builder, 2, 6, commands.size(), &kernels, &fixed), commands);
  Handles::state(watched.device)->scheduler.leave_order_and_marks_to_caller();

  const std::vector<u16> positions{2, 3, 5};
  const std::vector<u64> words{remote::place_of(1), 1, 1};
  const auto run = protocol::CreateRunDirect(builder, 0, 2, &positions, &words);
  for (u32 turn = 0; turn < 3; ++turn) {
    watched->fails_compiles = turn == 1;
    definitions.run(*GetTemporaryPointer(builder, run), stream);
  }
  stream.sync();
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("injected by the test")));
}

}  // namespace
}  // namespace reprise::test
