#pragma once

#include "graph/layout/attraction.hpp"
#include "graph/layout/pace.hpp"

namespace reprise::graph::force {

/// A layout's buffers, and the commands on them. The graph has a node, and all arguments are valid.
class Simulation {
 public:
  /// Issues the commands that place the nodes.
  Simulation(const Run& run, const LayoutOptions& options, const Physics& physics);

  /// It can be recorded.
  void step(const Stream& stream) const;
  void pin(const Stream& stream, std::span<const Pin> pins) const;
  void unpin(const Stream& stream, u32 node) const;
  void reheat(const Stream& stream) const;

  /// These two give a new buffer.
  [[nodiscard]] Buffer<Point> positions(const Stream& stream) const;
  [[nodiscard]] Buffer<Point> forces(const Stream& stream) const;
  [[nodiscard]] const Buffer<u64>& steps_taken() const noexcept { return steps_taken_; }

 private:
  /// Gives the unrest of each group of nodes.
  Buffer<Unrest> find_forces(const Stream& stream, const Buffer<Point>& forces) const;

  Physics physics_;
  bool is_exact_;
  Attraction attraction_;
  Buffer<Body> bodies_;
  Buffer<Point> last_forces_;
  Buffer<u32> is_pinned_;
  Buffer<Pace> pace_;
  Buffer<u64> steps_taken_;
};

}  // namespace reprise::graph::force
