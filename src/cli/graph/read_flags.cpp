#include "cli/graph/read_flags.hpp"

namespace reprise::cli {

std::vector<Flag> read_flags() {
  return {{"--directed", "", "Take each edge from its source to its target"},
          {"--undirected", "", "Take each edge both ways"},
          {"--format", "F", "edge-list, csv, tsv, adjacency-list, matrix-market, metis, dimacs, gml or graphml"},
          {"--source-column", "C", "The sources' column: its name, or its position from 1"},
          {"--target-column", "C", "The targets' column"},
          {"--weight-column", "C", "The weights' column or attribute"},
          {"--header", "", "The table's first line is no edge"},
          {"--no-header", "", "The table's first line is an edge"},
          {"--decimal-mark", "M", "point or comma; the other may then stand between thousands"}};
}

graph::ReadOptions read_options_from(const Flags& flags) {
  graph::ReadOptions options{.source_column = flags.text("--source-column").value_or(""),
                             .target_column = flags.text("--target-column").value_or(""),
                             .weight_column = flags.text("--weight-column").value_or(""),
                             .has_header = flags.either("--header", "--no-header")};
  if (const std::optional<bool> is_directed = flags.either("--directed", "--undirected")) {
    options.direction = *is_directed ? graph::Direction::directed : graph::Direction::undirected;
  }
  // Both lists are in the order of their enumerations.
  if (const auto format = flags.choice("--format", {"edge-list", "csv", "tsv", "adjacency-list", "matrix-market",
                                                    "metis", "dimacs", "gml", "graphml"})) {
    options.format = static_cast<graph::Format>(*format);
  }
  if (const auto mark = flags.choice("--decimal-mark", {"point", "comma"})) {
    options.decimal_mark = static_cast<graph::DecimalMark>(*mark);
  }
  return options;
}

}  // namespace reprise::cli
