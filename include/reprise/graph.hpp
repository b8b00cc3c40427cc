#pragma once

// Graphs, their files and their algorithms.

#include <reprise/types.hpp>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reprise {
class Stream;
namespace detail {
struct GraphState;
}
}  // namespace reprise

namespace reprise::graph {

/// Nodes are numbered from 0, whatever their ids.
struct Edge {
  u32 source;
  u32 target;

  friend constexpr bool operator==(const Edge&, const Edge&) = default;
};

enum class Direction : u8 { directed, undirected };

/// A cheap, thread-safe handle to a graph that never changes. It keeps self-loops and parallel edges; each algorithm
/// says what it makes of them.
class Graph {
 public:
  /// Each node's id is its number. Throws `invalid_argument` for an edge with an end of `node_count` or more.
  static Graph from_edges(u32 node_count, std::vector<Edge> edges, Direction direction = Direction::directed);

  [[nodiscard]] u32 node_count() const noexcept;
  /// An undirected edge counts once.
  [[nodiscard]] u64 edge_count() const noexcept;
  [[nodiscard]] bool is_directed() const noexcept;
  /// The edge in this place of the file or the list. Throws `invalid_argument` past the last.
  [[nodiscard]] Edge edge(u64 index) const;
  /// The node's id, as its file spells it. Throws `invalid_argument` past the last node.
  [[nodiscard]] std::string id(u32 node) const;
  /// The node with exactly this id, if there is one.
  [[nodiscard]] std::optional<u32> find(std::string_view id) const;

 private:
  friend struct detail::Handles;
  explicit Graph(std::shared_ptr<const detail::GraphState> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<const detail::GraphState> state_;
};

struct ReadOptions {
  /// With none, what the file declares. An edge list declares nothing, and is directed.
  std::optional<Direction> direction;
};

/// Reads an edge list, or standard input for `-`: two ids a line between blanks, then any further columns, which are
/// ignored. Nodes are numbered as they first appear. Throws `bad_file`, with the line, for a file that is broken,
/// ambiguous, in another format or without edges.
Graph read(const std::string& path, const ReadOptions& options = {});

struct PageRankOptions {
  /// The chance of following an arc rather than jumping to any node: 0 to 1.
  f64 damping = 0.85;
  /// Stop once an iteration changes the ranks by less than this in all (the L1 norm).
  f64 tolerance = 1e-6;
  /// The default is enough for any graph at the default tolerance and a damping of up to 0.99.
  u32 max_iterations = 1500;
  /// Run exactly this many iterations, whatever `tolerance` and `max_iterations` say.
  std::optional<u32> iterations;
};

struct PageRank {
  /// One for each node. They sum to 1.
  std::vector<f32> ranks;
  u32 iterations = 0;
};

/// PageRank as NetworkX has it for a `Graph` or `DiGraph`: parallel edges count once, a self-loop is one arc, any other
/// undirected edge is two, and a node with no arc out spreads its rank over all nodes. A device gives the same bits
/// each time. Throws `not_converged` after `max_iterations`, and `too_large` past 2^32 - 1 arcs.
PageRank pagerank(const Stream& stream, const Graph& graph, const PageRankOptions& options = {});

}  // namespace reprise::graph
