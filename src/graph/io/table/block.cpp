#include "graph/io/table/block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace reprise::graph {
namespace {

// From `{'colour': 'red', 'weight': 4}`. A key in another letter case serves only if none is spelt as `name` is.
std::optional<Text> weight_among(Text attributes, Text name) {
  std::optional<Text> found;
  for (std::size_t colon = attributes.find(':'); colon != Text::npos; colon = attributes.find(':', colon + 1)) {
    if (colon < name.size() + 2) continue;
    const Text key = attributes.substr(colon - name.size() - 2, name.size() + 2);
    const bool is_quoted = key.front() == key.back() && (key.front() == '\'' || key.front() == '"');
    if (!is_quoted) continue;
    const Text spelling = key.substr(1, name.size());
    if (spelling != name && (found || lower_case(spelling) != lower_case(name))) continue;
    const Text rest = attributes.substr(colon + 1);
    Text value = trimmed(rest.substr(0, rest.find_first_of(",}")));
    // As in `np.float64(0.5)`.
    if (value.starts_with("np.") && value.ends_with(')'))
      value = value.substr(0, value.size() - 1).substr(value.find('(') + 1);
    if (spelling == name) return value;
    found = value;
  }
  return found;
}

// Adds edges to a block, and looks their ids up a batch at a time.
class EdgeBatch {
 public:
  EdgeBatch(Block& block, const NodeIds& known, bool is_bipartite)
      : block_(block), known_(known), is_bipartite_(is_bipartite) {}

  // The ids stay valid until `flush`.
  void add(Text source, Text target, u64 line) {
    if (is_bipartite_) {
      source = sided_[count_].assign("left:").append(source);
      target = sided_[count_ + 1].assign("right:").append(target);
    }
    line_offsets_[count_ / 2] = static_cast<u32>(line - block_.first_line);
    ids_[count_++] = source;
    ids_[count_++] = target;
    block_.edges.emplace_back();
    if (count_ == NodeIds::kBatch) flush();
  }

  void flush() {
    std::array<u32, NodeIds::kBatch> nodes{};
    known_.find_batch(std::span(ids_).first(count_), nodes.data());
    const auto first_edge = static_cast<u32>(block_.edges.size() - count_ / 2);
    for (u32 index = 0; index < count_; index += 2)
      block_.edges[first_edge + index / 2] = {nodes[index], nodes[index + 1]};
    for (u32 index = 0; index < count_; ++index) {
      if (nodes[index] != NodeIds::kAbsent) continue;
      block_.strings += ids_[index];
      block_.new_ids.push_back(
          {first_edge + index / 2, line_offsets_[index / 2], static_cast<u32>(block_.strings.size()), index % 2 == 1});
    }
    count_ = 0;
  }

 private:
  Block& block_;
  const NodeIds& known_;
  bool is_bipartite_;
  u32 count_ = 0;
  std::array<Text, NodeIds::kBatch> ids_;
  std::array<u32, NodeIds::kBatch / 2> line_offsets_{};
  std::array<std::string, NodeIds::kBatch> sided_;
};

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

// As in `#1,2`, or `#news #sport`. Above the table, other words after a mark are a title or a header.
bool BlockParser::is_marked_edge(const Record& record) const {
  if (!record.fields.empty() || !record.is_marked()) return false;
  const Text rest = trimmed(record.text).substr(1);
  if (rest.empty() || is_blank(rest.front()) || rest.front() == '#' || rest.front() == '%') return false;
  Record edge;
  RecordScanner scanner(rest, layout_.dialect, 1, true);
  if (layout_.dialect.separator == kBlanks) {
    split_words(rest, edge.fields);
  } else {
    scanner.next(edge);
  }
  if (edge.fields.size() != layout_.model.fields.size() || edge.fields.size() < 2) return false;
  return looks_numeric(edge.fields[0]) || edge.fields[1].starts_with('#') ||
         (layout_.starts_with_a_name && record.line >= layout_.first_line);
}

void BlockParser::check_ids(const Record& record) const {
  for (const std::size_t column : {layout_.source, layout_.target}) {
    if (record.fields[column].empty()) refuse(record, "a node's id in " + layout_.name_of(column));
  }
  if (record.mixes_blanks && !(to_real(record.fields[0]) && to_real(record.fields[1]))) {
    refuse(record, "either tabs or spaces between the columns", "if the ids have spaces in them, use --format tsv");
  }
}

void BlockParser::check_direction(const Record& record) const {
  if (!layout_.direction_column || *layout_.direction_column >= record.fields.size()) return;
  const Text cell = record.fields[*layout_.direction_column];
  if (cell.empty() || direction_named(cell) == layout_.direction) return;
  refuse(record, "the same direction on every line of " + layout_.name_of(*layout_.direction_column),
         "choose one for all edges, with --directed or --undirected");
}

std::optional<Text> BlockParser::weight_of(const Record& record) const {
  if (!layout_.weight) return std::nullopt;
  if (*layout_.weight < record.fields.size()) return record.fields[*layout_.weight];
  if (!layout_.weight_is_optional) return Text();
  return weight_among(record.attributes, layout_.weight_attribute.empty() ? Text("weight") : layout_.weight_attribute);
}

void BlockParser::parse(Block& block, u64 first_line) const {
  block.first_line = first_line;
  block.edges.clear();
  block.weights.clear();
  block.new_ids.clear();
  block.strings.clear();
  block.cells.clear();
  block.marked_edge.clear();
  block.decimals = new_decimals();
  refuse_zero_bytes(block.text, first_line, errors_);

  RecordScanner scanner(block.text, layout_.dialect, first_line, block.is_last);
  EdgeBatch batch(block, ids_, layout_.is_bipartite);
  for (Record record; scanner.next(record);) {
    const std::vector<Text>& fields = record.fields;
    if (record.line < layout_.first_line || record.is_empty()) {
      if (block.marked_edge.empty() && is_marked_edge(record)) {
        block.marked_edge = record.text;
        block.marked_edge_offset = record.line - first_line;
      }
      continue;
    }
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
    check_direction(record);
    if (const std::optional<Text> weight = weight_of(record)) {
      block.weights.resize(block.edges.size(), 1);
      block.weights.push_back(block.decimals.parse_weight(*weight, record.line, errors_, weight_place_));
    }
    for (const std::size_t column : layout_.kept)
      block.cells.emplace_back(column < fields.size() ? fields[column] : Text());
    batch.add(fields[layout_.source], fields[layout_.target], record.line);
  }
  batch.flush();
  if (!block.weights.empty()) block.weights.resize(block.edges.size(), 1);
  block.line_count = scanner.line() - first_line;
  block.unfinished_bytes = scanner.rest().size();
}

}  // namespace reprise::graph
