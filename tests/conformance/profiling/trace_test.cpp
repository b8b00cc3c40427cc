#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>
#include <thread>

#include "runtime/profiling/trace_file.hpp"
#include "support/device_test.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::test {
namespace {

using Json = nlohmann::json;
using ::testing::Contains;
using ::testing::ElementsAre;

REPRISE_CONFORMANCE_SUITE(Trace);

constexpr auto kBump = [](Span<u32> x) { x[global_id()] += 1; };
const Kernel<Span<u32>> bump{"bump", kBump};

struct Event {
  std::string track;
  std::string category;
  std::string name;
  i64 begin = 0;
  i64 end = 0;
  Json arguments;
};

/// The events in the order of the file, which must follow the format, and in which those of a track must not overlap.
std::vector<Event> events_of(const std::string& text) {
  std::map<std::pair<int, int>, std::string> tracks;
  std::map<std::string, i64> ends;
  std::vector<Event> events;
  const Json document = Json::parse(text);
  for (const Json& json : document.at("traceEvents")) {
    const std::pair<int, int> track{json.at("pid"), json.at("tid")};
    if (json.at("ph") == "M") {
      tracks[track] = json.at("args").at("name");
      continue;
    }
    EXPECT_EQ(json.at("ph"), "X");
    EXPECT_TRUE(tracks.contains({track.first, 0}));
    const auto nanoseconds = [&](const char* key) { return std::llround(json.at(key).get<f64>() * 1000); };
    const Event& event = events.emplace_back(Event{tracks.at(track), json.at("cat"), json.at("name"), nanoseconds("ts"),
                                                   nanoseconds("ts") + nanoseconds("dur"), json.at("args")});
    EXPECT_LE(std::exchange(ends[event.track], event.end), event.begin) << event.track << ": " << event.name;
  }
  return events;
}

std::vector<std::string> names_in(const std::vector<Event>& events, std::string_view category) {
  std::vector<std::string> names;
  for (const Event& event : events) {
    if (event.category == category) names.push_back(event.name);
  }
  return names;
}

const Event& first_in(const std::vector<Event>& events, std::string_view category, std::string_view name) {
  for (const Event& event : events) {
    if (event.category == category && event.name == name) return event;
  }
  throw std::runtime_error("the trace has no such event: " + std::string(name));
}

/// Options that no other test has give a device of its own.
Device open_traced(const std::string& name, const std::string& path) {
  static u32 slots = 100;
  setenv("REPRISE_TRACE", path.c_str(), 1);
  const std::shared_ptr<void> restore(nullptr, [](void*) { unsetenv("REPRISE_TRACE"); });
  return Device::open(name, {.staging_slots = ++slots});
}

/// The trace of `work`, which runs in a new process that then exits with its device open.
std::vector<Event> trace_of(const std::string& name, void (*work)(const Device&)) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  // The new process runs the test up to here again, and must keep its parent's folder.
  std::optional<ScratchFolder> folder;
  if (std::getenv("REPRISE_TEST_TRACE") == nullptr) {
    setenv("REPRISE_TEST_TRACE", folder.emplace().write("trace.json", std::string(100'000, 'x')).c_str(), 1);
  }
  const auto run = [&] {
    work(open_traced(name, std::getenv("REPRISE_TEST_TRACE")));
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): that is the case under test
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
  unsetenv("REPRISE_TEST_TRACE");
  return events_of(folder.value().read("trace.json"));
}

TEST_P(Trace, HasEachCommandOnItsQueueAfterTheCallThatIssuedIt) {
  const std::vector<Event> events = trace_of(GetParam(), [](const Device& device) {
    const Stream stream = device.stream();
    const Buffer<u32> x = stream.upload(std::vector<u32>(100));
    stream.launch(Kernel("a \"b\"\\\n\xff é", kBump), threads(100), x);
    stream.replay(record(device, [&](Stream& s) { s.repeat(3, [&] { s.launch(bump, threads(100), x); }); }));
    (void)stream.read(x);
    stream.launch(bump, threads(100), x);
  });
  const std::string name = "a \"b\"\\\n\uFFFD é";
  EXPECT_THAT(names_in(events, "launch"), ElementsAre(name));
  EXPECT_THAT(names_in(events, "compile"), Contains("compile " + name));
  EXPECT_EQ(names_in(events, "issue").back(), "bump");

  const Event& upload = first_in(events, "copy", "copy to device");
  const Event& launch = first_in(events, "launch", name);
  const Event& replay = first_in(events, "replay", "replay 1");
  const Event& read = first_in(events, "copy", "copy to host");
  EXPECT_EQ(launch.track, "queue 0");
  EXPECT_EQ(launch.arguments, Json::parse(R"({"threads": [100, 1, 1]})"));
  EXPECT_EQ(replay.arguments, Json::parse(R"({"launches": 1, "kernels": ["bump"]})"));
  EXPECT_EQ(read.arguments.at("bytes"), 400);
  EXPECT_LE(first_in(events, "issue", name).begin, launch.begin);
  EXPECT_TRUE(std::ranges::is_sorted(std::array{upload.end, launch.begin, launch.end, replay.begin, read.begin}));
}

TEST_P(Trace, GivesEachThreadAndQueueATrackAndLosesNothing) {
  constexpr u32 kLaunches = 300;
  const std::vector<Event> events = trace_of(GetParam(), [](const Device& device) {
    const Buffer<u32> x = device.stream().upload({0U});
    const auto work = [&] {
      for (u32 launch = 0; launch < kLaunches; ++launch) device.stream().launch(bump, threads(1), x);
    };
    std::thread other(work);
    work();
    other.join();
    if (device.stream().read_value(x) != 2 * kLaunches) std::abort();
  });
  std::map<std::string, u32> launches;
  for (const Event& event : events) {
    if (event.name == "bump") ++launches[event.track];
  }
  EXPECT_EQ(launches.size(), 4);
  EXPECT_THAT(launches, testing::Each(testing::Pair(testing::_, kLaunches)));
}

TEST_P(Trace, APathThatCannotBeWrittenFailsTheOpen) {
  const ScratchFolder folder;
  const std::string path = folder.write("file", "") + "/trace.json";
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"REPRISE_TRACE", path, "Not a directory"},
                         [&] { open_traced(GetParam(), path); }));
}

