#pragma once

#include "graph/layout/physics.hpp"

namespace reprise::graph::force {

/// Anywhere within the rim.
std::vector<Point> random_start(u32 node_count, const Physics& physics);

/// Each component roughly as its distances in hops would have it, with the largest in the middle. Forces alone cannot
/// undo the folds that a random start leaves in a mesh or a tree.
std::vector<Point> unfolded_start(const Run& run, const Survey& survey, const Physics& physics);

}  // namespace reprise::graph::force
