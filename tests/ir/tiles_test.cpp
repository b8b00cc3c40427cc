// Tile instructions as they might come from another process.

#include <reprise/tiles.hpp>

#include "ir/definitions.hpp"
#include "ir/lower.hpp"
#include "ir/op_classes.hpp"
#include "ir/printer.hpp"
#include "ir/tiles.hpp"
#include "lang/tracing_test.hpp"

namespace reprise::test {
namespace {

using ir::Instruction;
using ir::Op;
using testing::HasSubstr;

ir::Kernel sample() {
  static const Kernel kernel{
      "sample",
      [](Span<const f16> x, Span<f32> out) {
        const SharedTile<f16> tile(16, 32);
        tile.load(x, 0, 32, 16, 32);
        await_tiles();
        Accumulator<f16> sums(16, 16);
        sums.multiply_add(tile, tile.transposed());
        sums.for_each([&](Var<f32>& sum, Val<u32> row, Val<u32> column) { out[row * 16 + column] = sum; });
      },
      {.group_size = {64}}};
  return state_of(kernel).ir;
}

/// Damages each instruction that is an `op`.
std::string verdict_after(Op op, detail::FunctionRef<void(Instruction&, ir::Kernel&)> damage) {
  ir::Kernel kernel = sample();
  ir::walk(kernel.body, [&](Instruction& instruction) {
    if (instruction.op == op) damage(instruction, kernel);
  });
  return error_of(detail::make_kernel(kernel));
}

TEST(TileInstructions, PrintWithTheirShapes) {
  EXPECT_THAT(ir::print(sample()),
              testing::AllOf(HasSubstr("tile_multiply m2 f16 16x16x32 b transposed"), HasSubstr(" late")));
}

TEST(TileInstructions, AreLoweredToAValidKernelThatHasNone) {
  const ir::Kernel lowered = ir::lower(sample(), {}).kernel;
  EXPECT_EQ(error_of(detail::make_kernel(lowered)), "");
  EXPECT_FALSE(contains(lowered.body,
                        [](const Instruction& it) { return it.op >= Op::tile_index && it.op <= Op::await_copies; }));
}

TEST(TileInstructions, AProductMustFitItsArrayAndItsGroup) {
  const auto of_product = [](detail::FunctionRef<void(Instruction&, ir::Kernel&)> damage) {
    return verdict_after(Op::tile_multiply, damage);
  };
  const auto with_inner = [&](u32 inner) {
    return of_product([&](Instruction& it, ir::Kernel&) {
      it.immediate = ir::TileShape{ScalarType::f16, 16, 16, inner}.immediate();
    });
  };
  EXPECT_EQ(with_inner(16), "");
  EXPECT_THAT(with_inner(24), HasSubstr("powers of two"));
  EXPECT_THAT(with_inner(512), HasSubstr("can hold its tiles"));
  EXPECT_THAT(of_product([](Instruction& it, ir::Kernel&) { it.target = 0; }), HasSubstr("can hold its tiles"));
  EXPECT_THAT(of_product([](Instruction& it, ir::Kernel& kernel) { ++kernel.memories[it.target].count; }),
              HasSubstr("can hold its tiles"));
  EXPECT_THAT(of_product([](Instruction& it, ir::Kernel&) { it.immediate |= u64{1} << 63U; }),
              HasSubstr("malformed shape"));
  EXPECT_THAT(of_product([](Instruction& it, ir::Kernel&) { it.operands.pop_back(); }),
              HasSubstr("number of operands"));
  EXPECT_THAT(of_product([](Instruction&, ir::Kernel& kernel) { kernel.options.group_size.x = 32; }),
              HasSubstr("number of lanes"));
}

TEST(TileInstructions, AnOfferedCopyMustFitItsArray) {
  EXPECT_THAT(ir::print(sample()), HasSubstr("tile_copy m2 f16 16x32"));
  const auto of_copy = [](detail::FunctionRef<void(Instruction&, ir::Kernel&)> damage) {
    return verdict_after(Op::tile_copy, damage);
  };
  EXPECT_THAT(of_copy([](Instruction& it, ir::Kernel&) { it.target = 0; }), HasSubstr("can hold its tiles"));
  EXPECT_THAT(
      of_copy([](Instruction& it, ir::Kernel&) { it.immediate = ir::TileShape{ScalarType::f16, 512, 32}.immediate(); }),
      HasSubstr("can hold its tiles"));
  EXPECT_THAT(of_copy([](Instruction& it, ir::Kernel&) { it.operands.pop_back(); }), HasSubstr("number of operands"));
}

TEST(TileInstructions, OnlyABackEndMayUseItsOwnAndOnlySharedStoresMayBeLate) {
  EXPECT_THAT(verdict_after(Op::barrier, [](Instruction& it, ir::Kernel&) { it.op = Op::native; }),
              HasSubstr("no operation of"));
  EXPECT_THAT(verdict_after(Op::store, [](Instruction& it, ir::Kernel&) { it.immediate = ir::kMayBeLate; }),
              HasSubstr("cannot be late"));
  EXPECT_THAT(verdict_after(Op::await_copies, [](Instruction& it, ir::Kernel&) { it.immediate = 16; }),
              HasSubstr("too many"));
}

}  // namespace
}  // namespace reprise::test
