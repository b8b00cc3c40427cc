#pragma once

// `reprise graph`, without its syntax.

#include "cli/commands.hpp"
#include "cli/graph/flags.hpp"

namespace reprise::cli {

struct GraphSubcommand {
  std::string name;
  std::string summary;
  std::vector<Flag> flags;
  /// Whether it is `run`, whose first argument names the algorithms.
  bool takes_algorithms = false;
};

std::vector<GraphSubcommand> graph_subcommands();

struct GraphArguments {
  /// Between commas.
  std::string algorithms;
  std::string file;
  DeviceArguments device;
  Flags flags;
};

void run_graph(const GraphArguments& arguments);

}  // namespace reprise::cli
