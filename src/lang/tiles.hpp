#pragma once

// What library kernels do with tiles, beyond the calls of <reprise/tiles.hpp>.

#include <reprise/tiles.hpp>

#include "lang/strided_matrix.hpp"

namespace reprise::lang {

using detail::Tile;
using detail::TileSums;

/// The shared memory of one stage.
u64 tile_bytes(ScalarType type, u32 rows, u32 columns);

/// Unchecked.
Tile stage_of(const Tile& tile, const AnyVal& index);
Tile transposed(Tile tile, bool transposes = true);

/// Whether a back end that can copy a whole tile at once is offered those that lie inside their source, or asked to.
enum class Copies : u8 { by_invocations, either_way, in_bulk };

/// `SharedTile::load` of the part of `source` from that row and column on. The tile is taken as it is stored.
void load_tile(const Tile& tile, const StridedMatrix& source, const AnyVal& first_row, const AnyVal& first_column,
               Copies copies = Copies::by_invocations);

/// The same in two steps, between which each invocation keeps its share in registers, and the tile may be in use.
class FetchedTile {
 public:
  explicit FetchedTile(const Tile& tile);

  void fetch(const StridedMatrix& source, const AnyVal& first_row, const AnyVal& first_column) const;
  void store() const;

 private:
  Tile tile_;
  /// Halves are kept in pairs, as they were loaded.
  AnyVars words_;
};

/// Stores 16 bytes of a row, at a column that is a multiple of their count.
void store_chunk(const Tile& tile, const AnyVal& row, const AnyVal& column, std::span<const AnyVal> values);

/// As the fields of `ir::TileShape` with these names.
struct ProductOptions {
  bool is_by_rows = false;
  bool may_lag = false;
};

void multiply_tiles(const TileSums& sums, const Tile& a, const Tile& b, const ProductOptions& options);
/// `a` is sums by rows, which are rounded to the type of `b`. So are `sums`.
void multiply_held(const TileSums& sums, std::span<const AnyVal> a, const Tile& b);
/// This invocation's, for sums by rows.
AnyVals load_sums(const TileSums& sums);
void store_sums(const TileSums& sums, std::span<const AnyVal> values);

/// Ends a batch of loads, without waiting for any.
void end_batch_of_loads();
/// Waits for this invocation's part of every load. It is no barrier.
void end_all_loads();

void for_each_sum(const TileSums& sums,
                  detail::FunctionRef<void(const AnyVal& sum, const AnyVal& row, const AnyVal& column)> visit);
void update_sums(const TileSums& sums, detail::FunctionRef<AnyVal(const AnyVal& sum, const AnyVal& row)> update);

/// Hands the sums to `finish` in runs of `run` along the rows, with neighbours on adjacent runs. It is traced once,
/// where `for_each_sum` would trace it for each sum. The runs go through the memory of all the kernel's tiles of that
/// type, which are lost. Their loads may still be pending.
void for_each_run_of_sums(const TileSums& sums, u32 run,
                          detail::FunctionRef<void(AnyVals sums, const AnyVal& row, const AnyVal& column)> finish);
/// The memory of tiles with which that takes few passes, for sums with these sides.
u64 bytes_for_runs_of_sums(ScalarType type, u32 rows, u32 columns);
/// Grows the memory of the tiles of that type to that size. Call it after the last is made.
void make_room_for_runs_of_sums(ScalarType type, u32 rows, u32 columns);

}  // namespace reprise::lang
