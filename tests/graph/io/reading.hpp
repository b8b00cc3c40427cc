#pragma once

#include <reprise/graph/read.hpp>

#include "support/device_test.hpp"

namespace reprise::graph {

/// Reads `text` from a file of this name.
Graph read_text(std::string_view text, const ReadOptions& options = {}, const std::string& name = "edges.txt");

/// As in `a>b b>c`, or if it is undirected and weighted `a-b:0.5 b-c:2`.
std::string describe(const Graph& graph);

/// That, or the message of a refusal.
std::string edges_in(std::string_view text, const ReadOptions& options = {}, const std::string& name = "edges.txt");

/// What reading it tells `on_warning`, a line each.
std::string warnings_for(std::string_view text, ReadOptions options = {}, const std::string& name = "edges.txt");

testing::AssertionResult is_refused(std::string_view text, std::initializer_list<std::string_view> fragments,
                                    const ReadOptions& options = {}, const std::string& name = "edges.txt");

}  // namespace reprise::graph
