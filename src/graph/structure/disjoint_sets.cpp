#include "graph/structure/disjoint_sets.hpp"

#include "graph/kernel_for.hpp"
#include "primitives/group_reduce.hpp"

namespace reprise::graph {
namespace {

using primitives::kGroupSize;

constexpr u32 kMostPlainHops = 16;
constexpr u32 kNodesPerCountingGroup = 16 * kGroupSize;

void separate_nodes(Span<u32> parents, Span<u32> roots) {
  parents[global_id()] = global_id();
  roots[global_id()] = global_id();
}

// Nearly every node ends at the same few roots. Plain loads of those come from the nearest cache, and atomic ones would
// queue up at one address. So this writes no parent, and leaves deep trees to the next kernel.
void climb(Span<const u32> parents, Span<u32> roots, Span<u32> unfinished) {
  Var<u32> node = roots[global_id()].load();
  Var<u32> parent = parents[node].load();
  Var<u32> hops(0);
  while_([&] { return (parent != node) & (hops < kMostPlainHops); },
         [&] {
           node = parent;
           parent = parents[node];
           hops += 1;
         });
  roots[global_id()] = parent;
  if_(parent != node, [&] { unfinished[0] = roots.size(); });
}

// Halves each path that it walks. Without that, a chain would take the square of its length.
void climb_and_halve(Span<u32> parents, Span<u32> roots) {
  Var<u32> node = roots[global_id()].load();
  Var<u32> parent = atomic_load(parents[node]);
  while_([&] { return parent != node; },
         [&] {
           const Val<u32> above = atomic_load(parents[parent]);
           if_(above != parent, [&] { atomic_min(parents[node], above); });
           node = above;
           parent = atomic_load(parents[node]);
         });
  if_(node != roots[global_id()], [&] { atomic_min(parents[roots[global_id()].load()], node); });
  roots[global_id()] = node;
}

void count_own_roots(Span<const u32> roots, Span<u32> count) {
  const Val<u32> first = group_id() * kNodesPerCountingGroup;
  Var<u32> own(0);
  for_(local_id(), min(roots.size() - first, kNodesPerCountingGroup), kGroupSize,
       [&](Val<u32> at) { own += cast<u32>(roots[first + at] == first + at); });
  const Val<u32> sum = own;
  primitives::group_reduce(
      sum, [](const Val<u32>& a, const Val<u32>& b) { return a + b; },
      [&](const Val<u32>& total) { atomic_add(count[0], total); });
}

}  // namespace

// Rem's algorithm: the side with the greater parent is moved under the other's, and its old parent goes on in its
// place. An atomic minimum tells which parent it replaced, so no link is lost and nothing is tried twice.
void unite(const Span<u32>& parents, const Val<u32>& a, const Val<u32>& b) {
  if_(a != b, [&] {
    Var<u32> one = a;
    Var<u32> other = b;
    Var<u32> above_one = atomic_load(parents[a]);
    Var<u32> above_other = atomic_load(parents[b]);
    while_([&] { return above_one != above_other; },
           [&] {
             const Val<bool> is_one_higher = above_one > above_other;
             const Val<u32> moved = select(is_one_higher, one, other);
             other = select(is_one_higher, other, one);
             above_other = min(above_one, above_other);
             one = atomic_min(parents[moved], above_other);
             if_(one == moved, [&] { break_(); });
             above_one = atomic_load(parents[one]);
           });
  });
}

DisjointSets::DisjointSets(const Stream& stream, u32 node_count)
    : parents(stream.alloc<u32>(node_count)), roots(stream.alloc<u32>(node_count)) {}

void DisjointSets::separate(const Stream& stream) const {
  stream.launch(kernel_for<separate_nodes>("sets_separate"), threads(roots.size()), parents, roots);
}

void DisjointSets::find_roots(const Stream& stream) const {
  const Buffer<u32> unfinished = stream.alloc<u32>(1);
  stream.fill(unfinished, 0U);
  stream.launch(kernel_for<climb>("sets_climb"), threads(roots.size()), parents, roots, unfinished);
  stream.launch(kernel_for<climb_and_halve>("sets_climb_and_halve"), threads(unfinished, roots.size()), parents, roots);
}

u32 count_roots(const Stream& stream, const Buffer<const u32>& roots) {
  const Buffer<u32> count = stream.alloc<u32>(1);
  stream.fill(count, 0U);
  stream.launch(kernel_for<count_own_roots>("sets_count_roots"),
                groups((roots.size() + kNodesPerCountingGroup - 1) / kNodesPerCountingGroup), roots, count);
  return stream.read_value(count);
}

}  // namespace reprise::graph
