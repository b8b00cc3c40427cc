// Each pair is kept only at its node of lesser degree, which leaves no row longer than the root of the arcs' number. A
// group puts one such row into a hash table, and looks up in it the rows of that row's nodes. So it finds each triangle
// once. All sums are of integers, so the order of the atomics changes nothing.

#include "graph/structure/triangle_sums.hpp"

#include <reprise/kernel.hpp>

#include <algorithm>

#include "graph/kernel_for.hpp"
#include "graph/structure/balanced_rows.hpp"
#include "graph/structure/node_table.hpp"

namespace reprise::graph {
namespace {

struct Shape {
  u32 lanes;
  u32 slots;
  Bounds bounds = Bounds::on;
};
// With checks, a count on an H100 takes 109 ms and not 68. Every index is from the graph's own rows, or under a mask.
constexpr Shape kGpuShape{256, 4096, Bounds::off};
// For a GPU that allows a group under 48 KiB, as that card does under Vulkan. It then takes 94 ms, against 121 with the
// larger table and 304 with the small shape.
constexpr Shape kTightGpuShape{256, 2048, Bounds::off};
// Plain loops, since a vector would gather again for as long as any one lane collides.
constexpr Shape kCpuShape{1, 8192};
constexpr Shape kSmallShape{64, 1024};

// A row's kept arcs lie at its start, in any order.
void keep_rising(Span<const u32> offsets, Span<const u32> neighbours, Span<const u8> directions, Span<u32> lengths,
                 Span<u32> kept, Span<u8> kept_directions) {
  visit_rows(
      lengths.size(), [&](const Val<u32>& node) { return arcs_of_row(offsets, node); },
      [&](const Val<u32>& node, const Val<u32>& arc) {
        const RowArcs own = arcs_of_row(offsets, node);
        const RowArcs other = arcs_of_row(offsets, neighbours[arc].load());
        if_((own.length < other.length) | ((own.length == other.length) & (node < other.node)), [&] {
          const Val<u32> place = own.first_arc + atomic_add(lengths[node], 1);
          kept[place] = other.node;
          if_(directions.size() > 0, [&] { kept_directions[place] = directions[arc]; });
        });
      });
}

// In two halves, since not every device has atomics of 64 bits.
using Halves = Vec<u32, 2>;

void add_to(const Span<Halves>& sums, const Val<u32>& node, const Val<u64>& value) {
  if_(value != 0, [&] {
    const Val<u32> low = wrapping_cast<u32>(value);
    const Val<u32> carry = cast<u32>(wrapping_add(atomic_add(sums[node][0], low), low) < low);
    const Val<u32> high = cast<u32>(value >> 32) + carry;
    if_(high != 0, [&] { atomic_add(sums[node][1], high); });
  });
}

void join_halves(Span<const Halves> halves, Span<u64> sums) {
  const Val<Halves> both = halves[global_id()];
  sums[global_id()] = cast<u64>(both[1]) << 32 | cast<u64>(both[0]);
}

// A triangle's corners are the group's node, a `second` from its row, and a third from both their rows. A slot's tally
// has its third's sum, above one bit for whether that pair has two directions.
template <TriangleTerm Term, Shape Chosen>
void intersect(Val<u32> first_node, Val<u32> most_in_table, Span<const u32> offsets, Span<const u32> lengths,
               Span<const u32> kept, Span<const u8> directions, Span<Halves> sums) {
  constexpr bool kIsSerial = Chosen.lanes == 1;
  constexpr bool kIsForEach = Term != TriangleTerm::once;
  constexpr bool kIsDirected = Term == TriangleTerm::product || Term == TriangleTerm::opposite;
  const auto directions_of = [&](const Val<u32>& arc) {
    return kIsDirected ? cast<u32>(directions[arc]) : constant(1U);
  };
  const Val<u32> node = first_node + group_id();
  const Val<u32> begin = offsets[node];
  const Val<u32> length = lengths[node];
  const Val<u32> piece = min(min(most_in_table, constant(Chosen.slots / 2)), length);
  if_(length < 2, [&] { return_(); });
  const NodeTable<Chosen.slots, kIsSerial> table(piece);
  const Shared<u32> tallies(kIsForEach ? Chosen.slots : 1);
  Var<u64> own_sum(0);

  const auto wait = [] {
    if (!kIsSerial) barrier();
  };
  const auto add_over_subgroup = [&](const Val<u32>& to, const auto& part) {
    if constexpr (kIsSerial) {
      add_to(sums, to, cast<u64>(part));
    } else {
      const Val<u64> total = cast<u64>(subgroup_reduce(part));
      if_(subgroup_lane() == 0, [&] { add_to(sums, to, total); });
    }
  };
  const auto close_triangles = [&](const Val<u32>& arc) {
    const Val<u32> second = kept[arc];
    const Val<u32> first_side = directions_of(arc);
    Var<u32> for_node(0);
    Var<u32> for_second(0);
    table.find_each(kept, offsets[second], lengths[second], [&](const Val<u32>& far_arc, const Val<u32>& slot) {
      const Val<u32> far_side = directions_of(far_arc);
      const Val<u32> last_side = kIsDirected ? (atomic_load(tallies[slot]) & 1) + 1 : constant(1U);
      const auto term = [&](const Val<u32>& opposite) {
        return Term == TriangleTerm::product ? first_side * far_side * last_side : opposite;
      };
      for_node += term(far_side);
      for_second += term(last_side);
      if (kIsForEach) atomic_add(tallies[slot], term(first_side) * 2);
    });
    own_sum += cast<u64>(for_node);
    if (kIsForEach) add_over_subgroup(second, for_second.load());
  };

  for_(0, length, piece, [&](Val<u32> first) {
    table.clear();
    wait();
    for_(first + local_id(), min(first + piece, length), group_size(), [&](Val<u32> at) {
      const Val<u32> slot = table.insert(kept[begin + at].load());
      if (kIsForEach) tallies[slot] = directions_of(begin + at) - 1;
    });
    wait();
    for_(kIsSerial ? constant(0U) : subgroup_id(), length, kIsSerial ? constant(1U) : group_size() / subgroup_size(),
         [&](Val<u32> at) { close_triangles(begin + at); });
    wait();
    // Each invocation reads the slots that it clears next.
    if constexpr (kIsForEach) {
      for_(local_id(), table.size(), group_size(), [&](Val<u32> slot) {
        const Val<u32> third = table.key(slot);
        if_(third != kNone, [&] { add_to(sums, third, cast<u64>(tallies[slot] / 2)); });
      });
    }
  });
  add_over_subgroup(node, own_sum.load());
}

template <TriangleTerm Term, Shape Chosen>
const auto& shaped_kernel() {
  static const Kernel kKernel{
      "triangles_intersect", intersect<Term, Chosen>, {.group_size = {Chosen.lanes}, .bounds = Chosen.bounds}};
  return kKernel;
}

template <TriangleTerm Term>
const auto& kernel_on(const DeviceInfo& device) {
  if (device.kind == DeviceKind::cpu) return shaped_kernel<Term, kCpuShape>();
  const auto suits = [&](const Shape& shape) {
    return device.is_gpu() && device.max_shared_bytes >= 3 * sizeof(u32) * shape.slots;
  };
  if (suits(kGpuShape)) return shaped_kernel<Term, kGpuShape>();
  return suits(kTightGpuShape) ? shaped_kernel<Term, kTightGpuShape>() : shaped_kernel<Term, kSmallShape>();
}

const auto& kernel_on(const DeviceInfo& device, TriangleTerm term) {
  switch (term) {
    case TriangleTerm::once: return kernel_on<TriangleTerm::once>(device);
    case TriangleTerm::each: return kernel_on<TriangleTerm::each>(device);
    case TriangleTerm::product: return kernel_on<TriangleTerm::product>(device);
    default: return kernel_on<TriangleTerm::opposite>(device);
  }
}

}  // namespace

void for_each_slice(const Run& run, u64 count, u64 arc_count, detail::FunctionRef<void(u32, u32)> launch) {
  // Some tens of milliseconds each. Every launch ends with a few long rows on an idle device.
  const u64 arcs_per_slice = u64{1} << (run.stream().device().info().is_gpu() ? 25U : 20U);
  const u64 length = count / (arc_count / arcs_per_slice + 1) + 1;
  for (u64 first = 0; first < count; first += length) {
    const u64 end = std::min(first + length, count);
    launch(static_cast<u32>(first), static_cast<u32>(end - first));
    if (run.is_watched()) run.stream().sync();
    run.report(end, count);
  }
}

Buffer<u64> sum_triangles(const Run& run, const NeighbourPairs& pairs, TriangleTerm term, u32 most_in_table) {
  const Stream& stream = run.stream();
  const Device device = stream.device();
  const u32 node_count = run.graph().node_count();
  const Buffer<u32> lengths = stream.alloc<u32>(node_count);
  const Buffer<u32> kept = stream.alloc<u32>(pairs.neighbours.size());
  const Buffer<u8> directions = stream.alloc<u8>(pairs.directions.size());
  stream.fill(lengths, 0U);
  stream.launch(kernel_for<keep_rising>("triangles_keep_rising"), groups(groups_for_rows(device.info(), node_count)),
                pairs.offsets, pairs.neighbours, pairs.directions, lengths, kept, directions);

  const Buffer<Halves> halves = stream.alloc<Halves>(node_count);
  stream.fill(halves, Halves{});
  for_each_slice(run, node_count, kept.size(), [&](u32 first, u32 length) {
    stream.launch(kernel_on(device.info(), term), groups(length), first, most_in_table, pairs.offsets, lengths, kept,
                  directions, halves);
  });
  const Buffer<u64> sums = stream.alloc<u64>(node_count);
  stream.launch(kernel_for<join_halves>("triangles_join_halves"), threads(node_count), halves, sums);
  return sums;
}

}  // namespace reprise::graph
