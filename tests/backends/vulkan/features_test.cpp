#include <gmock/gmock.h>

#include <numeric>

#include "backends/vulkan/probe.hpp"
#include "backends/vulkan/vulkan_backend.hpp"

namespace reprise::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::Not;
using VulkanFeatures = VulkanProbe;

TEST_F(VulkanFeatures, NeighbouringBytesDoNotRaceWithoutNarrowStorage) {
  const Stream stream = open("narrow_storage,narrow_integers");
  const Kernel reverse{"reverse", [](Span<const u8> x, Span<u8> out) {
                         const Shared<u8> tile(256);
                         tile[local_id()] = x[global_id()];
                         barrier();
                         out[global_id()] = tile[255 - local_id()];
                       }};
  EXPECT_THAT(reverse.source(stream.device()), Not(HasSubstr("OpTypeInt 8")));
  std::vector<u8> values(1024);
  std::iota(values.begin(), values.end(), 0);
  const Buffer<u8> out = stream.upload(std::vector<u8>(1026, 7));
  stream.launch(reverse, groups(4), stream.upload(values), out.slice(1, 1024));
  std::ranges::reverse(values);
  values.insert(values.begin(), 7);
  values.push_back(7);
  EXPECT_EQ(stream.read(out), values);
}

struct Tally {
  u64 wide;
  f32 sum;
  u32 count;
  u8 marks[8];
};

TEST_F(VulkanFeatures, FieldsOfEverySizeShareAWordInASharedStruct) {
  const Stream stream = open("float_atomics");
  const Kernel tally{"tally",
                     [](Span<Tally> out) {
                       const Shared<Tally> all(1);
                       if_(local_id() == 0, [&] { all[0] = out[0]; });
                       barrier();
                       atomic_add(all[0].get(&Tally::wide), 1ULL << 32U);
                       atomic_add(all[0].get(&Tally::sum), 0.5);
                       atomic_add(all[0].get(&Tally::count), 1);
                       all[0].get(&Tally::marks)[local_id()] = cast<u8>(local_id());
                       barrier();
                       if_(local_id() == 0, [&] { out[0] = all[0]; });
                     },
                     {.group_size = {8}}};
  EXPECT_THAT(tally.source(stream.device()), Not(HasSubstr("OpAtomicFAdd")));
  const Buffer<Tally> out = stream.upload({Tally{1, 1, 1, {}}});
  stream.launch(tally, groups(1), out);
  const Tally result = stream.read_value(out);
  EXPECT_EQ(result.wide, (8ULL << 32U) + 1);
  EXPECT_EQ(result.sum, 5);
  EXPECT_EQ(result.count, 9);
  EXPECT_THAT(result.marks, testing::ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
}

TEST_F(VulkanFeatures, SubgroupsAreEmulatedWithShufflesOrAsSingleLanes) {
  const Kernel ranks{"ranks",
                     [](Span<u32> out) {
                       const Val<u32> one = 1;
                       const Val<u32> present = min(subgroup_size(), 70 - subgroup_id() * subgroup_size());
                       out[local_id()] = subgroup_reduce(one) - present + subgroup_id() * subgroup_size() +
                                         subgroup_exclusive_scan(one);
                     },
                     {.group_size = {70}}};
  std::vector<u32> expected(70);
  std::iota(expected.begin(), expected.end(), 0);
  for (const char* without : {"subgroup_arithmetic", "subgroups"}) {
    const Stream stream = open(without);
    EXPECT_THAT(ranks.source(stream.device()), Not(HasSubstr("GroupNonUniformIAdd")));
    const Buffer<u32> out = stream.alloc<u32>(70);
    stream.launch(ranks, groups(1), out);
    EXPECT_EQ(stream.read(out), expected) << without;
  }
}

TEST_F(VulkanFeatures, WhatCannotBeEmulatedIsUnsupportedByName) {
  const Stream stream = open("f64,atomics_64");
  EXPECT_FALSE(stream.device().info().has_f64);
  const Kernel halve{"halve", [](Span<f64> x) { x[0] *= 0.5; }};
  const Kernel count{"count", [](Span<u64> x) { atomic_add(x[0], 1); }};
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"halve", "f64"}, [&] {
    stream.launch(halve, threads(1), stream.upload({1.0}));
    stream.sync();
  }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"count", "shaderBufferInt64Atomics"}, [&] {
    stream.launch(count, threads(1), stream.upload({u64{1}}));
    stream.sync();
  }));
}

