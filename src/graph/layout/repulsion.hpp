#pragma once

#include "graph/layout/body.hpp"
#include "graph/layout/physics.hpp"

namespace reprise::graph::force {

/// At a body's place: the push of all others on a unit of mass at a repulsion of 1, and then the mass that is at that
/// very place, its own included, whose push has no direction.
using Field = Vec<f32, 4>;

/// Sums over every pair, or if not `is_exact` by Barnes and Hut's method. There is at least one body.
Buffer<Field> repulsion_fields(const Stream& stream, const Buffer<const Body>& bodies, const Physics& physics,
                               bool is_exact);

}  // namespace reprise::graph::force
