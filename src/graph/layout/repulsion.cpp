#include "graph/layout/repulsion.hpp"

#include "graph/kernel_for.hpp"
#include "graph/layout/tree.hpp"

namespace reprise::graph::force {
namespace {

// Of an edge's length. Within it the push falls to nothing instead of growing without limit.
constexpr f32 kNearest = 1e-3F;

Val<f32> cubed(const Val<f32>& x) { return x * x * x; }

// A push falls with the distance to this power.
template <u32 Power>
class FieldSum {
 public:
  FieldSum(const Val<Physics>& physics, const Val<Body>& self)
      : at_(position_of(self)), nearest_(physics.get(&Physics::edge_length) * kNearest) {}

  [[nodiscard]] Val<f32> squared_distance(const Val<Body>& other) const {
    const Val<Point> away = at_ - position_of(other);
    return dot(away, away);
  }

  void add(const Val<Body>& other) {
    const Val<f32> squared = squared_distance(other);
    const Val<f32> bounded = select(squared > nearest_ * nearest_, squared, nearest_ * nearest_);
    const Val<f32> strength = Power == 1 ? mass_of(other) / bounded : mass_of(other) * cubed(rsqrt(bounded));
    push_ += (at_ - position_of(other)) * strength;
    mass_here_ += select(squared == 0, mass_of(other), 0.0F);
  }

  [[nodiscard]] Val<Field> total() const { return body_at(push_, mass_here_); }

 private:
  Val<Point> at_;
  Val<f32> nearest_;
  Var<Point> push_;
  Var<f32> mass_here_;
};

template <u32 Power>
void sum_pairs(Val<Physics> physics, Span<const Body> bodies, Span<Field> fields) {
  FieldSum<Power> sum(physics, bodies.load_wide(global_id()));
  for_(0, bodies.size(), [&](Val<u32> other) { sum.add(bodies.load_wide(other)); });
  fields.store_wide(global_id(), sum.total());
}

// A subgroup's bodies are neighbours on the curve, so they walk the tree together: a cell that is too near for one is
// opened for all. No lane then waits for another, and all load the same address.
template <u32 Power>
void walk_tree(Val<Physics> physics, Val<u32> first_leaf, Span<const u32> order, Span<const Body> bodies,
               Span<const Body> cells, Span<const f32> radii, Span<Field> fields) {
  // What follows the last of the top cells.
  constexpr u32 kEnd = 2;
  const Val<f32> theta = physics.get(&Physics::theta);
  FieldSum<Power> sum(physics, bodies.load_wide(min(global_id(), order.size() - 1)));
  Var<u32> cell(Tree::kFirstCell);
  while_([&] { return cell != kEnd; },
         [&] {
           const Val<Body> whole = cells.load_wide(cell.load());
           const Val<f32> radius = radii[cell.load()];
           const Val<bool> is_near = subgroup_any(radius * radius > theta * theta * sum.squared_distance(whole));
           const Val<bool> is_leaf = cell >= first_leaf;
           if_(!is_near, [&] { sum.add(whole); });
           if_(is_near & is_leaf, [&] {
             const Val<u32> first = (cell - first_leaf) * Tree::kLeafSize;
             unroll(Tree::kLeafSize, [&](Val<u32> body) { sum.add(bodies.load_wide(first + body)); });
           });
           // Each two zeros at the end of the next number are a run that is finished, and a level to climb.
           const Val<u32> next = cell + 1;
           cell = select(is_near & !is_leaf, cell * 4, next >> (count_trailing_zeros(next) / 2 * 2));
         });
  if_(global_id() < order.size(), [&] { fields.store_wide(order[global_id()].load(), sum.total()); });
}

}  // namespace

Buffer<Field> repulsion_fields(const Stream& stream, const Buffer<const Body>& bodies, const Physics& physics,
                               bool is_exact) {
  const bool is_electrical = physics.model == LayoutModel::spring_electrical;
  Buffer<Field> fields = stream.alloc<Field>(bodies.size());
  if (is_exact) {
    stream.launch(is_electrical ? kernel_for<sum_pairs<2>>("layout_sum_pairs_electrical")
                                : kernel_for<sum_pairs<1>>("layout_sum_pairs"),
                  threads(bodies.size()), physics, bodies, fields);
    return fields;
  }
  const Tree tree = build_tree(stream, bodies, physics.axes[2] == 0 ? 2 : 3);
  stream.launch(is_electrical ? kernel_for<walk_tree<2>>("layout_walk_tree_electrical")
                              : kernel_for<walk_tree<1>>("layout_walk_tree"),
                groups(groups_for(bodies.size())), physics, tree.first_leaf, tree.order, tree.bodies, tree.cells,
                tree.radii, fields);
  return fields;
}

}  // namespace reprise::graph::force
