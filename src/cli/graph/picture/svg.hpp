#pragma once

#include "cli/graph/picture/canvas.hpp"
#include "cli/graph/picture/node_style.hpp"

namespace reprise::cli {

struct Picture {
  Canvas canvas;
  Palette palette;
  std::vector<Label> labels = {};
  /// What sizes stand for, if anything.
  std::string size_title = {};
  /// Of a graph with more edges, an even sample is drawn.
  u64 most_edges = 0;
};

/// Each node is a circle whose title is its id. Users' text is only ever the content of an element.
std::string draw_svg(const graph::Graph& graph, const Picture& picture);

}  // namespace reprise::cli
