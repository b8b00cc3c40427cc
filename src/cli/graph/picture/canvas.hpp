#pragma once

// Where on the page each node and label goes.

#include <reprise/graph/layout.hpp>

#include <span>
#include <string>
#include <vector>

namespace reprise::cli {

struct Disc {
  f32 x = 0;
  f32 y = 0;
  f32 radius = 0;
};

struct Canvas {
  static constexpr f32 kFontSize = 13;

  f32 width = 0;
  f32 height = 0;
  /// One for each node.
  std::vector<Disc> discs;
  /// The nodes from the one that is drawn first: the furthest, or in a flat layout the smallest.
  std::vector<u32> drawing_order;
};

/// Fits the positions to a page, with y upwards. A solid layout is seen a little from above and from the side.
/// `shares` is empty, or from 0 to 1 for each node.
Canvas fit_to_page(std::span<const graph::Point> positions, std::span<const f32> shares);

struct Label {
  std::string text;
  /// The middle of its baseline.
  f32 x = 0;
  f32 y = 0;
};

/// Labels for the `count` largest nodes, less those that would cover another.
std::vector<Label> place_labels(const Canvas& canvas, u32 count, detail::FunctionRef<std::string(u32)> name_of);

/// An estimate, for printable `text`.
f32 width_on_page(std::string_view text);

/// Printable `text`, cut to a length that fits a picture.
std::string shortened(std::string_view text);

}  // namespace reprise::cli
