// How `reprise serve` starts, ends its workers and stops.

#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "conformance/runtime/sample_kernels.hpp"
#include "support/loopback_server.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const Kernel endless{"endless", [](Span<u32> x) { while_([&] { return x[0] == 0; }, [&] { x[1] += 1; }); }};

/// Options that differ give a connection of its own.
Stream connect(const LoopbackServer& server, u32 number = 0) {
  return Device::open(server.url(), {.staging_slots = 3 + number}).new_stream();
}

void expect_working(const Stream& stream) {
  const Buffer<u32> x = stream.upload({41U});
  stream.launch(increment, threads(1), x);
  EXPECT_EQ(stream.read_value(x), 42);
}

void start_endless(const Stream& stream) {
  stream.launch(endless, threads(1), stream.upload({0U, 0U}));
  stream.flush();
}

testing::AssertionResult is_lost(const Stream& stream, std::string_view reason) {
  return fails_with(ErrorCode::device_lost, {reason}, [&] { return stream.read(stream.upload({1U})); });
}

std::string refusal_of(const std::vector<std::string>& flags) {
  try {
    const LoopbackServer server(flags);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "it started";
}

TEST(Serve, RefusesBadSettingsBeforeItListens) {
  const ScratchFolder folder;
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"--listen", "0.0.0.0:0"}, "pass --cert and --key, or --no-tls"},
      {{"--listen", "7411"}, "HOST:PORT"},
      {{"--device", "abacus"}, "received \"abacus\""},
      {{"--device", "tcp://localhost:0"}, "a device of this machine"},
      {{"--cert", "c"}, "--key is required"},
      {{"--cert", folder.write("c", "text"), "--key", "k"}, "certificates in PEM"},
      {{"--token-file", folder.path() + "/missing"}, "No such file"},
      {{"--token-file", folder.write("empty", "\n")}, "found nothing"},
      {{"--token-file", folder.write("two", "one\ntwo\n")}, "several lines"},
      {{"--max-memory", "8"}, "at least 1M"},
      {{"--max-memory", "99999999999T"}, "512M or 8G"},
      {{"--deadline", "nan"}, "expected seconds"},
      {{"--max-connections", "0"}, "from 1 to"},
  };
  for (const auto& [flags, reason] : cases) {
    EXPECT_THAT(refusal_of(flags), testing::AllOf(HasSubstr("exited with 2"), HasSubstr(reason)));
  }
}

TEST(Serve, ListensBeyondLoopbackWithoutTlsWhenToldToAndStillWantsItsToken) {
  const ScratchFolder folder;
  const LoopbackServer server({"--listen", "0.0.0.0:0", "--no-tls", "--device", "reference", "--token-file",
                               folder.write("token", "sesame\n")});
  const std::string url = fmt::format("tcp://127.0.0.1:{}", server.port());
  expect_working(Device::open(url, {.token = "sesame"}).new_stream());
  EXPECT_TRUE(fails_with(ErrorCode::unauthorized, {"token"}, [&] { return Device::open(url, {.token = "barley"}); }));
}

TEST(Serve, APortInUseLeavesItsOwnerAndItsTokenAlone) {
  const LoopbackServer server({"--device", "reference"});
  EXPECT_THAT(refusal_of({"--listen", fmt::format("127.0.0.1:{}", server.port())}), HasSubstr("already in use"));
  expect_working(connect(server));
}

TEST(Serve, AWorkerHoldsNoSocketButItsClientsAndNoToken) {
  setenv("REPRISE_TOKEN", "in the environment", 1);
  const LoopbackServer server({"--device", "reference"});
  unsetenv("REPRISE_TOKEN");
  connect(server, 0);
  connect(server, 1);
  ASSERT_TRUE(server.logs("accepted", 2));
  const std::string process = fmt::format("/proc/{}", server.workers().at(1));
  int sockets = 0;
  for (const auto& entry : std::filesystem::directory_iterator(process + "/fd")) sockets += entry.is_socket() ? 1 : 0;
  EXPECT_EQ(sockets, 1);
  std::string environment;
  std::getline(std::ifstream(process + "/environ"), environment, '\xff');
  EXPECT_THAT(environment, testing::AllOf(Not(IsEmpty()), Not(HasSubstr("in the environment"))));
}

