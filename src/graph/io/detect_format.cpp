#include <algorithm>

#include "graph/io/formats.hpp"

namespace reprise::graph {
namespace {

constexpr std::size_t kSampleBytes = std::size_t{1} << 16U;

bool is_xml(Text start) {
  const std::string lower = lower_case(start.substr(0, 9));
  return std::ranges::any_of(std::initializer_list<Text>{"<?xml", "<graphml", "<gexf", "<!--", "<!doctype", "<html"},
                             [&](Text opening) { return lower.starts_with(opening); });
}

// Only comments may come before the problem line.
bool is_dimacs(Text sample) {
  std::vector<Text> words;
  while (!sample.empty()) {
    split_words(take_line(sample), words);
    if (words.empty() || words[0].starts_with('c') || words[0].starts_with('C')) continue;
    return words.size() >= 4 && is_one_of(words[0], {"p"}) && !looks_numeric(words[1]) && to_count(words[2]) &&
           to_count(words[3]);
  }
  return false;
}

// A line or two such as `Creator "..."` may come before `graph [`.
bool is_gml(Text sample) {
  for (u32 left = 8; !sample.empty() && left > 0;) {
    const Text line = trimmed(take_line(sample));
    if (line.empty() || line.starts_with('#')) continue;
    --left;
    if (!is_one_of(line.substr(0, 5), {"graph"})) continue;
    if (trimmed(line.size() > 5 ? line.substr(5) : sample).starts_with('[')) return true;
  }
  return false;
}

void refuse_other_formats(const TextFile& file, Text sample) {
  std::vector<Text> words;
  for (u64 line = 1; !sample.empty(); ++line) {
    const Text text = trimmed(take_line(sample));
    if (text.empty() || text.starts_with('%') || text.starts_with('#')) continue;
    split_words(text, words);
    const auto refuse = [&](Text format) {
      throw file.errors().at(line, "a format that can be read", format, "export it as CSV, GML or GraphML");
    };
    if (is_one_of(words[0], {"*vertices", "*network"})) refuse("Pajek");
    if (is_one_of(words[0], {"digraph", "graph", "strict"}) && text.find('{') != Text::npos) refuse("Graphviz");
    if (text == "{" || text == "[" || text.starts_with("{\"") || text.starts_with("[{") || text.starts_with("[[")) {
      refuse("JSON");
    }
    return;
  }
}

}  // namespace

std::string extension_of(Text path) {
  std::string name = lower_case(path.substr(path.rfind('/') + 1));
  for (const Text packed : {".gz", ".zst", ".zstd"}) {
    if (name.ends_with(packed)) name.erase(name.size() - packed.size());
  }
  return name.substr(std::min(name.rfind('.'), name.size()));
}

std::optional<Format> detect_format(TextFile& file) {
  Text start = file.peek_bytes(kSampleBytes);
  while (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  const Text first = trimmed(start);
  // Some collections have lost one of the two marks.
  if (is_one_of(first.substr(0, 14), {"%%matrixmarket"}) || is_one_of(first.substr(0, 13), {"%matrixmarket"})) {
    return Format::matrix_market;
  }
  if (is_xml(first)) return Format::graphml;
  if (is_dimacs(start)) return Format::dimacs;
  if (is_gml(start)) return Format::gml;
  refuse_other_formats(file, start);

  const std::string extension = extension_of(file.errors().name);
  if (is_one_of(extension, {".graph", ".mgraph", ".metis"})) return Format::metis;
  if (is_one_of(extension, {".gr", ".col", ".clq", ".dimacs"})) return Format::dimacs;
  if (extension == ".adjlist") return Format::adjacency_list;
  if (extension == ".mtx") return Format::matrix_market;
  if (extension == ".gml") return Format::gml;
  if (extension == ".graphml") return Format::graphml;
  return std::nullopt;
}

}  // namespace reprise::graph
