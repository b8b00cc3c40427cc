#include "graph/paths/distance_search.hpp"

#include <limits>

#include "graph/kernel_for.hpp"

namespace reprise::graph {
namespace {

constexpr f32 kInfinity = std::numeric_limits<f32>::infinity();

void from_bits(Span<const u32> bits, Span<f32> distances) { distances[global_id()] = bit_cast<f32>(bits[global_id()]); }

void from_depths(Span<const u32> depths, Span<f32> distances) {
  const Val<u32> depth = depths[global_id()];
  distances[global_id()] = select(depth == kNone, kInfinity, cast<f32>(depth));
}

}  // namespace

SearchArcs DistanceSearch::arcs_for(const Run& run, Orientation orientation, bool uses_weights) {
  if (!uses_weights || !run.graph().is_weighted()) return arcs_for_levels(run, orientation);
  run.check_weights();
  return {run.csr({orientation}, {.weights = true})};
}

DistanceSearch::DistanceSearch(const Run& run, const SearchShape& shape, const SearchArcs& arcs,
                               const Buffer<const u32>& sources, bool reports_progress)
    : run_(run), shape_(shape), arcs_(arcs), sources_(sources) {
  if (arcs.forward.weights) {
    buckets_.emplace(run, shape, arcs.forward, sources, BucketSearch::Options{.reports_progress = reports_progress});
  } else {
    depths_ = run.stream().alloc<u32>(shape.padded_items());
    levels_.emplace(LevelSearch(run.stream(), shape, arcs, depths_, {}).loop(run, sources, reports_progress));
  }
}

void DistanceSearch::run(const Buffer<f32>& distances) const {
  const Grid grid = threads(distances.size());
  if (buckets_) {
    buckets_->run();
    run_.stream().launch(kernel_for<from_bits>("distances_from_bits"), grid, buckets_->distances(), distances);
  } else {
    levels_->run();
    run_.stream().launch(kernel_for<from_depths>("distances_from_depths"), grid, depths_, distances);
  }
}

Buffer<u32> DistanceSearch::find_parents() const {
  const Stream& stream = run_.stream();
  const Buffer<u32> parents = stream.alloc<u32>(shape_.layout.item_count);
  const LevelSearch search(stream, shape_, arcs_, stream.alloc<u32>(shape_.padded_items()), parents);
  (buckets_ ? search.along({buckets_->distances()}) : search).loop(run_, sources_, false).run();
  return parents;
}

}  // namespace reprise::graph
