#include "cli/graph/read_flags.hpp"

namespace reprise::cli {

std::vector<Flag> read_flags() {
  return {{"--directed", "", "Take each edge from its source to its target"},
          {"--undirected", "", "Take each edge both ways"}};
}

graph::ReadOptions read_options_from(const Flags& flags) {
  graph::ReadOptions options;
  if (const std::optional<bool> is_directed = flags.either("--directed", "--undirected")) {
    options.direction = *is_directed ? graph::Direction::directed : graph::Direction::undirected;
  }
  return options;
}

}  // namespace reprise::cli
