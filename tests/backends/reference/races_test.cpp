#include "backends/reference/checked_reference.hpp"

namespace reprise::test {
namespace {

using Races = CheckedReference;

constexpr KernelOptions kEight{.group_size = {8}};

std::string at(int line) { return "at races_test.cpp:" + std::to_string(line); }

constexpr int kRotateLine = __LINE__;
auto rotate(bool has_barrier) {
  const auto body = [=](Span<u32> x) {
    const Shared<u32> tile(8);
    tile[local_id()] = global_id();
    if (has_barrier) barrier();
    x[global_id()] = tile[(local_id() + 1) % 8];
  };
  return Kernel("rotate", body, kEight);
}

TEST_F(Races, AMissingBarrierIsFoundWithBothLinesAndInvocations) {
  const Buffer<u32> x = zeros(16);
  stream.launch(rotate(false), groups(2), x);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault,
                         {"data race on element 1 of a shared array of u32 in kernel \"rotate\"",
                          "invocation 1 wrote it " + at(kRotateLine + 4), "invocation 0 read it " + at(kRotateLine + 6),
                          "no barrier between"},
                         [&] { (void)stream.read(x); }));
  stream.launch(rotate(true), groups(2), x);
  EXPECT_EQ(stream.read_value(x, 15), 8);
}

TEST_F(Races, AreNotLookedForOutsideCheckedMode) {
  const Stream plain = Device::open("reference").new_stream();
  if (plain.device().options().checked) GTEST_SKIP() << "REPRISE_CHECKED is set";
  const Buffer<u32> x = plain.alloc<u32>(8);
  plain.launch(rotate(false), groups(1), x);
  EXPECT_NO_THROW(plain.sync());
}

TEST_F(Races, AWriteIsFoundAfterAReadByAnyOtherInvocation) {
  const Kernel kernel{"overwrite", [](Span<u32> x, Val<u32> writer) {
                        const Val<u32> old = x[0];
                        if_(global_id() == writer, [&] { x[0] = old + 1; });
                      }};
  for (const u32 writer : {0U, 3U, 7U}) {
    stream.launch(kernel, threads(8), zeros(1), writer);
    EXPECT_TRUE(finds({"element 0 of argument 0", "read it", "invocation " + std::to_string(writer) + " wrote it"}));
  }
}

TEST_F(Races, ABarrierDoesNotOrderGroups) {
  const Kernel kernel{"neighbour",
                      [](Span<u32> x, Span<u32> out) {
                        x[global_id()] = 1;
                        barrier();
                        out[global_id()] = x[local_id()];
                      },
                      kEight};
  stream.launch(kernel, groups(1), zeros(16), zeros(16));
  stream.sync();
  stream.launch(kernel, groups(2), zeros(16), zeros(16));
  EXPECT_TRUE(finds({"invocation 0 wrote it", "invocation 8 read it", "different groups"}));
}

TEST_F(Races, AreFoundThroughArgumentsThatOverlapAndInReplays) {
  const Kernel copy{"shift", [](Span<const u32> in, Span<u32> out) { out[global_id()] = in[global_id()]; }};
  const auto step =
      record(device, [&](Stream& s, Buffer<const u32> in, Buffer<u32> out) { s.launch(copy, threads(8), in, out); });
  const Buffer<u32> x = zeros(9);
  stream.replay(step, x, x);
  stream.sync();
  stream.replay(step, x, x.slice(1, 8));
  EXPECT_TRUE(finds({"data race on element 0 of argument 1 in kernel \"shift\""}));
}

TEST_F(Races, StoresRaceOnlyOnTheSameBytesWithDifferentValues) {
  const Kernel kernel{"store", [](Span<u8> bytes, Span<u32> flag, Val<u32> step) {
                        bytes[global_id()] = cast<u8>(global_id());
                        flag[0] = 1 + step * global_id(1);
                      }};
  stream.launch(kernel, threads(8), stream.alloc<u8>(8), zeros(1), 0);
  stream.sync();
  stream.launch(kernel, threads(1, 2), stream.alloc<u8>(8), zeros(1), 1);
  EXPECT_TRUE(finds({"argument 1", "invocation 0 wrote it", "invocation (0, 1, 0) wrote it"}));
}

