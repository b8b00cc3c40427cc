#pragma once

// Force-directed layouts: nodes push each other apart, and edges pull their ends together.

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// x, y and z. In two dimensions z is 0.
using Point = Vec<f32, 3>;

/// The law of the forces.
enum class LayoutModel : u8 { force_atlas2, fruchterman_reingold, spring_electrical };

/// A node that is held at a position.
struct Pin {
  u32 node;
  Point position;
};

/// The options of `Layout` and `layout`.
struct LayoutOptions {
  LayoutModel model = LayoutModel::force_atlas2;
  /// 2 or 3.
  u32 dimensions = 2;
  /// How many `layout` takes, and over how many Fruchterman-Reingold cools.
  u32 steps = 500;
  u64 seed = 0;
  /// How hard nodes push, from 1e-6 to 1e6. By default 2, 1 or 0.2, in the order of the models.
  std::optional<f64> repulsion = {};
  /// A pull to the origin that grows with the distance, from 0 to 1e6. By default just enough to keep components near.
  std::optional<f64> gravity = {};
  /// ForceAtlas2's LinLog mode, which makes clusters tighter.
  bool lin_log = false;
  /// An edge pulls by its weight over the mean of all weights, which must be finite and not negative.
  bool weighted = false;
  /// With more nodes than this, repulsion is approximated.
  u32 exact_up_to = 2048;
  /// A cluster of nodes then pushes as one if its radius is at most this share of its distance: 0 to 0.95.
  f64 theta = 0.6;
  /// Start from random positions, and not from those that the distances in hops suggest.
  bool random_start = false;
  /// If not empty, each node's first position. Coordinates, here and in pins, are from -1e8 to 1e8.
  std::vector<Point> start = {};
  /// Nodes that push and pull but never move, each named once.
  std::vector<Pin> pins = {};
};

/// A thread-safe handle to a layout in progress. Directions are ignored, each parallel edge pulls, and a self-loop does
/// not. One device gives the same bits for the same options and calls, however the steps are divided among the calls.
/// Calls throw `disposed` once the graph was released, and `step` throws `cancelled` once a stop was requested.
class Layout {
 public:
  /// Places the nodes, and takes no step. Throws `invalid_argument` for a bad option, and `too_large` past 2^30 nodes
  /// or if the arcs do not fit the device.
  Layout(const Stream& stream, const Graph& graph, const LayoutOptions& options = {}, const RunOptions& run = {});
  // A move copies, so no handle is ever empty.
  Layout(const Layout&) = default;
  Layout& operator=(const Layout&) = default;

  /// Without a callback or a stop token this is one replay, and does not wait. The callback may look at the layout.
  void step(u32 count = 1) const;
  /// Moves a node and holds it there. These two throw `invalid_argument` for a node or a position that cannot be.
  void pin(u32 node, const Point& position) const;
  void unpin(u32 node) const;
  /// Lets nodes move as far in a step as they did at first, as is needed after a pin has moved in a cooled layout.
  void reheat() const;

  /// These two give one for each node, as it is now, even after a stop. Later steps leave the result alone.
  [[nodiscard]] Values<Point> positions() const;
  [[nodiscard]] Values<Point> forces() const;
  /// Since the layout was made.
  [[nodiscard]] u64 steps_taken() const;

 private:
  std::shared_ptr<detail::LayoutState> state_;
};

/// The positions after `options.steps` steps of a `Layout`.
Values<Point> layout(const Stream& stream, const Graph& graph, const LayoutOptions& options = {},
                     const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
