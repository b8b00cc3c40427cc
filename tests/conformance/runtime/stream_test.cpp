#include <thread>

#include "conformance/runtime/sample_kernels.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Streams);

TEST_P(Streams, EqualOptionsGiveTheSameDeviceAndEachThreadItsOwnStream) {
  EXPECT_EQ(Device::open(GetParam()), device());
  EXPECT_EQ(Device::open(device().info().name), device());
  EXPECT_EQ(device().stream(), device().stream());
  EXPECT_NE(device().stream(), device().new_stream());
  const Stream own = device().stream();
  std::thread([&] { EXPECT_NE(device().stream(), own); }).join();
}

TEST_P(Streams, ANameThatMeansNothingIsRefusedWithTheOnesThatDo) {
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"reference", "\"abacus\""}, [] { Device::open("abacus"); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {}, [] { Device::open("reference:one"); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"at most reference:0"}, [] { Device::open("reference:7"); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"staging_slots", "0"},
                         [&] { Device::open(GetParam(), {.staging_slots = 0}); }));
}

TEST_P(Streams, SlicesShareMemory) {
  const Buffer<u32> x = stream().upload(counting(8));
  stream().fill(x.slice(2, 4).slice(1, 2), 9);
  stream().copy(x.slice(0, 2), x.slice(6, 2));
  EXPECT_THAT(stream().read(x), ElementsAre(0, 1, 2, 9, 9, 5, 0, 1));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"count", "at most 2", "3"}, [&] { (void)x.slice(6, 3); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"offset", "-1"}, [&] { (void)x.slice(-1, 3); }));
}

TEST_P(Streams, FillAndCopyKeepAnyElementAtAnyAlignment) {
  struct Mixed {
    u8 tag;
    f64 weight;
    bool operator==(const Mixed&) const = default;
  };
  const Buffer<Mixed> structs = stream().alloc<Mixed>(3);
  stream().fill(structs, {7, 0.5});
  EXPECT_THAT(stream().read(structs), Each(Mixed{7, 0.5}));

  const Buffer<u8> bytes = stream().upload(std::vector<u8>(9, 1));
  stream().fill(bytes.slice(1, 3), 2);
  stream().copy(bytes.slice(1, 3), bytes.slice(5, 3));
  EXPECT_THAT(stream().read(bytes), ElementsAre(1, 2, 2, 2, 1, 2, 2, 2, 1));

  const Buffer<bool> flags = stream().alloc<bool>(2);
  stream().fill(flags, true);
  EXPECT_EQ(stream().read(flags), std::vector<bool>(2, true));
}

TEST_P(Streams, EmptyBuffersAndZeroCountsDoNothing) {
  const Buffer<u32> none = stream().upload(Values{});
  stream().fill(none, 1);
  stream().copy(none, stream().alloc<u32>(0));
  stream().launch(add, threads(0), none, none, 1);
  EXPECT_TRUE(stream().read(none).empty());
  EXPECT_TRUE(stream().read_async(none).get().empty());
  stream().sync();
}

TEST_P(Streams, AnErrorHoldsTheArgumentAndBothValuesAsData) {
  const Buffer<u32> x = stream().upload(counting(4));
  try {
    stream().launch(add, threads(4), x, stream().alloc<u32>(4), -1);
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_argument);
    EXPECT_EQ(error.argument(), "argument 2 of kernel \"add\"");
    EXPECT_EQ(error.expected(), "in the range of u32");
    EXPECT_EQ(error.received(), "-1");
  }
}

TEST_P(Streams, CallsThatAreWrongOnTheirFaceThrowAtOnce) {
  const Stream& s = stream();
  const Buffer<u32> x = s.upload(counting(4));
  const auto refuses = [](std::initializer_list<std::string_view> words, detail::FunctionRef<void()> call) {
    return fails_with(ErrorCode::invalid_argument, words, call);
  };
  EXPECT_TRUE(refuses({"empty handle"}, [&] { s.launch(increment, threads(1), Buffer<u32>()); }));
  EXPECT_TRUE(refuses({"count on x", "-4"}, [&] { s.launch(increment, threads(-4), x); }));
  EXPECT_TRUE(refuses({"4", "3"}, [&] { s.copy(x, s.alloc<u32>(3)); }));
  EXPECT_TRUE(refuses({"overlaps"}, [&] { s.copy(x.slice(0, 3), x.slice(1, 3)); }));
  EXPECT_TRUE(refuses({"4 elements", "2 elements"}, [&] { s.write(x, {1, 2}); }));
  EXPECT_TRUE(refuses({"f32", "u32"}, [&] { (void)Buffer<f32>(AnyBuffer(x)); }));
  EXPECT_TRUE(refuses({"writable"}, [&] { (void)Buffer<u32>(AnyBuffer(Buffer<const u32>(x))); }));
  const Stream elsewhere = Device::open("reference", {.staging_slots = 2}).new_stream();
  EXPECT_TRUE(refuses({"a buffer on reference"}, [&] { elsewhere.fill(x, 0); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::too_large, {"global_id<u64>"}, [&] { s.launch(increment, threads(1ULL << 33U), x); }));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"largest buffer"}, [&] { (void)s.alloc<u32>(1ULL << 60U); }));
  s.sync();
}

