// Saved recordings, and the server that `REPRISE_TEST_DEVICES` names, whose token is `REPRISE_TOKEN`.

#include <reprise/reprise.hpp>

#include <cstdlib>

#include "expect.hpp"

namespace {

using rp::Buffer, rp::u32;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw std::runtime_error(std::string(name) + " is not set");
  return value;
}

void saved_here_and_run_there(const rp::Stream& here) {
  const rp::Kernel add{"add", [](rp::Span<u32> x, rp::Span<const u32> step) { x[rp::global_id()] += step[0]; }};
  const Buffer<u32> step = here.upload({10U});
  const rp::AnyRecording recording =
      rp::record(here.device(), [&](rp::Stream& s, Buffer<u32> x) { s.launch(add, rp::threads(x.extent()), x, step); });
  recording.save("add.recording");
  expect(rp::load_any_recording(here.device(), "add.recording").parameters().size() == 1);

  const std::string server = variable("REPRISE_TEST_DEVICES");
  const rp::DeviceOptions options{
      .token = variable("REPRISE_TOKEN"), .ca_file = "", .server_timeout = std::chrono::seconds(60)};
  const rp::Device device = rp::Device::open(server, options);
  const auto loaded = rp::load_recording<Buffer<u32>>(device, "add.recording", rp::LoadOptions{.trusted = false});
  const rp::Stream stream = device.stream();
  const Buffer<u32> x = stream.upload({1U, 2U});
  stream.replay(loaded, x);
  stream.replay(loaded, x);
  expect(are(stream.read(x), {21, 22}));

  const rp::DeviceStats stats = device.stats();
  expect(stats.bytes_sent > stats.messages_sent && stats.bytes_received > stats.messages_received);
  expect(stats.round_trips > 0 && stats.bytes_saved > 0);
  expect(
      throws(rp::ErrorCode::unauthorized, [&] { return rp::Device::open(server, {.token = std::string(32, '0')}); }));
}

}  // namespace

int main() { return run({saved_here_and_run_there}); }
