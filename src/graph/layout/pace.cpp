#include "graph/layout/pace.hpp"

#include <limits>

namespace reprise::graph::force {
namespace {

enum UnrestLane : u32 { kSwinging, kTraction, kEnergy };

// The speed is as high as keeps the swinging a tolerated share of the traction, and rises by at most half a step. The
// tolerance and the efficiency are not in the paper, but are how Gephi and NetworkX have it.
Val<Pace> adapt_speed(const Val<Pace>& pace, const Val<Unrest>& total, const Val<f32>& node_count) {
  const Val<f32> speed = pace.get(&Pace::size);
  const Val<f32> swinging = max(total[kSwinging], 1e-10F);
  const Val<f32> traction = max(total[kTraction], 1e-10F);
  const Val<f32> estimate = 0.05F * sqrt(node_count);
  Var<f32> tolerance = max(sqrt(estimate), min(estimate * (traction / node_count / node_count), 10.0F));
  Var<f32> efficiency = pace.get(&Pace::efficiency);
  const auto lower_efficiency = [&](const Val<f32>& factor) { efficiency *= select(efficiency > 0.05F, factor, 1.0F); };
  if_(swinging > 2 * traction, [&] {
    lower_efficiency(0.5F);
    tolerance = max(tolerance, 1.0F);
  });
  const Val<f32> target = tolerance * efficiency * traction / swinging;
  if_(
      swinging > tolerance * traction, [&] { lower_efficiency(0.7F); },
      [&] { efficiency = min(efficiency * select(speed < 1000, 1.3F, 1.0F), 1e6F); });
  return pace.with(&Pace::size, clamp(min(target, 1.5F * speed), 1e-10F, 1e6F)).with(&Pace::efficiency, efficiency);
}

Val<Pace> cool(const Val<Physics>& physics, const Val<Pace>& pace) {
  const Val<f32> temperature = pace.get(&Pace::size) * physics.get(&Physics::cooling);
  return pace.with(&Pace::size, max(temperature, physics.get(&Physics::shortest_move)));
}

// Hu's rule: a shorter step whenever the energy has not fallen, and a longer one after it has five times in a row.
Val<Pace> adapt_step(const Val<Physics>& physics, const Val<Pace>& pace, const Val<f32>& energy) {
  const Val<u32> falls = select(energy < pace.get(&Pace::energy), pace.get(&Pace::falls) + 1, 0U);
  const Val<f32> factor = select(falls == 0, 0.9F, select(falls == 5, 1 / 0.9F, 1.0F));
  const Val<f32> step =
      clamp(pace.get(&Pace::size) * factor, physics.get(&Physics::shortest_move), physics.get(&Physics::longest_move));
  return pace.with(&Pace::size, step).with(&Pace::energy, energy).with(&Pace::falls, falls % 5);
}

}  // namespace

Pace first_pace(const Physics& physics) {
  return {.size = physics.model == LayoutModel::force_atlas2 ? 1 : physics.longest_move,
          .efficiency = 1,
          .energy = std::numeric_limits<f32>::max()};
}

Val<Unrest> unrest_of(const Val<Point>& force, const Val<Point>& last_force, const Val<f32>& mass) {
  return vec(mass * length(force - last_force), mass * length(force + last_force) / 2, dot(force, force));
}

Val<Pace> next_pace(const Val<Physics>& physics, const Val<Pace>& pace, const Val<Unrest>& total,
                    const Val<f32>& node_count) {
  const auto model = physics.get(&Physics::model);
  Var<Pace> next;
  if_(model == LayoutModel::force_atlas2, [&] { next = adapt_speed(pace, total, node_count); });
  if_(model == LayoutModel::fruchterman_reingold, [&] { next = cool(physics, pace); });
  if_(model == LayoutModel::spring_electrical, [&] { next = adapt_step(physics, pace, total[kEnergy]); });
  return next.load();
}

Val<Point> move_of(const Val<Physics>& physics, const Val<Pace>& pace, const Val<Point>& force,
                   const Val<Unrest>& own) {
  const auto model = physics.get(&Physics::model);
  const Val<f32> size = pace.get(&Pace::size);
  const Val<f32> to_size = size / max(sqrt(own[kEnergy]), 1e-20F);
  const Val<f32> limited = select(model == LayoutModel::fruchterman_reingold, min(to_size, 1.0F), to_size);
  return force * select(model == LayoutModel::force_atlas2, size / (1 + sqrt(size * own[kSwinging])), limited);
}

}  // namespace reprise::graph::force
