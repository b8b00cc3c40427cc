#include <reprise/primitives.hpp>

#include <algorithm>

#include "cli/bench/benchmark.hpp"

namespace reprise::cli {
namespace {

// The size and the ten sums between waits are those of the peer.
constexpr u64 kBytes = u64{512} << 20U;
constexpr u64 kBytesOnSoftware = u64{64} << 10U;
constexpr int kSumsPerWait = 10;

template <class T>
Figure measure_sum(const Device& device, std::string name) {
  const Stream stream = device.stream();
  const bool is_software = device.info().kind == DeviceKind::software;
  const u64 bytes = is_software ? kBytesOnSoftware : kBytes;
  // Varied values, whose second half cancels the first but for one, and whose partial sums are all exact.
  std::vector<T> values(bytes / sizeof(T));
  constexpr std::size_t kPeriod = 1024;
  for (std::size_t index = 0; index < kPeriod / 2; ++index) {
    const auto value = static_cast<int>(index * index % 7) + 1;
    values[index] = T(value);
    values[index + kPeriod / 2] = T(-value);
  }
  for (std::size_t at = kPeriod; at < values.size(); at += kPeriod) std::copy_n(values.data(), kPeriod, &values[at]);
  values.front() = T(43);

  const Buffer<const T> input = stream.upload(values);
  const Buffer<T> sum = stream.alloc<T>(1);
  const double time_us = median_us(is_software ? 1 : 10, [&] {
    for (int turn = 0; turn < kSumsPerWait; ++turn) reduce(stream, input, sum);
    stream.sync();
  });
  require_result(stream.read_value(sum) == T(42), name);
  return {std::move(name), static_cast<double>(bytes) * kSumsPerWait / time_us / 1e3, "GB/s"};
}

}  // namespace

Figures run_reduce(const Device& device) {
  return {measure_sum<f32>(device, "sum_f32"), measure_sum<f16>(device, "sum_f16"), measure_sum<i8>(device, "sum_i8")};
}

}  // namespace reprise::cli
