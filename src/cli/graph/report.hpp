#pragma once

#include <stop_token>

#include "cli/graph/result.hpp"
#include "cli/output.hpp"

namespace reprise::cli {

/// The results of one or more algorithms with one subject. The first sets the order of the rows.
struct Report {
  struct Part {
    std::string algorithm;
    Result result;
  };

  [[nodiscard]] u64 edge_count() const { return graph.edge_count() + edges_elsewhere; }

  graph::Graph graph;
  Subject subject = Subject::nodes;
  std::vector<Part> parts = {};
  /// Empty if none was used.
  std::string device_name = {};
  std::string device_description = {};
  /// Those that ranks hold, and `graph` lacks.
  u64 edges_elsewhere = 0;
};

struct ReportStyle {
  bool is_json = false;
  /// With none, ten rows on a terminal and otherwise all.
  std::optional<u32> top;
  /// `mpirun` gives rank 0 a terminal wherever its own output goes.
  bool may_be_table = true;
};

/// JSON if asked for, else a table on a terminal, else CSV. Throws `cancelled` once a stop is requested.
void write_report(Output& output, const Report& report, const ReportStyle& style, const std::stop_token& stop);

}  // namespace reprise::cli