TEST_P(Streams, TheAnyFormsCheckAtRunTime) {
  const Stream& s = stream();
  const AnyBuffer x = s.upload(counting(4));
  const AnyBuffer out = s.alloc(element_type_of<u32>(), 4);
  const AnyKernel kernel = add;
  const auto launch = [&](std::vector<Argument> arguments) { s.launch(kernel, threads(4), arguments); };
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"3", "2"}, [&] { launch({x, out}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"u32", "f32"}, [&] { launch({x, out, 1.5F}); }));
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"a scalar", "a buffer"}, [&] { launch({x, out, x}); }));
  launch({x, out, 10});
  EXPECT_THAT(s.read(Buffer<u32>(out)), ElementsAre(10, 11, 12, 13));
}

TEST_P(Streams, ACommandFollowsThoseOfOtherStreamsThatItConflictsWith) {
  std::vector<Stream> streams;
  streams.reserve(5);
  for (int count = 0; count < 5; ++count) streams.push_back(device().new_stream());
  const Buffer<u32> x = streams[0].upload(Values(64, 0));
  const Buffer<u32> snapshot = streams[0].alloc<u32>(64);
  for (std::size_t turn = 0; turn < 10; ++turn) {
    if (turn % 4 == 0) keep_busy(streams[turn % 5]);
    streams[turn % 5].launch(increment, threads(64), x);
  }
  keep_busy(streams[1]);
  streams[1].copy(x, snapshot);
  streams[2].fill(x, 99);
  EXPECT_THAT(streams[3].read(snapshot), Each(10));
  EXPECT_THAT(streams[4].read(x), Each(99));
}

TEST_P(Streams, MemoryThatIsDroppedInUseIsNotOverwrittenByAnotherStream) {
  const Stream other = device().new_stream();
  const Buffer<u32> out = stream().alloc<u32>(1000);
  {
    const Buffer<u32> in = stream().upload(Values(1000, 1));
    keep_busy(stream());
    stream().launch(add, threads(1000), in, out, 1);
  }
  std::vector<Buffer<u32>> fresh;
  fresh.reserve(8);
  for (int count = 0; count < 8; ++count) fresh.push_back(other.upload(Values(1000, 7)));
  other.sync();
  EXPECT_THAT(stream().read(out), Each(2));
}

TEST_P(Streams, AHandleThatWasMovedFromStillWorks) {
  const Buffer<u32> x = stream().upload({0U});
  auto first = std::tuple(device(), stream(), increment, record(device(), [&](Stream& s) { s.fill(x, 4); }));
  const auto second = std::move(first);
  const auto& [moved_device, moved_stream, kernel, recording] = first;  // NOLINT(bugprone-use-after-move)
  moved_stream.replay(recording);
  moved_stream.launch(kernel, threads(1), x);
  EXPECT_EQ(moved_device.stream().read_value(x), 5);
}

TEST_P(Streams, ThreadsShareHandles) {
  const Buffer<u32> total = stream().upload({0U});
  std::vector<std::thread> workers;
  workers.reserve(4);
  for (u32 worker = 0; worker < 4; ++worker) {
    workers.emplace_back([&, worker] {
      const Stream own = worker % 2 == 0 ? device().stream() : stream();
      for (u32 turn = 0; turn < 25; ++turn) {
        const Buffer<u32> scratch = own.upload({turn});
        own.launch(add, threads(1), scratch, scratch, worker);
        own.launch(increment, threads(1), total);
        EXPECT_EQ(own.read_value(scratch), turn + worker);
      }
    });
  }
  for (std::thread& worker : workers) worker.join();
  EXPECT_EQ(stream().read_value(total), 100);
}

}  // namespace
}  // namespace reprise::test
