#include "conformance/products/tile_products.hpp"

#include <reprise/tiles.hpp>

#include "ir/types.hpp"
#include "lang/tiles.hpp"

namespace reprise::test {
namespace {

constexpr u32 kShortfall = 8;

u32 shortfall_of(const TileProduct& product) { return product.fills_tiles ? 0 : kShortfall; }

template <class T>
AnyKernel typed_kernel(const TileProduct& product, Bounds bounds) {
  using Sum = typename Accumulator<T>::Sum;
  const auto body = [&](Span<const T> a, Val<u32> a_pitch, Span<const T> b, Val<u32> b_pitch, Span<Sum> out,
                        Val<u32> inner) {
    const Val<u32> rows = constant(product.rows - shortfall_of(product));
    const Val<u32> columns = constant(product.columns - shortfall_of(product));
    const Val<u32> step = constant(product.inner);
    const auto stages = [&](u32 outer, bool is_along_inner) {
      return is_along_inner ? SharedTile<T>(outer, product.inner, 2) : SharedTile<T>(product.inner, outer, 2);
    };
    const SharedTile<T> left = stages(product.rows, !product.a_is_transposed);
    const SharedTile<T> right = stages(product.columns, product.b_is_transposed);
    const auto load = [&](const Val<u32>& turn) {
      const Val<u32> first = min(turn * step, inner);
      const auto load_one = [&](const SharedTile<T>& tile, Span<const T> from, const Val<u32>& pitch,
                                const Val<u32>& outer, bool is_along_inner) {
        if (is_along_inner) return tile.stage(turn % 2).load(from, first, pitch, outer, inner - first);
        tile.stage(turn % 2).load(from, first * pitch, pitch, inner - first, outer);
      };
      load_one(left, a, a_pitch, rows, !product.a_is_transposed);
      load_one(right, b, b_pitch, columns, product.b_is_transposed);
    };

    Accumulator<T> sums(product.rows, product.columns);
    load(constant(0U));
    for_(0, ceil_div(inner, step), [&](Val<u32> turn) {
      await_tiles();
      load(turn + 1);
      sums.multiply_add((product.a_is_transposed ? left.transposed() : left).stage(turn % 2),
                        (product.b_is_transposed ? right.transposed() : right).stage(turn % 2));
    });
    sums.for_each(
        [&](Var<Sum>& sum, Val<u32> row, Val<u32> column) { out[row * constant(product.columns) + column] = sum; });
  };
  return Kernel("tile_product", body, {.group_size = {product.group_size}, .bounds = bounds});
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const TileProduct& product) {
  return stream << ir::name_of(product.type) << ' ' << product.rows << 'x' << product.columns << 'x' << product.inner
                << " by " << product.group_size << (product.a_is_transposed ? ", a transposed" : "")
                << (product.b_is_transposed ? ", b transposed" : "");
}

AnyKernel kernel_for(const TileProduct& product, Bounds bounds) {
  switch (product.type) {
    case ScalarType::f16: return typed_kernel<f16>(product, bounds);
    case ScalarType::bf16: return typed_kernel<bf16>(product, bounds);
    case ScalarType::f32: return typed_kernel<f32>(product, bounds);
    case ScalarType::f64: return typed_kernel<f64>(product, bounds);
    default: return typed_kernel<i32>(product, bounds);
  }
}

testing::AssertionResult multiplies_rightly(const Stream& stream, const TileProduct& product, const AnyKernel& kernel,
                                            u32 skew) {
  const u32 rows = product.rows - shortfall_of(product);
  const u32 columns = product.columns - shortfall_of(product);
  const u32 inner = 3 * product.inner - kShortfall;
  const u32 a_pitch = (product.a_is_transposed ? rows : inner) + skew;
  const u32 b_pitch = (product.b_is_transposed ? inner : columns) + skew;
  const Numbers a = whole_numbers(a_pitch * (product.a_is_transposed ? inner : rows), 1);
  const Numbers b = whole_numbers(b_pitch * (product.b_is_transposed ? columns : inner), 2);
  Numbers expected(product.rows * product.columns);
  for (u32 row = 0; row < rows; ++row) {
    for (u32 column = 0; column < columns; ++column) {
      for (u32 step = 0; step < inner; ++step) {
        expected[row * product.columns + column] +=
            a[product.a_is_transposed ? step * a_pitch + row : row * a_pitch + step] *
            b[product.b_is_transposed ? column * b_pitch + step : step * b_pitch + column];
      }
    }
  }
  const AnyBuffer out =
      upload_as(stream, ir::is_half(product.type) ? ScalarType::f32 : product.type, Numbers(expected.size(), 999));
  const Argument arguments[]{
      upload_as(stream, product.type, a), a_pitch, upload_as(stream, product.type, b), b_pitch, out, inner};
  stream.launch(kernel, groups(1), arguments);
  return are_close(read_numbers(stream, out), expected) << " in " << product;
}

AnyKernel twice_by_rows() {
  const auto body = [](Span<const f16> /*numbers*/, Span<f32> /*out*/) {
    const auto tile_of = [&](u32 rows) {
      const lang::Tile tile = detail::trace::shared_tile(ScalarType::f16, rows, 32, 1, {});
      lang::load_tile(tile,
                      {lang::AnySpan::parameter(0),
                       lang::AnyVal(rows).to<i64>(),
                       {lang::AnyVal(rows).to<u32>(), lang::AnyVal(32).to<i64>()},
                       {lang::AnyVal(32).to<u32>(), 1}},
                      0, 0);
      return tile;
    };
    const lang::Tile a = tile_of(64);
    const lang::Tile b = tile_of(32);
    await_tiles();
    const lang::TileSums first = detail::trace::tile_sums(ScalarType::f16, 64, 32, {});
    lang::for_range(0, 2, 1, [&](const lang::AnyVal&) { lang::multiply_tiles(first, a, b, {true, true}); });
    const lang::TileSums second = detail::trace::tile_sums(ScalarType::f16, 64, 32, {});
    lang::multiply_held(second, lang::load_sums(first), b);
    u32 held = 0;
    for (const lang::AnyVal& sum : lang::load_sums(second))
      lang::AnySpan::parameter(1).store(lang::AnyVal(local_id()) * 16 + held++, sum);
  };
  return Kernel{"twice_by_rows", body, {.group_size = {128}, .bounds = Bounds::off}};
}

std::vector<f32> results_by_rows(const Stream& stream, const AnyKernel& kernel) {
  const AnyBuffer numbers = upload_as(stream, ScalarType::f16, whole_numbers(std::size_t{66} * 32, 1));
  const Buffer<f32> out = stream.alloc<f32>(64 * 32);
  stream.launch(kernel, groups(1), std::vector<Argument>{numbers, out});
  return stream.read(out);
}

}  // namespace reprise::test
