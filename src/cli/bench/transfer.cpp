// Transfers between the device and ordinary host memory, and from a write view.

#include <reprise/reprise.hpp>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "cli/bench/benchmark.hpp"

namespace reprise::cli {
namespace {

constexpr int kRuns = 3;

// From the commit to the end of the copy, as for pinned memory that is already filled; and with the filling too.
std::pair<double, double> write_view_us(const Stream& stream, const Buffer<u32>& buffer, std::span<const u32> values) {
  std::vector<double> uploads;
  const double whole_us = median_us(kRuns, [&] {
    WriteView<u32> view = stream.write_view(buffer);
    view.copy_from(values);
    const auto start = std::chrono::steady_clock::now();
    view.commit();
    stream.sync();
    uploads.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  });
  const std::span counted = std::span(uploads).last(kRuns);
  std::ranges::sort(counted);
  return {counted[kRuns / 2], whole_us};
}

}  // namespace

Figures run_transfer(const Device& device) {
  const u64 size_bytes = device.info().kind == DeviceKind::software ? u64{16} << 20U : u64{1} << 30U;
  const auto rate = [&](double us) { return static_cast<double>(size_bytes) / us / 1e3; };
  const Stream stream = device.new_stream();
  std::vector<u32> values(size_bytes / sizeof(u32));
  std::vector<u32> back(values.size());
  const Buffer<u32> buffer = stream.alloc<u32>(values.size());

  std::iota(values.begin(), values.end(), 0);
  const double upload_us = median_us(kRuns, [&] {
    stream.write(buffer, values);
    stream.sync();
  });
  const double readback_us = median_us(kRuns, [&] { stream.read_into(buffer, back); });
  require_result(back == values, "the bytes that were uploaded and read back");

  std::iota(values.begin(), values.end(), 7);
  const auto [view_us, filled_view_us] = write_view_us(stream, buffer, values);
  stream.read_into(buffer, back);
  require_result(back == values, "the bytes of the write view");
  return {{"upload", rate(upload_us), "GB/s"},
          {"readback", rate(readback_us), "GB/s"},
          {"write_view", rate(view_us), "GB/s"},
          {"write_view_with_filling", rate(filled_view_us), "GB/s"}};
}

}  // namespace reprise::cli
