#include "graph/io/property_graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace reprise::graph {

u32 PropertyGraph::mention(Text id, u64 line) {
  if (id.empty()) throw errors_.at(line, "a node's id", "an empty one");
  const u32 node = set_.ids->intern(id);
  if (node == wanted_at_.size()) wanted_at_.push_back(line);
  return node;
}

u64 PropertyGraph::add_node(Text id, u64 line) {
  const u32 node = mention(id, line);
  if (wanted_at_[node] == 0) throw errors_.at(line, "each node once", excerpt(id) + " again");
  wanted_at_[node] = 0;
  return node;
}

u64 PropertyGraph::add_edge(Text source, Text target, u64 line) {
  set_.edges.push_back({mention(source, line), mention(target, line)});
  return set_.edges.size() - 1;
}

PropertyGraph::Attribute* PropertyGraph::find(Owner owner, const std::string& key) {
  auto& by_key = (owner == Owner::node ? of_nodes_ : of_edges_).by_key;
  const auto found = by_key.find(key);
  return found == by_key.end() ? nullptr : &found->second;
}

PropertyGraph::Attribute& PropertyGraph::attribute(Owner owner, const std::string& key, Text name, CellType type,
                                                   u64 line) {
  if (Attribute* known = find(owner, key)) return *known;
  Attributes& all = owner == Owner::node ? of_nodes_ : of_edges_;
  if (all.in_order.size() == kMostColumns) throw errors_.at(line, "at most 1024 attributes", excerpt(name));
  Attribute& added = all.by_key.emplace(key, Attribute{std::string(name), type, ColumnBuilder(type)}).first->second;
  added.may_be_weight = owner == Owner::edge && options_.with_weights &&
                        (options_.weight_column.empty() ? is_one_of(name, {"weight", "value"})
                                                        : is_one_of(name, {lower_case(options_.weight_column)}));
  all.in_order.push_back(&added);
  return added;
}

void PropertyGraph::set(Attribute& attribute, std::optional<u64> row, Text value, u64 line) const {
  if (attribute.may_be_weight && !attribute.first_bad_weight) {
    const std::optional<f64> number = to_real(trimmed(value));
    if (number && is_past_range(*number) && attribute.warning.empty()) {
      attribute.warning = warning_of_range(errors_, line, value);
    }
    if (!number || std::isnan(*number)) {
      attribute.first_bad_weight = errors_.at(line, "a number as " + excerpt(attribute.name), excerpt(value));
    } else if (row) {
      attribute.weights.emplace_back(*row, to_weight(*number));
    } else {
      attribute.default_weight = to_weight(*number);
    }
  }
  if (!options_.with_columns) return;
  if (!fits(attribute.type, value)) {
    const Text kind = attribute.type == CellType::boolean   ? "true or false"
                      : attribute.type == CellType::integer ? "a whole number"
                                                            : "a number";
    throw errors_.at(line, fmt::format("{} as {}", kind, excerpt(attribute.name)), excerpt(value));
  }
  if (row) return attribute.column.set(*row, value);
  attribute.column.set_default(value);
}

// An attribute named `value`, as in Newman's files, is the weight if it is all numbers and there is no other.
void PropertyGraph::take_weights() {
  std::vector<const Attribute*> chosen;
  for (const Attribute* attribute : of_edges_.in_order) {
    const bool is_named = !options_.weight_column.empty() || is_one_of(attribute->name, {"weight"});
    if (attribute->may_be_weight && is_named) chosen.push_back(attribute);
  }
  const Text spelling = options_.weight_column.empty() ? Text("weight") : options_.weight_column;
  const auto is_spelt_otherwise = [&](const Attribute* attribute) { return attribute->name != spelling; };
  if (!std::ranges::all_of(chosen, is_spelt_otherwise)) std::erase_if(chosen, is_spelt_otherwise);
  for (const Attribute* attribute : of_edges_.in_order) {
    if (chosen.empty() && attribute->may_be_weight && !attribute->first_bad_weight) chosen.push_back(attribute);
  }
  if (chosen.empty() && options_.with_weights && !options_.weight_column.empty()) {
    std::string names;
    for (const Attribute* attribute : of_edges_.in_order)
      names += (names.empty() ? "" : ", ") + excerpt(attribute->name);
    throw errors_.at(0, "an attribute of edges named " + excerpt(options_.weight_column) + ", for --weight-column",
                     names.empty() ? "none" : names);
  }
  // NetworkX declares one key for its whole numbers and another of the same name for the rest.
  for (const Attribute* attribute : chosen) {
    if (attribute->first_bad_weight) throw Error(*attribute->first_bad_weight);
    if (!attribute->warning.empty() && options_.on_warning) options_.on_warning(attribute->warning);
    set_.weights.resize(set_.edges.size(), attribute->default_weight);
    for (const auto& [row, weight] : attribute->weights) set_.weights[row] = weight;
  }
}

// NetworkX declares a key for each type that an attribute's values have.
std::vector<NamedColumn> PropertyGraph::columns_of(Attributes& all, u64 row_count) {
  std::vector<Attribute*> kept;
  for (Attribute* each : all.in_order) {
    const auto first = std::ranges::find(kept, each->name, &Attribute::name);
    if (first == kept.end() || !(*first)->column.try_merge(each->column, row_count)) kept.push_back(each);
  }
  std::vector<NamedColumn> columns;
  for (const Attribute* each : kept) add_column(columns, each->name, each->column.finish(row_count));
  return columns;
}

Graph PropertyGraph::finish(Direction direction) && {
  if (const auto wanted = std::ranges::find_if(wanted_at_, [](u64 line) { return line != 0; });
      wanted != wanted_at_.end()) {
    throw errors_.at(*wanted, "an edge between nodes that the file declares",
                     excerpt((*set_.ids)[static_cast<u32>(wanted - wanted_at_.begin())]));
  }
  set_.node_count = set_.ids->size();
  set_.direction = direction;
  take_weights();
  Columns columns;
  if (options_.with_columns) {
    columns.nodes = columns_of(of_nodes_, set_.node_count);
    columns.edges = columns_of(of_edges_, set_.edges.size());
  }
  return make_graph(std::move(set_), std::move(columns));
}

}  // namespace reprise::graph
