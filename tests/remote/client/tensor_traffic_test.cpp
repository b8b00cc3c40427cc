// What a loop of tensor ops sends. Tensors know nothing of servers: they replay recordings, which travel as ids.

#include <gmock/gmock.h>
#include <reprise/tensor.hpp>

#include "remote/client/delaying_proxy.hpp"
#include "support/device_test.hpp"
#include "support/loopback_server.hpp"

namespace reprise::test {
namespace {

constexpr i64 kWidth = 16;
constexpr i32 kRows = 200;

/// Each turn takes a new window of a table through `ops` ops with two new scalars, and adds it to a state.
class Loop {
 public:
  Loop(const Device& device, i32 ops)
      : stream_(device.new_stream()), ops_(ops), table_(arange(stream_, kRows)), state_(full(stream_, {kWidth}, 0)) {
    EXPECT_EQ(sum(table_).item<i64>(), kRows * (kRows - 1) / 2);
  }

  void turn() {
    const i32 gain = 1000 + turn_;
    const i32 mask = 5000 + 3 * turn_;
    const i64 first = 3 + turn_++;
    Tensor x = table_.slice(0, {first, first + kWidth});
    auto element = static_cast<i32>(first);
    for (i32 op = 0; op < ops_; op += 2) {
      x = (x + gain) ^ mask;
      element = (element + gain) ^ mask;
    }
    state_ = state_ + x;
    expected_ += element;
  }
  void flush() const { stream_.flush(); }
  void check() const { EXPECT_EQ(state_.to_vector<i32>().front(), expected_); }

 private:
  Stream stream_;
  i32 ops_;
  Tensor table_;
  Tensor state_;
  i32 turn_ = 0;
  i32 expected_ = 0;
};

class TensorTraffic : public testing::Test {
 protected:
  const ScratchFolder folder;
  const DeviceOptions options{.token = "a token that only this test's server has"};
  const LoopbackServer server{{"--device", "reference", "--token-file", folder.write("token", options.token)}};
};

TEST_F(TensorTraffic, FromItsSecondTurnALoopSendsOnlyItsBoundaryInOneRoundTrip) {
  const auto most_bytes_of_later_turns = [&](i32 ops) {
    const Device device = Device::open(server.url(), options);
    Loop loop(device, ops);
    std::vector<u64> bytes;
    for (int turn = 0; turn < 6; ++turn) {
      const DeviceStats before = device.stats();
      loop.turn();
      loop.check();
      bytes.push_back(device.stats().bytes_sent - before.bytes_sent);
      EXPECT_EQ(device.stats().round_trips - before.round_trips, 1);
    }
    device.close();
    const u64 most = *std::max_element(bytes.begin() + 1, bytes.end());
    EXPECT_LT(most, bytes.front() / 20) << testing::PrintToString(bytes);
    RecordProperty("bytes_with_" + std::to_string(ops) + "_ops", testing::PrintToString(bytes));
    return most;
  };
  const u64 with_500 = most_bytes_of_later_turns(500);
  EXPECT_LT(with_500, 512);
  EXPECT_LE(most_bytes_of_later_turns(5000), with_500);
}

TEST_F(TensorTraffic, AHundredTurnsWithoutReadsCostOneRoundTrip) {
  DelayingProxy proxy(server.url(), std::chrono::milliseconds(20));
  const Device device = Device::open(proxy.url(), options);
  Loop loop(device, 500);
  const u64 round_trips = device.stats().round_trips;
  // With no answer at all, any wait would end in `device_lost`.
  proxy.holds_replies = true;
  for (int turn = 0; turn < 100; ++turn) {
    loop.turn();
    loop.flush();
  }
  proxy.holds_replies = false;
  loop.check();
  EXPECT_EQ(device.stats().round_trips - round_trips, 1);
  device.close();
}

}  // namespace
}  // namespace reprise::test
