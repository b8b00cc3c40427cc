#pragma once

// How values become the sizes, colours and names of nodes.

#include "cli/graph/algorithm.hpp"

namespace reprise::cli {

/// As 0xRRGGBB.
using Colour = u32;

struct Palette {
  struct Entry {
    Colour colour;
    std::string meaning;
  };

  std::vector<Colour> by_node;
  /// Whether equal colours mean one group, and not just near values.
  bool has_groups = false;
  std::string title = {};
  std::vector<Entry> legend = {};
};

Palette plain_palette(u32 node_count);

/// A colour for each group, or a scale. Unless `as_groups` says which: text, nodes, an algorithm's whole numbers that
/// it does not rank, and a file's whole numbers if it has few different ones, are groups.
Palette palette_for(const graph::Graph& graph, const NodeValues& values, std::optional<bool> as_groups);

/// Each node's value, from 0 for the least to 1 for the greatest. One that is missing or not finite gets 0.
std::vector<f32> shares_of(const NodeValues& values);

/// Empty if the value is missing.
std::string text_of(const graph::Graph& graph, const ResultColumn& column, u32 node);

}  // namespace reprise::cli
