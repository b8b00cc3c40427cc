#include "graph/communities/level.hpp"

#include <reprise/primitives.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "graph/kernel_for.hpp"
#include "graph/lower_bound.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise::graph {
namespace {

Val<u64> join(const Val<u32>& low, const Val<u32>& high) { return (cast<u64>(high) << 32) | cast<u64>(low); }

// Each addition that wraps the low half carries, so the sum is right once all are done.
void add_halves(const Span<Strength>& totals, const Val<u32>& index, u32 Strength::* low, u32 Strength::* high,
                const Val<u64>& value) {
  const Val<u32> added = wrapping_cast<u32>(value);
  Var<u32> carry;
  if_(added != 0, [&] { carry = cast<u32>(wrapping_add(atomic_add(totals[index].get(low), added), added) < added); });
  atomic_add(totals[index].get(high), wrapping_add(cast<u32>(value >> 32), carry));
}

void add_to_totals(Span<const u32> labels, Span<const Strength> strengths, Span<Strength> totals) {
  const Val<Strength> strength = strengths.load_wide(global_id());
  add_strength(totals, labels[global_id()], out_of(strength), in_of(strength));
}

void mark_cut_arcs(Span<const u32> rows, Span<const u32> neighbours, Span<const u32> communities, Span<bool> is_cut) {
  is_cut[global_id()] = communities[rows[global_id()]] != communities[neighbours[global_id()]];
}

void name_pairs(Span<const u32> arcs, Span<const u32> rows, Span<const u32> neighbours, Span<const f32> weights,
                Val<UnitScale> scale, Span<const u32> communities, Val<u32> bits, Span<u64> pairs, Span<u64> units) {
  const Val<u32> arc = arcs[global_id()];
  pairs[global_id()] =
      (cast<u64>(communities[rows[arc]].load()) << bits) | cast<u64>(communities[neighbours[arc]].load());
  units[global_id()] = units_of(weights, arc, scale);
}

void mark_last_of_pairs(Span<const u64> pairs, Span<bool> is_last) {
  is_last[global_id()] = pairs[global_id()] != pairs.load_or(global_id() + 1, ~u64{0});
}

void make_arcs(Span<const u32> lasts, Span<const u64> pairs, Span<const u64> units_so_far, Val<u32> bits,
               Span<u32> rows, Span<u32> neighbours, Span<f32> weights) {
  const Val<u32> arc = global_id();
  const Val<u64> pair = pairs[lasts[arc]];
  const Val<u64> before = select(arc > 0, [&] { return units_so_far[lasts[arc - 1]].load(); }, u64{0});
  rows[arc] = cast<u32>(pair >> bits);
  neighbours[arc] = cast<u32>(pair - ((pair >> bits) << bits));
  weights[arc] = cast<f32>(units_so_far[lasts[arc]] - before);
}

void find_rows(Span<const u32> rows, Span<u32> offsets) {
  offsets[global_id()] = lower_bound(rows, constant(0U), rows.size(), global_id());
}

Buffer<const u32> indices_of(const Stream& stream, const Buffer<const bool>& is_kept) {
  const Buffer<u32> indices = stream.alloc<u32>(is_kept.size());
  const Buffer<u32> count = stream.alloc<u32>(1);
  compact_indices(stream, is_kept, indices, count);
  return indices.slice(0, stream.read_value(count));
}

// The arcs between communities: for each, the two of them as one key, and its weight.
struct CutArcs {
  Buffer<u64> pairs;
  Buffer<u64> units;
};

CutArcs cut_arcs(const Stream& stream, const Level& level, const Buffer<const u32>& communities, u32 bits) {
  const Buffer<bool> is_cut = stream.alloc<bool>(level.neighbours.size());
  stream.launch(kernel_for<mark_cut_arcs>("louvain_mark_cut_arcs"), threads(is_cut.size()), level.rows,
                level.neighbours, communities, is_cut);
  const Buffer<const u32> arcs = indices_of(stream, is_cut);
  CutArcs cut{stream.alloc<u64>(arcs.size()), stream.alloc<u64>(arcs.size())};
  stream.launch(kernel_for<name_pairs>("louvain_name_pairs"), threads(arcs.size()), arcs, level.rows, level.neighbours,
                level.weights, level.scale, communities, bits, cut.pairs, cut.units);
  return cut;
}

struct Scaling {
  // A weight of 1 is 2 to this many units.
  int exponent = 0;
  u64 total_weight = 0;
};

// As `units_of` has it.
u64 host_units(const std::vector<f32>& weights, std::size_t edge, f64 scale) {
  return static_cast<u64>((weights.empty() ? 1.0 : weights[edge]) * scale);
}

Scaling scaling_for(const std::vector<f32>& weights, u64 edge_count) {
  const f64 sum = weights.empty() ? static_cast<f64>(edge_count) : std::accumulate(weights.begin(), weights.end(), 0.0);
  if (sum == 0) return {};
  Scaling scaling{.exponent = kBitsOfTotalWeight - 1 - std::ilogb(sum)};
  const f64 scale = std::ldexp(1.0, scaling.exponent);
  for (u64 edge = 0; edge < edge_count; ++edge) scaling.total_weight += host_units(weights, edge, scale);
  return scaling;
}

// From the edges, since an arc of the view does not say which way it goes.
std::vector<Strength> strengths_of(const EdgeSet& set, const std::vector<f32>& weights, int exponent) {
  const f64 scale = std::ldexp(1.0, exponent);
  std::vector<std::array<u64, 2>> sums(set.node_count);
  for (std::size_t edge = 0; edge < set.edges.size(); ++edge) {
    const u64 units = host_units(weights, edge, scale);
    sums[set.edges[edge].source][0] += units;
    sums[set.edges[edge].target][1] += units;
  }
  std::vector<Strength> strengths;
  strengths.reserve(sums.size());
  for (auto [out, in] : sums) {
    if (set.direction == Direction::undirected) out = in = (out + in) / 2;
    strengths.push_back(
        {static_cast<u32>(out), static_cast<u32>(out >> 32U), static_cast<u32>(in), static_cast<u32>(in >> 32U)});
  }
  return strengths;
}

}  // namespace

