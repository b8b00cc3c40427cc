// Tracing of the loads that fill tiles.

#include <algorithm>
#include <bit>

#include "ir/passes/decline_tile_copies.hpp"
#include "lang/tile_places.hpp"

namespace reprise::lang {
namespace {

using ir::Op;
using ir::ValueId;

AnyVal with_bits_of(ScalarType type, const AnyVal& value) {
  const ElementType element = ir::element_type(type);
  return AnyVal(Input{detail::trace::extract(value.input(), 0, element), element, {}});
}

/// The chunks of a tile that one invocation moves, one in each turn. Neighbours have adjacent ones.
class Share {
 public:
  explicit Share(const Tile& tile)
      : tile_(tile),
        chunk_(shape_of(tile).chunk()),
        in_row_(tile.columns / chunk_),
        self_(local_id(0, {})),
        row_((tile.rows * in_row_ < group_size_ ? self_ % (tile.rows * in_row_) : self_) / in_row_),
        column_(self_ % in_row_ * chunk_) {
    const GroupSize group = Tracer::at({}).kernel().options.group_size;
    if (!std::has_single_bit(group.x) || group.y * group.z != 1) {
      Tracer::at({}).fail(ir::mistake_in_sums(shape_of(tile), group));
    }
  }

  /// For a device that pads each row of halves by a chunk. If a row has four, eight neighbours then cover all the banks
  /// only with two rows that are four apart.
  static Share for_padded_rows(const Tile& tile) {
    Share share(tile);
    if (ir::is_half(tile.type) && share.in_row_ == 4 && share.rows_on(1) >= 8) {
      share.row_ = (share.row_ & ~7U) | ((share.row_ << 2) & 4) | ((share.row_ >> 1) & 3);
    }
    return share;
  }

  [[nodiscard]] u32 turns() const { return std::max(tile_.rows * in_row_ / group_size_, 1U); }
  /// A small tile has no chunk for some invocations.
  void if_any(detail::FunctionRef<void()> body) const {
    tile_.rows* in_row_ < group_size_ ? when(self_ < tile_.rows * in_row_, body) : body();
  }
  [[nodiscard]] AnyVal index(u32 turn) const { return index_in(tile_, row_ + rows_on(turn), column(turn)); }
  [[nodiscard]] AnyVals load(u32 turn, const StridedMatrix& source, const AnyVal& first_row,
                             const AnyVal& first_column) const {
    return source.load_run(row_ + first_row, column(turn) + first_column, chunk_, tile_.type, rows_on(turn));
  }

 private:
  [[nodiscard]] u32 rows_on(u32 turn) const { return turn * group_size_ / in_row_; }
  [[nodiscard]] AnyVal column(u32 turn) const { return column_ + turn * group_size_ % in_row_ * chunk_; }

  Tile tile_;
  u32 group_size_ = group_size_now();
  u32 chunk_;
  u32 in_row_;
  AnyVal self_, row_, column_;
};

/// Gives whether the back end took the copy up.
AnyVal offer_copy(const Tile& tile, const StridedMatrix& source, const AnyVal& first_row, const AnyVal& first_column,
                  Copies copies) {
  const auto holds = [](const StridedMatrix::Axis& axis, const AnyVal& first, u32 count) {
    return first.to<i64>() + count <= axis.extent.to<i64>();
  };
  const AnyVal is_whole = holds(source.rows, first_row, tile.rows) & holds(source.columns, first_column, tile.columns);
  const AnyVal stride = source.rows.stride.to<i64>();
  const AnyVal first = select(is_whole, source.start + first_row.to<i64>() * stride + first_column.to<i64>(), -1);
  Tracer& tracer = Tracer::at({});
  const ValueId address = tracer.define(
      {.op = Op::memory_address, .type = ScalarType::u64, .target = tracer.node(source.span.memory()).target});
  const ValueId is_taken = tracer.define(
      {.op = Op::tile_copy,
       .target = tracer.node(tile.memory).target,
       .offset_bytes = copies == Copies::in_bulk ? ir::kCopyIsAskedFor : 0,
       .immediate = shape_of(tile).immediate(),
       .operands = {id_of(as_u32(tile.start)), address, tracer.scalar(first.input()), tracer.scalar(stride.input())}});
  return AnyVal(Input{tracer.add(is_taken), element_type_of<bool>(), {}});
}

bool is_plain_copy(const Tile& tile, const StridedMatrix& source) {
  Tracer& tracer = Tracer::at({});
  return source.is_wide && !source.transform && source.span.type() == tile.type &&
         tracer.kernel().memories[tracer.node(source.span.memory()).target].space == ir::Space::buffer;
}

}  // namespace

void load_tile(const Tile& tile, const StridedMatrix& source, const AnyVal& first_row, const AnyVal& first_column,
               Copies copies) {
  const Share share(tile);
  const auto copy = [&] {
    for (u32 turn = 0; turn < share.turns(); ++turn) {
      const AnyVals values = share.load(turn, source, first_row, first_column);
      AnySpan(tile.memory, tile.type).store_late(share.index(turn), values);
    }
  };
  const auto share_out = [&] { share.if_any(copy); };
  const bool is_offered = copies != Copies::by_invocations && ir::is_half(tile.type) && is_plain_copy(tile, source);
  is_offered ? when(!offer_copy(tile, source, first_row, first_column, copies), share_out) : share_out();
}

FetchedTile::FetchedTile(const Tile& tile)
    : tile_(tile),
      words_(ir::is_half(tile.type)
                 ? make_variables(Share(tile).turns() * shape_of(tile).chunk() / 2, AnyVal(0).to<u32>())
                 : make_variables(Share(tile).turns() * shape_of(tile).chunk(), AnyVal(0).to(tile.type))) {}

void FetchedTile::fetch(const StridedMatrix& source, const AnyVal& first_row, const AnyVal& first_column) const {
  const Share share = Share::for_padded_rows(tile_);
  const auto bits = [](const AnyVal& half) { return with_bits_of(ScalarType::u16, half).to<u32>(); };
  auto word = words_.begin();
  for (u32 turn = 0; turn < share.turns(); ++turn) {
    const AnyVals chunk = share.load(turn, source, first_row, first_column);
    for (auto lane = chunk.begin(); lane != chunk.end(); lane += ir::is_half(tile_.type) ? 2 : 1) {
      (word++)->store(ir::is_half(tile_.type) ? bits(lane[0]) | (bits(lane[1]) << 16) : lane[0]);
    }
  }
}

void FetchedTile::store() const {
  const Share share = Share::for_padded_rows(tile_);
  const auto half = [&](const AnyVal& bits) { return with_bits_of(tile_.type, bits.to<u16>()); };
  share.if_any([&] {
    auto word = words_.begin();
    for (u32 turn = 0; turn < share.turns(); ++turn) {
      AnyVals chunk;
      while (chunk.size() < shape_of(tile_).chunk()) {
        const AnyVal bits = (word++)->load();
        chunk.push_back(ir::is_half(tile_.type) ? half(bits) : bits);
        if (ir::is_half(tile_.type)) chunk.push_back(half(bits >> 16));
      }
      AnySpan(tile_.memory, tile_.type).store_wide(share.index(turn), chunk);
    }
  });
}

void store_chunk(const Tile& tile, const AnyVal& row, const AnyVal& column, std::span<const AnyVal> values) {
  AnySpan(tile.memory, tile.type).store_wide(index_in(tile, row, column), values);
}

}  // namespace reprise::lang
