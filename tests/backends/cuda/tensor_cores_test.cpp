// The code for tensor cores, with no card: each PTX instruction is replaced by what the PTX manual says that it does,
// and the result runs on the reference back end.

#include <gmock/gmock.h>
#include <reprise/tiles.hpp>

#include <map>

#include "backends/cuda/kernel_source.hpp"
#include "backends/cuda/tiles/natives.hpp"
#include "base/handles.hpp"
#include "conformance/products/numbers.hpp"
#include "conformance/products/tile_products.hpp"
#include "ir/kernel_state.hpp"
#include "ir/math/expression.hpp"
#include "ir/passes/define_as.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::cuda {
namespace {

using ir::Instruction;
using ir::Op;
using ir::math::Expr;
using test::TileProduct;
using testing::HasSubstr;
using testing::Not;
using Kind = Native::Kind;
using S = ScalarType;
using Values = std::vector<Expr>;

struct SourceMap {
  u32 memory;
  ir::ValueId size;
  ir::ValueId stride;
};
struct SourceMaps {
  /// The memory of each address.
  std::map<ir::ValueId, u32> addressed;
  std::map<u32, SourceMap> made;
};

/// One instruction. Lanes see each other's registers through the shared array `exchange`.
class Simulation {
 public:
  Simulation(ir::Builder& builder, const Instruction& instruction, u32 tiles, u32 exchange, SourceMaps& maps)
      : builder_(builder),
        maps_(maps),
        instruction_(instruction),
        native_(Native::of(instruction)),
        tiles_(tiles),
        exchange_(exchange),
        self_(builder, builder.emit(Op::local_id, S::u32, {})),
        // The manual's groupID and threadID_in_group.
        row_(self_ >> 2 & 7),
        pair_(self_ & 3) {
    for (const ir::ValueId operand : instruction.operands) operands_.emplace_back(builder, operand);
  }

  Values run() {
    switch (native_.kind) {
      case Kind::copy: copy(); return {};
      case Kind::load_fragments: return load_matrices();
      case Kind::multiply: return multiply();
      case Kind::pack: return {bits_of(operands_[0]) | bits_of(operands_[1]) << 16};
      case Kind::describe: return {(operands_[0] * 2 >> 4).cast(S::u64)};
      case Kind::multiply_in_warp_group: return multiply_in_warp_group();
      case Kind::describe_source:
        maps_.made[instruction_.offset_bytes] = {maps_.addressed.at(operands_[0].id()), operands_[1].id(),
                                                 operands_[2].id()};
        return {};
      case Kind::bulk_copy: copy_box(); return {};
      default: return operands_;
    }
  }

 private:
  Expr load(u32 memory, Expr index, ir::ValueId guard = ir::kNoValue) {
    const S type = builder_.kernel().memories[memory].element.scalar;
    return {builder_, builder_.define(
                          {.op = Op::load, .type = type, .target = memory, .guard = guard, .operands = {index.id()}})};
  }
  void store(u32 memory, Expr index, Expr value) {
    builder_.statement({.op = Op::store,
                        .type = value.type(),
                        .target = memory,
                        .guard = instruction_.guard,
                        .operands = {index.id(), value.id()}});
  }
  void publish(u32 count) {
    builder_.statement({.op = Op::barrier});
    for (u32 index = 0; index < count; ++index) store(exchange_, self_ * 6 + index, operands_[index]);
    builder_.statement({.op = Op::barrier});
  }
  Expr register_of(Expr lane, ir::math::Operand index) { return load(exchange_, ((self_ & ~31U) + lane) * 6 + index); }
  [[nodiscard]] Expr half_of(Expr word, u32 half) const {
    return (word >> 16 * half).cast(S::u16).bitcast(native_.type).cast(S::f32);
  }

  [[nodiscard]] Expr bits_of(Expr number) const { return number.cast(native_.type).bits().cast(S::u32); }

  void copy() {
    const ir::ValueId guard = operands_.size() == 3 ? operands_[2].id() : ir::kNoValue;
    for (u32 at = 0; at < 16 / builder_.kernel().memories[tiles_].element.size_bytes; ++at) {
      store(instruction_.target, operands_[0] + at, load(instruction_.offset_bytes, operands_[1] + at, guard));
    }
  }

