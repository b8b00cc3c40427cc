#include "backends/cuda/tiles/bulk_copies.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "backends/cuda/tiles/bulk_engine.hpp"
#include "backends/cuda/tiles/natives.hpp"
#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/decline_tile_copies.hpp"
#include "ir/passes/expand_tiles.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::cuda {
namespace {

using ir::Instruction;
using ir::Op;
using ir::TileShape;
using ir::ValueId;
using ir::math::Expr;
using Kind = Native::Kind;
using S = ScalarType;

/// Of a copy's box.
constexpr u32 kMostRows = 256;
/// Coordinates are `i32`.
constexpr u64 kMostElements = u64{1} << 31U;
/// Steps from a loop's operands to a stride.
constexpr u32 kMostDepth = 8;

Instruction native(Kind kind, const TileShape& tile, u32 map) {
  const Native what{.kind = kind, .rows = static_cast<u16>(tile.rows), .columns = static_cast<u16>(tile.columns)};
  return {.op = Op::native, .offset_bytes = map, .immediate = what.immediate()};
}

/// Computes ahead of a loop the values that are the same in each turn.
class Invariants {
 public:
  Invariants(ir::Builder& ahead, const Instruction& loop) : ahead_(ahead) {
    const std::span alone(&loop, 1);
    ir::walk(alone, [&](const Instruction& it) {
      if (it.result == ir::kNoValue) return;
      for (u32 lane = 0; lane < it.lanes; ++lane) inside_[it.result + lane] = &it;
    });
  }

  std::optional<ValueId> of(ValueId value, u32 depth = 0) {
    const auto found = inside_.find(value);
    if (found == inside_.end()) return value;
    const Op op = found->second->op;
    if (depth == kMostDepth || (!ir::is_source(op) && !ir::is_arithmetic(op))) return std::nullopt;
    Instruction copy = *found->second;
    for (ValueId& operand : copy.operands) {
      const std::optional<ValueId> known = of(operand, depth + 1);
      if (!known) return std::nullopt;
      operand = *known;
    }
    return ahead_.define(std::move(copy));
  }

 private:
  ir::Builder& ahead_;
  std::map<ValueId, const Instruction*> inside_;
};

class BulkCopier {
 public:
  explicit BulkCopier(ir::Kernel& kernel) : kernel_(kernel) {
    ir::walk(kernel.body, [&](const Instruction& it) {
      if (is_native(it, Kind::describe)) tiles_.insert(it.target);
      if (ir::is_access(it.op) && it.op != Op::load) written_.insert(it.target);
      if (it.op == Op::memory_address) addressed_[it.result] = it.target;
    });
  }

  void run() {
    make_maps(kernel_.body);
    if (maps_.empty()) return;
    ir::rewrite(kernel_, [&](ir::Builder& builder, Instruction instruction) {
      if (instruction.op == Op::tile_copy && maps_.contains(instruction.result)) return copy(builder, instruction);
      if (instruction.op == Op::await_copies) {
        builder.statement(native(Kind::await_bulk_copies, {}, static_cast<u32>(instruction.immediate)));
      }
      builder.append(std::move(instruction));
    });
  }

 private:
  struct Map {
    u32 number;
    /// A tile that starts under this index lies within the buffer. It is zero if the map could not be made.
    ValueId starts;
  };

  /// Only ahead of an outermost loop is no copy still using the map. A barrier shows that whole warps get there.
  void make_maps(ir::Block& block) {
    ir::Builder ahead(kernel_, block);
    for (Instruction& outer : std::exchange(block, {})) {
      if (!ir::is_loop(outer.op)) {
        for (ir::Block& inner : outer.blocks) make_maps(inner);
      } else if (contains(outer, [](const Instruction& it) { return it.op == Op::barrier; })) {
        ahead.set_location(outer.location);
        make_maps_for(ahead, outer);
      }
      block.push_back(std::move(outer));
    }
  }

  void make_maps_for(ir::Builder& ahead, const Instruction& loop) {
    Invariants invariants(ahead, loop);
    Instruction publish = native(Kind::publish_sources, {}, static_cast<u32>(maps_.size()));
    const std::span alone(&loop, 1);
    ir::walk(alone, [&](const Instruction& offer) {
      if (offer.op != Op::tile_copy || !can_take(offer)) return;
      if (const std::optional<ValueId> stride = invariants.of(offer.operands[3])) make_map(offer, {ahead, *stride});
    });
    publish.target = static_cast<u32>(maps_.size());
    if (publish.target != publish.offset_bytes) ahead.statement(std::move(publish));
  }

