#include <gtest/gtest.h>

#include "ir/printer.hpp"
#include "ir/traced.hpp"

namespace reprise::test {
namespace {

void scale(Span<f32> x, Val<f32> by) { x[global_id()] *= by; }

TEST(Hash, LeavesOutNamesLinesAndTheNumberingOfValues) {
  const detail::KernelState original = traced(scale);
  ir::Kernel other = original.ir;
  other.name = "other";
  other.value_types.insert(other.value_types.begin(), ScalarType::u8);
  ir::walk(other.body, [](ir::Instruction& instruction) {
    ++instruction.location.line;
    if (instruction.result != ir::kNoValue) ++instruction.result;
    for (ir::ValueId& operand : instruction.operands) ++operand;
  });
  EXPECT_EQ(ir::hash(other), original.hash);
}

TEST(Hash, TellsApartWhatRunsDifferently) {
  const ir::Hash original = traced(scale).hash;
  EXPECT_NE(traced(scale, {.group_size = {64}}).hash, original);
  EXPECT_NE(traced(scale, {.bounds = Bounds::off}).hash, original);
  EXPECT_NE(traced(scale, {.math = Math::strict}).hash, original);
  EXPECT_NE(traced([](Span<f32> x, Val<f32> by) { x[global_id()] += by; }).hash, original);
  EXPECT_NE(traced([](Span<f32> x, Val<f32> by) { x[global_id(1)] *= by; }).hash, original);
}

TEST(Printer, KeepsANameWithinItsQuotes) {
  ir::Kernel kernel = traced(scale).ir;
  kernel.name = "a\"\nb";
  EXPECT_TRUE(ir::print(kernel).starts_with(R"(kernel "a\x22\x0ab" group_size(256, 1, 1))"));
}

}  // namespace
}  // namespace reprise::test
