#pragma once

// The graphs that the Louvain method works on: the given one, and then those of its communities.
//
// Weights are added as integers, in units such that the whole graph has about 2^60. Sums are then exact, and so the
// same in any order.

#include <reprise/kernel.hpp>

#include "graph/communities/labels.hpp"
#include "graph/run/run.hpp"

namespace reprise::graph {

inline constexpr int kBitsOfTotalWeight = 60;

/// The weight that leaves and that reaches a node or a community. An undirected edge gives each end half of both. They
/// are in halves, since not every device has atomics on 64 bits.
struct Strength {
  u32 out_low;
  u32 out_high;
  u32 in_low;
  u32 in_high;
};

Val<u64> out_of(const Val<Strength>& strength);
Val<u64> in_of(const Val<Strength>& strength);
/// Atomically, and modulo 2^64, so that it can also subtract.
void add_strength(const Span<Strength>& totals, const Val<u32>& index, const Val<u64>& out, const Val<u64>& in);

/// Two powers of two, whose product turns a weight into units and may itself be out of the range of `f32`.
using UnitScale = Vec<f32, 2>;

/// Without `weights`, an arc weighs 1.
Val<u64> units_of(const Span<const f32>& weights, const Val<u32>& arc, const Val<UnitScale>& scale);

/// Each edge is an arc at both ends. Self-loops count only through `strengths`, and a coarse level has none.
struct Level {
  Buffer<const u32> offsets;
  Buffer<const u32> rows;
  Buffer<const u32> neighbours;
  /// It may have no elements.
  Buffer<const f32> weights;
  Buffer<const Strength> strengths;
  UnitScale scale;
  /// Of the edges of the given graph, in units.
  u64 total_weight = 0;
};

/// Nothing if the edges weigh nothing.
std::optional<Level> first_level(const Run& run, bool is_weighted);

/// Sets `totals` to the strength of each label.
void sum_strengths(const Stream& stream, const Level& level, const Buffer<const u32>& labels,
                   const Buffer<Strength>& totals);

/// The level whose nodes are these communities, or nothing if no arc joins two of them.
std::optional<Level> merge_communities(const Stream& stream, const Level& level, const Numbering& numbering);

}  // namespace reprise::graph
