#pragma once

#include <reprise/graph/layout.hpp>
#include <reprise/kernel.hpp>

namespace reprise::graph::force {

/// x, y, z and mass, which one load fetches. The same kernels serve two dimensions, where nothing moves z from 0.
using Body = Vec<f32, 4>;

/// No coordinate passes this, so no force overflows.
inline constexpr f32 kMostCoordinate = 1e8F;

inline Val<Point> position_of(const Val<Body>& body) { return vec(body[0], body[1], body[2]); }
inline Val<f32> mass_of(const Val<Body>& body) { return body[3]; }
inline Val<Body> body_at(const Val<Point>& at, const Val<f32>& mass) { return vec(at[0], at[1], at[2], mass); }

/// The groups of the default size that have an invocation for each of `count`.
inline u64 groups_for(u64 count) { return (count + GroupSize().x - 1) / GroupSize().x; }

}  // namespace reprise::graph::force
