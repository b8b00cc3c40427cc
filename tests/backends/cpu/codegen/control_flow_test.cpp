#include "backends/cpu/codegen/generated_test.hpp"
#include "ir/passes/hoist_bounds_checks.hpp"

namespace reprise::test {
namespace {

constexpr KernelOptions kSmallGroups{.group_size = {40}};

TEST_P(Generated, SomeOfAGroupMaySkipWhatFollowsItsLastBarrier) {
  const CompiledKernel kernel = compile(
      [](In in, Out out, Word turns, Word has_end) {
        const Shared<u32> tile(40);
        Var<u32> total(0);
        Var<u32> finished(0);
        for_(0U, turns, [&](Word turn) {
          barrier();
          tile[local_id()] = in[global_id() + turn] + total;
          if_(turn != 1, [&] {
            barrier();
            if_(tile[39 - local_id()] % 3 == 0, [] { continue_(); });
            total += 5;
          });
          finished += 1;
        });
        if_(has_end != 0, [&] {
          barrier();
          if_(total % 2 == 0, [] { return_(); });
        });
        out[global_id()] = total * 16 + finished;
      },
      kSmallGroups);
  EXPECT_TRUE(kernel.agrees(of_groups(3), 5, 0));
  EXPECT_TRUE(kernel.agrees(of_groups(3), 5, 1));
}

TEST_P(Generated, AWholeGroupJumpsPastBarriers) {
  const CompiledKernel kernel = compile(
      [](In in, Out out, Word last, Word fatal) {
        const Local<u32> history(4);
        unroll(4, [&](u32 slot) { history[constant(slot)] = local_id(); });
        Var<u32> turn(0);
        while_([&] { return turn < 9; },
               [&] {
                 turn += 1;
                 if_(turn == group_id(), [] { continue_(); });
                 barrier();
                 history[(turn + local_id()) % 4] += in[global_id()];
                 if_(turn == last, [] { break_(); });
                 if_(turn + group_id() == fatal, [] { return_(); });
                 barrier();
                 out[global_id()] += history[turn % 4];
               });
        out[global_id()] += turn;
      },
      kSmallGroups);
  for (const u32 last : {2U, 20U}) EXPECT_TRUE(kernel.agrees(of_groups(4), last, 11));
}

TEST_P(Generated, ARaceThatSteersABarrierLeadsNobodyOutOfBounds) {
  const CompiledKernel kernel = compile([](In /*in*/, Out out, Word /*a*/, Word /*b*/) {
    const Word index = out[0];
    out[0] = 0;
    if_(index < out.size(), [&] {
      barrier();
      out[index] = 1;
    });
  });
  const FencedMemory out(kElements * sizeof(u32));
  out.as<u32>()[0] = kElements;
  EXPECT_FALSE(kernel.faults(of_groups(1), {0, 0, out.address(), kElements, 0, 0}));
}

TEST_P(Generated, AKernelCannotPassOffItsOwnBranchAsAShortcut) {
  ir::Kernel kernel = traced_kernel([](In /*in*/, Out out, Word a, Word /*b*/) {
    const Word index = global_id() + a;
    if_(index >= out.size(), [] { return_(); }, [&] { out[index] = 1; });
  });
  ir::walk(kernel.body, [](ir::Instruction& branch) {
    if (branch.op == ir::Op::if_) branch.immediate = ir::kIsShortcut;
  });
  EXPECT_TRUE(CompiledKernel(kernel, GetParam()).agrees(of_threads(64), kElements - 3));
}

TEST_P(Generated, ACounterInsideADivergentLoopIsRightForEveryLaneThatReadsIt) {
  const CompiledKernel kernel = compile([](In in, Out out, Word /*a*/, Word /*b*/) {
    const Word own = in[global_id()] >> 28;
    Var<u32> read_after(0);
    Var<u32> read_on_return(0);
    Var<u32> total(0);
    for_(0U, 3U, [&](Word /*round*/) {
      Var<u32> inside(0);
      while_([&] { return inside < own; },
             [&] {
               inside += 1;
               read_on_return += 1;
               if_((inside ^ own) % 3 == 0, [] { continue_(); });
               read_after += 1;
               total += inside * read_on_return;
             });
    });
    out[global_id()] = total * 64 + read_after;
  });
  EXPECT_TRUE(kernel.agrees(of_threads(70)));
}

TEST_P(Generated, EveryShapeOfGroupGivesTheSameIds) {
  for (const GroupSize size : {GroupSize{1}, {1, 5}, {3, 7}, {8, 8}, {24, 2}}) {
    const auto body = [](bool meets) {
      return [meets](In /*in*/, Out out, Word /*a*/, Word /*b*/) {
        if (meets) barrier();
        out[global_id(1) * 100 + global_id(0)] =
            ((group_id(1) * 8 + group_id(0)) * 32 + local_id(1)) * 32 + local_id(0) + 1;
      };
    };
    EXPECT_TRUE(compile(body(false), {.group_size = size}).agrees(of_threads(50, 11)));
    EXPECT_TRUE(compile(body(true), {.group_size = size}).agrees(of_groups(3, 2)));
  }
}

TEST_P(Generated, ABlendOfBitsMayKeepOneOfItsOwnOperands) {
  const CompiledKernel kernel = compile([](In in, Out out, Word /*a*/, Word /*b*/) {
    const Word x = in[global_id()];
    const Word y = in[global_id() + 64];
    const Word signed_like_x = bit_cast<u32>(abs(bit_cast<f32>(y))) | (x & 0x80000000U);
    out[global_id()] = select(x % 3 == 0, signed_like_x, x);
    out[global_id() + 64] = select(y % 3 == 0, (x & 0xff0U) | (y & ~0xff0U), y);
  });
  EXPECT_TRUE(kernel.agrees(of_threads(64)));
}

TEST_P(Generated, AVectorOfTwoRegistersHasTheSameLanes) {
  const CompiledKernel kernel = compile(
      [](In in, Out out, Word /*a*/, Word /*b*/) {
        const Word i = global_id();
        Var<f32> x = cast<f32>(in[i * i % kElements] >> 28);
        for_(0U, in[2 * i] >> 29, [&](Word /*turn*/) { x = min(floor(x * 1.5F) + 1, 1000) - abs(x - 3) * 0.25F; });
        out[i * 7 % 1000] = cast<u32>(x * 4);
        atomic_add(out[1000], i);
      },
      {.math = Math::strict});
  EXPECT_TRUE(kernel.agrees(of_threads(333)));
}

}  // namespace
}  // namespace reprise::test