TEST_F(Races, AtomicsRaceOnlyWithPlainAccesses) {
  const Kernel kernel{"count", [](Span<u32> total, Span<u32> out, Val<u32> peeker) {
                        atomic_add(total[0], 1);
                        if_(global_id() == peeker, [&] { out[0] = total[0]; });
                      }};
  stream.launch(kernel, threads(1000), zeros(1), zeros(1), 1000);
  stream.sync();
  stream.launch(kernel, threads(1000), zeros(1), zeros(1), 0);
  EXPECT_TRUE(finds({"made an atomic access to it", "invocation 0 read it"}));
}

TEST_F(Races, AnIndexOutOfRangeIsReportedAheadOfTheRaceThatItCauses) {
  const Kernel kernel{"scatter", [](Span<const u32> to, Span<u32> out) { out[to[global_id() + 1]] = global_id(); }};
  stream.launch(kernel, threads(2), zeros(2), zeros(1));
  EXPECT_TRUE(finds({"read element 2 of argument 0"}));
}

enum class Flaw : u8 { none, none_with_all_fencing, no_fence_before, no_fence_after, write_after_fence, other_counter };

/// Each group writes its part, and the last to finish reads them all.
auto last_group(Flaw flaw) {
  const auto body = [=](Span<u32> parts, Span<u32> counters, Span<u32> out) {
    const Shared<u32> ticket(1);
    const bool all_fence = flaw == Flaw::none_with_all_fencing;
    parts[global_id()] = 1;
    if (all_fence) fence();
    barrier();
    if_(local_id() == 0, [&] {
      if (!all_fence && flaw != Flaw::no_fence_before) fence();
      if (flaw == Flaw::write_after_fence) parts[global_id()] = 2;
      ticket[0] =
          flaw == Flaw::other_counter ? atomic_add(counters[group_id()], 1) + group_id() : atomic_add(counters[0], 1);
      if (!all_fence && flaw != Flaw::no_fence_after) fence();
    });
    barrier();
    if (all_fence) fence();
    if_(ticket[0] == group_count() - 1, [&] {
      for_(0, group_count(), [&](Val<u32> group) { out[local_id()] += parts[group * 8 + (local_id() + 1) % 8]; });
    });
  };
  return Kernel("last_group", body, kEight);
}

TEST_F(Races, AHandOffToTheLastGroupIsNone) {
  for (const Flaw flaw : {Flaw::none, Flaw::none_with_all_fencing}) {
    const Buffer<u32> out = zeros(8);
    stream.launch(last_group(flaw), groups(5), zeros(40), zeros(5), out);
    EXPECT_EQ(stream.read(out), std::vector<u32>(8, 5));
  }
}

TEST_F(Races, AHandOffThatLacksAnyPartIsOne) {
  for (const Flaw flaw : {Flaw::no_fence_before, Flaw::no_fence_after, Flaw::write_after_fence, Flaw::other_counter}) {
    stream.launch(last_group(flaw), groups(5), zeros(40), zeros(5), zeros(8));
    EXPECT_TRUE(finds({"data race", "argument 0", "different groups"})) << static_cast<int>(flaw);
  }
}

TEST_F(Races, HandOffsChain) {
  const Kernel kernel{"chain",
                      [](Span<u32> values, Span<u32> flags) {
                        const Val<u32> i = global_id();
                        while_([&] { return atomic_or(flags[i], 0) == 0; }, [] { fence(); });
                        fence();
                        values[i + 1] = values[i] + values[i / 2];
                        fence();
                        atomic_exchange(flags[i + 1], 1);
                      },
                      {.group_size = {1}}};
  const Buffer<u32> values = stream.upload({1U, 0U, 0U, 0U, 0U, 0U});
  stream.launch(kernel, groups(5), values, stream.upload({1U, 0U, 0U, 0U, 0U, 0U}));
  EXPECT_EQ(stream.read(values), (std::vector<u32>{1, 2, 3, 5, 7, 10}));
}

}  // namespace
}  // namespace reprise::test
