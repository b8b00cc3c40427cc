#pragma once

// How far each model lets a force move a node. These run in kernels, except for `first_pace`.

#include "graph/layout/body.hpp"
#include "graph/layout/physics.hpp"

namespace reprise::graph::force {

struct Pace {
  /// ForceAtlas2's global speed, Fruchterman-Reingold's temperature, or the spring-electrical step length.
  f32 size;
  /// ForceAtlas2's share of the speed that its nodes' swinging would allow.
  f32 efficiency;
  /// The spring-electrical energy of the last step, and for how many steps it has fallen.
  f32 energy;
  u32 falls;
};

/// What is summed over the free nodes: ForceAtlas2's swinging and traction, and the energy.
using Unrest = Vec<f32, 3>;

Pace first_pace(const Physics& physics);

Val<Unrest> unrest_of(const Val<Point>& force, const Val<Point>& last_force, const Val<f32>& mass);

Val<Pace> next_pace(const Val<Physics>& physics, const Val<Pace>& pace, const Val<Unrest>& total,
                    const Val<f32>& node_count);

Val<Point> move_of(const Val<Physics>& physics, const Val<Pace>& pace, const Val<Point>& force, const Val<Unrest>& own);

}  // namespace reprise::graph::force
