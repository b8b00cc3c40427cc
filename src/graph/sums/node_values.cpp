#include "graph/sums/node_values.hpp"

#include <fmt/core.h>
#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "graph/kernel_for.hpp"

namespace reprise::graph {
namespace {

void gather(Span<const u32> row_of_node, Span<const f32> by_row, Span<f32> by_node) {
  by_node[global_id()] = by_row.load_or(row_of_node[global_id()].load(), 0.0F);
}

void take_magnitudes(Span<const f32> values, Span<f32> magnitudes) {
  magnitudes[global_id()] = abs(values[global_id()].load());
}

// The power of two that brings `greatest` near 1. It rounds nothing.
Val<f32> scale_for(const Val<f32>& greatest) {
  constexpr u32 kFractionBits = 23;
  constexpr u32 kBias = 127;
  const Val<u32> exponent = min(bit_cast<u32>(greatest) >> kFractionBits, 2 * kBias - 1);
  return bit_cast<f32>((2 * kBias - exponent) << kFractionBits);
}

void square(Span<const f32> greatest, Span<f32> magnitudes) {
  const Val<f32> scaled = magnitudes[global_id()] * scale_for(greatest[0]);
  magnitudes[global_id()] = scaled * scaled;
}

void divide_by_length(Span<const f32> greatest, Span<const f32> sum_of_squares, Span<f32> values) {
  const Val<f32> length = sqrt(sum_of_squares[0].load());
  values[global_id()] = values[global_id()] * scale_for(greatest[0]) / select(length == 0, 1.0F, length);
}

void divide_by_sum(Span<const f32> sum, Span<f32> values) {
  values[global_id()] /= select(sum[0] == 0, 1.0F, sum[0].load());
}

template <class IsValid>
void check_each(std::string_view call, std::string_view name, const std::vector<f64>& values, u32 node_count,
                const std::string& expected, IsValid is_valid) {
  if (!values.empty() && values.size() != node_count) {
    throw detail::bad_argument(call, fmt::format("the length of `{}`", name), fmt::format("0 or {}", node_count),
                               std::to_string(values.size()));
  }
  if (const auto bad = std::ranges::find_if_not(values, is_valid); bad != values.end()) {
    throw detail::bad_argument(call, fmt::format("`{}[{}]`", name, bad - values.begin()), expected,
                               fmt::format("{}", *bad));
  }
}

}  // namespace

void check_node_values(std::string_view call, std::string_view name, const std::vector<f64>& values, u32 node_count) {
  check_each(call, name, values, node_count, "finite in f32",
             [](f64 value) { return std::isfinite(static_cast<f32>(value)); });
}

void check_distribution(std::string_view call, std::string_view name, const std::vector<f64>& values, u32 node_count) {
  check_each(call, name, values, node_count, "finite and not negative",
             [](f64 value) { return value >= 0 && std::isfinite(value); });
  if (!values.empty() && std::ranges::max(values) == 0) {
    throw detail::bad_argument(call, fmt::format("`{}`", name), "above 0 for some node", "only zeros");
  }
}

Buffer<f32> upload_by_row(const Stream& stream, const IncomingSums& sums, const std::vector<f64>& by_node,
                          f64 otherwise, f64 divisor) {
  const std::vector<u32>& row_of_node = sums.rows().row_of_node;
  if (by_node.empty()) {
    const Buffer<f32> equal = stream.alloc<f32>(row_of_node.size());
    stream.fill(equal, static_cast<f32>(otherwise / divisor));
    return equal;
  }
  std::vector<f32> by_row(by_node.size());
  for (std::size_t node = 0; node < by_node.size(); ++node) {
    by_row[row_of_node[node]] = static_cast<f32>(by_node[node] / divisor);
  }
  return stream.upload(by_row);
}

Buffer<f32> gather_by_node(const Stream& stream, const Buffer<const u32>& row_of_node,
                           const Buffer<const f32>& by_row) {
  const Buffer<f32> by_node = stream.alloc<f32>(row_of_node.size());
  stream.launch(kernel_for<gather>("gather_by_node"), threads(by_node.size()), row_of_node, by_row, by_node);
  return by_node;
}

void scale_to_unit_length(const Stream& stream, const Buffer<f32>& values) {
  const Grid each = threads(values.size());
  const Buffer<f32> magnitudes = stream.alloc<f32>(values.size());
  stream.launch(kernel_for<take_magnitudes>("take_magnitudes"), each, values, magnitudes);
  const Buffer<f32> greatest = reduce(stream, magnitudes, Combine::max);
  stream.launch(kernel_for<square>("square_scaled"), each, greatest, magnitudes);
  stream.launch(kernel_for<divide_by_length>("divide_by_length"), each, greatest, reduce(stream, magnitudes), values);
}

void scale_to_unit_sum(const Stream& stream, const Buffer<f32>& values) {
  stream.launch(kernel_for<divide_by_sum>("divide_by_sum"), threads(values.size()), reduce(stream, values), values);
}

}  // namespace reprise::graph
