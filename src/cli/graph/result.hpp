#pragma once

// What a graph command has to say, whatever the form in which it is written.

#include <reprise/graph/snapshot.hpp>

#include <string>
#include <variant>
#include <vector>

namespace reprise::cli {

/// Something about the whole graph or the whole run. A count is named in the plural, as in `iterations`.
struct Fact {
  std::string name;
  std::variant<u64, f64, bool, std::vector<std::string>> value;
};

struct ResultColumn {
  std::string name;
  /// A value that is missing is an empty cell, or `null`.
  graph::Column values;
  /// Whether the values are `u32` nodes, which are written as their ids. `kNone` is then missing.
  bool holds_nodes = false;
};

/// Of the rows, by the first column. Ties keep the file's order, and missing values come last.
enum class Order : u8 { as_given, highest_first, lowest_first };

/// What the rows of a result stand for.
enum class Subject : u8 {
  nodes,
  /// Every edge, in the file's order.
  edges,
  /// `Result::pairs`.
  pairs,
  /// There are only facts.
  graph,
};

struct Result {
  std::vector<ResultColumn> columns = {};
  Order order = Order::as_given;
  std::vector<Fact> facts = {};
  std::vector<graph::Edge> pairs = {};
  /// If not empty, this is written in place of all else, as an SVG is.
  std::string document = {};
};

}  // namespace reprise::cli
