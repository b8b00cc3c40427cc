#include "graph/layout/physics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "base/errors.hpp"
#include "graph/layout/body.hpp"

namespace reprise::graph::force {
namespace {

// The tree's cells then have numbers of 32 bits.
constexpr u32 kMostNodes = 1U << 30U;

// Gravity holds the other components this many of the largest one's radii from the origin.
constexpr f64 kRimOverRadius = 1.5;

struct Model {
  f64 repulsion;
  Spring spring;
  // A push falls with this power of the distance, and a pull grows with that.
  f64 push_power;
  f64 pull_power;
};

// The repulsions are those of the papers.
constexpr Model kModels[] = {{.repulsion = 2, .spring = Spring::linear, .push_power = 1, .pull_power = 1},
                             {.repulsion = 1, .spring = Spring::quadratic, .push_power = 1, .pull_power = 2},
                             {.repulsion = 0.2, .spring = Spring::quadratic, .push_power = 2, .pull_power = 2}};

f64 mass_of(const LayoutOptions& options, f64 nodes, f64 arcs) {
  return std::max(nodes + (options.model == LayoutModel::force_atlas2 ? arcs : 0), 1.0);
}

// Where the largest component's push on one of its nodes equals the pull of that node's edges. Each edge is the
// component's width over its diameter long, and all but about 3 / diameter of their pulls cancel.
f64 resting_radius(const Survey& survey, const LayoutOptions& options, const Model& model, f64 repulsion) {
  const f64 nodes = std::max(survey.largest_nodes, 1U);
  const f64 arcs = std::max(static_cast<f64>(survey.largest_arcs), 1.0);
  const f64 diameter = std::max(survey.diameter, 2U);
  const f64 push = repulsion * std::pow(mass_of(options, nodes, arcs), 2);
  const f64 pull = arcs * 3 / diameter;
  if (options.lin_log) return push / pull / std::log1p(push / pull / diameter + 1);
  return std::pow(push / pull / std::pow(2 / diameter, model.pull_power), 1 / (model.push_power + model.pull_power));
}

void check_range(std::string_view name, f64 value, f64 least, f64 most) {
  if (value >= least && value <= most) return;
  throw detail::bad_argument("layout", fmt::format("`{}`", name), fmt::format("from {} to {}", least, most),
                             fmt::format("{}", value));
}

void check_numbers(const LayoutOptions& options) {
  check_range("model", static_cast<f64>(options.model), 0, std::size(kModels) - 1);
  check_range("dimensions", options.dimensions, 2, 3);
  check_range("repulsion", options.repulsion.value_or(1), 1e-6, 1e6);
  check_range("gravity", options.gravity.value_or(0), 0, 1e6);
  check_range("theta", options.theta, 0, 0.95);
  if (options.lin_log && options.model != LayoutModel::force_atlas2) {
    throw detail::bad_argument("layout", "the model with `lin_log`", "ForceAtlas2", "another");
  }
}

void check_places(const Run& run, const LayoutOptions& options, const Physics& physics) {
  const u32 node_count = run.graph().node_count();
  if (!options.start.empty() && options.start.size() != node_count) {
    throw detail::bad_argument("layout", "the length of `start`", fmt::format("0 or {}", node_count),
                               std::to_string(options.start.size()));
  }
  for (const Point& position : options.start) check_position("each of `start`", position, physics);
  std::vector<bool> is_pinned(options.pins.empty() ? 0 : node_count);
  for (const Pin& pin : options.pins) {
    run.check_node("the node of a pin", pin.node);
    check_position("the position of a pin", pin.position, physics);
    if (is_pinned[pin.node]) {
      throw detail::bad_argument("layout", "the node " + run.graph().id(pin.node), "pinned once", "two pins");
    }
    is_pinned[pin.node] = true;
  }
}

f32 weight_scale(const Run& run) {
  run.check_weights();
  const std::span<const f32> weights = run.graph().array<f32>(Array::edge_weights);
  const f64 sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (sum == 0) return 1;
  return static_cast<f32>(std::clamp<f64>(static_cast<f64>(weights.size()) / sum, std::numeric_limits<f32>::min(),
                                          std::numeric_limits<f32>::max()));
}

}  // namespace

void check_position(std::string_view argument, const Point& position, const Physics& physics) {
  for (u32 axis = 0; axis < 3; ++axis) {
    if (std::abs(position[axis]) <= kMostCoordinate * physics.axes[axis]) continue;
    throw detail::bad_argument("layout", std::string(argument),
                               physics.axes[2] == 0 ? "within 1e8 of 0 in x and y, and 0 in z" : "within 1e8 of 0",
                               fmt::format("({}, {}, {})", position[0], position[1], position[2]));
  }
}

std::shared_ptr<const Survey> survey_of(const Run& run) {
  return run.keep("survey for layouts", [&] { return Survey(run); });
}

Physics physics_for(const Run& run, const LayoutOptions& options) {
  check_numbers(options);
  const Graph& graph = run.graph();
  if (graph.node_count() > kMostNodes) {
    throw detail::bad_argument("layout", "the number of nodes", fmt::format("at most {}", kMostNodes),
                               std::to_string(graph.node_count()), ErrorCode::too_large);
  }
  const Model& model = kModels[static_cast<std::size_t>(options.model)];
  const f64 repulsion = options.repulsion.value_or(model.repulsion);
  const f64 edge_length = std::pow(repulsion, 1 / (model.push_power + model.pull_power));
  const std::shared_ptr<const Survey> survey = survey_of(run);
  const f64 radius = std::min<f64>(resting_radius(*survey, options, model, repulsion), kMostCoordinate / 10);
  const f64 mass = mass_of(options, graph.node_count(), static_cast<f64>(graph.array(Array::neighbours, kView).size()));
  const f64 largest_mass = mass_of(options, survey->largest_nodes, static_cast<f64>(survey->largest_arcs));
  const f64 rim = kRimOverRadius * radius * std::sqrt(mass / largest_mass);
  // An unfolded start needs no move longer than an edge, and those would fold it again.
  const bool is_unfolded = options.start.empty() && !options.random_start;
  const f64 longest_move = std::max(radius / (is_unfolded ? std::max(survey->diameter, 5U) : 5), edge_length);
  const f64 shortest_move = edge_length / 100;
  const Physics physics{
      .seed = options.seed,
      .model = options.model,
      .spring = options.lin_log ? Spring::logarithmic : model.spring,
      .axes = {1, 1, options.dimensions == 3 ? 1.0F : 0.0F},
      .repulsion = static_cast<f32>(repulsion),
      .gravity = static_cast<f32>(options.gravity.value_or(repulsion * mass / std::pow(rim, model.push_power + 1))),
      .weight_scale = options.weighted ? weight_scale(run) : 1,
      .theta = static_cast<f32>(options.theta),
      .edge_length = static_cast<f32>(edge_length),
      .radius = static_cast<f32>(radius),
      .rim = static_cast<f32>(rim),
      .longest_move = static_cast<f32>(longest_move),
      .shortest_move = static_cast<f32>(shortest_move),
      .cooling = static_cast<f32>(std::pow(shortest_move / longest_move, 1.0 / std::max(options.steps, 1U)))};
  check_places(run, options, physics);
  return physics;
}

}  // namespace reprise::graph::force
