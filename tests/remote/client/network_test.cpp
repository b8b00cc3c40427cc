// A client of a real server on loopback: what it waits for, and what becomes of it when the server fails.

#include <csignal>
#include <cstdlib>
#include <thread>

#include "conformance/runtime/sample_kernels.hpp"
#include "remote/client/delaying_proxy.hpp"
#include "support/loopback_server.hpp"

namespace reprise::test {
namespace {

using namespace std::chrono_literals;
using Out = Buffer<u32>;

const Kernel endless{"endless", [](Span<u32> x) { while_([&] { return x[0] == 0U; }, [&] { x[1] += 1; }); }};

class Network : public testing::Test {
 protected:
  // A client finds a token by its server's port, which a proxy does not have.
  const ScratchFolder folder;
  const DeviceOptions options{.token = "a token that only this test's server has"};
  LoopbackServer server{{"--device", "reference", "--token-file", folder.write("token", options.token)}};
};

TEST_F(Network, EveryNameOfADeviceGivesOneConnection) {
  const Device device = Device::open(server.url(), options);
  EXPECT_EQ(device.info().name, server.url() + "/reference");
  EXPECT_EQ(Device::open(server.url(), options), device);
  EXPECT_EQ(Device::open(device.info().name, options), device);
  EXPECT_EQ(server.workers().size(), 1);
  device.close();
}

TEST_F(Network, TurnsWithoutReadsCostOneRoundTripTogether) {
  DelayingProxy proxy(server.url(), 20ms);
  const Device device = Device::open(proxy.url(), options);
  const Stream stream = device.new_stream();
  // With no answer at all, any wait would end in `device_lost`.
  proxy.holds_replies = true;
  const auto start = std::chrono::steady_clock::now();
  const auto step = record(device, [](Stream& s, Buffer<const u32> in, Out out, Scalar<u32> amount) {
    const Out between = s.alloc<u32>(in.extent());
    s.launch(add, threads(in.extent()), in, between, amount);
    s.launch(add, threads(in.extent()), between, out, 1);
  });
  Out x = stream.upload(Values(4, 0));
  for (u32 turn = 0; turn < 100; ++turn) {
    const Out next = stream.alloc<u32>(4);
    stream.replay(step, x, next, turn);
    stream.launch(sum, threads(4), next, stream.upload(Values(4, 1)), next);
    stream.flush();
    x = next;
  }
  proxy.holds_replies = false;
  EXPECT_THAT(stream.read(x), Each(99 * 100 / 2 + 200));
  EXPECT_EQ(device.stats().round_trips, 1);
  RecordProperty("milliseconds", std::to_string((std::chrono::steady_clock::now() - start) / 1ms));
  device.close();
}

TEST_F(Network, TheStatisticsAgreeWithTheWire) {
  const DelayingProxy proxy(server.url(), 0ms);
  const Device device = Device::open(proxy.url(), options);
  const Stream stream = device.new_stream();
  for (u32 turn = 0; turn < 10; ++turn) EXPECT_EQ(stream.read_value(stream.upload(Values(10'000, turn))), turn);
  EXPECT_EQ(device.stats().round_trips, 10);
  // Only the handshake and heartbeats are not counted.
  EXPECT_NEAR(static_cast<f64>(proxy.bytes_from_client), static_cast<f64>(device.stats().bytes_sent), 1000);
  EXPECT_GT(device.stats().bytes_sent, 400'000);
  device.close();
}

TEST_F(Network, AWriteToAServerThatIsNotReadingHoldsBoundedMemoryAndThenGoesOn) {
  const Device device = Device::open(server.url(), options);
  const Stream stream = device.new_stream();
  const Values values = counting(u64{1} << 20U);
  const Out x = stream.alloc<u32>(values.size());
  const pid_t worker = server.workers().at(0);
  ASSERT_EQ(kill(worker, SIGSTOP), 0);
  std::atomic<u32> writes{0};
  std::jthread writer([&] {
    for (; writes < 30; ++writes) stream.write(x, values);
  });
  while (device.stats().round_trips == 0) std::this_thread::sleep_for(1ms);
  EXPECT_LE(writes, 8);
  ASSERT_EQ(kill(worker, SIGCONT), 0);
  writer.join();
  EXPECT_TRUE(stream.read(x) == values);
  device.close();
}

TEST_F(Network, ALongKernelIsNoLossAndHoldsUpNoOtherStream) {
  const Device device = Device::open(server.url(), {.token = options.token, .server_timeout = 1s});
  const Stream busy = device.new_stream();
  const Stream other = device.new_stream();
  const Out x = busy.upload({0U, 0U});
  const Out beside = other.upload({7U});
  busy.launch(endless, threads(1), x);
  const Future<u32> never = busy.read_async(x);
  EXPECT_FALSE(never.wait_for(1500ms));
  EXPECT_EQ(other.read_value(beside), 7);

  ASSERT_EQ(kill(server.workers().at(0), SIGKILL), 0);
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {server.url()}, [&] { (void)never.get(); }));
}

TEST_F(Network, ASilentServerIsLostAndOpeningAgainConnectsAgain) {
  const DeviceOptions impatient{.token = options.token, .server_timeout = 1s};
  const Device device = Device::open(server.url(), impatient);
  const Stream stream = device.new_stream();
  const pid_t worker = server.workers().at(0);
  ASSERT_EQ(kill(worker, SIGSTOP), 0);
  // More than the sockets hold, so a send is waiting too.
  EXPECT_TRUE(
      fails_with(ErrorCode::device_lost, {"silent for 1 s"}, [&] { (void)stream.upload(Values(u64{16} << 20U)); }));
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {}, [&] { stream.sync(); }));
  ASSERT_EQ(kill(worker, SIGKILL), 0);

  const Device fresh = Device::open(server.url(), impatient);
  EXPECT_NE(fresh, device);
  EXPECT_EQ(fresh.stream().read_value(fresh.stream().upload({3U})), 3);
  fresh.close();
}

TEST(RemoteCommand, PageRankEqualsTheLocalResult) {
  const ScratchFolder folder;
  std::string arcs;
  for (u32 arc = 0; arc < 300; ++arc) arcs += std::to_string(arc % 97) + " " + std::to_string(arc * arc % 89) + "\n";
  const std::string graph = folder.write("graph.txt", arcs);
  const auto ranks_on = [&](const std::string& device) {
    const std::string command = "'" + command_path() + "' graph pagerank '" + graph + "' --device " + device +
                                " --output '" + folder.write("ranks.csv", "") + "' >/dev/null 2>&1";
    EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor): every word is the test's own
    return folder.read("ranks.csv");
  };
  const LoopbackServer server({"--device", "reference"});
  const std::string local = ranks_on("reference");
  EXPECT_GT(std::ranges::count(local, '\n'), 96);
  EXPECT_EQ(ranks_on(server.url()), local);
}

}  // namespace
}  // namespace reprise::test
