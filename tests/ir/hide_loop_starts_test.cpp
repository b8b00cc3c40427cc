#include "ir/passes/hide_loop_starts.hpp"

#include <gtest/gtest.h>

#include "ir/traced.hpp"
#include "ir/verifier.hpp"

namespace reprise::test {
namespace {

int values_hidden(ir::Kernel kernel, void (*pass)(ir::Kernel&)) {
  pass(kernel);
  ir::verify(kernel);
  int count = 0;
  ir::walk(kernel.body, [&](const ir::Instruction& at) { count += at.op == ir::Op::bit_xor ? 1 : 0; });
  return count;
}

TEST(HideLoopStarts, OnlyACounterThatStartsAtAnUnknownValueIsHidden) {
  const auto kernel = traced([](Span<u32> x, Val<u32> first) {
    Var<u32> counter(first);
    Var<u32> by_another(first);
    Var<u32> from_zero(0);
    Var<u32> last_seen(first);
    while_([&] { return counter < 4 - first; },
           [&] {
             const Var<u32> next(by_another + 1);
             by_another = next;
             last_seen = select(x[counter] == 0, counter + 1, last_seen);
             from_zero += 1;
             counter += 1;
           });
    x[0] = by_another + from_zero + last_seen;
  });
  EXPECT_EQ(values_hidden(kernel.ir, ir::hide_counter_starts), 2);
}

TEST(HideLoopStarts, AForLoopWithAConstantBoundIsLeftAlone) {
  const auto kernel = traced([](Span<u32> x, Val<u32> first) {
    const auto clear = [&](Val<u32> i) { x[i] = 0; };
    for_(first, 4 - first, clear);
    for_(first, 4, clear);
    for_(0, first, clear);
  });
  EXPECT_EQ(values_hidden(kernel.ir, ir::hide_for_starts), 1);
}

}  // namespace
}  // namespace reprise::test
