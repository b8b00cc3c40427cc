#pragma once

// What the tracing of tiles and of their loads share.

#include "ir/tiles.hpp"
#include "lang/tiles.hpp"
#include "lang/tracer.hpp"

namespace reprise::lang {

inline ir::TileShape shape_of(const Tile& tile) { return {tile.type, tile.rows, tile.columns}; }
inline AnyVal as_u32(Value value) { return AnyVal(Input{value, element_type_of<u32>(), {}}); }
inline ir::ValueId id_of(const AnyVal& index) { return Tracer::at({}).scalar(index.to<u32>().input()); }
inline u32 group_size_now() { return Tracer::at({}).kernel().options.group_size.x; }

/// In the memory of the tile.
inline AnyVal index_in(const Tile& tile, const AnyVal& row, const AnyVal& column) {
  Tracer& tracer = Tracer::at({});
  const ir::ValueId index =
      tracer.emit(ir::Op::tile_index, ScalarType::u32, {id_of(row), id_of(column)}, shape_of(tile).immediate());
  return apply("wrapping_add", {as_u32(tile.start), as_u32(tracer.add(index))});
}

}  // namespace reprise::lang
