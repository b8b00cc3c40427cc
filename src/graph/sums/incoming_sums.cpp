#include "graph/sums/incoming_sums.hpp"

#include <reprise/kernel.hpp>

#include <algorithm>

#include "graph/kernel_for.hpp"
#include "graph/run/lent_arrays.hpp"

namespace reprise::graph {
namespace {

static_assert(kTileLanes == GroupSize().x && kLeastWindowLength % kEntriesPerStep == 0);

// Leaves the total of each run of `lanes` invocations in the first of them. Both it and the subgroup size are powers
// of two, and either may be the greater.
void add_across_lanes(Var<f32>& sum, const Val<u32>& lanes) {
  Var<u32> distance(1);
  while_([&] { return distance < min(lanes, subgroup_size()); },
         [&] {
           sum += subgroup_shuffle(sum, subgroup_lane() ^ distance);
           distance *= 2;
         });
  const Shared<f32> partial(kTileLanes);
  if_(lanes > subgroup_size(), [&] {
    partial[local_id()] = sum;
    barrier();
    if_((local_id() & (lanes - 1)) == 0, [&] {
      for_(subgroup_size(), lanes, subgroup_size(), [&](Val<u32> lane) { sum += partial[local_id() + lane]; });
    });
  });
}

// Calls `store(row)` in the one invocation whose `sum` is then the total of that row.
template <class Store>
void finish_rows(const Val<Tile>& tile, Var<f32>& sum, const Span<f32>& sums, Store store) {
  const Val<u32> lane_bits = tile.get(&Tile::lane_bits);
  const Val<u32> lanes = constant(1U) << lane_bits;
  add_across_lanes(sum, lanes);
  const Val<u32> row = tile.get(&Tile::first_row) + (local_id() >> lane_bits);
  if_(((local_id() & (lanes - 1)) == 0) & (row < sums.size()), [&] { store(row); });
}

void sum_tile(Span<const Tile> tiles, Span<const u32> entries, Span<const f32> values, Span<f32> sums) {
  const Val<Tile> tile = tiles.load_wide(group_id());
  Var<f32> sum(0);
  Var<u32> step(tile.get(&Tile::first_step));
  // On an H100 this takes a tenth less time than a `for_`, which is compiled twice to hoist its check.
  while_([&] { return step < tile.get(&Tile::end_step); },
         [&] {
           const auto sources =
               entries.load_wide<kEntriesPerLoad>(step * kEntriesPerStep + local_id() * kEntriesPerLoad);
           // Padding is out of range, so the comparison that bounds would cost anyway also skips it.
           const auto value = [&](u32 at) { return values.load_or(sources[constant(at)], 0.0F); };
           sum += (value(0) + value(1)) + (value(2) + value(3));
           step += 1;
         });
  finish_rows(tile, sum, sums, [&](const Val<u32>& row) { sums[row] = sum; });
}

// The same by one invocation. A CPU would take each vector of a group through all the steps in turn, and so read the
// entries with a stride of a page.
void sum_tile_serially(Span<const Tile> tiles, Span<const u32> entries, Span<const f32> values, Span<f32> sums) {
  const Val<Tile> tile = tiles.load_wide(group_id());
  const Shared<f32> lane_sums(kTileLanes);
  for_(0, kTileLanes, [&](Val<u32> lane) { lane_sums[lane] = 0; });
  for_(tile.get(&Tile::first_step), tile.get(&Tile::end_step), [&](Val<u32> step) {
    for_(0, kTileLanes, [&](Val<u32> lane) {
      const Val<u32> first = step * kEntriesPerStep + lane * kEntriesPerLoad;
      const auto value = [&](u32 at) { return values.load_or(entries[first + constant(at)].load(), 0.0F); };
      lane_sums[lane] += (value(0) + value(1)) + (value(2) + value(3));
    });
  });
  const Val<u32> lane_bits = tile.get(&Tile::lane_bits);
  const Val<u32> first_row = tile.get(&Tile::first_row);
  for_(0, min(constant(kTileLanes) >> lane_bits, sums.size() - first_row), [&](Val<u32> row) {
    Var<f32> sum(0);
    for_(row << lane_bits, (row + 1) << lane_bits, [&](Val<u32> lane) { sum += lane_sums[lane]; });
    sums[first_row + row] = sum;
  });
}

// Adds the part of a tile that lies in a window of the entries, which begins at `first_step`.
template <bool IsWeighted>
void add_window(Span<const Tile> tiles, Val<u32> first_step, Span<const u32> entries, Span<const f32> weights,
                Span<const f32> values, Span<f32> sums) {
  const Val<Tile> tile = tiles.load_wide(group_id());
  const Val<u32> begin = max(tile.get(&Tile::first_step), first_step) - first_step;
  const Val<u32> end = min(tile.get(&Tile::end_step) - first_step, entries.size() / kEntriesPerStep);
  Var<f32> sum(0);
  for_(begin, end, [&](Val<u32> step) {
    const Val<u32> first = step * kEntriesPerStep + local_id() * kEntriesPerLoad;
    const auto sources = entries.load_wide<kEntriesPerLoad>(first);
    const auto value = [&](u32 at) { return values.load_or(sources[constant(at)], 0.0F); };
    if constexpr (IsWeighted) {
      sum += dot(weights.load_wide<kEntriesPerLoad>(first), vec(value(0), value(1), value(2), value(3)));
    } else {
      sum += (value(0) + value(1)) + (value(2) + value(3));
    }
  });
  finish_rows(tile, sum, sums, [&](const Val<u32>& row) { sums[row] += sum; });
}

const auto& serial_sum_kernel(Bounds bounds) {
  if (bounds == Bounds::off) {
    static const Kernel kUnchecked{"sum_tile_serially", sum_tile_serially, {.group_size = {1}, .bounds = Bounds::off}};
    return kUnchecked;
  }
  static const Kernel kChecked{"sum_tile_serially", sum_tile_serially, {.group_size = {1}}};
  return kChecked;
}

void sum_tiles(const Stream& stream, const Buffer<const Tile>& tiles, const Buffer<const u32>& entries,
               const Buffer<const f32>& values, const Buffer<f32>& sums, Bounds bounds) {
  if (tiles.size() == 0) return;
  const auto& kernel = stream.device().info().kind == DeviceKind::cpu ? serial_sum_kernel(bounds)
                                                                      : kernel_for<sum_tile>("sum_tile", bounds);
  stream.launch(kernel, groups(tiles.size()), tiles, entries, values, overwrite(sums));
}

}  // namespace

IncomingSums::IncomingSums(const Run& run, ArcWeights weights, Orientation orientation)
    : run_(run), orientation_(run.graph().is_directed() ? orientation : Orientation::in) {
  const Graph& graph = run.graph();
  // The entries are as large as the graph, so the host keeps them only if they are streamed.
  std::optional<TiledRows> made;
  const auto tiled = [&]() -> TiledRows& {
    return made ? *made : made.emplace(tile_incoming_rows(graph, orientation_));
  };
  rows_ = run.keep(name_of("tiled rows"), [&] { return std::move(tiled().layout); });
  if (weights == ArcWeights::given && !graph.is_weighted() &&
      !*run.keep("has parallel edges", [&] { return merges_edges(graph, *rows_); })) {
    weights = ArcWeights::none;
  }
  const bool is_shared_out = weights == ArcWeights::shares;
  std::shared_ptr<const std::vector<f64>> out_weights;
  if (is_shared_out) {
    out_weights = run.keep(name_of("out-weights of tiled rows"), [&] { return sum_out_weights(graph, *rows_); });
    divisors_ = run.keep(name_of("tiled rows with out-weight"), [&] {
      std::vector<u32> has_weight(out_weights->size());
      std::ranges::transform(*out_weights, has_weight.begin(), [](f64 weight) { return u32{weight > 0}; });
      return has_weight;
    });
  } else {
    divisors_ = {rows_, &rows_->out_degrees};
  }
  place(tiled, weights, [&] { return tile_weights(graph, *rows_, out_weights.get()); });
}

IncomingSums::IncomingSums(const Run& run, SomeTiles some)
    : run_(run), orientation_(some.rows.layout.orientation), own_sums_(some.own_sums), gather_(std::move(some.gather)) {
  rows_ = run.keep(name_of("tiled rows"), [&] { return std::move(some.rows.layout); });
  divisors_ = {rows_, &rows_->out_degrees};
  if (some.weights)
    divisors_ = run.keep(name_of("tiled rows with out-weight"), [&] { return std::move(some.divisors); });
  place([&]() -> const TiledRows& { return some.rows; }, some.weights ? ArcWeights::shares : ArcWeights::none,
        [&] { return *some.weights; });
}

void IncomingSums::place(detail::FunctionRef<const TiledRows&()> tiled, ArcWeights weights,
                         detail::FunctionRef<HostArray()> tiled_weights) {
  const bool is_shared_out = weights == ArcWeights::shares;
  std::vector<ArrayRequest> requests{
      {.name = name_of("tiles"), .make = [&] { return HostArray::view(std::span(rows_->tiles), rows_); }},
      {.name = name_of("tiled arcs"), .make = [&] { return tiled().entries; }, .allows_windows = true, .is_hot = true},
      {.name = name_of("tiles of hubs"), .make = [&] { return tiled().hub_tiles; }},
      {.name = name_of("pieces of hubs"), .make = [&] { return tiled().hub_entries; }},
      {.name = name_of(is_shared_out ? "rows with out-weight" : "distinct out-degrees"),
       .make = [&] { return HostArray::view(std::span(*divisors_), divisors_); }}};
  if (weights != ArcWeights::none) {
    requests.push_back({.name = name_of(is_shared_out ? "tiled shares of weight" : "tiled weights"),
                        .make = [&] { return tiled_weights(); },
                        .allows_windows = true,
                        .is_hot = true});
  }
  const std::vector<PlacedArray> placed = gather_ ? lend_or_place(run_, requests) : run_.place(requests);
  tiles_ = placed[0].whole<Tile>();
  entries_ = placed[1];
  hub_tiles_ = placed[2].whole<Tile>();
  hub_entries_ = placed[3].whole();
  resident_divisors_ = placed[4].whole();
  if (weights != ArcWeights::none) weights_ = placed[5];
}

std::string IncomingSums::name_of(std::string_view what) const {
  return std::string(what) + (orientation_ == Orientation::out ? " of the reverse graph" : "");
}

Buffer<const u32> IncomingSums::row_of_node() const {
  return run_
      .place({{.name = name_of("tiled row of each node"),
               .make = [&] { return HostArray::view(std::span(rows_->row_of_node)); }}})
      .front()
      .whole();
}

void IncomingSums::sum_windows(const Stream& stream, const Buffer<const f32>& values, const Buffer<f32>& sums) const {
  stream.fill(sums, 0.0F);
  const std::vector<Tile>& tiles = rows_->tiles;
  const u64 window_length = std::min(entries_.window_length, weights_.window_length);
  for (u64 first = 0; first < entries_.count; first += window_length) {
    if (is_streamed()) run_.check();
    const u64 length = std::min(window_length, entries_.count - first);
    const auto first_step = static_cast<u32>(first / kEntriesPerStep);
    const auto begin = std::ranges::upper_bound(tiles, first_step, {}, &Tile::end_step);
    const auto end = std::ranges::lower_bound(tiles, (first + length) / kEntriesPerStep, {}, &Tile::first_step);
    const auto& kernel =
        weights_ ? kernel_for<add_window<true>>("add_weighted_window") : kernel_for<add_window<false>>("add_window");
    stream.launch(kernel, groups(end - begin), tiles_.slice(begin - tiles.begin(), end - begin), first_step,
                  entries_.window(stream, first, length),
                  weights_ ? weights_.window<f32>(stream, first, length) : values, values, sums);
  }
}

Buffer<const f32> IncomingSums::operator()(const Stream& stream, const Buffer<const f32>& values, Bounds bounds) const {
  const RowLayout& rows = *rows_;
  const Buffer<f32> sums = stream.alloc<f32>(u64{rows.piece_count} + rows.row_count);
  const Buffer<f32>& own_sums = gather_ ? own_sums_ : sums;
  if (entries_.is_whole() && !weights_) {
    sum_tiles(stream, tiles_, entries_.whole(), values, own_sums, bounds);
  } else {
    sum_windows(stream, values, own_sums);
  }
  if (gather_) gather_(stream, sums);
  sum_tiles(stream, hub_tiles_, hub_entries_, sums.slice(0, rows.piece_count),
            sums.slice(rows.piece_count, rows.hub_count), bounds);
  return sums.slice(rows.piece_count, rows.row_count);
}

}  // namespace reprise::graph
