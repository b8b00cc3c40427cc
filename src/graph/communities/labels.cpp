#include "graph/communities/labels.hpp"

#include <reprise/graph/snapshot.hpp>
#include <reprise/kernel.hpp>
#include <reprise/primitives.hpp>

#include "graph/kernel_for.hpp"

namespace reprise::graph {
namespace {

void count_up(Span<u32> labels) { labels[global_id()] = global_id(); }

void look_up(Span<u32> labels, Span<const u32> table) { labels[global_id()] = table[labels[global_id()]]; }

// The test spares a large community's nodes from queueing at one address.
void find_firsts(Span<const u32> labels, Span<u32> firsts) {
  const Val<u32> label = labels[global_id()];
  if_(global_id() < atomic_load(firsts[label]), [&] { atomic_min(firsts[label], global_id()); });
}

void mark_firsts(Span<const u32> labels, Span<const u32> firsts, Span<u32> is_first) {
  is_first[global_id()] = cast<u32>(firsts[labels[global_id()]] == global_id());
}

void take_numbers(Span<const u32> labels, Span<const u32> firsts, Span<const u32> firsts_so_far,
                  Span<u32> communities) {
  communities[global_id()] = firsts_so_far[firsts[labels[global_id()]]] - 1;
}

}  // namespace

Buffer<u32> own_labels(const Stream& stream, u64 node_count) {
  const Buffer<u32> labels = stream.alloc<u32>(node_count);
  stream.launch(kernel_for<count_up>("own_labels"), threads(node_count), labels);
  return labels;
}

void relabel(const Stream& stream, const Buffer<u32>& labels, const Buffer<const u32>& table) {
  stream.launch(kernel_for<look_up>("relabel"), threads(labels.size()), labels, table);
}

Numbering number_communities(const Stream& stream, const Buffer<const u32>& labels) {
  const u64 count = labels.size();
  const Buffer<u32> firsts = stream.alloc<u32>(count);
  const Buffer<u32> firsts_so_far = stream.alloc<u32>(count);
  const Buffer<u32> communities = stream.alloc<u32>(count);
  if (count == 0) return {communities, 0};
  stream.fill(firsts, kNone);
  stream.launch(kernel_for<find_firsts>("find_first_nodes"), threads(count), labels, firsts);
  stream.launch(kernel_for<mark_firsts>("mark_first_nodes"), threads(count), labels, firsts, firsts_so_far);
  inclusive_scan(stream, firsts_so_far, firsts_so_far);
  stream.launch(kernel_for<take_numbers>("number_communities"), threads(count), labels, firsts, firsts_so_far,
                communities);
  return {communities, stream.read_value(firsts_so_far, count - 1)};
}

}  // namespace reprise::graph
