#include <optional>
#include <set>
#include <stdexcept>
#include <thread>

#include "lang/tracing_test.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;

using testing::AllOf;

/// Notes the line that it is called on, to be looked for in a message.
class Mark {
 public:
  void operator()(u32 line = __builtin_LINE()) { line_ = line; }
  [[nodiscard]] auto is_named() const { return HasSubstr("tracing_test.cpp:" + std::to_string(line_)); }

 private:
  u32 line_ = 0;
};

TEST(Tracing, AValueOutsideItsBranchNamesWhereItWasMadeAndUsed) {
  Mark made;
  Mark used;
  const std::string error = error_of([&](Span<u32> x) {
    std::optional<Val<u32>> escaped;
    if_(x[0] > 0, [&] { made(), escaped.emplace(x[1].load()); });
    used(), x[2] = *escaped;
  });
  EXPECT_THAT(error,
              AllOf(HasSubstr("kernel \"k\""), HasSubstr("outside its branch"), made.is_named(), used.is_named()));
}

TEST(Tracing, NeitherACounterNorAVariableOutlivesItsLoop) {
  const auto counter = [](Span<u32> x) {
    std::optional<Val<u32>> escaped;
    for_(0, 4, [&](Val<u32> i) { escaped.emplace(i); });
    x[*escaped] = 0;
  };
  const auto variable = [](Span<u32> x) {
    std::optional<Var<u32>> escaped;
    for_(0, 4, [&] { escaped.emplace(); });
    x[0] = *escaped;
  };
  EXPECT_THAT(error_of(counter), HasSubstr("outside its branch or loop"));
  EXPECT_THAT(error_of(variable), HasSubstr("outside its branch or loop"));
}

TEST(Tracing, AValueOrSpanOfAnotherKernelIsAnError) {
  std::optional<Val<u32>> value;
  std::optional<Span<u32>> span;
  EXPECT_EQ(error_of([&](Span<u32> x) { value.emplace(global_id()), span.emplace(x); }), "");
  Mark used;
  const std::string error = error_of([&](Span<u32> x) { used(), x[0] = *value; });
  EXPECT_THAT(error, AllOf(HasSubstr("outside its kernel"), used.is_named()));
  EXPECT_THAT(error_of([&](Span<u32>) { (*span)[0] = 1; }), HasSubstr("outside its kernel"));
}

TEST(Tracing, TheLanguageOutsideAnyKernelIsInvalidState) {
  Mark used;
  try {
    used(), barrier();
    FAIL();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_state);
    EXPECT_THAT(error.what(), used.is_named());
  }
}

TEST(Tracing, AnEmptyBranchPointsToReturn) {
  Mark branch;
  const std::string error = error_of([&](Span<u32> x) { branch(), if_(x[0] > 0, [] { return; }); });
  EXPECT_THAT(error, AllOf(HasSubstr("empty branch"), HasSubstr("rp::return_()"), branch.is_named()));
  EXPECT_THAT(error_of([](Span<u32> x) { if_(x[0] > 0, [] { return_(); }, [] {}); }), HasSubstr("empty branch"));
}

TEST(Tracing, AJumpNeedsALoop) {
  Mark jump;
  const std::string error = error_of([&](Span<u32>) { unroll(2, [&] { jump(), break_(); }); });
  EXPECT_THAT(error, AllOf(HasSubstr("break is not in the body of a loop"), jump.is_named()));
  EXPECT_THAT(error_of([](Span<u32>) { continue_(); }), HasSubstr("not in the body of a loop"));
}

TEST(Tracing, SwappingVariablesByMovesIsAnErrorAndNotAWrongAnswer) {
  const auto swaps = [](Span<u32>) {
    Var<u32> a(1);
    Var<u32> b(2);
    std::swap(a, b);
  };
  EXPECT_THAT(error_of(swaps), HasSubstr("after it was moved from"));
}

TEST(Tracing, BadHostArgumentsNameWhatWasExpected) {
  EXPECT_THAT(error_of([](Span<u32>) { global_id(3); }), HasSubstr("expected axis 0, 1 or 2, received 3"));
  EXPECT_THAT(error_of([](Span<u32>) { Var<Vec<f32, 3>>()[3] = 0; }), HasSubstr("under 3, received 3"));
  EXPECT_THAT(error_of([](Span<u32> x) { x.load_wide<2>(0)[-1]; }), HasSubstr("under 2, received -1"));
  EXPECT_THAT(error_of([](Span<u32>) { const Shared<u8> none(0); }), HasSubstr("elements, received 0"));
  EXPECT_THAT(error_of([](Span<u32>) { const Shared<u8> huge(u64{1} << 32U); }), HasSubstr("received 4294967296"));
  EXPECT_THAT(error_of([](Span<u32>) { const Local<u32> huge(1 << 20); }), HasSubstr("bytes of Local arrays"));
  EXPECT_THAT(error_of([](Span<u32>) { constant<u8>(256); }), HasSubstr("256"));
  EXPECT_THAT(error_of([](Span<u32>) { subgroup_reduce(Val<f32>(1), Combine::bit_or); }),
              HasSubstr("cannot combine f32"));
  EXPECT_THAT(error_of([](Span<u32>) { atomic_add(Local<u32>(1)[0], 1); }), HasSubstr("not of a Local one"));
  EXPECT_THAT(error_of([](Span<u32>) { atomic_add(Var<Vec<u32, 2>>()[0], 1); }), HasSubstr("not a part of a Var"));
  for (const GroupSize size : {GroupSize{0}, GroupSize{1025}, GroupSize{64, 32}, GroupSize{1U << 31U, 1U << 31U, 4}}) {
    EXPECT_THAT(error_of([](Span<u32>) {}, {.group_size = size}), HasSubstr("group size of 1 to 1024"));
  }
}

