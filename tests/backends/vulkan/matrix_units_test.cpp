// The code for cooperative matrices, which lavapipe lacks: each operation is replaced by what the specification says
// that it does, and the result runs on the reference back end.

#include <gmock/gmock.h>

#include <map>

#include "backends/vulkan/inspector.hpp"
#include "backends/vulkan/passes/matrix_operation.hpp"
#include "backends/vulkan/passes/use_matrix_units.hpp"
#include "backends/vulkan/shader.hpp"
#include "base/handles.hpp"
#include "conformance/products/numbers.hpp"
#include "conformance/products/tile_products.hpp"
#include "ir/kernel_state.hpp"
#include "ir/lower.hpp"
#include "ir/passes/decline_tile_copies.hpp"
#include "ir/passes/define_as.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::vulkan {
namespace {

using ir::Instruction;
using ir::Op;
using ir::math::Expr;
using Kind = MatrixOperation::Kind;
using S = ScalarType;
using Values = std::vector<Expr>;

constexpr u32 kSide = 16;
constexpr u32 kHeld = 8;
constexpr Features kWithUnits{.buffers = {.has_16_bits = true},
                              .arrays = {.has_16_bits = true},
                              .subgroups = {.size = 32},
                              .matrix_units = {kSide, kSide, kSide, true, true},
                              .max_groups = {0xffff, 0xffff, 0xffff}};

enum class Layout : u8 { by_rows, other };

/// A matrix is the elements that a lane holds. Lanes see each other's through the shared array `exchange`.
class Simulation {
 public:
  Simulation(Layout layout, u32 exchange) : layout_(layout), exchange_(exchange) {}

  void replace(ir::Builder& builder, const Instruction& instruction) {
    const MatrixOperation operation = MatrixOperation::of(instruction);
    const Expr self(builder, builder.emit(Op::local_id, S::u32, {}));
    Values& matrix = matrices_[instruction.result];
    if (operation.kind == Kind::multiply) matrix = multiply(instruction, self);
    for (u32 held = 0; held < kHeld; ++held) {
      const Expr first = self.with_id(instruction.operands[0]);
      if (operation.kind == Kind::split)
        define_as(builder, instruction.result + held, matrices_[first.id()][held].id());
      if (operation.kind == Kind::join) {
        matrix.push_back(self.with_id(instruction.operands[held]).cast(operation.type).cast(S::f32));
      }
      if (operation.kind != Kind::load) continue;
      const auto [row, column] = place_of(self, held);
      const u32 bytes = ir::size_bytes(operation.type);
      const Expr offset = operation.is_column_major ? column * instruction.offset_bytes + row * bytes
                                                    : row * instruction.offset_bytes + column * bytes;
      matrix.push_back(load(instruction.target, (first + offset) / bytes));
    }
  }

 private:
  [[nodiscard]] std::pair<Expr, Expr> place_of(Expr self, u32 held) const {
    const Expr lane = self & 31;
    if (layout_ == Layout::other) return {lane / kSide * kHeld + held, lane & (kSide - 1)};
    // As an H100 has them with driver 580: lane 5 holds elements 18, 19, 26, 27, 146, 147, 154 and 155.
    return {lane / 4 + held / 4 * 8, (lane & 3) * 2 + (held / 2 % 2 * 8 + held % 2)};
  }

  static Expr load(u32 memory, Expr index) {
    ir::Builder& builder = index.builder();
    const S type = builder.kernel().memories[memory].element.scalar;
    return index.with_id(builder.define({.op = Op::load, .type = type, .target = memory, .operands = {index.id()}}))
        .cast(S::f32);
  }

