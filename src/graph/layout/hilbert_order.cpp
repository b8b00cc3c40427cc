#include "graph/layout/hilbert_order.hpp"

#include <reprise/primitives.hpp>

#include <algorithm>
#include <array>

#include "graph/kernel_for.hpp"
#include "primitives/group_reduce.hpp"

namespace reprise::graph::force {
namespace {

using primitives::kGroupSize;

constexpr u32 kKeyBits = 48;
constexpr u64 kMostGroups = 512;

// The least x, y and z, and then the least of their negatives.
using Box = Vec<f32, 6>;

template <class BoxAt>
void join_boxes(const Val<u32>& count, BoxAt box_at, const Span<Box>& joined) {
  Var<Box> box(kMostCoordinate);
  for_(global_id(), count, group_count() * kGroupSize, [&](Val<u32> index) { box = min(box, box_at(index)); });
  primitives::group_reduce(
      box.load(), [](const Val<Box>& a, const Val<Box>& b) { return min(a, b); },
      [&](const Val<Box>& total) { joined[group_id()] = total; });
}

void bound_bodies(Span<const Body> bodies, Span<Box> boxes) {
  const auto box_at = [&](const Val<u32>& index) {
    const Val<Body> body = bodies.load_wide(index);
    return vec(body[0], body[1], body[2], -body[0], -body[1], -body[2]);
  };
  join_boxes(bodies.size(), box_at, boxes);
}

void bound_boxes(Span<const Box> boxes, Span<Box> whole) {
  join_boxes(boxes.size(), [&](const Val<u32>& index) { return boxes[index].load(); }, whole);
}

// Skilling's method (2004): each bit of a coordinate reflects or exchanges the lower bits, and the bits in the order in
// which they are met are the Gray code of the key.
template <u32 Dimensions>
void make_keys(Span<const Body> bodies, Span<const Box> whole, Span<u64> keys) {
  constexpr u32 kLevels = kKeyBits / Dimensions;
  const Val<Box> box = whole[0];
  const Val<Point> low = vec(box[0], box[1], box[2]);
  const Val<Point> sides = -vec(box[3], box[4], box[5]) - low;
  const Val<f32> side = max(max(sides[0], sides[1]), max(sides[2], 1e-20F));
  const Val<Point> share = (position_of(bodies.load_wide(global_id())) - low) / side;
  constexpr u32 kLastCell = (1U << kLevels) - 1;
  std::array<Var<u32>, Dimensions> cell;
  for (u32 axis = 0; axis < Dimensions; ++axis) {
    cell[axis] = min(cast<u32>(share[axis] * constant(static_cast<f32>(kLastCell))), constant(kLastCell));
  }
  Var<u64> key;
  Var<u32> parity;
  for_(0, constant(kLevels), [&](Val<u32> turn) {
    const Val<u32> level = constant(kLevels - 1) - turn;
    const Val<u32> lower_bits = constant(kLastCell) >> (turn + 1);
    for (u32 axis = 0; axis < Dimensions; ++axis) {
      const Val<u32> bit = (cell[axis] >> level) & 1U;
      parity ^= bit;
      key = key << 1 | cast<u64>(parity);
      const Val<u32> exchanged = select(bit == 0, (cell[0] ^ cell[axis]) & lower_bits, 0U);
      cell[axis] ^= exchanged;
      cell[0] ^= select(bit == 0, exchanged, lower_bits);
    }
  });
  keys[global_id()] = key;
}

}  // namespace

Buffer<u32> hilbert_order(const Stream& stream, const Buffer<const Body>& bodies, u32 dimensions) {
  const u64 count = bodies.size();
  const Buffer<Box> boxes = stream.alloc<Box>(std::min(groups_for(count), kMostGroups));
  const Buffer<Box> whole = stream.alloc<Box>(1);
  stream.launch(kernel_for<bound_bodies>("layout_bound_bodies"), groups(boxes.size()), bodies, boxes);
  stream.launch(kernel_for<bound_boxes>("layout_bound_boxes"), groups(1), boxes, whole);

  const Buffer<u64> keys = stream.alloc<u64>(count);
  stream.launch(
      dimensions == 2 ? kernel_for<make_keys<2>>("layout_keys_2d") : kernel_for<make_keys<3>>("layout_keys_3d"),
      threads(count), bodies, whole, keys);
  Buffer<u32> order = stream.alloc<u32>(count);
  sort_with_indices(stream, keys, stream.alloc<u64>(count), order, {.key_bits = kKeyBits});
  return order;
}

}  // namespace reprise::graph::force