void nest(u32 depth) {
  if (depth != 0) for_(0, 2, [&] { nest(depth - 1); });
}

TEST(Tracing, NestingHasAStatedLimit) {
  EXPECT_EQ(error_of([](Span<u32>) { nest(256); }), "");
  EXPECT_THAT(error_of([](Span<u32>) { nest(~0U); }), HasSubstr("nested more than 256 deep"));
}

TEST(Tracing, WhateverTheLambdaThrowsIsKept) {
  EXPECT_THAT(error_of([](Span<u32>) { for_(0, 2, [] { throw std::runtime_error("no table"); }); }),
              HasSubstr("no table"));
  EXPECT_THAT(error_of([](Span<u32>) { throw 1; }), HasSubstr("no std::exception"));
}

TEST(Tracing, CatchingATracingErrorDoesNotHideIt) {
  EXPECT_THAT(error_of([](Span<u32>) { EXPECT_THROW(global_id(7), Error); }), HasSubstr("received 7"));
}

TEST(Tracing, AKernelWithAnErrorKeepsItsDeclarationAndWritesItsOutputs) {
  const Kernel kernel{"broken", [](Span<const f32>, Span<f32>, Val<u8>) { break_(); }, {.group_size = {8, 2}}};
  EXPECT_EQ(kernel.name(), "broken");
  EXPECT_EQ(kernel.options().group_size, (GroupSize{8, 2}));
  ASSERT_EQ(kernel.parameters().size(), 3);
  EXPECT_EQ(kernel.parameters()[2], (Parameter{Parameter::Kind::scalar, element_type_of<u8>()}));
  const auto& effects = state_of(kernel).effects.parameters;
  EXPECT_TRUE(!effects[0].writes && effects[1].writes && !effects[2].writes);
}

void count_up(Span<u32> x) {
  for_(0, x.size(), [&](Val<u32> i) { x[i] += i; });
}

TEST(Tracing, AKernelMayBeMadeInsideAnothersTrace) {
  const Kernel plain{"plain", count_up};
  const Kernel outer{"outer", [&](Span<u32> x) {
                       EXPECT_EQ(state_of(Kernel("inner", count_up)).hash, state_of(plain).hash);
                       EXPECT_THAT(error_of([&](Span<u32>) { x[0] = 1; }), HasSubstr("outside its kernel"));
                       count_up(x);
                     }};
  EXPECT_EQ(error_of(outer), "");
  EXPECT_EQ(state_of(outer).hash, state_of(plain).hash);
}

TEST(Tracing, ThreadsTraceAtOnce) {
  const ir::Hash expected = state_of(Kernel("alone", count_up)).hash;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int turn = 0; turn < 200; ++turn) EXPECT_EQ(state_of(Kernel("together", count_up)).hash, expected);
    });
  }
}

std::set<u32> lines_of(const AnyKernel& kernel, ir::Op op) {
  std::set<u32> lines;
  const ir::Kernel& traced = state_of(kernel).ir;
  ir::walk(traced.body, [&](const ir::Instruction& instruction) {
    EXPECT_EQ(traced.files.at(instruction.location.file), __FILE__) << ir::name_of(instruction.op);
    if (instruction.op == op) lines.insert(instruction.location.line);
  });
  return lines;
}

TEST(Tracing, EveryInstructionCarriesTheUsersLine) {
  constexpr u32 kFirst = __LINE__ + 2;
  const auto body = [](Span<f32> x, Val<u32> n) {
    Var<f32> sum(0);
    const Val<u32> i = 2 * n;
    sum -= x[i];
    x[0] = sqrt(sum);
    for_(0, n, [&] { sum = pow(2, sum); });
    if_(!(n == 0), [&] { atomic_max(x[1], subgroup_broadcast(sum)); });
    x.view(n, 2)(i, 1) = length(normalize(vec(sum, 1))) + select(n > 1, [&] { return sum.load(); }, 0);
    barrier();
  };
  const Kernel kernel{"lines", body};
  using ir::Op;
  using testing::Contains;
  u32 line = kFirst;
  for (const Op op : {Op::variable_store, Op::multiply, Op::subtract, Op::sqrt, Op::pow, Op::atomic_max, Op::check_axis,
                      Op::barrier}) {
    EXPECT_THAT(lines_of(kernel, op), Contains(line++)) << ir::name_of(op);
  }
}

TEST(Tracing, NothingIsFoldedAndOnlyIntendedWrappingIsMarked) {
  const Kernel kernel{"wraps", [](Span<i8> x) {
                        const Val<i8> half = 64;
                        x[0] = half + half;
                        x[1] = wrapping_add(half, half);
                      }};
  std::vector<bool> wraps;
  ir::walk(state_of(kernel).ir.body, [&](const ir::Instruction& instruction) {
    if (instruction.op == ir::Op::add) wraps.push_back(instruction.wraps);
  });
  EXPECT_THAT(wraps, testing::ElementsAre(false, true));
}

}  // namespace
}  // namespace reprise::test
