#include "backends/reference/checked_reference.hpp"

namespace reprise::test {
namespace {

using Unwritten = CheckedReference;

const Kernel set{"set", [](Span<u32> out) { out[global_id()] = 1; }};
constexpr int kTwiceLine = __LINE__ + 1;
const Kernel twice{"twice", [](Span<const u32> in, Span<u32> out) { out[global_id()] = in[global_id()] * 2; }};

struct Padded {
  u8 tag;
  u32 number;
};

TEST_F(Unwritten, AnElementThatAKernelSkippedIsFoundWhereItIsRead) {
  const Buffer<u32> x = stream.alloc<u32>(8);
  stream.launch(set, threads(5), x);
  stream.launch(twice, threads(5), x, zeros(8));
  stream.sync();
  stream.launch(twice, threads(8), x, zeros(8));
  EXPECT_TRUE(
      finds({"invocation 5 read element 5 of argument 0, which nothing has written, in kernel \"twice\" at "
             "unwritten_test.cpp:" +
             std::to_string(kTwiceLine)}));
}

TEST_F(Unwritten, TheHostCannotReadASkippedElement) {
  // The larger is read in chunks, and has its flags cleared by the page.
  for (const u32 count : {8U, 1'200'000U}) {
    stream.write(stream.alloc<u32>(count), std::vector<u32>(count));
    const Buffer<u32> x = stream.alloc<u32>(count);
    const u32 written = count / 2;
    stream.write(x.slice(0, written - 1), std::vector<u32>(written - 1));
    stream.launch(set, threads(1), x.slice(written - 1, count - written + 1));
    EXPECT_TRUE(
        fails_with(ErrorCode::not_computed, {"element " + std::to_string(written)}, [&] { (void)stream.read(x); }));
    EXPECT_TRUE(fails_with(ErrorCode::not_computed, {}, [&] { (void)stream.read_async(x).get(); }));
    EXPECT_TRUE(fails_with(ErrorCode::not_computed, {}, [&] { (void)stream.read_value(x, count - 1); }));
    EXPECT_EQ(stream.read(x.slice(0, written)).back(), 1);
  }
}

TEST_F(Unwritten, MemoryThatThePoolReusesIsUnwrittenAgain) {
  for (const Stream& last_owner : {stream, device.new_stream()}) {
    last_owner.launch(set, threads(8), last_owner.alloc<u32>(8));
    const Buffer<u32> x = stream.alloc<u32>(8);
    stream.launch(set, threads(7), x);
    stream.launch(twice, threads(8), x, zeros(8));
    EXPECT_TRUE(finds({"element 7"}));
  }
}

TEST_F(Unwritten, ATemporaryIsUnwrittenWhateverItsPlaceHeldBefore) {
  const auto step = record(device, [](Stream& s, Buffer<u32> out, Scalar<u32> count) {
    Buffer<u32> last = s.alloc<u32>(8);
    s.fill(last, 1);
    for (int stage = 0; stage < 4; ++stage) {
      const Buffer<u32> next = s.alloc<u32>(8);
      s.launch(twice, threads(stage == 3 ? count : Scalar<u32>(8)), last, next);
      last = next;
    }
    s.launch(twice, threads(8), last, out);
  });
  const Buffer<u32> out = zeros(8);
  stream.replay(step, out, 8);
  EXPECT_EQ(stream.read_value(out, 7), 32);
  stream.replay(step, out, 6);
  EXPECT_TRUE(finds({"element 6 of argument 0"}));
}

TEST_F(Unwritten, ATemporaryOfALoopIsUnwrittenAtEachTurnAndOneOutsideItIsNot) {
  const Kernel first_turn_only{"first_turn_only", [](Span<u32> turns, Span<u32> out) {
                                 if_(turns[0] == 0, [&] { out[0] = 1; });
                                 turns[0] += 1;
                               }};
  for (const bool is_inside : {false, true}) {
    const Buffer<u32> turns = zeros(1);
    const Buffer<u32> out = zeros(1);
    stream.replay(record(device, [&](Stream& s) {
      const Buffer<u32> outside = s.alloc<u32>(1);
      s.repeat(2, [&] {
        const Buffer<u32> scratch = is_inside ? s.alloc<u32>(1) : outside;
        s.launch(first_turn_only, threads(1), turns, scratch);
        s.launch(twice, threads(1), scratch, out);
      });
    }));
    EXPECT_EQ(static_cast<bool>(finds({"nothing has written"})), is_inside);
  }
}

TEST_F(Unwritten, ACopyIsNoFindingAndLeavesItsTargetUnwritten) {
  const Kernel move{"move",
                    [](Span<const u32> in, Span<u32> out) {
                      const Var<u32> held(in[global_id()]);
                      out[global_id()] = subgroup_shuffle(held.load(), subgroup_lane() ^ 1);
                    },
                    {.group_size = {8}}};
  const std::array x{stream.alloc<u32>(8), zeros(8), zeros(8), zeros(8)};
  stream.launch(set, threads(7), x[0]);
  stream.copy(x[0], x[1]);
  stream.replay(record(device, [&](Stream& s) { s.copy(x[1], x[2]); }));
  stream.launch(move, groups(1), x[2], x[3]);
  stream.sync();
  stream.launch(twice, threads(8), x[3], zeros(8));
  EXPECT_TRUE(finds({"element 6 "}));
}

TEST_F(Unwritten, PaddingIsNoFindingButAMemberIs) {
  const Kernel set_tag{"set_tag", [](Span<Padded> x) { x[0].get(&Padded::tag) = 3; }};
  const Kernel use{"use", [](Span<const Padded> in, Span<Padded> out, Span<u32> sum, Val<bool> wants_number) {
                     const Val<Padded> whole = in[0];
                     out[0] = whole.with(&Padded::number, 9);
                     sum[0] = cast<u32>(whole.get(&Padded::tag)) + select(wants_number, whole.get(&Padded::number), 0);
                   }};
  const Buffer<Padded> x = stream.alloc<Padded>(1);
  const Buffer<Padded> y = stream.alloc<Padded>(1);
  stream.launch(set_tag, threads(1), x);
  stream.launch(use, threads(1), x, y, zeros(1), false);
  EXPECT_EQ(stream.read_value(y).number, 9);
  stream.launch(use, threads(1), y, y, zeros(1), true);
  stream.sync();
  stream.launch(use, threads(1), x, y, zeros(1), true);
  EXPECT_TRUE(finds({"element 0 of argument 0"}));
}

TEST_F(Unwritten, SharedAndLocalArraysStartUnwrittenInEveryGroupAndInvocation) {
  const Kernel kernel{"arrays",
                      [](Span<f32> out, Val<u32> shared_writers, Val<u32> local_writers) {
                        const Shared<f32> tile(2);
                        const Local<f32> own(3);
                        if_(global_id() < shared_writers, [&] { tile[local_id()] = 1; });
                        if_(global_id() < local_writers, [&] { own[2] = 1; });
                        out[global_id()] = tile[local_id()] + own[2];
                      },
                      {.group_size = {2}}};
  const Buffer<f32> out = stream.alloc<f32>(4);
  stream.launch(kernel, groups(2), out, 4, 4);
  stream.sync();
  stream.launch(kernel, groups(2), out, 3, 4);
  EXPECT_TRUE(finds({"invocation 3 read element 1 of a shared array of f32"}));
  stream.launch(kernel, groups(2), out, 4, 1);
  EXPECT_TRUE(finds({"invocation 1 read element 2 of a local array of f32"}));
}

TEST_F(Unwritten, ABranchAnIndexAndAnAtomicAreUsesAndADiscardedValueIsNot) {
  const Kernel kernel{"uses", [](Span<u32> x, Span<u32> out, Val<u32> use) {
                        const Val<u32> unknown = x[1];
                        if_((use == 1) & (unknown > 5), [&] { out[0] = 1; });
                        if_(use == 2, [&] { out[unknown] = 1; });
                        if_(use == 3, [&] { atomic_add(out[0], unknown); });
                        if_(use == 4, [&] { atomic_add(x[1], 1); });
                      }};
  for (u32 use = 0; use <= 4; ++use) {
    stream.launch(kernel, threads(1), stream.alloc<u32>(2), zeros(1), use);
    EXPECT_EQ(static_cast<bool>(finds({"element 1 of argument 0, which nothing has written"})), use > 0) << use;
  }
}

}  // namespace
}  // namespace reprise::test
