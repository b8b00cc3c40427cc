#include "primitives/matmul/variants.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "ir/types.hpp"
#include "primitives/matmul/kernels.hpp"

namespace reprise::primitives {
namespace {

/// Up to here a tile would be mostly padding.
constexpr u64 kMostStreamedRows = 8;
constexpr std::size_t kMostVariants = 6;
/// From here a copy of an operand costs under a twentieth of the product. Its memory is kept within bounds.
constexpr u64 kLeastSideToTurn = 2048;
constexpr u64 kMostElementsToTurn = u64{1} << 26U;
/// Devices with less shared memory than this are those whose loads all pass through registers.
constexpr u32 kAmpleSharedBytes = 96 * 1024;
/// The invocations with loads in flight that keep one multiprocessor's share of the memory system busy.
constexpr u64 kBusyInvocations = 1024;

// Each list goes from the tiles that reuse their operands most to those that give a small product the most groups.
constexpr auto kTilesForMatrixUnits = std::to_array<Tiled>({{128, 256, 64, 4, 256, false, true},
                                                            {256, 128, 64, 4, 256, false, true},
                                                            {128, 256, 64, 4, 256, false, true, true},
                                                            {128, 256, 64, 4, 256},
                                                            {128, 256, 32, 3, 256},
                                                            {128, 128, 64, 3, 256},
                                                            {128, 128, 32, 4, 128},
                                                            {128, 128, 32, 2, 128},
                                                            {128, 128, 32, 2, 256},
                                                            {64, 128, 64, 3, 128},
                                                            {64, 128, 32, 2, 128},
                                                            {64, 64, 64, 4, 128},
                                                            {64, 64, 32, 2, 128},
                                                            {32, 64, 64, 3, 128},
                                                            {16, 64, 64, 3, 128}});
// Through Vulkan, two stages took an H100 1.7 times as long as one for a side of 4,096, as they leave room for fewer
// groups. A second tile in registers only slowed it.
constexpr auto kTilesInLittleMemory = std::to_array<Tiled>({{128, 256, 32, 1, 256},
                                                            {128, 128, 32, 1, 128},
                                                            {128, 256, 32, 1, 256, true},
                                                            {128, 128, 32, 1, 128, true},
                                                            {128, 128, 64, 1, 256},
                                                            {128, 128, 32, 1, 256},
                                                            {64, 128, 32, 1, 128},
                                                            {64, 64, 64, 1, 128},
                                                            {64, 64, 32, 1, 128},
                                                            {32, 64, 64, 1, 128},
                                                            {16, 64, 64, 1, 128}});
constexpr auto kTiles = std::to_array<Tiled>({{128, 128, 16, 3, 128, true},
                                              {128, 256, 16, 3, 256, true},
                                              {128, 128, 16, 1, 256, true},
                                              {128, 128, 16, 3, 256, true},
                                              {128, 128, 16, 3, 128},
                                              {128, 128, 16, 3, 256},
                                              {128, 128, 16, 2, 128, true},
                                              {128, 128, 16, 2, 256},
                                              {128, 64, 16, 3, 128},
                                              {64, 64, 16, 3, 128},
                                              {32, 64, 16, 3, 128},
                                              {16, 64, 32, 3, 128}});
constexpr auto kTilesOf64Bits =
    std::to_array<Tiled>({{128, 64, 16, 2, 256}, {64, 64, 16, 2, 256}, {32, 64, 16, 2, 128}, {16, 64, 16, 2, 128}});
/// Fits any device, and compiles quickly.
constexpr Tiled kSmallestTile{16, 16, 16, 2, 64};

u32 power_within(u64 wanted, u32 least, u32 most) {
  return static_cast<u32>(std::max<u64>(std::min<u64>(std::bit_floor(wanted), most), least));
}

u64 ceil_divide(u64 count, u64 step) { return (count + step - 1) / step; }

u64 group_count(const SizeClass& sizes, u32 rows, u32 columns) {
  constexpr u64 kPlenty = u64{1} << 20U;
  return std::min(ceil_divide(sizes.rows, rows) * ceil_divide(sizes.columns, columns), kPlenty) *
         std::min(sizes.batches, kPlenty);
}

/// Enough to give each multiprocessor a group or two, while each share stays long enough to pay for the second launch.
u32 splits_for(const DeviceInfo& device, u64 groups, u64 inner, u64 least_share) {
  if (2 * groups > device.compute_units) return 1;
  return power_within(std::min(u64{2} * device.compute_units / groups, inner / least_share), 1, 256);
}

bool has_matrix_units(const DeviceInfo& device, ScalarType type) {
  return (type == ScalarType::f16 && device.has_f16_tiles) || (type == ScalarType::bf16 && device.has_bf16_tiles);
}

std::vector<Variant> tiled_variants(const DeviceInfo& device, const SizeClass& sizes) {
  const ScalarType type = tile_type_of(sizes.type);
  std::span<const Tiled> shapes = kTiles;
  if (ir::size_bytes(type) == 8) shapes = kTilesOf64Bits;
  if (has_matrix_units(device, type)) {
    shapes = kTilesForMatrixUnits;
    if (device.max_shared_bytes < kAmpleSharedBytes) shapes = kTilesInLittleMemory;
  }

  const bool turning_pays = (sizes.a_is_along_inner || sizes.b_is_along_inner) && sizes.batches == 1 &&
                            std::min({sizes.rows, sizes.columns, sizes.inner}) >= kLeastSideToTurn &&
                            std::max(sizes.rows, sizes.columns) * sizes.inner <= kMostElementsToTurn;
  std::vector<Tiled> fitting;
  for (const Tiled& shape : shapes) {
    const bool is_mostly_padding = shape.rows > sizes.rows || shape.columns > std::max<u64>(sizes.columns, 64);
    if (shape.turns_operands && !turning_pays) continue;
    if (!is_mostly_padding && shared_bytes(shape, type) <= device.max_shared_bytes) fitting.push_back(shape);
  }
  if (fitting.empty()) fitting.push_back(kSmallestTile);
  const auto groups = [&](const Tiled& shape) { return group_count(sizes, shape.rows, shape.columns); };
  auto first =
      std::ranges::find_if(fitting, [&](const Tiled& it) { return 4 * groups(it) >= 3 * device.compute_units; });
  // If none fills the device, the smallest comes nearest, and splits do the rest.
  if (first == fitting.end()) {
    std::ranges::reverse(fitting);
  } else {
    std::rotate(fitting.begin(), first, fitting.end());
  }
  std::vector<Variant> variants;
  for (const Tiled& shape : std::span(fitting).first(std::min(fitting.size(), kMostVariants))) {
    variants.push_back({shape, splits_for(device, groups(shape), sizes.inner, 512)});
  }
  return variants;
}

/// `loads` is how many runs of `b` an invocation should have in flight for each of its columns.
Variant streamed_variant(const DeviceInfo& device, const SizeClass& sizes, u32 loads, u32 group_size) {
  const u32 chunk = std::min(16 / ir::size_bytes(sizes.type), 8U);
  Streamed shape{.rows = static_cast<u32>(sizes.rows), .along_inner = sizes.b_is_along_inner};
  const u64 all_columns = std::min(sizes.batches * sizes.columns, u64{1} << 32U);
  if (shape.along_inner) {
    shape.run = power_within(sizes.inner, 1, chunk);
    const u64 runs = sizes.inner / shape.run;
    // Work on `a` is repeated by each invocation, and so is shared among as many columns as may be.
    shape.inner_threads =
        power_within(sizes.has_work_on_a ? runs : runs / loads, power_within(runs, 1, 4), 2 * group_size);
    shape.unroll = power_within(runs / shape.inner_threads, 1, shape.rows > 2 ? loads / 2 : loads);
    const u64 spare = sizes.has_work_on_a ? all_columns : all_columns * shape.inner_threads / kBusyInvocations;
    shape.columns = power_within(spare / device.compute_units, 1, power_within(sizes.columns, 1, 4));
    shape.column_threads = power_within(std::min<u64>(group_size / shape.inner_threads, sizes.columns / shape.columns),
                                        std::max(device.subgroup_size / shape.inner_threads, 1U), group_size);
  } else {
    shape.columns = shape.run = power_within(sizes.columns, 1, chunk);
    const u64 runs = sizes.columns / shape.run;
    shape.column_threads =
        power_within(std::min(all_columns / shape.run / device.compute_units, runs), power_within(runs, 1, 2), 16);
    shape.inner_threads = power_within(sizes.inner / loads, std::max(device.subgroup_size / shape.column_threads, 1U),
                                       2 * group_size / shape.column_threads);
    shape.unroll = power_within(sizes.inner / shape.inner_threads, 1, loads);
  }
  while (shape.rows > 1 && shared_bytes(shape, sizes.type, device.subgroup_size) > device.max_shared_bytes)
    shape.rows /= 2;
  const u64 turn = u64{shape.inner_threads} * shape.unroll * (shape.along_inner ? shape.run : 1);
  const u64 groups = group_count(sizes, shape.rows, shape.columns * shape.column_threads);
  return {shape, splits_for(device, groups, sizes.inner, 4 * turn)};
}

/// A group is one subgroup, and so one vector. Its sums and one step's operands fill the vector registers, of which
/// CPUs with 16 lanes have 32 and the others at least 16.
std::vector<Variant> variants_for_cpu(const DeviceInfo& device, const SizeClass& sizes) {
  const u32 lanes = device.subgroup_size;
  const u32 sums = (lanes >= 16 ? 24 : 12) / (ir::size_bytes(sizes.type) == 8 ? 2 : 1);
  const u32 few_rows = power_within(sizes.rows, 1, 4);
  const u32 few_columns = std::min(sums / few_rows, 8U);
  if (sizes.b_is_along_inner && sizes.rows <= 16) {
    return {{Streamed{.rows = few_rows,
                      .columns = static_cast<u32>(std::min<u64>(few_columns, sizes.columns)),
                      .along_inner = true,
                      .inner_threads = lanes}}};
  }
  const auto across = [&](u32 rows, u32 columns, bool packs_b) {
    const auto needed = static_cast<u32>(std::min<u64>(columns, ceil_divide(sizes.columns, lanes)));
    return Variant{Streamed{.rows = rows, .columns = needed, .column_threads = lanes, .packs_b = packs_b}};
  };
  if (sizes.rows <= 16) return {across(few_rows, few_columns, false)};
  return {across(6, sums / 6, true), across(sums / 3, 3, true)};
}

}  // namespace

std::string to_string(const Variant& variant) {
  const std::string splits = variant.splits == 1 ? "" : fmt::format(", split {} ways", variant.splits);
  if (const auto* tile = std::get_if<Tiled>(&variant.kernel)) {
    return fmt::format("tiled {}x{}x{}, {} stages, {} invocations{}{}{}{}", tile->rows, tile->columns, tile->inner,
                       tile->stages, tile->group_size, tile->turns_operands ? ", turned" : "",
                       tile->lags ? ", lagging" : "", tile->copies_in_bulk ? ", in bulk" : "", splits);
  }
  const auto& shape = std::get<Streamed>(variant.kernel);
  return fmt::format("streamed {}x{}, {} runs of {} {}, {}x{} invocations{}{}", shape.rows, shape.columns, shape.unroll,
                     shape.run, shape.along_inner ? "down" : "across", shape.inner_threads, shape.column_threads,
                     shape.packs_b ? ", packed" : "", splits);
}

SizeClass size_class_of(const Matmul& product) {
  const auto rounded = [](i64 size) {
    return std::bit_ceil(static_cast<u64>(std::clamp<i64>(size, 1, kMostElementsOnAxis)));
  };
  i64 batches = 1;
  for (const Size& size : product.batch) {
    batches = std::min(batches * std::clamp<i64>(size.typical, 1, kMostElementsOnAxis), kMostElementsOnAxis);
  }
  const Matrix& b = product.b;
  return {.type = product.type,
          .batches = rounded(batches),
          .rows = rounded(product.rows.typical),
          .columns = rounded(product.columns.typical),
          .inner = rounded(product.inner.typical),
          .a_is_along_inner = product.a.column_stride.is(1) || !product.a.row_stride.is(1),
          .b_is_along_inner = b.row_stride.is(1) && (!b.column_stride.is(1) || product.columns.typical <= 1),
          .has_work_on_a = product.fusion.on_a != nullptr};
}

std::string to_string(const SizeClass& sizes) {
  return fmt::format("{} {} x {}x{}x{}{}{}", ir::name_of(sizes.type), sizes.batches, sizes.rows, sizes.columns,
                     sizes.inner, sizes.a_is_along_inner ? "" : ", a transposed",
                     sizes.b_is_along_inner ? ", b transposed" : "");
}

std::vector<Variant> variants_for(const DeviceInfo& device, const SizeClass& sizes) {
  if (device.kind == DeviceKind::cpu) return variants_for_cpu(device, sizes);
  // Software spends more on compiling a large kernel than the kernel would save.
  const bool is_software = device.kind == DeviceKind::software;
  if (sizes.rows > kMostStreamedRows)
    return is_software ? std::vector{Variant{kSmallestTile}} : tiled_variants(device, sizes);
  if (is_software) return {streamed_variant(device, sizes, 1, std::max(device.subgroup_size, 16U))};
  return {streamed_variant(device, sizes, 4, 128), streamed_variant(device, sizes, 2, 128),
          streamed_variant(device, sizes, 8, 128)};
}

Variant plain_variant(const DeviceInfo& device) {
  return {Streamed{.rows = 4, .column_threads = device.kind == DeviceKind::cpu ? device.subgroup_size : 64}};
}

}  // namespace reprise::primitives
