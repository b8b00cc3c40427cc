#include "graph/layout/simulation.hpp"

#include <reprise/random.hpp>

#include "graph/kernel_for.hpp"
#include "graph/layout/repulsion.hpp"
#include "graph/layout/start.hpp"
#include "primitives/group_reduce.hpp"

namespace reprise::graph::force {
namespace {

// The square of a force this large still fits.
constexpr f32 kMostForce = 1e14F;

// In the square or cube of side 1 around the origin.
Val<Point> random_point(const Val<Physics>& physics, const Val<u32>& node, const Val<u64>& draw) {
  const Val<Vec<u32, 4>> bits = philox(vec(node, wrapping_cast<u32>(draw), wrapping_cast<u32>(draw >> 32), 0U),
                                       bit_cast<Vec<u32, 2>>(physics.get(&Physics::seed)));
  const Val<Point> unit = cast<f32>(vec(bits[0] >> 8, bits[1] >> 8, bits[2] >> 8)) * 0x1p-24F;
  return select(physics.get(&Physics::axes) > 0, unit - 0.5F, 0.0F);
}

template <class Use>
void add_over_group(const Val<Unrest>& unrest, Use use) {
  primitives::group_reduce(unrest, [](const Val<Unrest>& a, const Val<Unrest>& b) { return a + b; }, use);
}

void place(Val<Physics> physics, Span<const u32> offsets, Span<const Point> start, Span<Body> bodies) {
  const Val<u32> node = global_id();
  const Val<bool> counts_arcs = physics.get(&Physics::model) == LayoutModel::force_atlas2;
  const Val<f32> mass = 1 + cast<f32>(select(counts_arcs, offsets[node + 1] - offsets[node], 0U));
  bodies.store_wide(node, body_at(start[node], mass));
}

void place_pins(Span<const Pin> pins, Span<Body> bodies, Span<u32> is_pinned) {
  const Val<Pin> pin = pins[global_id()];
  const Val<u32> node = pin.get(&Pin::node);
  bodies.store_wide(node, body_at(pin.get(&Pin::position), mass_of(bodies.load_wide(node))));
  is_pinned[node] = 1;
}

void add_forces(Val<Physics> physics, Span<const u64> steps_taken, Span<const Body> bodies, Span<const Field> fields,
                Span<const u32> first_strands, Span<const Point> pulls, Span<const Point> last_forces,
                Span<const u32> is_pinned, Span<Point> forces, Span<Unrest> group_unrest) {
  const Val<u32> node = global_id();
  Var<Unrest> unrest;
  if_(node < bodies.size(), [&] {
    const Val<Body> body = bodies.load_wide(node);
    const Val<Field> field = fields.load_wide(node);
    Var<Point> push = position_of(field);
    // Nodes in one place with the same neighbours would never part, so they push each other some random way.
    const Val<f32> others_here = mass_of(field) - mass_of(body);
    if_(others_here > 0, [&] {
      push += random_point(physics, node, steps_taken[0]) * (others_here / physics.get(&Physics::edge_length));
    });
    Var<Point> sum =
        (push * physics.get(&Physics::repulsion) - position_of(body) * physics.get(&Physics::gravity)) * mass_of(body);
    for_(first_strands[node], first_strands[node + 1], [&](Val<u32> strand) { sum += pulls[strand]; });
    const Val<Point> force = clamp(sum, -kMostForce, kMostForce);
    forces[node] = force;
    if_(is_pinned[node] == 0, [&] { unrest = unrest_of(force, last_forces[node], mass_of(body)); });
  });
  add_over_group(unrest, [&](const Val<Unrest>& total) { group_unrest[group_id()] = total; });
}

void set_pace(Val<Physics> physics, Val<f32> node_count, Span<const Unrest> group_unrest, Span<Pace> pace,
              Span<u64> steps_taken) {
  Var<Unrest> sum;
  for_(local_id(), group_unrest.size(), primitives::kGroupSize, [&](Val<u32> group) { sum += group_unrest[group]; });
  add_over_group(sum, [&](const Val<Unrest>& total) {
    pace[0] = next_pace(physics, pace[0], total, node_count);
    steps_taken[0] += 1;
  });
}

void move_nodes(Val<Physics> physics, Span<const Pace> pace, Span<const Point> forces, Span<const u32> is_pinned,
                Span<Point> last_forces, Span<Body> bodies) {
  const Val<u32> node = global_id();
  const Val<Body> body = bodies.load_wide(node);
  const Val<Point> force = forces[node];
  const Val<Point> move = move_of(physics, pace[0], force, unrest_of(force, last_forces[node], mass_of(body)));
  const Val<Point> moved = clamp(position_of(body) + move, -kMostCoordinate, kMostCoordinate);
  last_forces[node] = force;
  if_(is_pinned[node] == 0, [&] { bodies.store_wide(node, body_at(moved, mass_of(body))); });
}

void copy_positions(Span<const Body> bodies, Span<Point> positions) {
  positions[global_id()] = position_of(bodies.load_wide(global_id()));
}

std::vector<Point> first_positions(const Run& run, const LayoutOptions& options, const Physics& physics) {
  if (!options.start.empty()) return options.start;
  if (options.random_start) return random_start(run.graph().node_count(), physics);
  return unfolded_start(run, *survey_of(run), physics);
}

}  // namespace

Simulation::Simulation(const Run& run, const LayoutOptions& options, const Physics& physics)
    : physics_(physics),
      is_exact_(run.graph().node_count() <= options.exact_up_to),
      attraction_(run, options.weighted) {
  const Stream& stream = run.stream();
  const u32 node_count = run.graph().node_count();
  bodies_ = stream.alloc<Body>(node_count);
  last_forces_ = stream.alloc<Point>(node_count);
  is_pinned_ = stream.alloc<u32>(node_count);
  pace_ = stream.alloc<Pace>(1);
  steps_taken_ = stream.alloc<u64>(1);
  stream.fill(last_forces_, Point{});
  stream.fill(is_pinned_, 0U);
  stream.fill(steps_taken_, u64{0});
  stream.launch(kernel_for<place>("layout_place"), threads(node_count), physics, attraction_.offsets(),
                stream.upload(first_positions(run, options, physics)), bodies_);
  if (!options.pins.empty()) pin(stream, options.pins);
  reheat(stream);
}

Buffer<Unrest> Simulation::find_forces(const Stream& stream, const Buffer<Point>& forces) const {
  const Buffer<Field> fields = repulsion_fields(stream, bodies_, physics_, is_exact_);
  const Buffer<Point> pulls = attraction_.pulls(stream, bodies_, physics_);
  Buffer<Unrest> group_unrest = stream.alloc<Unrest>(groups_for(bodies_.size()));
  stream.launch(kernel_for<add_forces>("layout_add_forces"), groups(group_unrest.size()), physics_, steps_taken_,
                bodies_, fields, attraction_.first_strands(), pulls, last_forces_, is_pinned_, forces, group_unrest);
  return group_unrest;
}

void Simulation::step(const Stream& stream) const {
  const Buffer<Point> forces = stream.alloc<Point>(bodies_.size());
  const Buffer<Unrest> group_unrest = find_forces(stream, forces);
  stream.launch(kernel_for<set_pace>("layout_set_pace"), groups(1), physics_, static_cast<f32>(bodies_.size()),
                group_unrest, pace_, steps_taken_);
  stream.launch(kernel_for<move_nodes>("layout_move"), threads(bodies_.size()), physics_, pace_, forces, is_pinned_,
                last_forces_, bodies_);
}

void Simulation::pin(const Stream& stream, std::span<const Pin> pins) const {
  stream.launch(kernel_for<place_pins>("layout_pin"), threads(pins.size()), stream.upload(pins), bodies_, is_pinned_);
}

void Simulation::unpin(const Stream& stream, u32 node) const { stream.fill(is_pinned_.slice(node, 1), 0U); }

void Simulation::reheat(const Stream& stream) const { stream.fill(pace_, first_pace(physics_)); }

Buffer<Point> Simulation::positions(const Stream& stream) const {
  Buffer<Point> positions = stream.alloc<Point>(bodies_.size());
  stream.launch(kernel_for<copy_positions>("layout_positions"), threads(bodies_.size()), bodies_, positions);
  return positions;
}

Buffer<Point> Simulation::forces(const Stream& stream) const {
  Buffer<Point> forces = stream.alloc<Point>(bodies_.size());
  find_forces(stream, forces);
  return forces;
}

}  // namespace reprise::graph::force