TEST(TraceFile, IsValidAtEveryMomentAndHoldsLittleBack) {
  const ScratchFolder folder;
  const auto file = detail::TraceFile::create(folder.write("trace.json", ""));
  EXPECT_EQ(events_of(folder.read("trace.json")).size(), 0);
  const auto now = detail::TraceFile::Clock::now();
  for (int event = 0; event < 200; ++event) {
    file->add(file->thread_track(), {"test", detail::json_string(std::string(1000, 'x'))}, now, now);
  }
  EXPECT_GT(events_of(folder.read("trace.json")).size(), 130);
}

TEST(TraceFile, HasOneWriterAndCanBeNamedForItsProcess) {
  const ScratchFolder folder;
  const std::string own = folder.write(std::to_string(getpid()), "");
  const auto file = detail::TraceFile::create(own.substr(0, own.rfind('/')) + "/%p");
  EXPECT_TRUE(fails_with(ErrorCode::bad_file, {"another process", "%p"}, [&] { detail::TraceFile::create(own); }));
  EXPECT_EQ(events_of(folder.read(std::to_string(getpid()))).size(), 0);
}

TEST(TraceFile, ThatRunsOutOfRoomStaysValidAndSaysSo) {
  const ScratchFolder folder;
  const auto file = detail::TraceFile::create(folder.write("trace.json", ""));
  const auto now = detail::TraceFile::Clock::now();
  file->add(file->thread_track(), {"test", R"("fits")"}, now, now);
  file->flush();
  EXPECT_EQ(Json::parse(folder.read("trace.json")).at("otherData").at("lacks_events"), false);

  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  file->add(file->thread_track(), {"test", detail::json_string(std::string(1000, 'x'))}, now, now);
  file->flush();
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &before), 0);
  ASSERT_NE(std::signal(SIGXFSZ, handler), SIG_ERR);

  EXPECT_THAT(names_in(events_of(folder.read("trace.json")), "test"), ElementsAre("fits"));
  EXPECT_EQ(Json::parse(folder.read("trace.json")).at("otherData").at("lacks_events"), true);
}

TEST(TraceFile, WritesAnyBytesAsAJsonString) {
  const std::string bad = "\uFFFD";
  EXPECT_EQ(Json::parse(detail::json_string("\x01\t€😀")), "\x01\t€😀");
  // Overlong, a surrogate, past the last character, and cut short.
  for (const std::string_view text : {"\xe0\x80\x80", "\xed\xa0\x80", "\xf5\x80\x80", "\xf0\x9f\x98"}) {
    EXPECT_EQ(Json::parse(detail::json_string(text)), bad + bad + bad);
  }
}

}  // namespace
}  // namespace reprise::test
