#pragma once

// The sizes, inputs and right answers of six common loops. The OpenMP and OpenCL baselines in bench/ include this too,
// so all three solve the same problems and are checked alike.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace reprise::cli::problems {

/// Arrays have its square of elements: 64 MiB of floats, which is more than a cache holds.
inline constexpr std::uint32_t kSide = 4096;
inline constexpr int kRuns = 31;

inline constexpr float kSaxpyFactor = 2;
inline constexpr std::uint32_t kBins = 256;
/// Each group of the sum or the histogram merges its result once, as each OpenMP thread does, so there are few of them.
constexpr std::uint32_t merging_groups(std::uint32_t cores) { return std::bit_ceil(4 * cores); }
inline constexpr std::uint32_t kChainLinks = 4;
inline constexpr std::uint32_t kMandelbrotTurns = 256;

/// The two problems that are bound by arithmetic need less to take as long.
constexpr std::uint32_t chain_count(std::uint32_t side) { return side * side / 8; }
constexpr std::uint32_t mandelbrot_side(std::uint32_t side) { return side / 2; }

inline std::vector<std::uint8_t> random_bytes(std::size_t count) {
  std::vector<std::uint8_t> bytes(count);
  std::uint64_t state = 1;
  for (std::uint8_t& byte : bytes) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    byte = static_cast<std::uint8_t>(state >> 56U);
  }
  return bytes;
}

/// Halves from -3.5 to 3.5, whose sums are exact in any order.
inline std::vector<float> random_floats(std::size_t count) {
  std::vector<float> values(count);
  std::ranges::transform(random_bytes(count), values.begin(), [](int byte) { return float(byte % 8) - 3.5F; });
  return values;
}

/// `y` began as `x`, and had `kSaxpyFactor * x` added `turns` times.
inline bool is_saxpy(std::span<const float> x, std::span<const float> y, int turns) {
  return std::ranges::equal(x, y, [&](float in, float out) { return out == in * (1 + kSaxpyFactor * float(turns)); });
}

/// Each inner point is half of itself and an eighth of each neighbour.
inline bool is_stencil(std::span<const float> in, std::span<const float> out, std::size_t side) {
  for (std::size_t row = 1; row + 1 < side; ++row) {
    for (std::size_t at = row * side + 1; at + 1 < (row + 1) * side; ++at) {
      if (out[at] != in[at] / 2 + (in[at - 1] + in[at + 1] + in[at - side] + in[at + side]) / 8) return false;
    }
  }
  return true;
}

inline bool is_sum(std::span<const float> values, float sum) {
  return std::accumulate(values.begin(), values.end(), 0.0) == sum;
}

inline bool is_histogram(std::span<const std::uint8_t> values, std::span<const std::uint32_t> bins) {
  std::array<std::uint32_t, kBins> expected{};
  for (const std::uint8_t value : values) ++expected[value];
  return std::ranges::equal(expected, bins);
}

/// A prime, so that samples fall in every lane and every column.
inline constexpr std::size_t kSampleStep = 61;

/// Each link turns `x` into `tanh(exp(x) - 1.5)`.
inline bool is_chain(std::span<const float> in, std::span<const float> out) {
  for (std::size_t at = 0; at < in.size(); at += kSampleStep) {
    double x = in[at];
    for (std::uint32_t link = 0; link < kChainLinks; ++link) x = std::tanh(std::exp(x) - 1.5);
    if (!(std::abs(out[at] - x) < 1e-4)) return false;
  }
  return true;
}

/// The picture is the square of width 3 from (-2, -1.5).
inline std::uint32_t mandelbrot_turns(std::uint32_t column, std::uint32_t row, std::uint32_t side) {
  const float step = 3.0F / float(side);
  const float real = float(column) * step - 2;
  const float imaginary = float(row) * step - 1.5F;
  float x = 0;
  float y = 0;
  std::uint32_t turns = 0;
  for (; turns < kMandelbrotTurns && x * x + y * y <= 4; ++turns) {
    const float next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
  }
  return turns;
}

/// At the set's edge, fusing a multiply and an add changes the count, so one sample in a hundred may differ.
inline bool is_mandelbrot(std::span<const std::uint32_t> turns, std::uint32_t side) {
  std::size_t different = 0;
  for (std::uint32_t at = 0; at < turns.size(); at += kSampleStep) {
    if (turns[at] != mandelbrot_turns(at % side, at / side, side)) ++different;
  }
  return different * 100 * kSampleStep <= turns.size();
}

}  // namespace reprise::cli::problems
