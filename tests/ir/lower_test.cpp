#include "ir/lower.hpp"

#include <gtest/gtest.h>

#include "ir/definitions.hpp"
#include "ir/traced.hpp"

namespace reprise::test {
namespace {

using ir::Instruction;
using ir::Op;

template <class Body>
ir::Lowered lowered(const Body& body, const KernelOptions& options = {}) {
  return ir::lower(traced(body, options).ir, {});
}

template <class Body>
bool is_proved(const Body& body) {
  return lowered(body).sites.empty();
}

bool has(const Instruction& loop, Op op) {
  return ir::contains(loop, [&](const Instruction& inner) { return inner.op == op; });
}

/// For each counted loop, how many of its loads are guarded. Each must be free of branches, and so of exits.
std::vector<u32> guards_in_loops(const ir::Kernel& kernel) {
  std::vector<u32> counts;
  ir::walk(kernel.body, [&](const Instruction& loop) {
    if (loop.op != Op::for_) return;
    EXPECT_FALSE(has(loop, Op::if_));
    u32& count = counts.emplace_back();
    for (const Instruction& inner : loop.blocks[0])
      count += inner.op == Op::load && inner.guard != ir::kNoValue ? 1 : 0;
  });
  return counts;
}

void gather(Span<const u32> columns, Span<const f32> x, Span<f32> out, Val<u32> end) {
  Var<f32> sum(0);
  for_(local_id(), end, 32, [&](Val<u32> arc) { sum += x[columns[arc]]; });
  out[global_id()] = sum;
}

TEST(Lower, WithoutBoundsAddsNothing) {
  const detail::KernelState state = traced(gather, {.bounds = Bounds::off});
  const ir::Lowered result = ir::lower(state.ir, {});
  EXPECT_EQ(ir::hash(result.kernel), state.hash);
  EXPECT_TRUE(result.sites.empty());
}

TEST(Lower, OnlyAKernelThatCanFaultTakesTheHiddenParameters) {
  EXPECT_EQ(lowered(gather).kernel.parameters.size(), 4U + 3U);
  EXPECT_EQ(lowered([](Span<u32> x) { if_(x.size() > 2, [&] { x[2] = 1; }); }).kernel.parameters.size(), 1U);
}

TEST(Lower, OnlyAKernelThatPrintsOrIsCheckedCarriesCodeForIt) {
  const auto hidden = [](const auto& body, ir::Checks checks) {
    return ir::lower(traced(body).ir, {.checks = checks}).kernel.parameters.size() - 1;
  };
  const auto adds = [](Val<u32> x) { (void)(x + 1); };
  EXPECT_EQ(hidden(adds, {}), 0U);
  EXPECT_EQ(hidden(adds, {.enabled = true}), 3U);
  EXPECT_EQ(hidden(adds, {.enabled = true, .warns = true}), 3U);
  EXPECT_EQ(hidden([](Val<u32> x) { (void)wrapping_add(x, 1); }, {.enabled = true, .warns = true}), 0U);
  EXPECT_EQ(hidden([](Val<u32> x) { (void)((x & 255) + 1); }, {.enabled = true}), 0U);
  EXPECT_EQ(hidden([](Val<u32> x) { print("{}", x); }, {}), 3U);
  EXPECT_EQ(hidden([](Val<u32> x) { print("{}", x + 1); }, {.enabled = true}), 6U);
}

TEST(Lower, DropsChecksThatRangesProve) {
  EXPECT_TRUE(is_proved([](Val<u32> any, Val<i32> with_sign) {
    const Shared<u32> tile(256);
    tile[local_id()] = tile[any & 255] + tile[any % 256] + tile[min(any, 255)] + tile[any >> 24];
    for_(0, 16, [&](Val<i32> k) { tile[k * 16 + 15] = 0; });
    if_(local_id() < 128, [&] { tile[local_id()] += tile[local_id() + 128]; });
    if_((with_sign >= 0) & (with_sign < 256), [&] { tile[with_sign] = 0; });
    tile.store_wide((any & 63) * 4, tile.load_wide<4>(252));
  }));
}

TEST(Lower, DropsChecksThatConditionsOnTheSizeProve) {
  EXPECT_TRUE(is_proved([](Span<u32> x, Span<const u32> y) {
    const Val<u32> i = global_id();
    for_(0, min(x.size(), y.size()), [&](Val<u32> k) { x[k] = y[k]; });
    Var<u64> next(0);
    while_([&] { return next < x.size<u64>(); }, [&] { next += cast<u64>(x[next]); });
    if_(i >= x.size(), [] { return_(); });
    x[i] = y.load_or(i, 0);
  }));
}

TEST(Lower, KeepsChecksThatCanFailByOne) {
  EXPECT_FALSE(is_proved([] { Shared<u32>(255)[local_id()] = 0; }));
  EXPECT_FALSE(is_proved([](Val<i32> i) { Local<u32>(8)[i % 8] = 0; }));
  EXPECT_FALSE(is_proved([](Val<i32> i) { if_(i < 8, [&] { Local<u32>(8)[i] = 0; }); }));
  EXPECT_FALSE(is_proved([] { if_(local_id() < 8, [] { Shared<u32>(8)[local_id() - 1] = 0; }); }));
  EXPECT_FALSE(is_proved([](Span<u32> x, Val<u32> i) { if_(i <= x.size(), [&] { x[i] = 0; }); }));
  EXPECT_FALSE(is_proved([](Span<u32> x, Val<u32> i) { x[i % x.size()] = 0; }));
  EXPECT_FALSE(is_proved([](Span<u32> x, Val<u64> i) { if_(cast<u32>(i) < x.size(), [&] { x[i] = 0; }); }));
}

TEST(Lower, AnInnerLoopHasNoBranchAndACopyWithoutTheChecksOnItsCounter) {
  EXPECT_EQ(guards_in_loops(lowered(gather).kernel), (std::vector<u32>{1, 2}));
  const ir::Lowered rows = lowered([](Span<const f32> x, Span<f32> out, Val<u32> width) {
    Var<f32> sum(0);
    for_(0, width, [&](Val<u32> column) { sum += x[global_id() * width + column]; });
    out[global_id()] = sum;
  });
  EXPECT_EQ(guards_in_loops(rows.kernel), (std::vector<u32>{0, 1}));
}

TEST(Lower, AShortLoopWithABarrierTakesNoVote) {
  const auto votes = [](u32 turns) {
    const ir::Lowered result = lowered([&](Span<u32> x) {
      for_(0, constant(turns), [&](Val<u32> i) {
        x[i + local_id()] = 0;
        barrier();
      });
    });
    return ir::contains(result.kernel.body, [](const Instruction& inner) { return inner.op == Op::group_any; });
  };
  EXPECT_FALSE(votes(100));
  EXPECT_TRUE(votes(100'000));
}

}  // namespace
}  // namespace reprise::test