  /// A box is dense in shared memory, first axis fastest, and swizzled by its address. Past the map's end are zeros.
  void copy_box() {
    const SourceMap& map = maps_.made.at(instruction_.offset_bytes);
    const u32 width = panel_width(native_.columns);
    const Expr step = self_.like(builder_.kernel().options.group_size.x);
    builder_.for_(self_.id(), self_.like(native_.rows * native_.columns).id(), step.id(), [&](ir::ValueId counter) {
      const Expr at(builder_, counter);
      const Expr first_axis = operands_[1] + (at & (width - 1));
      const Expr rows_on = (at / width & (native_.rows - 1)) * self_.with_id(map.stride).cast(S::u32);
      const Expr address = (operands_[0] + at) * 2;
      store(instruction_.target, (address ^ (address >> 3 & (2 * width - 16))) / 2,
            load(map.memory, first_axis + rows_on + at / (width * native_.rows) * width,
                 (first_axis < self_.with_id(map.size)).id()));
    });
  }

  /// Lane 8m + r gives the address of row r of matrix m. Four lanes in turn get a row, or if transposed a column.
  Values load_matrices() {
    publish(1);
    Values words;
    for (u32 matrix = 0; matrix < 4; ++matrix) {
      const auto element = [&](u32 half) {
        const Expr along = pair_ * 2 + half;
        const Expr index =
            register_of((native_.a_is_turned ? along : row_) + 8 * matrix, 0) + (native_.a_is_turned ? row_ : along);
        return load(instruction_.target, index).bits().cast(S::u32);
      };
      words.push_back(element(0) | element(1) << 16);
    }
    return words;
  }

  /// Registers 0 to 3 have a at (row, 2 pair), (row + 8, 2 pair), (row, 2 pair + 8) and (row + 8, 2 pair + 8), and 4
  /// and 5 have b at (2 pair, row) and (2 pair + 8, row). The sums are at (row, 2 pair) and (row + 8, 2 pair).
  Values multiply() {
    publish(6);
    Values sums(operands_.begin() + 6, operands_.end());
    for (u32 index = 0; index < 4; ++index) {
      for (u32 step = 0; step < 16; step += 2) {
        const Expr a = register_of(row_ * 4 + step % 8 / 2, index / 2 + step / 8 * 2);
        const Expr b = register_of((pair_ * 2 + index % 2) * 4 + step % 8 / 2, 4 + step / 8);
        sums[index] = sums[index] + half_of(a, 0) * half_of(b, 0) + half_of(a, 1) * half_of(b, 1);
      }
    }
    return sums;
  }

  /// The canonical layouts of a descriptor that has a swizzle, in bytes.
  Expr described(Expr descriptor, bool is_transposed, Expr outer, Expr step) {
    const auto field = [&](u32 first_bit) { return (descriptor >> first_bit & 0x3fff).cast(S::u32) * 16; };
    const Expr span = 256 >> (descriptor >> 62).cast(S::u32);
    const Expr along = is_transposed ? outer * 2 : step * 2;
    const Expr across = is_transposed ? step : outer;
    Expr address = field(0) + (across & 7) * span + across / 8 * field(32);
    address = address + (is_transposed ? (along & (span - 1)) + along / span * field(16) : along);
    return load(tiles_, (address ^ (address >> 3 & (span - 16))) / 2).cast(S::f32);
  }

  Values multiply_in_warp_group() {
    const auto first_sum = operands_.end() - instruction_.lanes;
    const bool is_held = first_sum - operands_.begin() == 5;
    if (is_held) publish(4);
    const std::vector<ir::math::Variable> sums(first_sum, operands_.end());
    builder_.for_(self_.like(0).id(), self_.like(16).id(), self_.like(1).id(), [&](ir::ValueId counter) {
      const Expr step(builder_, counter);
      const Expr row = (self_ >> 5 & 3) * 16 + row_;
      // Registers have `a` as they do for `mma`.
      const auto left = [&](u32 side) {
        if (!is_held) return described(operands_[0], native_.a_is_turned, row + 8 * side, step);
        return half_of(register_of(row_ * 4 + (step & 7) / 2, step / 8 * 2 + side) >> (step & 1) * 16, 0);
      };
      const Values a{left(0), left(1)};
      for (u32 index = 0; index < sums.size(); ++index) {
        const Expr column = pair_ * 2 + (index / 4 * 8 + index % 2);
        sums[index].set(sums[index].get() +
                        a[index / 2 % 2] * described(first_sum[-1], native_.b_is_turned, column, step));
      }
    });
    Values results;
    for (const ir::math::Variable& sum : sums) results.push_back(sum.get());
    return results;
  }