Val<u64> out_of(const Val<Strength>& strength) {
  return join(strength.get(&Strength::out_low), strength.get(&Strength::out_high));
}

Val<u64> in_of(const Val<Strength>& strength) {
  return join(strength.get(&Strength::in_low), strength.get(&Strength::in_high));
}

void add_strength(const Span<Strength>& totals, const Val<u32>& index, const Val<u64>& out, const Val<u64>& in) {
  add_halves(totals, index, &Strength::out_low, &Strength::out_high, out);
  add_halves(totals, index, &Strength::in_low, &Strength::in_high, in);
}

Val<u64> units_of(const Span<const f32>& weights, const Val<u32>& arc, const Val<UnitScale>& scale) {
  // The maximum keeps a driver from multiplying the two factors first.
  return cast<u64>(max(weights.load_or(arc, 1.0F) * scale[0], 0.0F) * scale[1]);
}

std::optional<Level> first_level(const Run& run, bool is_weighted) {
  constexpr View kBoth{Orientation::both};
  const EdgeSet& set = edges_of(run.graph());
  const std::vector<f32> none;
  const std::vector<f32>& weights = is_weighted ? set.weights : none;
  const std::string name = weights.empty() ? "strengths" : "weighted strengths";
  const Scaling scaling = *run.keep(name, [&] { return scaling_for(weights, set.edges.size()); });
  if (scaling.total_weight == 0) return std::nullopt;

  const DeviceCsr csr = run.csr(kBoth, {.weights = !weights.empty()});
  const std::vector<PlacedArray> placed =
      run.place({request_for(run.graph(), Array::rows, kBoth),
                 {.name = name, .make = [&] { return HostArray::own(strengths_of(set, weights, scaling.exponent)); }}});
  const int half = scaling.exponent / 2;
  return Level{.offsets = csr.offsets,
               .rows = placed[0].whole(),
               .neighbours = csr.neighbours,
               .weights = csr.weights ? csr.weights : Buffer<const f32>(run.stream().alloc<f32>(0)),
               .strengths = placed[1].whole<Strength>(),
               .scale = {std::ldexp(1.0F, half), std::ldexp(1.0F, scaling.exponent - half)},
               .total_weight = scaling.total_weight};
}

void sum_strengths(const Stream& stream, const Level& level, const Buffer<const u32>& labels,
                   const Buffer<Strength>& totals) {
  stream.fill(totals, Strength{});
  stream.launch(kernel_for<add_to_totals>("louvain_sum_strengths"), threads(labels.size()), labels, level.strengths,
                totals);
}

std::optional<Level> merge_communities(const Stream& stream, const Level& level, const Numbering& numbering) {
  const auto bits = static_cast<u32>(std::bit_width(numbering.count - 1));
  const auto [pairs, units] = cut_arcs(stream, level, numbering.communities, bits);
  if (pairs.size() == 0) return std::nullopt;
  sort_by_key(stream, pairs, units, pairs, units, {.key_bits = 2 * bits});
  inclusive_scan(stream, units, units);
  const Buffer<bool> is_last = stream.alloc<bool>(pairs.size());
  stream.launch(kernel_for<mark_last_of_pairs>("louvain_mark_last_of_pairs"), threads(pairs.size()), pairs, is_last);
  const Buffer<const u32> lasts = indices_of(stream, is_last);

  const Buffer<u32> offsets = stream.alloc<u32>(u64{numbering.count} + 1);
  const Buffer<u32> rows = stream.alloc<u32>(lasts.size());
  const Buffer<u32> neighbours = stream.alloc<u32>(lasts.size());
  const Buffer<f32> weights = stream.alloc<f32>(lasts.size());
  const Buffer<Strength> strengths = stream.alloc<Strength>(numbering.count);
  stream.launch(kernel_for<make_arcs>("louvain_make_arcs"), threads(lasts.size()), lasts, pairs, units, bits, rows,
                neighbours, weights);
  stream.launch(kernel_for<find_rows>("louvain_find_rows"), threads(offsets.size()), rows, offsets);
  sum_strengths(stream, level, numbering.communities, strengths);
  return Level{offsets, rows, neighbours, weights, strengths, {1, 1}, level.total_weight};
}

}  // namespace reprise::graph
