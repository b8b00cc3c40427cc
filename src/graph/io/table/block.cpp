#include "graph/io/table/block.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace reprise::graph {
namespace {

// From `{'colour': 'red', 'weight': 4}`.
std::optional<Text> weight_among(Text attributes) {
  for (const Text key : {"'weight':", "\"weight\":"}) {
    const std::size_t at = attributes.find(key);
    if (at == Text::npos) continue;
    const Text rest = attributes.substr(at + key.size());
    Text value = trimmed(rest.substr(0, rest.find_first_of(",}")));
    // As in `np.float64(0.5)`.
    if (value.starts_with("np.") && value.ends_with(')'))
      value = value.substr(0, value.size() - 1).substr(value.find('(') + 1);
    return value;
  }
  return std::nullopt;
}

}  // namespace

void BlockParser::refuse(const Record& record, Text expected, Text advice) const {
  throw errors_.at(record.line, expected, excerpt(record.text), advice);
}

bool BlockParser::has_the_width(const Record& record) const {
  const std::vector<Text>& fields = record.fields;
  if (fields.size() < layout_.least_width) return false;
  if (fields.size() > layout_.width)
    return std::all_of(fields.begin() + static_cast<i64>(layout_.width), fields.end(),
                       [](Text each) { return each.empty(); });
  if (!layout_.weight_is_optional || fields.size() == layout_.model.fields.size()) return true;
  // Other ragged files are adjacency lists, have spaces in their ids, or, if the tabs differ, have an empty cell where
  // an id belongs.
  return record.tabs_before_target == layout_.model.tabs_before_target &&
         (fields.size() == 2 || looks_numeric(fields[2]));
}

void BlockParser::check_ids(const Record& record) const {
  for (const std::size_t column : {layout_.source, layout_.target}) {
    if (record.fields[column].empty()) refuse(record, "a node's id in " + layout_.name_of(column));
  }
  if (record.mixes_blanks && !(to_real(record.fields[0]) && to_real(record.fields[1]))) {
    refuse(record, "either tabs or spaces between the columns", "if the ids have spaces in them, use --format tsv");
  }
}

u32 BlockParser::node_of(Block& block, Text id, u64 line, bool is_target) const {
  std::string sided;
  if (layout_.is_bipartite) id = sided.assign(is_target ? "right:" : "left:").append(id);
  if (const std::optional<u32> node = ids_.find(id)) return *node;
  block.strings += id;
  block.new_ids.push_back({static_cast<u32>(block.edges.size()), static_cast<u32>(line - block.first_line),
                           static_cast<u32>(block.strings.size()), is_target});
  return kNone;
}

std::optional<Text> BlockParser::weight_of(const Record& record) const {
  if (!layout_.weight) return std::nullopt;
  if (*layout_.weight < record.fields.size()) return record.fields[*layout_.weight];
  if (!layout_.weight_is_optional) return Text();
  return record.attributes.empty() ? std::nullopt : weight_among(record.attributes);
}

void BlockParser::parse(Block& block, u64 first_line) const {
  block.first_line = first_line;
  block.edges.clear();
  block.weights.clear();
  block.new_ids.clear();
  block.strings.clear();
  block.cells.clear();
  block.decimals = new_decimals();
  refuse_zero_bytes(block.text, first_line, errors_);

  RecordScanner scanner(block.text, layout_.dialect, first_line, block.is_last);
  for (Record record; scanner.next(record);) {
    const std::vector<Text>& fields = record.fields;
    if (record.line < layout_.first_line || record.is_empty()) continue;
    if (!record.fault.empty()) refuse(record, record.fault);
    if (!has_the_width(record)) {
      if (record.is_marked()) continue;
      const bool is_edge_list = layout_.dialect.separator == kBlanks;
      if (fields.size() == 1) refuse(record, is_edge_list ? "two node ids between blanks" : "two node ids");
      refuse(record, fmt::format("{} columns as on line {}", layout_.model.fields.size(), layout_.model.line),
             is_edge_list ? "put an id with spaces in quotes, start a title with #, or name the format with --format"
                          : "put a field that has the separator in quotes, or start a title with \"# \"");
    }
    // Files that were joined have the header again.
    if (!layout_.names.empty() && std::ranges::equal(fields, layout_.names)) continue;
    check_ids(record);
    if (const std::optional<Text> weight = weight_of(record)) {
      block.weights.resize(block.edges.size(), 1);
      block.weights.push_back(block.decimals.parse_weight(*weight, record.line, errors_, weight_place_));
    }
    for (const std::size_t column : layout_.kept)
      block.cells.emplace_back(column < fields.size() ? fields[column] : Text());
    block.edges.push_back({node_of(block, fields[layout_.source], record.line, false),
                           node_of(block, fields[layout_.target], record.line, true)});
  }
  if (!block.weights.empty()) block.weights.resize(block.edges.size(), 1);
  block.line_count = scanner.line() - first_line;
  block.unfinished_bytes = scanner.rest().size();
}

}  // namespace reprise::graph