  Values multiply(const Instruction& instruction, Expr self) {
    ir::Builder& builder = self.builder();
    const auto at = [&](u32 operand, Expr row, Expr column) {
      return ((self / 32 * 2 + operand) * kSide + row) * kSide + column;
    };
    builder.statement({.op = Op::barrier});
    for (u32 index = 0; index < 2 * kHeld; ++index) {
      const auto [row, column] = place_of(self, index % kHeld);
      const Expr element = matrices_[instruction.operands[index / kHeld]][index % kHeld];
      builder.statement({.op = Op::store,
                         .type = S::f32,
                         .target = exchange_,
                         .operands = {at(index / kHeld, row, column).id(), element.id()}});
    }
    builder.statement({.op = Op::barrier});
    Values sums;
    for (const Expr& first : matrices_[instruction.operands[2]]) {
      const std::pair<Expr, Expr> place = place_of(self, static_cast<u32>(sums.size()));
      const ir::math::Variable sum(self.with_id(first.id()));
      builder.for_(self.like(0).id(), self.like(kSide).id(), self.like(1).id(), [&](ir::ValueId counter) {
        const Expr step = self.with_id(counter);
        sum.set(sum.get() + load(exchange_, at(0, place.first, step)) * load(exchange_, at(1, step, place.second)));
      });
      sums.push_back(sum.get());
    }
    return sums;
  }

  Layout layout_;
  u32 exchange_;
  std::map<ir::ValueId, Values> matrices_;
};

/// If it `must_use_units`, plain products give nothing.
AnyKernel simulated(const AnyKernel& original, Layout layout, bool must_use_units = false) {
  ir::Kernel kernel = detail::Handles::state(original)->ir;
  ir::decline_tile_copies(kernel);
  use_matrix_units(kernel, kWithUnits);
  Simulation simulation(layout, static_cast<u32>(kernel.memories.size()));
  kernel.memories.push_back({.space = ir::Space::shared,
                             .element = element_type_of<f32>(),
                             .count = 2 * kHeld * kernel.options.group_size.x});
  bool has_natives = false;
  ir::rewrite(kernel, [&](ir::Builder& builder, Instruction instruction) {
    if (instruction.op == Op::subgroup_id) {
      const Expr self(builder, builder.emit(Op::local_id, S::u32, {}));
      return define_as(builder, instruction.result, (self / 32).id());
    }
    if (instruction.op == Op::tile_multiply && must_use_units) {
      for (u32 lane = 0; lane < instruction.lanes; ++lane)
        define_as(builder, instruction.result + lane, instruction.operands[2]);
      return;
    }
    if (instruction.op != Op::native) return builder.append(std::move(instruction));
    has_natives = true;
    simulation.replace(builder, instruction);
  });
  EXPECT_TRUE(has_natives);
  return detail::make_kernel(std::move(kernel), {});
}

TEST(MatrixUnits, ProductsAreRightWhicheverLaneHoldsAnElement) {
  const Stream stream = Device::open("reference").stream();
  for (const Layout layout : {Layout::by_rows, Layout::other}) {
    for (const test::TileProduct& product :
         {test::TileProduct{S::f16, 32, 32, 32, 64}, {S::bf16, 32, 64, 16, 128, true, true}}) {
      EXPECT_TRUE(multiplies_rightly(stream, product, simulated(kernel_for(product, Bounds::off), layout)));
    }
  }
}

TEST(MatrixUnits, SumsByRowsAreRightWhetherOrNotTheUnitsHoldThemSo) {
  const Stream stream = Device::open("reference").stream();
  const AnyKernel plain = test::twice_by_rows();
  const std::vector<f32> expected = test::results_by_rows(stream, plain);
  EXPECT_EQ(test::results_by_rows(stream, simulated(plain, Layout::by_rows, true)), expected);
  EXPECT_EQ(test::results_by_rows(stream, simulated(plain, Layout::other)), expected);
}

TEST(MatrixUnits, TheirModulesAreValid) {
  constexpr u32 kMultiplies = 6U << 16U | 4459U;
  for (const AnyKernel& kernel :
       {kernel_for(test::TileProduct{S::bf16, 32, 32, 32, 64}, Bounds::on), test::twice_by_rows()}) {
    const ir::Kernel lowered = ir::lower(detail::Handles::state(kernel)->ir, {.keeps_tiles = true}).kernel;
    const Shader shader = translate(lowered, {}, kWithUnits);
    EXPECT_THAT(shader.code, testing::Contains(kMultiplies));
    inspector().on_module(shader.code);
  }
}

}  // namespace
}  // namespace reprise::vulkan
