#pragma once

// The three models as plain loops in f64, from the papers: Jacomy and others (2014), Fruchterman and Reingold (1991),
// and Hu (2005).

#include <reprise/graph/layout.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace reprise::graph {

class LayoutByHand {
 public:
  using Vector = Vec<f64, 3>;

  /// `options` has `start`, `repulsion` and `gravity`. The papers leave the longest and the shortest move open.
  LayoutByHand(const Graph& graph, const LayoutOptions& options, f64 longest_move, f64 shortest_move)
      : graph_(graph),
        options_(options),
        masses_(graph.node_count(), 1),
        last_forces_(graph.node_count()),
        longest_move_(longest_move),
        shortest_move_(shortest_move),
        pace_(is(LayoutModel::force_atlas2) ? 1 : longest_move) {
    for (const Point& at : options.start) positions.push_back({at[0], at[1], at[2]});
    for (u64 index = 0; index < graph.edge_count(); ++index) {
      const auto [source, target] = graph.edge(index);
      mean_weight_ += graph.weight(index) / static_cast<f64>(graph.edge_count());
      if (!is(LayoutModel::force_atlas2)) continue;
      masses_[source] += 1;
      if (target != source) masses_[target] += 1;
    }
  }

  [[nodiscard]] std::vector<Vector> forces() const {
    std::vector<Vector> forces(positions.size());
    for (u32 node = 0; node < positions.size(); ++node) {
      add(forces[node], positions[node], -options_.gravity.value() * masses_[node]);
      for (u32 other = 0; other < positions.size(); ++other) {
        if (other == node) continue;
        const Vector away = between(positions[other], positions[node]);
        const f64 push = options_.repulsion.value() * masses_[node] * masses_[other] /
                         std::pow(norm(away), is(LayoutModel::spring_electrical) ? 2 : 1);
        add(forces[node], away, push / norm(away));
      }
    }
    for (u64 index = 0; index < graph_.edge_count(); ++index) {
      const auto [source, target] = graph_.edge(index);
      if (source == target) continue;
      const Vector along = between(positions[source], positions[target]);
      const f64 length = norm(along);
      const f64 weight = options_.weighted ? graph_.weight(index) / mean_weight_ : 1;
      const f64 pull = options_.lin_log                ? std::log(1 + length)
                       : is(LayoutModel::force_atlas2) ? length
                                                       : length * length;
      add(forces[source], along, weight * pull / length);
      add(forces[target], along, -weight * pull / length);
    }
    return forces;
  }

  void step() {
    const std::vector<Vector> now = forces();
    if (is(LayoutModel::force_atlas2)) adapt_speed(now);
    if (is(LayoutModel::spring_electrical)) adapt_step(now);
    if (is(LayoutModel::fruchterman_reingold)) pace_ *= std::pow(shortest_move_ / longest_move_, 1.0 / options_.steps);
    for (u32 node = 0; node < positions.size(); ++node) {
      const f64 force = norm(now[node]);
      const f64 distance = is(LayoutModel::spring_electrical) ? pace_
                           : is(LayoutModel::fruchterman_reingold)
                               ? std::min(force, pace_)
                               : force * pace_ / (1 + std::sqrt(pace_ * swinging(now, node)));
      add(positions[node], now[node], distance / force);
    }
    last_forces_ = now;
  }

  std::vector<Vector> positions;

 private:
  static Vector between(const Vector& from, const Vector& to) {
    return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
  }
  static f64 norm(const Vector& v) { return std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }
  static void add(Vector& sum, const Vector& v, f64 times) {
    for (u32 axis = 0; axis < 3; ++axis) sum[axis] += times * v[axis];
  }

  [[nodiscard]] bool is(LayoutModel model) const { return options_.model == model; }
  [[nodiscard]] f64 swinging(const std::vector<Vector>& now, u32 node) const {
    return masses_[node] * norm(between(last_forces_[node], now[node]));
  }

  // With Gephi's tolerance and efficiency.
  void adapt_speed(const std::vector<Vector>& now) {
    f64 swing = 0;
    f64 traction = 0;
    for (u32 node = 0; node < now.size(); ++node) {
      Vector both = now[node];
      add(both, last_forces_[node], 1);
      swing += swinging(now, node);
      traction += masses_[node] * norm(both) / 2;
    }
    const f64 count = graph_.node_count();
    const f64 estimate = 0.05 * std::sqrt(count);
    f64 tolerance = std::max(std::sqrt(estimate), std::min(10.0, estimate * traction / count / count));
    if (swing / traction > 2) {
      if (efficiency_ > 0.05) efficiency_ /= 2;
      tolerance = std::max(tolerance, 1.0);
    }
    const f64 target = tolerance * efficiency_ * traction / swing;
    if (swing > tolerance * traction && efficiency_ > 0.05) efficiency_ *= 0.7;
    if (swing <= tolerance * traction && pace_ < 1000) efficiency_ *= 1.3;
    pace_ += std::min(target - pace_, pace_ / 2);
  }

  void adapt_step(const std::vector<Vector>& now) {
    f64 energy = 0;
    for (const Vector& force : now) energy += norm(force) * norm(force);
    if (energy >= energy_) {
      falls_ = 0;
      pace_ *= 0.9;
    } else if (++falls_ == 5) {
      falls_ = 0;
      pace_ = std::min(pace_ / 0.9, longest_move_);
    }
    energy_ = energy;
  }

  Graph graph_;
  LayoutOptions options_;
  std::vector<f64> masses_;
  std::vector<Vector> last_forces_;
  f64 mean_weight_ = 0;
  f64 longest_move_;
  f64 shortest_move_;
  f64 pace_;
  f64 efficiency_ = 1;
  f64 energy_ = std::numeric_limits<f64>::max();
  u32 falls_ = 0;
};

}  // namespace reprise::graph
