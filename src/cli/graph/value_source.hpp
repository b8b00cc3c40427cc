#pragma once

// What a flag such as `--size pagerank` names.

#include <reprise/detail/function_ref.hpp>

#include "cli/graph/algorithm.hpp"

namespace reprise::cli {

/// From `ALGORITHM`, `ALGORITHM.COLUMN`, `column:COLUMN`, or any other name, which is a file's column too.
struct ValueSource {
  std::string flag;
  /// Absent for a column of the file.
  std::optional<Algorithm> algorithm;
  /// Empty for an algorithm's first.
  std::string column;
};

bool is_value_source(const Algorithm& algorithm);

/// One for each value flag of `chosen` that was given.
std::vector<ValueSource> value_sources(const std::vector<Algorithm>& chosen, const Flags& flags);

/// `chosen`, and then each other algorithm of `sources` once.
std::vector<Algorithm> with_sources(std::vector<Algorithm> chosen, const std::vector<ValueSource>& sources);

/// By flag. Each algorithm runs once. A column that is not there is `invalid_argument`, with those that are.
std::map<std::string, NodeValues> find_values(const std::vector<ValueSource>& sources, const graph::Graph& graph,
                                              detail::FunctionRef<Result(const Algorithm&)> result_of);

}  // namespace reprise::cli
