#include "graph/io/reading.hpp"

#include <fmt/core.h>

#include "support/scratch_folder.hpp"

namespace reprise::graph {

Graph read_text(std::string_view text, const ReadOptions& options, const std::string& name) {
  return read(test::ScratchFolder().write(name, text), options);
}

std::string describe(const Graph& graph) {
  std::string edges;
  for (u64 index = 0; index < graph.edge_count(); ++index) {
    const auto [source, target] = graph.edge(index);
    edges += (index == 0 ? "" : " ") + graph.id(source) + (graph.is_directed() ? ">" : "-") + graph.id(target);
    if (graph.is_weighted()) edges += fmt::format(":{}", graph.weight(index));
  }
  return edges;
}

std::string edges_in(std::string_view text, const ReadOptions& options, const std::string& name) {
  try {
    return describe(read_text(text, options, name));
  } catch (const Error& error) {
    return error.what();
  }
}

std::string warnings_for(std::string_view text, ReadOptions options, const std::string& name) {
  std::string warnings;
  options.on_warning = [&](const std::string& warning) { warnings += warning + "\n"; };
  read_text(text, options, name);
  return warnings;
}

testing::AssertionResult is_refused(std::string_view text, std::initializer_list<std::string_view> fragments,
                                    const ReadOptions& options, const std::string& name) {
  return test::fails_with(ErrorCode::bad_file, fragments, [&] { read_text(text, options, name); })
         << "\n"
         << text.substr(0, 200);
}

}  // namespace reprise::graph
