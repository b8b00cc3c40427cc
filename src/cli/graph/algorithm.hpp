#pragma once

// A row of the table from which `reprise graph` follows: its subcommands, their flags and help, and `run`.

#include <reprise/graph/run.hpp>

#include <functional>
#include <map>

#include "cli/graph/flags.hpp"
#include "cli/graph/result.hpp"

namespace reprise::cli {

class Cluster;

/// A value for each node, which the user named: another algorithm's result, or a column of the file.
struct NodeValues {
  ResultColumn column;
  /// How its algorithm lists it. Absent for a file's column.
  std::optional<Order> order = {};
};

struct JobInput {
  /// Throws `invalid_argument`, naming `flag`, if the graph has no node with this id.
  [[nodiscard]] u32 node(std::string_view flag, const std::string& id) const;
  /// Not for a row whose `needs_device` is false.
  [[nodiscard]] Stream stream() const { return device.value().stream(); }

  std::optional<Device> device;
  graph::Graph graph;
  graph::RunOptions run;
  /// Whether the graph has weights, and this algorithm is to use them.
  bool is_weighted = false;
  /// For each of the algorithm's `value_flags` that was given, what it names.
  std::map<std::string, NodeValues> values = {};
  /// With `--distributed`. It has the edges, and `graph` only the nodes.
  Cluster* cluster = nullptr;
};

using Job = std::function<Result(const JobInput&)>;

/// When an algorithm uses a file's weights. The last two give it `--weighted` and `--unweighted`.
enum class WeightUse : u8 { never, on_request, by_default };

struct Algorithm {
  std::string name;
  std::string summary;
  /// Its own. In `run`, a flag goes to each algorithm that has one of that name.
  std::vector<Flag> flags = {};
  WeightUse weights = WeightUse::never;
  Subject subject = Subject::nodes;
  bool needs_device = true;
  /// Whether it needs the file's other columns.
  bool needs_columns = false;
  /// Those of its flags that name `NodeValues`. An algorithm that is named there runs first, and takes its own flags.
  std::vector<std::string> value_flags = {};
  /// Whether these flags ask for a `Result::document`.
  bool (*gives_document)(const Flags& flags) = nullptr;
  /// Whether its subcommand has `--distributed`.
  bool can_distribute = false;
  /// Reads the flags, so that a bad one is refused before the file is read.
  Job (*prepare)(const Flags& flags) = nullptr;
};

std::vector<Algorithm> algorithms();

}  // namespace reprise::cli
