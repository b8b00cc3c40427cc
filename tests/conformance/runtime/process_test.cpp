#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "conformance/runtime/sample_kernels.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Process);

struct Handles {
  Stream stream;
  Buffer<u32> buffer;
  Recording<> recording;
  Future<u32> future;
  ReadView<u32> read_view;
  WriteView<u32> write_view;
  Stream capturing;
};

// Made before any driver is loaded, and so destroyed after the drivers have shut down.
std::optional<Handles> early_global;

Handles start_work(const Device& device) {
  const Stream stream = device.stream();
  const Buffer<u32> x = stream.upload(counting(256));
  const Recording<> loop =
      record(device, [&](Stream& s) { s.repeat(500, [&] { s.launch(increment, threads(256), x); }); });
  const Stream capturing = device.new_stream();
  capturing.prepare_capture();
  capturing.begin_capture();
  capturing.fill(x, 0);
  keep_busy(stream);
  stream.replay(loop);
  Handles handles{stream, x, loop, stream.read_async(x), stream.read_view(x), stream.write_view(x), capturing};
  handles.future.on_complete([](const Future<u32>& done) { (void)done.get(); });
  return handles;
}

[[noreturn]] void exit_with_work_in_flight(const std::string& name, bool closes) {
  const Device device = Device::open(name);
  early_global.emplace(start_work(device));
  static const Handles late_global = start_work(device);
  if (closes) device.close();
  std::exit(0);  // NOLINT(concurrency-mt-unsafe): that is the case under test
}

TEST_P(Process, ExitWithHandlesInGlobalsAndWorkInFlightIsClean) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_work_in_flight(GetParam(), false), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(exit_with_work_in_flight(GetParam(), true), testing::ExitedWithCode(0), "");
}

TEST_P(Process, ACallInAForkedChildIsAPromptErrorThatNamesTheFork) {
  std::optional<Handles> handles = start_work(device());
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    const auto is_refused = [](detail::FunctionRef<void()> call) -> bool {
      return fails_with(ErrorCode::invalid_state, {"fork"}, call);
    };
    const bool all = is_refused([&] { Device::open(GetParam()); }) && is_refused([&] { handles->stream.sync(); }) &&
                     is_refused([&] { handles->stream.fill(handles->buffer, 1); }) &&
                     is_refused([&] { handles->stream.replay(handles->recording); }) &&
                     is_refused([&] { (void)handles->future.get(); }) &&
                     is_refused([&] { handles->write_view.fill(1); }) &&
                     is_refused([&] { (void)device().memory_stats(); });
    handles.reset();
    _exit(all ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(handles->future.get()[1], 501);
  handles->write_view.fill(0);
  handles->write_view.commit();
}

}  // namespace
}  // namespace reprise::test
