#include "graph/io/graphalytics.hpp"

#include <sys/stat.h>

#include "graph/io/formats.hpp"

namespace reprise::graph {
namespace {

bool is_a_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

TextFile open_beside(const std::string& path, const ReadOptions& options) {
  return {open_file(path, {path}, options), {path}};
}

}  // namespace

std::optional<std::string> graphalytics_stem(const std::string& path, const ReadOptions& options) {
  if (extension_of(path) != ".e" || options.format.value_or(Format::edge_list) != Format::edge_list)
    return std::nullopt;
  return path.substr(0, lower_case(path).rfind(".e"));
}

std::optional<NodeIds> read_vertices(const std::string& stem, const ReadOptions& options) {
  for (const char* ending : {".v", ".v.zst", ".v.gz"}) {
    if (!is_a_file(stem + ending)) continue;
    TextFile file = open_beside(stem + ending, options);
    NodeIds ids;
    for (std::vector<Text> words; file.next_words(words, "#%");) {
      if (const u32 known = ids.size(); ids.intern(words.front()) < known) file.refuse_line("each node once");
    }
    return ids;
  }
  return std::nullopt;
}

std::optional<Direction> read_direction(const std::string& stem, const ReadOptions& options) {
  if (!is_a_file(stem + ".properties")) return std::nullopt;
  TextFile file = open_beside(stem + ".properties", options);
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

}  // namespace reprise::graph