  ir::Builder& builder_;
  SourceMaps& maps_;
  const Instruction& instruction_;
  Native native_;
  u32 tiles_;
  u32 exchange_;
  Expr self_, row_, pair_;
  Values operands_;
};

ir::Kernel traced(const TileProduct& product, Bounds bounds = Bounds::off) {
  const AnyKernel kernel = test::kernel_for(product, bounds);
  return detail::Handles::state(kernel)->ir;
}

/// Null if it lacks the instruction under test.
std::optional<AnyKernel> simulated(ir::Kernel kernel, WarpGroups warp_groups) {
  const auto tiles = static_cast<u32>(kernel.memories.size() - 1);
  lower_tiles(kernel, 90, warp_groups);
  kernel.memories.push_back(
      {.space = ir::Space::shared, .element = element_type_of<u32>(), .count = 6 * kernel.options.group_size.x});
  const Kind expected = warp_groups == WarpGroups::with_all_bulk_copies ? Kind::bulk_copy
                        : warp_groups == WarpGroups::on                 ? Kind::multiply_in_warp_group
                                                                        : Kind::multiply;
  SourceMaps maps;
  ir::walk(kernel.body, [&](const Instruction& it) {
    if (it.op == Op::memory_address) maps.addressed[it.result] = it.target;
  });
  bool has_expected = false;
  ir::rewrite(kernel, [&](ir::Builder& builder, Instruction instruction) {
    if (instruction.op != Op::native) return builder.append(std::move(instruction));
    has_expected = has_expected || is_native(instruction, expected);
    ir::ValueId result = instruction.result;
    for (const Expr& value : Simulation(builder, instruction, tiles, tiles + 1, maps).run())
      define_as(builder, result++, value.id());
  });
  return has_expected ? std::optional(detail::make_kernel(std::move(kernel), {})) : std::nullopt;
}

testing::AssertionResult is_right_in_simulation(const TileProduct& product, WarpGroups warp_groups) {
  const std::optional<AnyKernel> kernel = simulated(traced(product), warp_groups);
  if (!kernel) return testing::AssertionFailure() << product << " lacks the instruction under test";
  return multiplies_rightly(Device::open("reference").stream(), product, *kernel);
}

bool finds_compiler() {
  try {
    Nvrtc::find(Nvrtc::candidates(), 99000, 90);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::string compiled(const ir::Kernel& lowered, Architecture card, WarpGroups warp_groups) {
  const Source source = generate(lowered, {.disjoint = true}, card, Replays::as_graphs, warp_groups).source;
  EXPECT_FALSE(Nvrtc::find(Nvrtc::candidates(), 99000, card).compile(source).empty());
  return source.text;
}

TEST(TensorCores, SumsByRowsAreOperandsAsTheyAreInPlainCode) {
  const Stream stream = Device::open("reference").stream();
  const AnyKernel plain = test::twice_by_rows();
  const ir::Kernel& kernel = detail::Handles::state(plain)->ir;
  for (const WarpGroups warp_groups : {WarpGroups::off, WarpGroups::on}) {
    const std::optional<AnyKernel> on_units = simulated(kernel, warp_groups);
    ASSERT_TRUE(on_units);
    EXPECT_EQ(test::results_by_rows(stream, *on_units), test::results_by_rows(stream, plain));
  }
  const std::string text =
      generate(ir::lower(kernel, {.keeps_tiles = true}).kernel, {}, 90, Replays::as_graphs, WarpGroups::on).source.text;
  const std::size_t lagging = text.find("wait_group.sync.aligned 1");
  EXPECT_LT(lagging, text.find("wait_group.sync.aligned 0"));
  EXPECT_LT(text.find("wait_group.sync.aligned 0"), text.find("cvt.rn.f16x2"));
}

TEST(TensorCores, FragmentsOfWarpsMatchTheManual) {
  for (const int mask : {0, 1, 2, 3}) {
    for (TileProduct product : {TileProduct{S::f16, 16, 16, 16, 32},
                                {S::bf16, 64, 32, 32, 64},
                                {S::f16, 32, 128, 16, 128},
                                {S::f16, 16, 16, 128, 32}}) {
      product.a_is_transposed = (mask & 1) != 0;
      product.b_is_transposed = mask > 1;
      EXPECT_TRUE(is_right_in_simulation(product, WarpGroups::off));
    }
  }
}

TEST(TensorCores, DescriptorsOfWarpGroupsMatchTheManual) {
  for (const int mask : {0, 1, 2, 3}) {
    for (TileProduct product : {TileProduct{S::f16, 64, 16, 64, 128},
                                {S::bf16, 128, 32, 32, 128},
                                {S::f16, 128, 128, 16, 256},
                                {S::f16, 64, 128, 16, 256}}) {
      product.a_is_transposed = (mask & 1) != 0;
      product.b_is_transposed = mask > 1;
      EXPECT_TRUE(is_right_in_simulation(product, WarpGroups::on));
    }
  }
  EXPECT_TRUE(is_right_in_simulation({S::f16, 64, 16, 128, 128, false, true}, WarpGroups::on));
}

TEST(TensorCores, BulkCopiesFillTheTilesThatLieInsideTheirSource) {
  for (const int mask : {0, 3}) {
    for (TileProduct product : {TileProduct{S::f16, 64, 16, 32, 128}, {S::bf16, 64, 128, 16, 128}}) {
      product.a_is_transposed = (mask & 1) != 0;
      product.b_is_transposed = mask > 1;
      product.fills_tiles = true;
      EXPECT_TRUE(is_right_in_simulation(product, WarpGroups::with_all_bulk_copies));
    }
  }
}

// NVRTC 13.0 has hung where branches join after assembly with several results, as `ldmatrix` and products are.
TEST(TensorCores, ProductsCompileWhereBranchesJoin) {
  const auto body = [](Span<const f16> numbers, Span<f32> out, Val<u32> turns) {
    const SharedTile<f16> tile(64, 64);
    Accumulator<f16> sums(64, 64);
    for_(0, turns, [&](Val<u32> turn) {
      tile.load(numbers, turn * 4096, 64, 64, 64);
      await_tiles();
      if_(turn % 2 == 0, [&] { sums.multiply_add(tile, tile); }, [&] { sums.multiply_add(tile.transposed(), tile); });
      if_(turn == out.size(), [&] { break_(); });
      barrier();
    });
    sums.for_each([&](Var<f32>& sum, Val<u32> row, Val<u32> column) { out[row * 64 + column] = sum; });
  };
  const AnyKernel kernel = Kernel("joins", body, {.group_size = {128}, .bounds = Bounds::off});
  if (!finds_compiler()) GTEST_SKIP() << "no NVRTC";
  const ir::Kernel lowered = ir::lower(detail::Handles::state(kernel)->ir, {.keeps_tiles = true}).kernel;
  EXPECT_THAT(compiled(lowered, 80, WarpGroups::off), HasSubstr("ldmatrix"));
  EXPECT_THAT(compiled(lowered, 90, WarpGroups::with_all_bulk_copies), HasSubstr("cp.async.bulk.tensor"));
}

TEST(TensorCores, EachCardGetsTheInstructionsThatItHas) {
  const ir::Kernel kernel = ir::lower(traced({S::bf16, 64, 32, 32, 128}, Bounds::on), {.keeps_tiles = true}).kernel;
  if (!finds_compiler()) GTEST_SKIP() << "no NVRTC";
  EXPECT_THAT(compiled(kernel, 75, WarpGroups::off),
              testing::AllOf(Not(HasSubstr("mma.")), Not(HasSubstr("cp.async"))));
  EXPECT_THAT(compiled(kernel, 80, WarpGroups::off), testing::AllOf(HasSubstr("mma.sync"), HasSubstr("cp.async.cg")));
  EXPECT_THAT(compiled(kernel, 90, WarpGroups::with_all_bulk_copies),
              testing::AllOf(HasSubstr("wgmma.mma_async"), HasSubstr("bulk.copy("), HasSubstr("fence.proxy.async")));
}

}  // namespace
}  // namespace reprise::cuda
