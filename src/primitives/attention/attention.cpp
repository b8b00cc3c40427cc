#include "primitives/attention/attention.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>

#include "base/errors.hpp"
#include "ir/types.hpp"
#include "primitives/attention/attention_call.hpp"
#include "primitives/attention/kernels.hpp"

namespace reprise::primitives {
namespace {

/// Up to here a tile of queries would be mostly padding.
constexpr i64 kMostStreamedQueries = 8;
/// One group gets through this many keys in less time than a second launch takes.
constexpr u64 kMostKeysUnsplit = 512;
constexpr u32 kLeastShare = 128;
/// The features of keys and values that one invocation holds at a time.
constexpr u32 kFeaturesInFlight = 64;

constexpr auto kTiles = std::to_array<TiledAttention>({{64, 64, 128}, {64, 32, 128}, {32, 32, 128}, {32, 16, 64}});
constexpr auto kHeldTiles = std::to_array<HeldAttention>({{128, 128}, {128, 64}, {64, 64}});
constexpr auto kHeldTilesInLittleMemory =
    std::to_array<HeldAttention>({{128, 64, true}, {128, 32, true}, {64, 64, true}, {64, 32, true}});

u64 magnitude(i64 typical) { return std::bit_ceil(static_cast<u64>(std::clamp<i64>(typical, 1, kMostElementsOnAxis))); }

void check_array(const Heads& array, std::string_view name, ElementType type) {
  if (!array.buffer) throw detail::bad_argument("attention", std::string(name), "a buffer", "none");
  if (array.buffer.type() == type) return;
  throw detail::bad_argument("attention", std::string(name), to_string(type), to_string(array.buffer.type()));
}

void check(const Attention& problem) {
  const auto is_float = [](ElementType type) { return type.lanes == 1 && ir::is_float(type.scalar); };
  const ElementType type = problem.query.buffer.type();
  check_array(problem.query, "`query`", type);
  if (!is_float(type)) throw detail::bad_argument("attention", "`query`", "floats", to_string(type));
  check_array(problem.key, "`key`", type);
  check_array(problem.value, "`value`", type);
  check_array(problem.out, "`out`", type);
  if (problem.out.buffer.is_read_only()) throw detail::bad_argument("attention", "`out`", "writable", "a const buffer");
  if (const AnyBuffer& mask = problem.mask.buffer;
      mask && !is_float(mask.type()) && mask.type() != element_type_of<bool>()) {
    throw detail::bad_argument("attention", "`mask`", "bool or floats", to_string(mask.type()));
  }
  for (const u32 features : {problem.key_features, problem.value_features}) {
    if (features >= 1 && features <= Attention::kMostFeatures) continue;
    throw detail::bad_argument("attention", "the features of a head", fmt::format("1 to {}", Attention::kMostFeatures),
                               std::to_string(features));
  }
  check_size("attention", "`batch`", problem.batch);
  check_size("attention", "`query_heads`", problem.query_heads);
  check_size("attention", "`key_heads`", problem.key_heads);
  check_size("attention", "`queries`", problem.queries);
  check_size("attention", "`keys`", problem.keys);
  const Size heads(sharing_of(problem).value * problem.key_heads.value, 0);
  if (heads.value.is_known() && heads.typical != problem.query_heads.typical) {
    throw detail::bad_argument("attention", "`key_heads`", fmt::format("a divisor of {}", problem.query_heads.typical),
                               std::to_string(problem.key_heads.typical));
  }
}

}  // namespace

StreamedAttention streamed_shape(const DeviceInfo& device, const Attention& problem) {
  const u32 features = std::max(problem.key_features, problem.value_features);
  const u32 chunk = device.kind == DeviceKind::cpu ? 1 : 16 / problem.query.buffer.type().size_bytes;
  StreamedAttention shape{.run = std::gcd(std::gcd(problem.key_features, problem.value_features), chunk)};
  shape.team_size = std::min(std::bit_ceil(features / shape.run), device.subgroup_size);
  shape.teams = std::max(device.is_gpu() ? 256U : 1U, device.subgroup_size) / shape.team_size;
  const u32 held = (features + shape.team_size - 1) / shape.team_size;
  shape.unroll = device.kind == DeviceKind::software ? 1 : std::clamp(kFeaturesInFlight / (2 * held), 1U, 4U);

  // Queries that share a group load each key once. With short caches on a GPU it matters more to have many groups.
  const u64 keys = magnitude(problem.keys.typical);
  const u64 rows = magnitude(sharing_of(problem).typical) * magnitude(problem.queries.typical);
  const u64 key_heads =
      std::min(magnitude(problem.batch.typical) * magnitude(problem.key_heads.typical), u64{1} << 20U);
  const bool is_long = keys > kMostKeysUnsplit;
  const bool has_groups_to_spare = std::min(rows, u64{1} << 20U) * key_heads >= u64{4} * device.compute_units;
  if (device.kind != DeviceKind::software && (is_long || has_groups_to_spare) && held <= 16) {
    shape.queries = static_cast<u32>(std::min<u64>(rows, 4));
  }
  while (shape.teams * shape.team_size > device.subgroup_size && !fits(device, problem, shape)) shape.teams /= 2;
  while (shape.queries > 1 && !fits(device, problem, shape)) shape.queries /= 2;

  const u64 groups = std::min(rows / shape.queries, u64{1} << 20U) * key_heads;
  if (is_long && groups < device.compute_units) {
    shape.most_splits = static_cast<u32>(u64{2} * device.compute_units / groups);
    shape.least_share = kLeastShare;
  }
  // With few groups, each turn of their loops would wait for memory with nothing else to do.
  if (device.is_gpu() && groups < device.compute_units) shape.prefetched_keys = kMostKeysUnsplit;
  return shape;
}

std::optional<TiledAttention> tiled_shape(const DeviceInfo& device, const Attention& problem) {
  if (!device.is_gpu() || problem.queries.typical <= kMostStreamedQueries) return std::nullopt;
  for (const TiledAttention& shape : kTiles) {
    if (fits(device, problem, shape)) return shape;
  }
  return std::nullopt;
}

std::optional<HeldAttention> held_shape(const DeviceInfo& device, const Attention& problem) {
  const ScalarType type = problem.query.buffer.type().scalar;
  const bool has_units =
      type == ScalarType::f16 ? device.has_f16_tiles : type == ScalarType::bf16 && device.has_bf16_tiles;
  // Only NVIDIA's units are known to hold sums by rows, and only they get this much shared memory. Others would give
  // the same results, slowly.
  constexpr u32 kAmpleSharedBytes = 96 * 1024;
  const bool is_ample = device.max_shared_bytes >= kAmpleSharedBytes;
  if (!has_units || !(is_ample || device.description.starts_with("NVIDIA")) || problem.mask.buffer ||
      problem.soft_cap || problem.queries.typical <= kMostStreamedQueries) {
    return std::nullopt;
  }
  const u64 heads = std::min(magnitude(problem.batch.typical) * magnitude(problem.query_heads.typical), u64{1} << 20U);
  std::span<const HeldAttention> shapes = kHeldTiles;
  if (!is_ample) shapes = kHeldTilesInLittleMemory;
  for (const HeldAttention& shape : shapes) {
    const bool fills_device = magnitude(problem.queries.typical) / shape.queries * heads >= device.compute_units;
    if ((fills_device || shape.queries == shapes.back().queries) && fits(device, problem, shape)) return shape;
  }
  return std::nullopt;
}

void attention(const Stream& stream, const Attention& problem) {
  check(problem);
  const Device device = stream.device();
  if (const std::optional<HeldAttention> shape = held_shape(device.info(), problem))
    return launch(stream, problem, *shape);
  if (const std::optional<TiledAttention> shape = tiled_shape(device.info(), problem))
    return launch(stream, problem, *shape);
  launch(stream, problem, streamed_shape(device.info(), problem));
}

}  // namespace reprise::primitives
