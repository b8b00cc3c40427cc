#pragma once

// A loop on the device for algorithms that settle the nodes in phases, numbered from 0. A phase begins with a sweep
// over all nodes, and goes on in waves, each over the nodes that the step before queued, until one queues none.
//
// An even phase queues each node that it settles, once. An odd one settles none. The loop ends when all are settled.

#include <reprise/kernel.hpp>

#include <functional>
#include <utility>

#include "graph/run/run.hpp"

namespace reprise::graph {

/// What a sweep's or a wave's kernel knows of the loop.
class PhaseStep {
 public:
  PhaseStep(const Span<u32>& state, const Span<u32>& queued);

  /// For the next wave. A step may queue a node once.
  void queue(const Val<u32>& node) const;
  /// Counts nodes that a wave dealt with itself, in place of queuing them.
  void count_unqueued(const Val<u32>& count) const;

  const Val<u32> phase;
  /// Of sweeps and waves together, from 1.
  const Val<u32> number;
  const Val<u32> wave_size;

 private:
  Span<u32> state_;
  Span<u32> queued_;
};

/// Lets an invocation of a small wave go on at once from a node that it found, in place of queuing it. Along a path, a
/// step then advances by a thousand nodes and not by one. So no result may depend on which wave a node is in.
class Trail {
 public:
  using OnNode = std::function<void(const Val<u32>&)>;

  /// `queue(node)` hands a node to the next wave.
  Trail(const PhaseStep& step, OnNode queue) : step_(step), queue_(std::move(queue)) {}

  /// Keeps the node if there is room, and else queues it.
  void add(const Val<u32>& node);
  /// Last in the kernel. Calls `visit(node)`, which may `add` again, while a node is kept and the trail stays thin.
  void follow(const std::function<Val<u32>(const Val<u32>&)>& arc_count_of, const OnNode& visit);

 private:
  const PhaseStep& step_;
  OnNode queue_;
  Var<u32> kept_{kNone};
  Var<u32> branches_{0};
};

struct PhaseBuffers {
  Buffer<u32> state;
  Buffer<u32> wave;
  Buffer<u32> queued;
};

/// Launches one kernel on the grid that it is given, which is empty unless the step is of its kind. A sweep's has an
/// invocation for each node, and a wave's has groups for `visit_rows`.
using PhaseLaunch = std::function<void(const Stream&, const Grid&, const PhaseBuffers&)>;

void run_phases(const Run& run, const PhaseLaunch& sweep, const PhaseLaunch& wave);

}  // namespace reprise::graph
