#pragma once

// Matrix tiles: products that a whole group computes, on the device's matrix units where it has them.

#include <reprise/kernel.hpp>

#include <vector>

#pragma GCC visibility push(default)

namespace reprise {

namespace detail::inline language {

struct Tile {
  Value memory;
  /// A `u32`.
  Value start;
  ScalarType type;
  /// As it is stored.
  u32 rows;
  u32 columns;
  u32 stages;
  bool is_transposed;
};

/// The sums of a product of tiles of `type`: a variable for each that this invocation holds.
struct TileSums {
  ScalarType type;
  u32 rows;
  u32 columns;
  std::vector<Lvalue> held;
};

namespace trace {
Tile shared_tile(ScalarType type, u32 rows, u32 columns, u32 stages, Line line);
Tile tile_stage(const Tile& tile, const Input& index);
Lvalue tile_element(const Tile& tile, const Input& row, const Input& column);
void load_tile(const Tile& tile, Value source, const Input& first, const Input& row_stride, const Input& rows,
               const Input& columns);
void await_tiles(u32 pending, Line line);
TileSums tile_sums(ScalarType type, u32 rows, u32 columns, Line line);
void multiply_tiles(const TileSums& sums, const Tile& a, const Tile& b, Line line);
void for_each_sum(const TileSums& sums, FunctionRef<void(const Lvalue&, Value row, Value column)> visit, Line line);
}  // namespace trace

template <class T>
concept TileElement = Float<T> || (Integer<T> && sizeof(T) >= 4);

}  // namespace detail::inline language

template <detail::TileElement T>
class Accumulator;

/// A matrix in the group's shared memory, laid out as the device likes, whose sides are powers of two from 16 to 512.
/// It starts with unspecified contents. Copies name the same memory.
template <detail::TileElement T>
class SharedTile {
 public:
  /// With several `stages`, one can be multiplied while others load. The tile itself stands for the first.
  SharedTile(u32 rows, u32 columns, u32 stages = 1, detail::Line line = detail::Line::here())
      : tile_(detail::trace::shared_tile(detail::kLayout<T>.scalar, rows, columns, stages, line)) {}
  SharedTile(const SharedTile&) = default;
  SharedTile& operator=(const SharedTile&) = delete;  // This would rename the tile while tracing, and copy nothing.

  /// The index is checked.
  [[nodiscard]] SharedTile stage(detail::Index index) const {
    return SharedTile(detail::trace::tile_stage(tile_, index.input));
  }
  /// The same memory, with rows and columns exchanged.
  [[nodiscard]] SharedTile transposed() const {
    detail::Tile turned = tile_;
    turned.is_transposed = !turned.is_transposed;
    return SharedTile(turned);
  }

  /// An element. Each axis is checked.
  Ref<T> operator()(detail::Index row, detail::Index column) const {
    return detail::Internals::make<Ref<T>>(detail::trace::tile_element(tile_, row.input, column.input));
  }

  /// The whole group starts to fill the tile from the matrix of `rows` by `columns` whose first element is
  /// `source[first]`. Past those sizes the tile gets zeros. Until an `await_tiles` covers the load, neither the tile
  /// nor, for writing, the source may be touched. It is fastest if the rows start and end at multiples of 16 bytes.
  void load(const Span<const T>& source, detail::Index first, detail::Index row_stride, detail::Operand<u32> rows,
            detail::Operand<u32> columns) const {
    detail::trace::load_tile(tile_, detail::Internals::memory(source), first.input, row_stride.input, rows.input,
                             columns.input);
  }

 private:
  friend class Accumulator<T>;
  explicit SharedTile(const detail::Tile& tile) : tile_(tile) {}

  detail::Tile tile_;
};

/// A barrier that also completes loads of tiles. The loads since the last call become one batch, and the latest
/// `pending` batches, up to 15, may go on in the background.
inline void await_tiles(u32 pending = 0, detail::Line line = detail::Line::here()) {
  detail::trace::await_tiles(pending, line);
}

/// A matrix of sums of products of `T`, which starts as zeros and is spread over the registers of the group. Each
/// invocation holds 1 to 128 of them. The group has one axis, and a size that is a power of two.
template <detail::TileElement T>
class Accumulator {
 public:
  /// `f32` for 16-bit floats. Integers wrap.
  using Sum = std::conditional_t<sizeof(T) == 2, f32, T>;

  Accumulator(u32 rows, u32 columns, detail::Line line = detail::Line::here())
      : sums_(detail::trace::tile_sums(detail::kLayout<T>.scalar, rows, columns, line)) {}
  Accumulator(const Accumulator&) = delete;
  Accumulator& operator=(const Accumulator&) = delete;

  /// Adds `a * b`, in an order that is the same from run to run. The whole group calls it with the same tiles. It is
  /// no barrier.
  void multiply_add(const SharedTile<T>& a, const SharedTile<T>& b, detail::Line line = detail::Line::here()) {
    detail::trace::multiply_tiles(sums_, a.tile_, b.tile_, line);
  }

  /// Traces `visit(Var<Sum>& sum, Val<u32> row, Val<u32> column)` for each sum that this invocation holds. Which those
  /// are differs by device. The whole group calls it.
  template <std::invocable<Var<Sum>&, Val<u32>, Val<u32>> Visit>
  void for_each(Visit&& visit, detail::Line line = detail::Line::here()) {
    const auto each = [&](const detail::Lvalue& place, detail::Value row, detail::Value column) {
      Var<Sum> sum(detail::wrap<Sum>(detail::trace::load(place)), line);
      visit(sum, detail::wrap<u32>(row), detail::wrap<u32>(column));
      detail::trace::store(place, detail::Internals::read(sum, line));
    };
    detail::trace::for_each_sum(sums_, each, line);
  }

 private:
  detail::TileSums sums_;
};

}  // namespace reprise

#pragma GCC visibility pop
