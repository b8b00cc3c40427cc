#include <fmt/core.h>
#include <reprise/graph/snapshot.hpp>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>

#include "base/errors.hpp"
#include "graph/snapshot/graph_state.hpp"

namespace reprise {

detail::GraphState::~GraphState() {
  columns = {};
  snapshot->residencies.drop_orphans();
}

namespace graph {
namespace {

Error past_the_end(std::string_view call, std::string argument, u64 count, u64 received) {
  return detail::bad_argument(call, std::move(argument), fmt::format("less than {}", count), std::to_string(received));
}

void check_optional_length(std::string_view name, u64 length, u64 expected) {
  if (length == 0 || length == expected) return;
  throw detail::bad_argument("from_edges", fmt::format("the length of `{}`", name), fmt::format("0 or {}", expected),
                             std::to_string(length));
}

std::optional<NodeIds> number_ids(std::span<const std::string> ids) {
  if (ids.empty()) return std::nullopt;
  NodeIds numbered;
  for (const std::string& id : ids) {
    if (const u32 known = numbered.size(); numbered.intern(id) < known) {
      throw detail::bad_argument("from_edges", "`ids`", "all different", fmt::format("\"{}\" twice", id));
    }
  }
  return numbered;
}

Column column_named(std::string_view call, const std::vector<NamedColumn>& columns, std::string_view name) {
  std::string names;
  for (const NamedColumn& each : columns) {
    if (each.name == name) return each.column;
    names += fmt::format("{}\"{}\"", names.empty() ? "one of " : ", ", each.name);
  }
  throw detail::bad_argument(call, "`name`", names.empty() ? "that of a column, of which there are none" : names,
                             fmt::format("\"{}\"", name));
}

void merge_columns(std::vector<NamedColumn>& columns, const std::vector<NamedColumn>& changes, u64 length) {
  for (const NamedColumn& change : changes) {
    if (change.column.size() != length) {
      throw detail::bad_argument("with_columns", fmt::format("the length of \"{}\"", change.name),
                                 std::to_string(length), std::to_string(change.column.size()));
    }
    if (const auto old = std::ranges::find(columns, change.name, &NamedColumn::name); old != columns.end()) {
      *old = change;
    } else {
      columns.push_back(change);
    }
  }
}

}  // namespace

u64 next_version() {
  static std::atomic<u64> last{0};
  return ++last;
}

Graph make_graph(EdgeSet edges, Columns columns) {
  return detail::Handles::make<Graph>(std::make_shared<const detail::GraphState>(
      std::make_shared<Snapshot>(next_version(), std::move(edges)), std::move(columns)));
}

const EdgeSet& edges_of(const Graph& graph) { return snapshot_of(graph).edges; }

Graph Graph::from_edges(u32 node_count, std::vector<Edge> edges, Direction direction, std::vector<f32> weights,
                        std::span<const std::string> ids) {
  for (std::size_t index = 0; index < edges.size(); ++index) {
    const u32 end = std::max(edges[index].source, edges[index].target);
    if (end >= node_count) throw past_the_end("from_edges", fmt::format("the ends of edge {}", index), node_count, end);
  }
  check_optional_length("weights", weights.size(), edges.size());
  check_optional_length("ids", ids.size(), node_count);
  if (const auto nan = std::ranges::find_if(weights, [](f32 each) { return std::isnan(each); }); nan != weights.end()) {
    throw detail::bad_argument("from_edges", fmt::format("weight {}", nan - weights.begin()), "a number", "NaN");
  }
  return make_graph({node_count, direction, std::move(edges), std::move(weights), number_ids(ids)});
}

u32 Graph::node_count() const noexcept { return edges_of(*this).node_count; }
u64 Graph::edge_count() const noexcept { return edges_of(*this).edges.size(); }
bool Graph::is_directed() const noexcept { return edges_of(*this).direction == Direction::directed; }
bool Graph::is_weighted() const noexcept { return !edges_of(*this).weights.empty(); }
u64 Graph::snapshot_id() const noexcept { return state_->snapshot->id; }

Edge Graph::edge(u64 index) const {
  if (index >= edge_count()) throw past_the_end("edge", "`index`", edge_count(), index);
  return edges_of(*this).edges[index];
}

f32 Graph::weight(u64 index) const {
  if (index >= edge_count()) throw past_the_end("weight", "`index`", edge_count(), index);
  return is_weighted() ? edges_of(*this).weights[index] : 1;
}

std::string Graph::id(u32 node) const {
  if (node >= node_count()) throw past_the_end("id", "`node`", node_count(), node);
  const EdgeSet& set = edges_of(*this);
  return set.ids ? std::string((*set.ids)[node]) : std::to_string(u64{node} + set.first_id);
}

std::optional<u32> Graph::find(std::string_view id) const {
  const EdgeSet& set = edges_of(*this);
  if (set.ids) return set.ids->find(id);
  u64 number = 0;
  std::from_chars(id.data(), id.data() + id.size(), number);
  if (number < set.first_id || number - set.first_id >= set.node_count || id != std::to_string(number)) {
    return std::nullopt;
  }
  return static_cast<u32>(number - set.first_id);
}

std::span<const std::byte> Graph::array_bytes(ElementType type, Array which, View view) const {
  if (type != element_type_of(which)) {
    throw detail::bad_argument("array", "the type", to_string(element_type_of(which)), to_string(type));
  }
  const std::optional<HostArray> array = state_->snapshot->host_arrays.get(which, view);
  return array ? array->bytes : std::span<const std::byte>();
}

const Columns& Graph::columns() const noexcept { return state_->columns; }
Column Graph::node_column(std::string_view name) const { return column_named("node_column", columns().nodes, name); }
Column Graph::edge_column(std::string_view name) const { return column_named("edge_column", columns().edges, name); }

Graph Graph::with_columns(const Columns& columns) const {
  Columns merged = state_->columns;
  merge_columns(merged.nodes, columns.nodes, node_count());
  merge_columns(merged.edges, columns.edges, edge_count());
  return Graph(std::make_shared<const detail::GraphState>(state_->snapshot, std::move(merged)));
}

}  // namespace graph
}  // namespace reprise
