#include <reprise/reprise.hpp>

#include <algorithm>

#include "cli/bench/benchmark.hpp"
#include "cli/bench/kronecker.hpp"
#include "cli/bench/pagerank.hpp"

namespace reprise::cli {
namespace {

// Far larger than any cache.
constexpr u32 kElements = 1U << 26U;
constexpr u32 kElementsOnSoftware = 1U << 12U;
constexpr u32 kScale = 22;
constexpr u32 kScaleOnSoftware = 8;
constexpr int kLaunchesPerWait = 20;

double streaming_us(const Device& device, Bounds bounds, bool is_software) {
  // The index has arithmetic of its own, for checked mode to check.
  const Kernel axpy{"axpy",
                    [](Span<const f32> x, Span<const f32> y, Span<f32> out, Val<f32> a) {
                      unroll(4, [&](Val<u32> part) {
                        const Val<u32> i = (group_id() * 4 + part) * group_size() + local_id();
                        out[i] = a * x[i] + y[i];
                      });
                    },
                    {.bounds = bounds}};
  const u32 count = is_software ? kElementsOnSoftware : kElements;
  const Stream stream = device.stream();
  const Buffer<f32> x = stream.alloc<f32>(count);
  const Buffer<f32> y = stream.alloc<f32>(count);
  const Buffer<f32> out = stream.alloc<f32>(count);
  stream.fill(x, 3);
  stream.fill(y, 1);
  stream.fill(out, 0);
  const double time_us = median_us(is_software ? 1 : 11, [&] {
    for (int turn = 0; turn < kLaunchesPerWait; ++turn) stream.launch(axpy, threads(count / 4), x, y, out, 2);
    stream.sync();
  });
  require_result(std::ranges::count(stream.read(out), 7.0F) == count, "the streaming kernel");
  return time_us / kLaunchesPerWait;
}

}  // namespace

Figures run_bounds(const Device& device) {
  if (device.options().checked) {
    throw Error(ErrorCode::invalid_argument,
                "bench: bounds compares checked mode with the default, so run it without --checked or REPRISE_CHECKED");
  }
  const Device checked = Device::open(device.info().name, {.checked = true});
  const bool is_software = device.info().kind == DeviceKind::software;
  const graph::Graph graph = kronecker(is_software ? kScaleOnSoftware : kScale);
  Figures figures;
  const auto measure = [&](const std::string& mode, const Device& target, Bounds bounds) {
    figures.push_back({"streaming_" + mode, streaming_us(target, bounds, is_software), "us"});
    figures.push_back({"pagerank_" + mode, time_pagerank(target, graph, bounds).iteration_us, "us"});
  };
  measure("off", device, Bounds::off);
  measure("default", device, Bounds::on);
  measure("checked", checked, Bounds::on);
  return figures;
}

}  // namespace reprise::cli
