#pragma once

// A loop on the device for algorithms that settle the nodes in phases, numbered from 0. A phase begins with a sweep
// over all nodes, and goes on in waves, each over the nodes that the step before queued, until one queues none.
//
// An even phase queues each node that it settles, once. An odd one settles none. The loop ends when all are settled.

#include <reprise/kernel.hpp>

#include <functional>

#include "graph/run/run.hpp"

namespace reprise::graph {

/// What a sweep's or a wave's kernel knows of the loop.
class PhaseStep {
 public:
  PhaseStep(const Span<u32>& state, const Span<u32>& queued);

  /// For the next wave. A step may queue a node once.
  void queue(const Val<u32>& node) const;

  const Val<u32> phase;
  /// Of sweeps and waves together, from 1.
  const Val<u32> number;
  const Val<u32> wave_size;

 private:
  Span<u32> state_;
  Span<u32> queued_;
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
