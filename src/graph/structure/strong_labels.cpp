// Trimming, and then rounds of colouring.
//
// Phase 0 trims: a node with no arc in or none out is a component, and is taken away. An odd phase colours each node
// that is left with the least key that reaches it. The even one after it gathers, backwards from each node that kept
// its own key, the nodes of that colour, which are its component. No component has two colours, so the next round stays
// within each. Keys are drawn anew for each round, which splits a chain of components as quicksort splits its input.

#include "graph/structure/strong_labels.hpp"

#include <reprise/kernel.hpp>

#include "graph/kernel_for.hpp"
#include "graph/structure/balanced_rows.hpp"
#include "graph/structure/phases.hpp"

namespace reprise::graph {
namespace {

struct NodeState {
  // Some node of its component, or `kNone` until that is known.
  u32 label;
  u32 colour;
  // Its colour in the round before.
  u32 part;
  // The step that last queued it for its colour.
  u32 queued_in;
  u32 arcs_in;
  u32 arcs_out;
};

// Each step can be undone, so no two nodes have one key in a round.
Val<u32> key_of(const Val<u32>& node, const Val<u32>& phase) {
  const Val<u32> spread = wrapping_multiply(node ^ wrapping_multiply((phase + 1) / 2, 0x85EBCA6BU), 0x9E3779B1U);
  const Val<u32> mixed = wrapping_multiply(spread ^ spread >> 15, 0xC2B2AE35U);
  return mixed ^ mixed >> 13;
}

void sweep(Span<u32> state, Span<u32> queued, Span<const u32> out_offsets, Span<const u32> in_offsets,
           Span<NodeState> nodes) {
  const PhaseStep step(state, queued);
  const Val<u32> node = global_id();
  const auto field = [&](u32 NodeState::* which) { return nodes[node].get(which); };
  const auto settle = [&] {
    field(&NodeState::label) = node;
    step.queue(node);
  };
  if_(step.phase == 0, [&] {
    field(&NodeState::arcs_in) = arcs_of_row(in_offsets, node).length;
    field(&NodeState::arcs_out) = arcs_of_row(out_offsets, node).length;
    if_((field(&NodeState::arcs_in) == 0) | (field(&NodeState::arcs_out) == 0), settle);
    return_();
  });
  if_(field(&NodeState::label) != kNone, [&] { return_(); });
  if_(
      step.phase % 2 == 1,
      [&] {
        field(&NodeState::part) = field(&NodeState::colour);
        field(&NodeState::colour) = key_of(node, step.phase);
        step.queue(node);
      },
      [&] { if_(field(&NodeState::colour) == key_of(node, step.phase), settle); });
}

void spread(Span<u32> state, Span<u32> queued, Span<const u32> wave, Span<const u32> out_offsets,
            Span<const u32> successors, Span<const u32> in_offsets, Span<const u32> predecessors,
            Span<NodeState> nodes) {
  const PhaseStep step(state, queued);
  const auto field = [&](const Val<u32>& node, u32 NodeState::* which) { return nodes[node].get(which); };
  // A node is settled once, but may take several colours in one step.
  Trail trail(step, [&](const Val<u32>& node) {
    if_(
        step.phase % 2 == 0 ||
            [&] { return atomic_exchange(field(node, &NodeState::queued_in), step.number) != step.number; },
        [&] { step.queue(node); });
  });
  const auto settle = [&](const Val<u32>& node, const Val<u32>& label) {
    if_(atomic_compare_exchange(field(node, &NodeState::label), kNone, label) == kNone, [&] { trail.add(node); });
  };
  const auto trim = [&](const Val<u32>& node, u32 NodeState::* arcs) {
    if_(atomic_subtract(field(node, arcs), 1) == 1, [&] { settle(node, node); });
  };
  const auto colour = [&](const Val<u32>& from, const Val<u32>& to) {
    const Val<u32> offered = atomic_load(field(from, &NodeState::colour));
    const Val<bool> is_open = field(to, &NodeState::part) == field(from, &NodeState::part);
    if_(is_open & (offered < atomic_load(field(to, &NodeState::colour))), [&] {
      atomic_min(field(to, &NodeState::colour), offered);
      trail.add(to);
    });
  };
  const auto gather = [&](const Val<u32>& from, const Val<u32>& to) {
    if_(field(to, &NodeState::colour) == field(from, &NodeState::colour),
        [&] { settle(to, atomic_load(field(from, &NodeState::label))); });
  };
  // Calls `use(offsets, is_used, visit)` for the arcs out and for those in.
  const auto for_each_way = [&](const auto& use) {
    const auto way = [&](const Span<const u32>& offsets, const Span<const u32>& neighbours, u32 NodeState::* arcs,
                         const Val<bool>& is_used, const auto& after_trimming) {
      use(offsets, is_used | (step.phase == 0), [&](const Val<u32>& from, const Val<u32>& arc) {
        const Val<u32> to = neighbours[arc];
        if_(atomic_load(field(to, &NodeState::label)) == kNone,
            [&] { if_(step.phase == 0, [&] { trim(to, arcs); }, [&] { after_trimming(from, to); }); });
      });
    };
    way(out_offsets, successors, &NodeState::arcs_in, step.phase % 2 == 1, colour);
    way(in_offsets, predecessors, &NodeState::arcs_out, step.phase % 2 == 0, gather);
  };
  for_each_way([&](const Span<const u32>& offsets, const Val<bool>& is_used, const auto& visit) {
    visit_rows(
        select(is_used, step.wave_size, 0),
        [&](const Val<u32>& index) { return arcs_of_row(offsets, wave[index].load()); }, visit);
  });
  trail.follow(
      [&](const Val<u32>& node) {
        return max(arcs_of_row(out_offsets, node).length, arcs_of_row(in_offsets, node).length);
      },
      [&](const Val<u32>& node) {
        for_each_way([&](const Span<const u32>& offsets, const Val<bool>& is_used, const auto& visit) {
          if_(is_used, [&] { visit_row(arcs_of_row(offsets, node), visit); });
        });
      });
}

void find_least(Span<const NodeState> nodes, Span<u32> least) {
  const Val<u32> label = nodes[global_id()].get(&NodeState::label);
  if_(global_id() < atomic_load(least[label]), [&] { atomic_min(least[label], global_id()); });
}

void label_by_least(Span<const NodeState> nodes, Span<const u32> least, Span<u32> labels) {
  labels[global_id()] = least[nodes[global_id()].get(&NodeState::label).load()];
}

}  // namespace

Buffer<u32> label_strong_components(const Run& run) {
  const Stream& stream = run.stream();
  const u32 node_count = run.graph().node_count();
  const DeviceCsr out = run.csr({Orientation::out});
  const DeviceCsr in = run.csr({Orientation::in});
  const Buffer<NodeState> nodes = stream.alloc<NodeState>(node_count);
  stream.fill(nodes, NodeState{.label = kNone});
  run_phases(
      run,
      [&](const Stream& s, const Grid& grid, const PhaseBuffers& loop) {
        s.launch(kernel_for<sweep>("strong_sweep"), grid, loop.state, loop.queued, out.offsets, in.offsets, nodes);
      },
      [&](const Stream& s, const Grid& grid, const PhaseBuffers& loop) {
        s.launch(kernel_for<spread>("strong_spread"), grid, loop.state, loop.queued, loop.wave, out.offsets,
                 out.neighbours, in.offsets, in.neighbours, nodes);
      });

  const Buffer<u32> least = stream.alloc<u32>(node_count);
  const Buffer<u32> labels = stream.alloc<u32>(node_count);
  stream.fill(least, kNone);
  stream.launch(kernel_for<find_least>("strong_find_least"), threads(node_count), nodes, least);
  stream.launch(kernel_for<label_by_least>("strong_label"), threads(node_count), nodes, least, labels);
  return labels;
}

}  // namespace reprise::graph
