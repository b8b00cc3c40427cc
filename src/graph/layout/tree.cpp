#include "graph/layout/tree.hpp"

#include <vector>

#include "graph/kernel_for.hpp"
#include "graph/layout/hilbert_order.hpp"

namespace reprise::graph::force {
namespace {

// The weightless bodies that fill the last leaf lie on the last real one, so that they add nothing to its radius.
void gather(Span<const Body> bodies, Span<const u32> order, Span<Body> in_order) {
  const Val<u32> place = global_id();
  const Val<Body> body = bodies.load_wide(order[min(place, order.size() - 1)].load());
  in_order.store_wide(place, body_at(position_of(body), select(place < order.size(), mass_of(body), 0.0F)));
}

template <class RadiusOf>
void merge(u32 run_length, const Span<const Body>& children, RadiusOf radius_of, const Span<Body>& cells,
           const Span<f32>& radii) {
  const Val<u32> cell = global_id();
  const Val<u32> first = cell * constant(run_length);
  Var<Body> merged;
  Var<f32> radius;
  if_(first < children.size(), [&] {
    std::vector<Val<Body>> parts;
    unroll(run_length, [&](Val<u32> child) { parts.push_back(children.load_wide(first + child)); });
    // Measured from the first, the centre of bodies that coincide is exact, and their radius zero.
    const Val<Point> origin = position_of(parts.front());
    Var<Point> moment;
    Var<f32> mass;
    for (const Val<Body>& part : parts) {
      moment += (position_of(part) - origin) * mass_of(part);
      mass += mass_of(part);
    }
    const Val<Point> centre = origin + moment / mass.load();
    for (u32 child = 0; child < run_length; ++child) {
      const Val<f32> reach = length(position_of(parts[child]) - centre) + radius_of(first + constant(child));
      radius = max(radius, select(mass_of(parts[child]) > 0, reach, 0.0F));
    }
    merged = body_at(centre, mass);
  });
  cells.store_wide(cell, merged);
  radii[cell] = radius;
}

void merge_bodies(Span<const Body> bodies, Span<Body> cells, Span<f32> radii) {
  merge(Tree::kLeafSize, bodies, [](const Val<u32>&) { return constant(0.0F); }, cells, radii);
}

void merge_cells(Span<const Body> children, Span<const f32> child_radii, Span<Body> cells, Span<f32> radii) {
  merge(4, children, [&](const Val<u32>& child) { return child_radii[child].load(); }, cells, radii);
}

u64 whole_runs(u64 cells) { return (cells + 3) / 4 * 4; }

}  // namespace

Tree build_tree(const Stream& stream, const Buffer<const Body>& bodies, u32 dimensions) {
  const u64 leaves = (bodies.size() + Tree::kLeafSize - 1) / Tree::kLeafSize;
  Tree tree{.order = hilbert_order(stream, bodies, dimensions), .bodies = stream.alloc<Body>(leaves * Tree::kLeafSize)};
  stream.launch(kernel_for<gather>("layout_gather"), threads(tree.bodies.size()), bodies, tree.order, tree.bodies);

  while (tree.first_leaf < leaves) tree.first_leaf *= 4;
  u64 count = whole_runs(leaves);
  tree.cells = stream.alloc<Body>(tree.first_leaf + count);
  tree.radii = stream.alloc<f32>(tree.cells.size());
  stream.launch(kernel_for<merge_bodies>("layout_merge_bodies"), threads(count), tree.bodies,
                tree.cells.slice(tree.first_leaf, count), tree.radii.slice(tree.first_leaf, count));
  for (u64 first = tree.first_leaf; first > Tree::kFirstCell; first /= 4) {
    const u64 parents = whole_runs(count / 4);
    stream.launch(kernel_for<merge_cells>("layout_merge_cells"), threads(parents), tree.cells.slice(first, count),
                  tree.radii.slice(first, count), tree.cells.slice(first / 4, parents),
                  tree.radii.slice(first / 4, parents));
    count = parents;
  }
  return tree;
}

}  // namespace reprise::graph::force
