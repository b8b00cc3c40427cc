#pragma once

#include <reprise/graph/column.hpp>

#include <optional>
#include <string_view>
#include <utility>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// Nodes are numbered from 0, whatever their ids.
struct Edge {
  u32 source;
  u32 target;

  friend constexpr bool operator==(const Edge&, const Edge&) = default;
};

/// Whether an edge leads only from its source to its target.
enum class Direction : u8 { directed, undirected };

/// Which of its edges a node has as arcs: those that leave it, those that reach it, or all. With `both`, which is what
/// all three mean for an undirected graph, a self-loop is one arc and any other edge is two.
enum class Orientation : u8 { out, in, both };

/// One way to lay out a graph as compressed sparse rows. A row is sorted by neighbour, and then by edge.
struct View {
  Orientation orientation = Orientation::out;
  /// Without self-loops, and with each neighbour once. Such a view has no weights and no maps to and from edges.
  bool is_simple = false;
};

/// Stands for no node or no arc.
inline constexpr u32 kNone = ~u32{0};

/// The arrays of a view, each made when it is first asked for. The two of weights are `f32`, and the others `u32`.
enum class Array : u8 {
  /// For each node its first arc, and then the number of arcs.
  offsets,
  /// For each arc, the node at its far end.
  neighbours,
  /// For each arc. Absent if the graph has no weights.
  weights,
  /// For each arc, its edge. Absent if that is the arc's own number throughout.
  arc_to_edge,
  /// For each edge, its arc, which of two is the one in its source's row. Absent where `arc_to_edge` is.
  edge_to_arc,
  /// For each arc, the node whose row it is in. With `neighbours`, this is the COO form.
  rows,
  /// For the k-th arc from a to b, the k-th from b to a, or `kNone`. With `both`, that is its edge's other arc.
  mates,
  /// For each node, the length of its row.
  degrees,
  /// The nodes by falling `degrees`, and among equals by rising number.
  degree_order,
  /// These three are the edge list, the same for every view.
  edge_sources,
  edge_targets,
  /// Absent if the graph has no weights.
  edge_weights,
};

/// A cheap, thread-safe handle to a snapshot, which never changes. It keeps self-loops and parallel edges; each
/// algorithm says what it makes of them.
class Graph {
 public:
  // A move copies, so no handle is ever empty.
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;

  /// `weights` is empty or has one for each edge. `ids` has one for each node, or is empty for ids that are the nodes'
  /// numbers. Throws `invalid_argument` for an end of `node_count` or more, a NaN, or an id that comes twice.
  static Graph from_edges(u32 node_count, std::vector<Edge> edges, Direction direction = Direction::directed,
                          std::vector<f32> weights = {}, std::span<const std::string> ids = {});

  /// Nodes are numbered from 0 to just before this.
  [[nodiscard]] u32 node_count() const noexcept;
  /// An undirected edge counts once.
  [[nodiscard]] u64 edge_count() const noexcept;
  /// As its `Direction` was.
  [[nodiscard]] bool is_directed() const noexcept;
  /// Whether it was made or read with weights.
  [[nodiscard]] bool is_weighted() const noexcept;
  /// The edge in this place of the file or the list. Throws `invalid_argument` past the last.
  [[nodiscard]] Edge edge(u64 index) const;
  /// That edge's weight, which is 1 in a graph without weights.
  [[nodiscard]] f32 weight(u64 index) const;
  /// The node's id, as its file spells it. Throws `invalid_argument` past the last node.
  [[nodiscard]] std::string id(u32 node) const;
  /// The node with exactly this id, if there is one.
  [[nodiscard]] std::optional<u32> find(std::string_view id) const;

  /// The array in host memory, valid while the snapshot has a handle, and empty if absent. Throws `invalid_argument`
  /// for the wrong `T` or an array that a simple view lacks, and `too_large` past 2^32 - 1 arcs.
  template <class T = u32>
  [[nodiscard]] std::span<const T> array(Array which, View view = {}) const {
    const std::span<const std::byte> bytes = array_bytes(element_type_of<T>(), which, view);
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  /// Valid while this graph has a handle.
  [[nodiscard]] const Columns& columns() const noexcept;
  /// These two throw `invalid_argument`, with the names that there are, if there is no such column.
  [[nodiscard]] Column node_column(std::string_view name) const;
  [[nodiscard]] Column edge_column(std::string_view name) const;
  /// A sibling, in which these columns are added, or replace those of their names. It shares all else, on devices too.
  /// Throws `invalid_argument` for a column of the wrong length.
  [[nodiscard]] Graph with_columns(const Columns& columns) const;
  /// Equal only for siblings.
  [[nodiscard]] u64 snapshot_id() const noexcept;

 private:
  friend struct detail::Handles;
  explicit Graph(std::shared_ptr<const detail::GraphState> state) noexcept : state_(std::move(state)) {}

  [[nodiscard]] std::span<const std::byte> array_bytes(ElementType type, Array which, View view) const;

  std::shared_ptr<const detail::GraphState> state_;
};

}  // namespace reprise::graph

#pragma GCC visibility pop
