#include <fmt/core.h>
#include <reprise/graph/bfs.hpp>
#include <reprise/record.hpp>

#include <algorithm>
#include <limits>

#include "graph/paths/level_search.hpp"

namespace reprise::graph {
namespace {

constexpr u32 kAnyTurns = std::numeric_limits<u32>::max();

// A piece is no longer than a window, so its ends tell all the windows that it lies in.
void mark_windows(const Workers& workers, Val<SearchLayout> layout, Span<const LevelState> state,
                  Span<const u32> offsets, Span<const Piece> queue, Val<u32> window_length, Span<u32> is_needed) {
  const Val<LevelState> now = state[0];
  workers.share_out(now.get(&LevelState::begin), now.get(&LevelState::end), constant(0U), [&](const Share& share) {
    const PieceArcs arcs(layout, offsets, queue, share);
    if_(arcs.begin < arcs.end, [&] {
      is_needed[arcs.begin / window_length] = 1;
      is_needed[(arcs.end - 1) / window_length] = 1;
    });
  });
}

// Where windows are streamed, a level uploads only those that its frontier has arcs in.
void search_in_windows(const Run& run, const PlacedCsr& placed, const SearchShape& shape, u32 source,
                       const Buffer<u32>& depths, const Buffer<u32>& parents) {
  const PlacedArray& neighbours = placed.neighbours;
  const u64 length = neighbours.window_length;
  const u64 window_count = (neighbours.count - 1) / length + 1;
  const LevelSearch search(run.stream(), shape, {{.offsets = placed.offsets.whole()}}, depths, parents);
  const Buffer<u32> sources = run.stream().upload({source});

  const auto needed_windows = [&](const Stream& stream) {
    if (!neighbours.is_streamed()) return std::vector<u32>(window_count, 1);
    const Buffer<u32> is_needed = stream.alloc<u32>(window_count);
    stream.fill(is_needed, 0U);
    stream.launch(kernel_for<mark_windows>("bfs_mark_windows", shape), groups(shape.groups), shape.layout,
                  search.state(), placed.offsets.whole(), search.queue(), length, is_needed);
    return stream.read(is_needed);
  };
  // A deep search stays in one window for many levels.
  u64 last_first = neighbours.count;
  Buffer<const u32> last_window;
  const auto turn = [&](const Stream& stream) {
    search.advance(stream);
    const std::vector<u32> is_needed = needed_windows(stream);
    for (u64 first = 0; first < neighbours.count; first += length) {
      if (is_needed[first / length] == 0) continue;
      if (neighbours.is_streamed()) run.check();
      if (first != last_first)
        last_window = neighbours.window(stream, first, std::min(length, neighbours.count - first));
      last_first = first;
      search.push(stream, static_cast<u32>(first), last_window);
    }
  };
  const LoopOptions options{.max_turns = kAnyTurns, .flag = search.flag(), .is_streamed = neighbours.is_streamed()};
  DeviceLoop(run, options, [&](const Stream& stream) { search.start(stream, sources); }, turn).run();
}

// Recording takes longer than a search of a hundred million arcs on a GPU, so the snapshot keeps the recording.
void replay_search(const Run& run, Orientation orientation, const SearchArcs& arcs, const SearchShape& shape,
                   u32 source, const Buffer<u32>& depths, const Buffer<u32>& parents) {
  const std::string key =
      fmt::format("bfs {} {}", static_cast<int>(orientation), static_cast<bool>(arcs.reverse.offsets));
  const auto recording = run.keep(key, [&] {
    return record(run.stream().device(),
                  [&](Stream& s, Scalar<u32> from, Buffer<u32> to_depths, Buffer<u32> to_parents) {
                    const LevelSearch search(s, shape, arcs, to_depths, to_parents);
                    const Buffer<u32> sources = s.alloc<u32>(1);
                    s.fill(sources, from);
                    search.start(s, sources);
                    s.repeat_while(search.flag(), kAnyTurns, [&] { search.turn(s); });
                  });
  });
  run.stream().replay(*recording, source, depths, parents);
}

}  // namespace

Bfs bfs(const Stream& stream, const Graph& graph, u32 source, const BfsOptions& options, const RunOptions& run) {
  const Call call("bfs", stream, graph, run);
  call.check_node("`source`", source);
  const SearchShape shape(call, graph.array(Array::offsets, {options.orientation}).back());
  // Depths, parents, the starts of levels and two bits for each node, and the queue.
  const PlacedCsr placed =
      call.leaving(3 * sizeof(u32) + 1, shape.layout.most_pieces * sizeof(Piece)).csr_in_windows({options.orientation});
  const Buffer<u32> depths = stream.alloc<u32>(shape.padded_items());
  const Buffer<u32> parents = stream.alloc<u32>(graph.node_count());
  if (!placed.neighbours.is_whole()) {
    search_in_windows(call, placed, shape, source, depths, parents);
  } else if (const SearchArcs arcs = arcs_for_levels(call, options.orientation); call.is_watched()) {
    LevelSearch(stream, shape, arcs, depths, parents).loop(call, stream.upload({source}), true).run();
  } else {
    replay_search(call, options.orientation, arcs, shape, source, depths, parents);
  }
  return {call.deliver(depths.slice(0, graph.node_count())), call.deliver(parents)};
}

}  // namespace reprise::graph
