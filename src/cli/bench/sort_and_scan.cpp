// The sizes, the keys, the indices' type and the calls between waits are those of the peers.

#include <reprise/primitives.hpp>

#include <algorithm>
#include <numeric>
#include <random>

#include "cli/bench/benchmark.hpp"

namespace reprise::cli {
namespace {

constexpr int kCallsPerWait = 10;

std::vector<i32> random_keys(const Device& device) {
  const DeviceKind kind = device.info().kind;
  std::vector<i32> keys(kind == DeviceKind::software ? 1U << 13U : kind == DeviceKind::cpu ? 1U << 22U : 1U << 26U);
  std::ranges::generate(keys, [random = std::mt19937(1)]() mutable { return static_cast<i32>(random() >> 1U); });
  return keys;
}

double time_us(const Stream& stream, int calls, detail::FunctionRef<void()> call) {
  const bool is_software = stream.device().info().kind == DeviceKind::software;
  const int turns = is_software ? 1 : calls;
  return median_us(is_software ? 1 : 10,
                   [&] {
                     for (int turn = 0; turn < turns; ++turn) call();
                     stream.sync();
                   }) /
         turns;
}

bool is_stable_order(const std::vector<i32>& keys, const std::vector<i32>& sorted, const std::vector<i64>& indices) {
  for (std::size_t at = 0; at < keys.size(); ++at) {
    const auto from = static_cast<std::size_t>(indices[at]);
    if (from >= keys.size() || keys[from] != sorted[at]) return false;
    if (at > 0 && std::pair(sorted[at - 1], indices[at - 1]) >= std::pair(sorted[at], indices[at])) return false;
  }
  return true;
}

}  // namespace

Figures run_sort(const Device& device) {
  const Stream stream = device.stream();
  const std::vector<i32> values = random_keys(device);
  const Buffer<const i32> keys = stream.upload(values);
  const Buffer<i32> sorted = stream.alloc<i32>(values.size());
  const Buffer<i64> indices = stream.alloc<i64>(values.size());
  const double with_indices_us = time_us(stream, 1, [&] { sort_with_indices(stream, keys, sorted, indices); });
  const Buffer<i32> alone = stream.alloc<i32>(values.size());
  const double keys_us = time_us(stream, 1, [&] { sort(stream, keys, alone); });
  const std::vector<i32> in_order = stream.read(sorted);
  require_result(is_stable_order(values, in_order, stream.read(indices)), "sort_with_indices");
  require_result(stream.read(alone) == in_order, "sort");
  return {{"with_indices", with_indices_us, "us"}, {"keys", keys_us, "us"}};
}

Figures run_scan(const Device& device) {
  const Stream stream = device.stream();
  std::vector<i32> values = random_keys(device);
  const Buffer<const i32> input = stream.upload(values);
  const Buffer<i32> output = stream.alloc<i32>(values.size());
  const double copy_us = time_us(stream, kCallsPerWait, [&] { stream.copy(input, output); });
  const double scan_us = time_us(stream, kCallsPerWait, [&] { inclusive_scan(stream, input, output); });
  std::partial_sum(values.begin(), values.end(), values.begin(),
                   [](i32 a, i32 b) { return static_cast<i32>(static_cast<u32>(a) + static_cast<u32>(b)); });
  require_result(stream.read(output) == values, "inclusive_scan");
  return {{"inclusive", scan_us, "us"}, {"copy", copy_us, "us"}};
}

}  // namespace reprise::cli
