// The least that a program does for a result. bench/compare.py times the whole process up to here.

#include <reprise/reprise.hpp>

#include <chrono>

#include "cli/bench/benchmark.hpp"

namespace reprise::cli {

Figures run_first_result(const Device& device) {
  constexpr u32 kWidth = 64;
  const auto start = std::chrono::steady_clock::now();
  const Kernel add_one{"add_one", [](Span<const f32> in, Span<f32> out) { out[global_id()] = in[global_id()] + 1; }};
  const Stream stream = device.stream();
  const Buffer<f32> out = stream.alloc<f32>(kWidth);
  stream.launch(add_one, threads(kWidth), stream.upload(std::vector<f32>(kWidth, 1)), out);
  require_result(stream.read(out) == std::vector<f32>(kWidth, 2), "a first launch");
  const std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
  return {{"after_opening", taken.count(), "us"}};
}

}  // namespace reprise::cli
