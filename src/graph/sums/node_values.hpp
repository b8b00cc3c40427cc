#pragma once

// A number for each node, between the caller's order and the rows of an `IncomingSums`.

#include "graph/sums/incoming_sums.hpp"

namespace reprise::graph {

/// Throws `invalid_argument` unless the option `name` is empty, or has for each node a number that is finite in `f32`.
void check_node_values(std::string_view call, std::string_view name, const std::vector<f64>& values, u32 node_count);
/// The same for numbers that will be scaled: they are finite, not negative, and not all zero.
void check_distribution(std::string_view call, std::string_view name, const std::vector<f64>& values, u32 node_count);

/// `by_node` over `divisor`, by row. If it is empty, each row gets `otherwise` over `divisor`.
Buffer<f32> upload_by_row(const Stream& stream, const IncomingSums& sums, const std::vector<f64>& by_node,
                          f64 otherwise, f64 divisor = 1);

/// A value for each node. Rows past the end of `by_row` have zero.
Buffer<f32> gather_by_node(const Stream& stream, const Buffer<const u32>& row_of_node, const Buffer<const f32>& by_row);

/// Divides by the Euclidean length, unless that is zero. No square overflows.
void scale_to_unit_length(const Stream& stream, const Buffer<f32>& values);
/// Divides by the sum, unless that is zero.
void scale_to_unit_sum(const Stream& stream, const Buffer<f32>& values);

}  // namespace reprise::graph
