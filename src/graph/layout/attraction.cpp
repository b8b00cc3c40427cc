#include "graph/layout/attraction.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "graph/kernel_for.hpp"

namespace reprise::graph::force {
namespace {

constexpr u32 kArcsInAStrand = 16;

// A node without arcs has a strand too, so a graph of low degrees has strand i for node i. A hub has no more strands
// than arcs in each, since one invocation adds them up.
u32 strands_for(u32 arcs) { return std::min(arcs / (kArcsInAStrand + 1), static_cast<u32>(std::sqrt(arcs))) + 1; }

std::vector<u32> find_first_strands(const Graph& graph) {
  const std::span<const u32> offsets = graph.array(Array::offsets, kView);
  std::vector<u32> firsts(offsets.size());
  for (u32 node = 0; node < graph.node_count(); ++node) {
    firsts[node + 1] = firsts[node] + strands_for(offsets[node + 1] - offsets[node]);
  }
  return firsts;
}

std::vector<u32> find_strand_nodes(const Graph& graph) {
  const std::vector<u32> firsts = find_first_strands(graph);
  std::vector<u32> nodes;
  nodes.reserve(firsts.back());
  for (u32 node = 0; node < graph.node_count(); ++node) nodes.resize(firsts[node + 1], node);
  return nodes;
}

// The pull of an edge over its length.
template <Spring Kind>
Val<f32> stiffness(const Val<Point>& along) {
  if constexpr (Kind == Spring::linear) {
    return 1.0F;
  } else if constexpr (Kind == Spring::quadratic) {
    return length(along);
  } else {
    const Val<f32> distance = max(length(along), 1e-10F);
    return log1p(distance) / distance;
  }
}

// Without weights, `weights` is empty and their scale is 1.
template <Spring Kind>
void pull_strand(Val<f32> weight_scale, Span<const u32> strand_nodes, Span<const u32> first_strands,
                 Span<const u32> offsets, Span<const u32> neighbours, Span<const f32> weights, Span<const Body> bodies,
                 Span<Point> pulls) {
  const Val<u32> strand = global_id();
  const Val<u32> node = strand_nodes[strand];
  const Val<u32> first = first_strands[node];
  const Val<Point> at = position_of(bodies.load_wide(node));
  Var<Point> pull;
  for_(offsets[node] + (strand - first), offsets[node + 1], first_strands[node + 1] - first, [&](Val<u32> arc) {
    const Val<Point> along = position_of(bodies.load_wide(neighbours[arc].load())) - at;
    pull += along * (weights.load_or(arc, 1.0F) * weight_scale * stiffness<Kind>(along));
  });
  pulls[strand] = pull;
}

const auto& pull_kernel(Spring spring) {
  if (spring == Spring::linear) return kernel_for<pull_strand<Spring::linear>>("layout_pull_linear");
  if (spring == Spring::quadratic) return kernel_for<pull_strand<Spring::quadratic>>("layout_pull_quadratic");
  return kernel_for<pull_strand<Spring::logarithmic>>("layout_pull_logarithmic");
}

}  // namespace

Attraction::Attraction(const Run& run, bool is_weighted) : csr_(run.csr(kView, {.weights = is_weighted})) {
  if (!csr_.weights) csr_.weights = run.stream().alloc<f32>(0);
  const Graph& graph = run.graph();
  const std::vector<PlacedArray> placed = run.place(
      {{.name = "first strand of each node", .make = [&] { return HostArray::own(find_first_strands(graph)); }},
       {.name = "node of each strand", .make = [&] { return HostArray::own(find_strand_nodes(graph)); }}});
  first_strands_ = placed[0].whole();
  strand_nodes_ = placed[1].whole();
}

Buffer<Point> Attraction::pulls(const Stream& stream, const Buffer<const Body>& bodies, const Physics& physics) const {
  Buffer<Point> pulls = stream.alloc<Point>(strand_nodes_.size());
  stream.launch(pull_kernel(physics.spring), threads(pulls.size()), physics.weight_scale, strand_nodes_, first_strands_,
                csr_.offsets, csr_.neighbours, csr_.weights, bodies, pulls);
  return pulls;
}

}  // namespace reprise::graph::force
