#include <reprise/matmul.hpp>

#include <array>

#include "conformance/products/numbers.hpp"
#include "primitives/matmul/kernels.hpp"
#include "primitives/matmul/tune.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Tuner);

using namespace std::chrono_literals;
using primitives::Contest;
using primitives::Winners;

/// The times of three candidates, of which the one numbered `wrong` gives another result, or none if `is_idle`.
std::size_t timed_count(const Stream& stream, std::chrono::nanoseconds budget, std::size_t wrong,
                        bool is_idle = false) {
  const Buffer<f32> result = stream.alloc<f32>(300);
  const auto run_plainly = [&] { stream.fill(result, 1); };
  const auto run = [&](std::size_t candidate) {
    if (candidate == wrong && is_idle) return;
    run_plainly();
    if (candidate == wrong) stream.fill(result.slice(299, 1), 2);
  };
  return primitives::time_candidates({"filling", {"first", "second", "third"}},
                                     {stream, result, run_plainly, run, budget})
      .size();
}

TEST_P(Tuner, ACandidateThatDisagreesIsAnError) {
  EXPECT_EQ(timed_count(stream(), 1h, 3), 3);
  for (const bool is_idle : {false, true}) {
    EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"filling", "\"second\" disagrees"},
                           [&] { timed_count(stream(), 1h, 1, is_idle); }));
  }
}

TEST_P(Tuner, ItStopsWhenItsTimeIsSpent) { EXPECT_EQ(timed_count(stream(), 0s, 1), 1); }

TEST_P(Tuner, ASmallProductIsNotTuned) {
  const Device fresh = Device::open(GetParam(), {.staging_slots = 5});
  tune_matmul(fresh, element_type_of<f32>(), {.rows = 64, .columns = 64, .inner = 64});
  EXPECT_EQ(fresh.memory_stats().peak_bytes, 0);
  fresh.close();
}

TEST(Winners, ALaterCandidateMustBeClearlyFaster) {
  const auto winner = [](const std::vector<std::chrono::nanoseconds>& times) { return primitives::winner_of(times); };
  EXPECT_EQ(winner({176us, 174us, 199us}), 0);
  EXPECT_EQ(winner({199us, 176us, 174us}), 1);
  EXPECT_EQ(winner({176us, 199us, 160us}), 2);
  EXPECT_EQ(winner({0us}), 0);
}

TEST(Winners, OneIsKeptOnDiskForAnEqualContestOnAnEqualDevice) {
  const ScratchFolder folder;
  const auto reopened = [&] { return Winners(detail::DiskCache(folder.path(), 1U << 20U)); };
  const DeviceInfo device{.description = "a card", .driver = "1.0"};
  const Contest contest{"matmul f32 1 x 64x64x64", {"wide", "tall"}};
  EXPECT_EQ(reopened().find(device, contest), std::nullopt);
  reopened().keep(device, contest, 1);

  Winners later = reopened();
  EXPECT_EQ(later.find(device, contest), 1);
  EXPECT_EQ(later.find({.description = "a card", .driver = "1.1"}, contest), std::nullopt);
  EXPECT_EQ(later.find(device, {"matmul f32 1 x 128x64x64", contest.candidates}), std::nullopt);
  EXPECT_EQ(later.find(device, {contest.problem, {"wide"}}), std::nullopt);
}

TEST(Variants, EachFitsItsDeviceWhateverTheSizes) {
  using S = ScalarType;
  const DeviceInfo hopper{.kind = DeviceKind::discrete_gpu,
                          .max_shared_bytes = 227 * 1024,
                          .subgroup_size = 32,
                          .compute_units = 132,
                          .has_f16_tiles = true};
  const DeviceInfo least{
      .kind = DeviceKind::integrated_gpu, .max_shared_bytes = 16000, .subgroup_size = 1, .compute_units = 4};
  const DeviceInfo wide{
      .kind = DeviceKind::discrete_gpu, .max_shared_bytes = 64000, .subgroup_size = 64, .compute_units = 60};
  const DeviceInfo cpu{.kind = DeviceKind::cpu, .max_shared_bytes = 48 * 1024, .subgroup_size = 16, .compute_units = 8};
  std::minstd_rand random(1);
  const auto any_size = [&] { return u64{1} << (random() % 2 == 0 ? random() % 8 : random() % 32); };
  for (int turn = 0; turn < 4000; ++turn) {
    const DeviceInfo& device = *std::array{&hopper, &least, &wide, &cpu}[turn % 4];
    const primitives::SizeClass sizes{std::array{S::i8, S::f16, S::f32, S::f64}[random() % 4],
                                      any_size(),
                                      any_size(),
                                      any_size(),
                                      any_size(),
                                      true,
                                      random() % 2 == 0};
    const std::vector<primitives::Variant> variants = variants_for(device, sizes);
    ASSERT_FALSE(variants.empty());
    for (const primitives::Variant& variant : variants) {
      const auto* tiled = std::get_if<primitives::Tiled>(&variant.kernel);
      const auto* streamed = std::get_if<primitives::Streamed>(&variant.kernel);
      const u64 bytes = tiled != nullptr ? shared_bytes(*tiled, primitives::tile_type_of(sizes.type))
                                         : shared_bytes(*streamed, sizes.type, device.subgroup_size);
      const u32 group_size = tiled != nullptr ? tiled->group_size : streamed->inner_threads * streamed->column_threads;
      ASSERT_TRUE(bytes <= device.max_shared_bytes && group_size <= 256 && group_size % device.subgroup_size == 0)
          << to_string(variant) << " for " << to_string(sizes) << " on device " << turn % 4;
    }
  }
}

}  // namespace
}  // namespace reprise::test