TEST(Serve, ItsTermsReachTheWorker) {
  const Kernel daring{"daring", [](Span<u32> out) { out[out.size()] = 1; }, {.bounds = Bounds::off}};
  const auto dare = [&](const Stream& stream) {
    stream.launch(daring, threads(1), stream.alloc<u32>(1));
    stream.sync();
  };
  const LoopbackServer wary({"--device", "reference"});
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"daring"}, [&] { dare(connect(wary)); }));

  const LoopbackServer trusting({"--device", "reference", "--trust-clients", "--max-memory", "96M"});
  EXPECT_NO_THROW(dare(connect(trusting)));
  EXPECT_EQ(connect(trusting).device().info().memory_bytes, 96U << 20U);
}

TEST(Serve, AWorkerThatDiesTakesOnlyItsOwnClient) {
  const LoopbackServer server({"--device", "reference"});
  const Stream victim = connect(server, 0);
  const Stream bystander = connect(server, 1);
  ASSERT_TRUE(server.logs("accepted", 2));
  kill(server.workers().at(0), SIGKILL);
  EXPECT_TRUE(is_lost(victim, server.url()));
  EXPECT_TRUE(server.logs("its worker died of signal 9"));
  expect_working(bystander);
  expect_working(connect(server, 0));
}

TEST(Serve, ALaunchPastTheDeadlineLosesItsDeviceAndAnIdleClientDoesNot) {
  const LoopbackServer server({"--device", "reference", "--deadline", "1"});
  const Stream bystander = connect(server, 1);
  expect_working(bystander);
  const Stream stuck = connect(server, 0);
  start_endless(stuck);
  EXPECT_TRUE(is_lost(stuck, "deadline of 1 s"));
  EXPECT_TRUE(server.logs(" ended: "));
  expect_working(bystander);
}

TEST(Serve, AWorkerThatHoldsTooMuchOfTheHostIsStopped) {
  const LoopbackServer server({"--device", "reference", "--max-host-memory", "64M"});
  const Stream stream = connect(server);
  const std::vector<u8> bytes(80U << 20U, 1);
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"67108864 bytes of host memory"}, [&] {
    const Buffer<u8> held = stream.upload(bytes);
    stream.sync();
    EXPECT_TRUE(server.logs(" ended: "));
    return stream.read_value(held);
  }));
}

TEST(Serve, AWorkerThatDoesNotStopWhenAskedIsKilled) {
  LoopbackServer server({"--device", "reference", "--drain-timeout", "0"});
  connect(server);
  ASSERT_TRUE(server.logs("accepted"));
  kill(server.workers().at(0), SIGSTOP);
  server.signal(SIGTERM);
  EXPECT_EQ(server.wait(), 0);
  EXPECT_THAT(server.log(), HasSubstr("died of signal 9"));
}

TEST(Serve, DrainingLetsClientsFinishAndNoneIn) {
  LoopbackServer server({"--device", "reference", "--drain-timeout", "3600"});
  const Stream stream = connect(server);
  ASSERT_TRUE(server.logs("accepted"));
  // As a service manager does.
  kill(server.workers().at(0), SIGTERM);
  server.signal(SIGTERM);
  ASSERT_TRUE(server.logs("draining"));
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, {"refused"}, [&] { connect(server, 1); }));
  expect_working(stream);
  stream.device().close();
  EXPECT_EQ(server.wait(), 0);
}

TEST(Serve, ASuccessorCanStartWhileItDrains) {
  LoopbackServer old({"--device", "reference", "--drain-timeout", "3600"});
  const Stream staying = connect(old);
  old.signal(SIGTERM);
  ASSERT_TRUE(old.logs("draining"));
  const LoopbackServer successor({"--device", "reference", "--listen", fmt::format("127.0.0.1:{}", old.port())});
  staying.device().close();
  EXPECT_EQ(old.wait(), 0);
  expect_working(connect(successor));
}

TEST(Serve, DrainingEndsInTimeAndTellsThoseWhoStay) {
  LoopbackServer server({"--device", "reference", "--drain-timeout", "0.1"});
  const Stream stream = connect(server);
  start_endless(stream);
  server.signal(SIGTERM);
  EXPECT_TRUE(is_lost(stream, "the server is shutting down"));
  EXPECT_EQ(server.wait(), 0);
}

TEST(Serve, NoWorkerOutlivesItsSupervisor) {
  LoopbackServer server({"--device", "reference"});
  const Stream stream = connect(server);
  start_endless(stream);
  server.signal(SIGKILL);
  EXPECT_TRUE(is_lost(stream, "hung up"));
}

}  // namespace
}  // namespace reprise::test