TEST_F(VulkanFeatures, AMaskThatNamesNothingIsRefusedWithTheNames) {
  const ScopedVariable mask("REPRISE_VULKAN_WITHOUT", "f16,f128");
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {"REPRISE_VULKAN_WITHOUT", "\"f128\"", "narrow_storage"},
                         [] { vulkan::discover(); }));
}

TEST_F(VulkanFeatures, ArgumentsPastThePushConstantsArriveThroughMemory) {
  const Stream stream = open("large_push_constants");
  using Many = Vec<u64, 16>;
  const Kernel total{"total", [](Span<u64> out, Val<Many> a, Val<Many> b) { out[0] += dot(a, b); }};
  Many counting{};
  std::iota(std::begin(counting.lanes), std::end(counting.lanes), 1);
  const Buffer<u64> out = stream.upload({u64{0}});
  stream.launch(total, threads(1), out, counting, counting);
  stream.replay(
      record(stream.device(), [&](Stream& s, Buffer<u64> x) { s.launch(total, threads(1), x, counting, counting); }),
      out);
  EXPECT_EQ(stream.read_value(out), 2 * 1496);
}

TEST_F(VulkanFeatures, AGridPastTheLimitIsFoldedOnAnyAxis) {
  const Stream stream = open("large_grids");
  const Kernel visit{
      "visit",
      [](Span<u32> out) { out[global_id(0) + group_count(0) * (global_id(1) + group_count(1) * global_id(2))] += 1; },
      {.group_size = {1}}};
  constexpr u32 kMany = 65'537;
  const Buffer<u32> out = stream.upload(std::vector<u32>(3 * kMany));
  const Buffer<u32> count = stream.upload({3 * kMany});
  stream.launch(visit, threads(3, kMany), out);
  stream.launch(visit, threads(count, 4'000'000), out);
  stream.replay(
      record(stream.device(), [&](Stream& s, Scalar<u32> depth) { s.launch(visit, groups(1, 3, depth), out); }), kMany);
  EXPECT_EQ(std::ranges::count(stream.read(out), 3), 3 * kMany);
}

TEST_F(VulkanFeatures, OnlyAGridThatWouldRunForHoursIsTooLarge) {
  const Stream stream = open();
  const Kernel count{"count", [](Span<u32> out) { atomic_add(out[0], 1); }, {.group_size = {1}}};
  const Buffer<u32> out = stream.upload({0U});
  stream.launch(count, groups(stream.upload({5U}), u64{1} << 47U), out);
  EXPECT_EQ(stream.read_value(out), 5);
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"2^42 groups"}, [&] {
    stream.launch(count, groups(u64{1} << 47U), out);
    stream.sync();
  }));
}

TEST_F(VulkanFeatures, AFenceThatOnlySomeSubgroupsReachStopsNoneOfThem) {
  const Stream stream = open();
  const Kernel uneven{"uneven", [](Span<u32> out) {
                        for_(local_id() / 64, 4, [](Val<u32>) { fence(); });
                        out[local_id()] = 1;
                      }};
  const Buffer<u32> out = stream.upload(std::vector<u32>(256));
  stream.launch(uneven, threads(256), out);
  EXPECT_THAT(stream.read(out), Each(1));
}

TEST_F(VulkanFeatures, ALongLoopIsRightOrFailsButIsNeverSilentlyShort) {
  const Stream stream = open();
  const Kernel steps{"steps",
                     [](Span<u32> out, Val<u32> turns) {
                       Var<u32> state(1);
                       for_(0, turns, [&](Val<u32>) { state = state * 3 + 1; });
                       out[global_id()] = state;
                       if_(global_id() == 0, [] { return_(); });
                       out[global_id()] += 0;
                     },
                     {.bounds = Bounds::off}};
  const bool cuts = stream.device().info().description.starts_with("llvmpipe");
  for (const u32 turns : {60'000U, 70'000U}) {
    u32 expected = 1;
    for (u32 turn = 0; turn < turns; ++turn) expected = expected * 3 + 1;
    for (const u32 invocations : {1U, 9U}) {
      const Buffer<u32> out = stream.alloc<u32>(invocations);
      stream.launch(steps, threads(invocations), out, turns);
      if (cuts && turns > 65'535) {
        EXPECT_TRUE(
            fails_with(ErrorCode::kernel_fault, {"steps", "cut short"}, [&] { static_cast<void>(stream.read(out)); }));
      } else {
        EXPECT_THAT(stream.read(out), Each(expected));
      }
    }
  }
}

}  // namespace
}  // namespace reprise::test
