#include <reprise/graph/read.hpp>

#include "graph/io/formats.hpp"
#include "graph/io/graphalytics.hpp"

namespace reprise::graph {
namespace {

TextFile open_text(const std::string& path, const ReadOptions& options) {
  FileErrors errors{path == "-" ? "standard input" : path};
  std::unique_ptr<ByteSource> source = open_file(path, errors, options);
  return {std::move(source), std::move(errors)};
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
  const std::optional<std::string> stem = graphalytics_stem(path, options);
  if (!stem) return read_from(file, options);
  ReadOptions completed = options;
  if (!completed.direction) completed.direction = read_direction(*stem, options);
  return read_table(file, completed, read_vertices(*stem, options));
}

}  // namespace reprise::graph
