#include <sys/stat.h>
#include <reprise/graph/read.hpp>

#include "graph/io/formats.hpp"

namespace reprise::graph {
namespace {

TextFile open_text(const std::string& path, const ReadOptions& options) {
  FileErrors errors{path == "-" ? "standard input" : path};
  std::unique_ptr<ByteSource> source = open_file(path, errors, options);
  return {std::move(source), std::move(errors)};
}

bool is_a_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

// Graphalytics keeps the nodes in `x.v`, beside the edges in `x.e`.
std::optional<NodeIds> read_vertices(const std::string& stem, const ReadOptions& options) {
  for (const char* ending : {".v", ".v.zst", ".v.gz"}) {
    if (!is_a_file(stem + ending)) continue;
    TextFile file = open_text(stem + ending, options);
    NodeIds ids;
    for (std::vector<Text> words; file.next_words(words, "#%");) {
      if (const u32 known = ids.size(); ids.intern(words.front()) < known) file.refuse_line("each node once");
    }
    return ids;
  }
  return std::nullopt;
}

// And in `x.properties`, a line such as `graph.x.directed = false`.
std::optional<Direction> read_direction(const std::string& stem, const ReadOptions& options) {
  if (!is_a_file(stem + ".properties")) return std::nullopt;
  TextFile file = open_text(stem + ".properties", options);
  while (const std::optional<Text> line = file.next_line()) {
    const std::size_t equals = line->find('=');
    const Text key = trimmed(line->substr(0, equals));
    if (equals == Text::npos || !key.starts_with("graph.") || !key.ends_with(".directed")) continue;
    const Text value = trimmed(line->substr(equals + 1));
    if (!is_one_of(value, {"true", "false"})) file.refuse_line("true or false");
    return is_one_of(value, {"true"}) ? Direction::directed : Direction::undirected;
  }
  return std::nullopt;
}

// An option that would have no effect is a mistake about the file.
void check_options_apply(const TextFile& file, Format format, const ReadOptions& options) {
  const bool has_attributes = format == Format::gml || format == Format::graphml;
  const char* flag = !options.source_column.empty()                      ? "--source-column"
                     : !options.target_column.empty()                    ? "--target-column"
                     : !options.weight_column.empty() && !has_attributes ? "--weight-column"
                                                                         : nullptr;
  if (flag == nullptr) return;
  throw file.errors().at(0, std::string("a table, for ") + flag, "a format without columns",
                         "leave the flag out, or name the format with --format");
}

}  // namespace

Graph read_from(TextFile& file, const ReadOptions& options) {
  const Format format = options.format ? *options.format : detect_format(file).value_or(Format::edge_list);
  if (format == Format::edge_list || format == Format::csv || format == Format::tsv) return read_table(file, options);
  check_options_apply(file, format, options);
  switch (format) {
    case Format::adjacency_list: return read_adjacency_list(file, options);
    case Format::matrix_market: return read_matrix_market(file, options);
    case Format::metis: return read_metis(file, options);
    case Format::dimacs: return read_dimacs(file, options);
    case Format::gml: return read_gml(file, options);
    default: return read_graphml(file, options);
  }
}

Graph read(const std::string& path, const ReadOptions& options) {
  TextFile file = open_text(path, options);
  if (extension_of(path) != ".e" || options.format.value_or(Format::edge_list) != Format::edge_list) {
    return read_from(file, options);
  }
  const std::string stem = path.substr(0, lower_case(path).rfind(".e"));
  ReadOptions completed = options;
  if (!completed.direction) completed.direction = read_direction(stem, options);
  return read_table(file, completed, read_vertices(stem, options));
}

}  // namespace reprise::graph
