#include "backends/vulkan/passes/narrow_barriers.hpp"

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <string_view>

#include "ir/builder.hpp"

namespace reprise::test {
namespace {

using ir::Op;
using vulkan::Sharing;

/// Builds up to the next `)`. `c`, `u` and `s` touch a buffer that changes, one that does not and a shared array, `|`
/// is a barrier, and `(` opens a loop.
void build(ir::Builder& builder, std::string_view& code) {
  while (!code.empty()) {
    const char next = code.front();
    code.remove_prefix(1);
    if (next == ')') return;
    if (next == '(') {
      builder.loop([&] { build(builder, code); });
    } else if (next == '|') {
      builder.statement({.op = Op::barrier});
    } else {
      builder.define({.op = Op::load, .target = static_cast<u32>(std::string_view("cus").find(next))});
    }
  }
}

/// `B` for each barrier that orders buffers, and `-` for each other.
std::string barriers_of(std::string_view code) {
  ir::Kernel kernel;
  kernel.memories = {{}, {}, {.space = ir::Space::shared, .element = {}}};
  ir::Builder builder(kernel, kernel.body);
  build(builder, code);
  vulkan::narrow_barriers(kernel, std::array{Sharing::plain, Sharing::unchanging, Sharing::plain});
  std::string kinds;
  ir::walk(kernel.body, [&](const ir::Instruction& it) {
    if (it.op == Op::barrier) kinds += it.immediate == vulkan::kOrdersOnlyArrays ? '-' : 'B';
  });
  return kinds;
}

TEST(NarrowBarriers, OnlyThoseBetweenAccessesToBuffersThatChangeOrderThem) {
  EXPECT_EQ(barriers_of("us|su|s"), "--");
  EXPECT_EQ(barriers_of("u|s|c"), "--");
  EXPECT_EQ(barriers_of("|c|s|c|"), "-BB-");
}

TEST(NarrowBarriers, AnAccessInALoopIsOnBothSidesOfItsBarriers) {
  EXPECT_EQ(barriers_of("|(|c|)|"), "-BB-");
  EXPECT_EQ(barriers_of("|((|u)(c))|"), "-B-");
  EXPECT_EQ(barriers_of("(u|s|)c"), "--");
  EXPECT_EQ(barriers_of("c(u|s|)c"), "BB");
}

}  // namespace
}  // namespace reprise::test
