// The unfolded start is Brandes and Pich's pivot MDS (2006): classical scaling, of the hops from a few pivots alone.

#include "graph/layout/start.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "graph/layout/body.hpp"
#include "graph/parallel.hpp"

namespace reprise::graph::force {
namespace {

constexpr u32 kPivots = 16;
// A smaller component has no room for a fold.
constexpr std::size_t kLeastNodes = 8;
constexpr u32 kPowerIterations = 32;

using ByPivot = std::array<f64, kPivots>;
// In the order of the survey's nodes, in which they are read three times.
using Hops = std::array<std::vector<u32>, kPivots>;
using Place = std::array<f64, 3>;

template <std::size_t N>
f64 inner(const std::array<f64, N>& a, const std::array<f64, N>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// The standard's distributions differ between libraries, and its generators do not.
class Dice {
 public:
  explicit Dice(const Physics& physics) : bits_(physics.seed), axes_(physics.axes) {}

  f64 unit() { return static_cast<f64>(bits_() >> 11U) * 0x1p-53; }
  /// In the disc or ball of radius 1, and not at its centre.
  Place in_ball() {
    for (Place at{};;) {
      for (u32 axis = 0; axis < 3; ++axis) at[axis] = (2 * unit() - 1) * axes_[axis];
      if (const f64 squared = inner(at, at); squared > 0 && squared <= 1) return at;
    }
  }

 private:
  std::mt19937_64 bits_;
  Point axes_;
};

// Adding zero makes a flat layout's z positive.
Point point_at(const Place& at) {
  const auto narrowed = [](f64 x) {
    return static_cast<f32>(std::clamp<f64>(x, -kMostCoordinate, kMostCoordinate)) + 0;
  };
  return {narrowed(at[0]), narrowed(at[1]), narrowed(at[2])};
}

// A component's pivots are spread over the order of its search, and so over its depths.
Hops hops_from_pivots(const Run& run, const Survey& survey, Dice& dice) {
  ByPivot shares{};
  for (u32 pivot = 0; pivot < kPivots; ++pivot) shares[pivot] = (pivot + dice.unit()) / kPivots;
  Hops hops;
  for_each_block(kPivots, 1, [&](u64 pivot, u64 /*end*/) {
    Searches searches(run);
    for (std::size_t index = 0; index < survey.component_count(); ++index) {
      const std::span<const u32> nodes = survey.component(index);
      if (nodes.size() < kLeastNodes) continue;
      const auto place = static_cast<std::size_t>(shares[pivot] * static_cast<f64>(nodes.size()));
      searches.run(nodes[std::min(place, nodes.size() - 1)], nodes.size());
    }
    hops[pivot].reserve(survey.nodes.size());
    for (const u32 node : survey.nodes) hops[pivot].push_back(searches.hops[node]);
  });
  return hops;
}

// A component's nodes, by their places in the survey.
struct Members {
  template <class Visit>
  void for_each(const Run& run, Visit visit) const {
    for (u32 member = 0; member < count; ++member) {
      if (member % kNodesBetweenChecks == 0) run.check();
      visit(first + member);
    }
  }

  u32 first;
  u32 count;
};

// The squares of a component's hops, less the means of each node and of each pivot.
class CentredSquares {
 public:
  CentredSquares(const Run& run, const Hops& hops, Members members) : hops_(hops) {
    ByPivot sums{};
    members.for_each(run, [&](u32 member) { std::ranges::transform(sums, of(member), sums.begin(), std::plus()); });
    for (u32 pivot = 0; pivot < kPivots; ++pivot) means_[pivot] = sums[pivot] / members.count;
  }

  [[nodiscard]] ByPivot of(u32 member) const {
    ByPivot row{};
    for (u32 pivot = 0; pivot < kPivots; ++pivot) row[pivot] = std::pow(hops_[pivot][member], 2);
    const f64 mean = std::accumulate(row.begin(), row.end(), 0.0) / kPivots;
    for (u32 pivot = 0; pivot < kPivots; ++pivot) row[pivot] -= mean + means_[pivot];
    return row;
  }

 private:
  const Hops& hops_;
  ByPivot means_{};
};

// Finds the greatest eigenvalue's vector and takes it out of `products`. Its length is such that the axes it gives are
// in proportion.
ByPivot take_axis(std::array<ByPivot, kPivots>& products, Dice& dice) {
  ByPivot axis{};
  for (f64& each : axis) each = dice.unit() - 0.5;
  f64 eigenvalue = 0;
  for (u32 turn = 0; turn < kPowerIterations; ++turn) {
    ByPivot next{};
    for (u32 pivot = 0; pivot < kPivots; ++pivot) next[pivot] = inner(products[pivot], axis);
    eigenvalue = std::sqrt(inner(next, next));
    if (eigenvalue < 1e-9) return {};
    for (u32 pivot = 0; pivot < kPivots; ++pivot) axis[pivot] = next[pivot] / eigenvalue;
  }
  for (u32 row = 0; row < kPivots; ++row) {
    for (u32 column = 0; column < kPivots; ++column) products[row][column] -= eigenvalue * axis[row] * axis[column];
  }
  for (f64& each : axis) each /= std::sqrt(std::sqrt(eigenvalue));
  return axis;
}

// About as spread as the disc of radius 1.
std::vector<Place> scale_classically(const Run& run, const Hops& hops, Members members, const Physics& physics,
                                     Dice& dice) {
  const CentredSquares squares(run, hops, members);
  std::array<ByPivot, kPivots> products{};
  members.for_each(run, [&](u32 member) {
    const ByPivot values = squares.of(member);
    for (u32 row = 0; row < kPivots; ++row) {
      for (u32 column = 0; column < kPivots; ++column) products[row][column] += values[row] * values[column];
    }
  });
  std::array<ByPivot, 3> axes{};
  for (u32 axis = 0; axis < 3 && physics.axes[axis] != 0; ++axis) axes[axis] = take_axis(products, dice);
  std::vector<Place> places;
  places.reserve(members.count);
  f64 spread = 1e-30;
  members.for_each(run, [&](u32 member) {
    const ByPivot values = squares.of(member);
    places.push_back({inner(values, axes[0]), inner(values, axes[1]), inner(values, axes[2])});
    spread += 2 * inner(places.back(), places.back()) / members.count;
  });
  for (Place& place : places) {
    for (f64& each : place) each /= std::sqrt(spread);
  }
  return places;
}

}  // namespace

std::vector<Point> random_start(u32 node_count, const Physics& physics) {
  Dice dice(physics);
  std::vector<Point> points(node_count);
  for (Point& point : points) {
    Place at = dice.in_ball();
    for (f64& each : at) each *= physics.rim;
    point = point_at(at);
  }
  return points;
}

std::vector<Point> unfolded_start(const Run& run, const Survey& survey, const Physics& physics) {
  Dice dice(physics);
  const Hops hops = hops_from_pivots(run, survey, dice);
  std::vector<Point> points(run.graph().node_count());
  for (std::size_t index = 0; index < survey.component_count(); ++index) {
    const std::span<const u32> nodes = survey.component(index);
    const f64 radius = physics.radius * std::sqrt(static_cast<f64>(nodes.size()) / survey.largest_nodes);
    const Place side = dice.in_ball();
    const f64 outwards = index == survey.largest ? 0 : physics.rim + physics.radius / std::sqrt(inner(side, side));
    const Members members{survey.starts[index], static_cast<u32>(nodes.size())};
    const bool is_small = nodes.size() < kLeastNodes;
    const std::vector<Place> places =
        is_small ? std::vector<Place>(nodes.size()) : scale_classically(run, hops, members, physics, dice);
    // Many nodes have the same hops, and those of a path lie on one line, so each moves by a part of a hop.
    const f64 blur = is_small ? 1 : 0.5 / survey.diameter;
    for (std::size_t member = 0; member < nodes.size(); ++member) {
      Place at = dice.in_ball();
      for (u32 axis = 0; axis < 3; ++axis) {
        at[axis] = side[axis] * outwards + (places[member][axis] + at[axis] * blur) * radius;
      }
      points[nodes[member]] = point_at(at);
    }
  }
  return points;
}

}  // namespace reprise::graph::force