  [[nodiscard]] bool can_take(const Instruction& offer) const {
    const auto source = addressed_.find(offer.operands[1]);
    // The engine would see the kernel's own stores only after a fence, and one before each copy halves a product's
    // speed.
    if (source == addressed_.end() || written_.contains(source->second)) return false;
    const ir::Memory& buffer = kernel_.memories[source->second];
    return buffer.space == ir::Space::buffer && buffer.element.size_bytes == 2 && tiles_.contains(offer.target) &&
           TileShape::of(offer).rows <= kMostRows && maps_.size() < kMostSourceMaps;
  }

  void make_map(const Instruction& offer, Expr signed_stride) {
    ir::Builder& builder = signed_stride.builder();
    const TileShape tile = TileShape::of(offer);
    const auto word = [&](Op op) {
      return Expr(builder, builder.define({.op = op, .type = S::u64, .target = addressed_.at(offer.operands[1])}));
    };
    const Expr address = word(Op::memory_address);
    const Expr size = word(Op::memory_size);
    const Expr stride = signed_stride.bits();
    const Expr reach = stride * (tile.rows - 1) + tile.columns;
    const Expr is_usable =
        (((address | stride * 2) & 15U) == 0U) & (stride != 0U) & (stride < kMostElements) & (reach <= size);
    const Expr starts = select(is_usable, apply(Op::min, size - reach + 1U, kMostElements - tile.columns), 0U);
    const auto number = static_cast<u32>(maps_.size());
    Instruction describe = native(Kind::describe_source, tile, number);
    const Expr length = select(is_usable, apply(Op::min, size, kMostElements), 0U).cast(S::u32);
    describe.operands = {address.id(), length.id(), stride.id()};
    builder.statement(std::move(describe));
    // Through a shuffle, or ptxas would work it out again in each turn of the loop.
    maps_[offer.result] = {
        number, builder.emit(Op::subgroup_shuffle, S::u32, {starts.cast(S::u32).id(), builder.constant(S::u32, 0)})};
  }

  void copy(ir::Builder& builder, const Instruction& offer) const {
    const Map map = maps_.at(offer.result);
    const TileShape tile = TileShape::of(offer);
    const Expr first = Expr(builder, offer.operands[2]).bits();
    const Expr is_inside = first < Expr(builder, map.starts).cast(S::u64);
    const Expr is_aligned = (first & (tile.chunk() - 1)) == 0U;
    builder.statement({.op = Op::bit_and, .result = offer.result, .operands = {is_inside.id(), is_aligned.id()}});
    builder.if_(offer.result, [&] {
      Instruction bulk = native(Kind::bulk_copy, tile, map.number);
      bulk.target = offer.target;
      const Expr start = ir::safe_start({builder, offer.operands[0]}, tile, kernel_.memories[offer.target]);
      bulk.operands = {start.id(), first.cast(S::u32).id()};
      builder.statement(std::move(bulk));
    });
  }

  ir::Kernel& kernel_;
  std::set<u32> tiles_;
  std::set<u32> written_;
  /// The memory of each address.
  std::map<ValueId, u32> addressed_;
  /// By the result of the offer.
  std::map<ValueId, Map> maps_;
};

}  // namespace

void copy_in_bulk(ir::Kernel& kernel, bool even_unasked) {
  const auto is_wanted = [&](const Instruction& it) {
    return it.op == Op::tile_copy && (even_unasked || it.offset_bytes == ir::kCopyIsAskedFor);
  };
  if (!contains(kernel.body, is_wanted)) return;
  u64 shared_bytes = 0;
  for (const ir::Memory& memory : kernel.memories) {
    if (memory.space == ir::Space::shared)
      shared_bytes += (u64{memory.count} * memory.element.size_bytes + 15) / 16 * 16;
  }
  if (has_room_for_bulk_engine(shared_bytes)) BulkCopier(kernel).run();
}

u32 count_source_maps(const ir::Kernel& kernel) {
  u32 count = 0;
  ir::walk(kernel.body, [&](const Instruction& it) { count += is_native(it, Kind::describe_source) ? 1 : 0; });
  return count;
}

}  // namespace reprise::cuda
