#pragma once

#include <reprise/graph/layout.hpp>

#include "graph/layout/survey.hpp"
#include "graph/run/run.hpp"

namespace reprise::graph::force {

/// How an edge's pull grows with its length.
enum class Spring : u32 { linear, logarithmic, quadratic };

/// A layout's options as its kernels take them.
struct Physics {
  u64 seed;
  LayoutModel model;
  Spring spring;
  /// 1 for each axis in use, else 0.
  Point axes;
  f32 repulsion;
  f32 gravity;
  f32 weight_scale;
  f32 theta;
  /// About the length at which two nodes on one edge rest.
  f32 edge_length;
  /// Estimates of how far from the origin the largest component will reach, and all of them.
  f32 radius;
  f32 rim;
  /// The two models that limit a move do so to between these lengths.
  f32 longest_move;
  f32 shortest_move;
  /// What Fruchterman-Reingold keeps of its temperature in a step.
  f32 cooling;
};

/// It is made once, and stays with the snapshot.
std::shared_ptr<const Survey> survey_of(const Run& run);

/// Throws `invalid_argument` for a bad option or weight, and `too_large` for too many nodes.
Physics physics_for(const Run& run, const LayoutOptions& options);

/// Throws `invalid_argument`, naming `argument`, unless a node can be there.
void check_position(std::string_view argument, const Point& position, const Physics& physics);

}  // namespace reprise::graph::force
