// Matrix tiles in the kernel language.

#include <reprise/tiles.hpp>

#include "conformance/products/tile_products.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Tiles);

using S = ScalarType;

constexpr KernelOptions kOneWarp{.group_size = {32}};

testing::AssertionResult is_right(const Stream& stream, const TileProduct& product, Bounds bounds = Bounds::off) {
  const AnyKernel kernel = kernel_for(product, bounds);
  const testing::AssertionResult aligned = multiplies_rightly(stream, product, kernel);
  return aligned ? multiplies_rightly(stream, product, kernel, 1) : aligned;
}

TEST_P(Tiles, MultiplyWithBoundsOn) {
  for (const S type : cases_for<S>(device(), 1, {S::f16, S::bf16, S::f32, S::f64, S::i32})) {
    if (type == S::f64 && !device().info().has_f64) continue;
    EXPECT_TRUE(is_right(stream(), {type, 16, 32, 16, 64}, Bounds::on));
  }
}

TEST_P(Tiles, MultiplyOperandsThatAreStoredEitherWay) {
  for (const int mask : cases_for<int>(device(), 1, {3, 0, 1, 2})) {
    const u32 rows = compiles_slowly(device()) ? 16 : 64;
    EXPECT_TRUE(is_right(stream(), {S::f16, rows, 32, 32, 2 * rows, (mask & 1) != 0, mask > 1}));
  }
}

TEST_P(Tiles, SpreadOverGroupsWithOneSumEachOrMany) {
  for (const TileProduct& product : cases_for<TileProduct>(
           device(), 1,
           {{S::f32, 16, 16, 16, 128, true, true}, {S::f16, 16, 16, 16, 256}, {S::bf16, 64, 64, 16, 32}})) {
    EXPECT_TRUE(is_right(stream(), product));
  }
}

// A card may copy these in bulk, and then the last, partial one in the usual way.
TEST_P(Tiles, MultiplyOperandsThatFillTheirTiles) {
  if (!device().info().has_f16_tiles) {
    EXPECT_TRUE(is_right(stream(), {S::f16, 16, 16, 16, 32, false, false, true}));
    return;
  }
  EXPECT_TRUE(is_right(stream(), {S::f16, 64, 16, 32, 128, false, false, true}, Bounds::on));
  EXPECT_TRUE(is_right(stream(), {S::bf16, 128, 128, 16, 256, true, true, true}));
}

TEST_P(Tiles, ElementsCanBeStoredAndSumsChanged) {
  const Kernel kernel{"square_twice",
                      [](Span<f32> out) {
                        const SharedTile<f16> tile(16, 16);
                        for_(local_id(), 256, 32, [&](Val<u32> at) {
                          tile(at / 16, at % 16) = cast<f16>(select(at % 16 == 0, at / 16, 0U));
                        });
                        barrier();
                        Accumulator<f16> sums(16, 16);
                        sums.multiply_add(tile, tile.transposed());
                        sums.for_each([](Var<f32>& sum, Val<u32> row, Val<u32>) { sum = sum * 2 + cast<f32>(row); });
                        sums.multiply_add(tile, tile.transposed());
                        sums.for_each([&](Var<f32>& sum, Val<u32> row, Val<u32> column) {
                          out[row * 16 + column] = sum + cast<f32>(tile.transposed()(0, column));
                        });
                      },
                      kOneWarp};
  const Buffer<f32> out = stream().alloc<f32>(256);
  stream().launch(kernel, groups(1), out);
  Numbers expected;
  for (int row = 0; row < 16; ++row) {
    for (int column = 0; column < 16; ++column) expected.push_back(3 * row * column + row + column);
  }
  EXPECT_TRUE(are_close(read_numbers(stream(), out), expected));
}

TEST_P(Tiles, AnElementAStageOrASourceOutOfRangeFaults) {
  const Kernel kernel{"reach",
                      [](Span<const f16> source, Val<u32> rows, Val<u32> stage, Val<u32> column, Span<f16> out) {
                        const SharedTile<f16> tile(16, 16, 2);
                        tile.stage(stage).load(source, 0, 16, rows, 16);
                        await_tiles();
                        out[local_id()] = tile.stage(stage)(0, column);
                      },
                      kOneWarp};
  const Buffer<f16> source = stream().upload(std::vector<f16>(128, f16(3)));
  const auto run = [&](u32 rows, u32 stage, u32 column) {
    const Buffer<f16> out = stream().alloc<f16>(32);
    stream().launch(kernel, groups(1), source, rows, stage, column, out);
    return stream().read_value(out);
  };
  EXPECT_EQ(run(8, 1, 15), 3);
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"argument 0", "128", "tiles_test.cpp"}, [&] { run(9, 1, 15); }));
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"tiles_test.cpp"}, [&] { run(8, 2, 15); }));
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"16", "tiles_test.cpp"}, [&] { run(8, 1, 16); }));
}

TEST_P(Tiles, MistakesAreTracingErrors) {
  const auto refuses = [&](std::string_view words, const auto& body, KernelOptions options = kOneWarp) {
    const Kernel<Span<f32>> kernel("mistaken", [&](Span<f32>) { body(); }, options);
    return fails_with(ErrorCode::compile_failed, {words, "tiles_test.cpp"},
                      [&] { stream().launch(kernel, groups(1), stream().alloc<f32>(1)); });
  };
  EXPECT_TRUE(refuses("powers of two from 16 to 512, received (16, 24)", [] { SharedTile<f32>(16, 24); }));
  EXPECT_TRUE(refuses("1 to 16 stages", [] { SharedTile<f32>(16, 16, 0); }));
  EXPECT_TRUE(refuses("1 to 128 sums", [] { Accumulator<f32>(128, 64); }));
  EXPECT_TRUE(refuses("a group on one axis", [] { Accumulator<f32>(16, 16); }, {.group_size = {8, 4}}));
  EXPECT_TRUE(refuses("at most 15 pending", [] { await_tiles(16); }));
  EXPECT_TRUE(refuses("product is (16, 16), received (16, 32) and (16, 32)", [] {
    const SharedTile<f32> tile(16, 32);
    Accumulator<f32>(16, 16).multiply_add(tile, tile);
  }));
  EXPECT_TRUE(refuses("divergent", [] {
    const SharedTile<f32> tile(16, 16);
    if_(local_id() < 3, [&] { Accumulator<f32>(16, 16).multiply_add(tile, tile); });
  }));
  EXPECT_TRUE(refuses("the same tiles", [] {
    const SharedTile<f32> tile(16, 16, 2);
    Accumulator<f32>(16, 16).multiply_add(tile.stage(local_id() % 2), tile);
  }));
}

}  // namespace
}  // namespace reprise::test
