#include "ir/verifier.hpp"

#include <random>

#include "ir/lower.hpp"
#include "ir/printer.hpp"
#include "lang/tracing_test.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;

using ir::Instruction;
using ir::Op;

struct Pair {
  u16 count;
  f32 weight;
};

// Has an instruction of each family.
ir::Kernel sample() {
  static const Kernel kernel{"sample", [](Span<const f32> x, Span<u32> out, Val<Pair> pair) {
                               const Shared<u32> tile(64);
                               Var<f32> sum = pair.get(&Pair::weight);
                               for_(0, x.size(), [&](Val<u32> i) {
                                 if_(i == 7, [] { continue_(); });
                                 sum += sqrt(x.view(8, 8)(i, local_id())) * x.load_wide<4>(i)[1];
                                 barrier();
                               });
                               while_([&] { return sum > 1; }, [&] { sum /= 2; });
                               atomic_or(tile[0], subgroup_reduce(bit_cast<u32>(sum)));
                               print("{} {:.2f}", pair.get(&Pair::count), vec(sum, 1));
                               assert_(sum < 2, "{}", sum);
                               out[global_id()] = select(sum < 0, cast<u32>(sum), 0);
                             }};
  return state_of(kernel).ir;
}

std::string verdict_on(const ir::Kernel& kernel) { return error_of(detail::make_kernel(kernel)); }

std::string verdict_after(detail::FunctionRef<void(ir::Kernel&)> damage) {
  ir::Kernel kernel = sample();
  damage(kernel);
  return verdict_on(kernel);
}

/// Damages each instruction that is an `op`.
std::string verdict_after(Op op, detail::FunctionRef<void(Instruction&)> damage) {
  return verdict_after([&](ir::Kernel& kernel) {
    ir::walk(kernel.body, [&](Instruction& instruction) {
      if (instruction.op == op) damage(instruction);
    });
  });
}

TEST(Verifier, AcceptsATracedKernelAndWhatItIsLoweredTo) {
  ASSERT_FALSE(sample().body.empty());
  for (const bool optimise : {false, true}) {
    EXPECT_EQ(verdict_on(ir::lower(sample(), {.optimise = optimise, .detect_cut_loops = optimise}).kernel), "");
  }
}

TEST(Verifier, AcceptsWhatCheckedModeAdds) {
  for (const bool warns : {false, true}) {
    EXPECT_EQ(verdict_on(ir::lower(sample(), {.checks = {true, warns, true}}).kernel), "");
  }
}

TEST(Verifier, RefusesAMessageThatDoesNotMatchItsFormat) {
  EXPECT_THAT(verdict_after(Op::print, [](Instruction& print) { print.target = 9; }), HasSubstr("names no format"));
  EXPECT_THAT(verdict_after(Op::assert_, [](Instruction& check) { check.target = 0; }), HasSubstr("does not match"));
  EXPECT_THAT(verdict_after([](ir::Kernel& kernel) { kernel.formats[0].text = "{"; }), HasSubstr("unmatched"));
  EXPECT_THAT(verdict_after([](ir::Kernel& kernel) { kernel.formats[0].arguments[0] = element_type_of<Pair>(); }),
              HasSubstr("malformed message"));
}

TEST(Verifier, RefusesMessagesThatWouldFloodTheHost) {
  EXPECT_THAT(verdict_after([](ir::Kernel& kernel) {
                kernel.formats[0].text = "{0}";
                for (int field = 0; field < 17; ++field) kernel.formats[0].text += "{1:2000}";
              }),
              HasSubstr("a message of at most 65536 bytes"));
  EXPECT_THAT(verdict_after([](ir::Kernel& kernel) { kernel.formats.resize(ir::kMaxFormats + 1); }),
              HasSubstr("at most 65536 messages"));
}

TEST(Verifier, EachOpHasItsOwnName) {
  for (u32 op = 0; op < ir::kOpCount; ++op) EXPECT_EQ(ir::op_named(name_of(static_cast<Op>(op))), static_cast<Op>(op));
  EXPECT_EQ(name_of(Op::fmod), "fmod");
  EXPECT_EQ(ir::op_named("fmodf"), std::nullopt);
}

TEST(Verifier, RefusesWrongOperandsAndResults) {
  EXPECT_THAT(verdict_after(Op::add, [](Instruction& i) { i.operands.pop_back(); }), HasSubstr("number of operands"));
  EXPECT_THAT(verdict_after(Op::sqrt, [](Instruction& i) { i.operands[0] = i.result; }), HasSubstr("not visible"));
  EXPECT_THAT(verdict_after(Op::sqrt, [](Instruction& i) { i.result = i.operands[0]; }), HasSubstr("existing value"));
  EXPECT_THAT(verdict_after(Op::sqrt, [](Instruction& i) { i.op = Op::popcount; }), HasSubstr("the type f32"));
  EXPECT_THAT(verdict_after(Op::sqrt, [](Instruction& i) { i.type = ScalarType::f64; }), HasSubstr("wrong type"));
  EXPECT_THAT(verdict_after(Op::sqrt, [](Instruction& i) { i.op = Op{250}; }), HasSubstr("is no operation"));
  EXPECT_THAT(verdict_after(Op::constant, [](Instruction& i) { i.immediate = ~u64{0}; }), HasSubstr("more bits"));
  EXPECT_THAT(verdict_after(Op::subgroup_reduce, [](Instruction& i) { i.immediate += 256; }), HasSubstr("combine"));
}

TEST(Verifier, RefusesAccessesThatBoundsChecksWouldNotCover) {
  EXPECT_THAT(verdict_after(Op::store, [](Instruction& i) { i.target = 0; }), HasSubstr("writes a const buffer"));
  EXPECT_THAT(verdict_after(Op::store, [](Instruction& i) { i.target = 9; }), HasSubstr("names no array"));
  EXPECT_THAT(verdict_after(Op::store, [](Instruction& i) { i.offset_bytes = 4; }), HasSubstr("outside its element"));
  EXPECT_THAT(verdict_after(Op::load, [](Instruction& i) { i.offset_bytes = 2; }), HasSubstr("misaligned"));
  EXPECT_THAT(verdict_after(Op::load, [](Instruction& i) { i.lanes = 8; }), HasSubstr("over 16 bytes"));
  EXPECT_THAT(verdict_after(Op::argument, [](Instruction& i) { i.offset_bytes = 8; }),
              HasSubstr("outside its parameter"));
  EXPECT_THAT(verdict_after(Op::argument, [](Instruction& i) { i.target = 0; }), HasSubstr("no scalar parameter"));
}

TEST(Verifier, RefusesMalformedControlFlow) {
  EXPECT_THAT(verdict_after(Op::if_, [](Instruction& i) { i.blocks.pop_back(); }), HasSubstr("number of blocks"));
  EXPECT_THAT(verdict_after(Op::barrier, [](Instruction& i) { i.op = Op::return_; }), "");
  EXPECT_THAT(verdict_after(Op::if_, [](Instruction& i) { i.blocks[0].push_back({.op = Op::fence}); }),
              HasSubstr("must end its block"));
  for (const Op jump : {Op::break_, Op::continue_, Op::return_}) {
    EXPECT_THAT(verdict_after(Op::loop, [&](Instruction& i) { i.blocks[1].push_back({.op = jump}); }),
                HasSubstr("loop"));
  }
  const auto bury = [](ir::Kernel& kernel) {
    for (u32 depth = 0; depth < ir::kMaxNesting; ++depth) {
      Instruction loop{.op = Op::loop, .blocks = {{}, {}}};
      loop.blocks[0].swap(kernel.body);
      kernel.body.push_back(std::move(loop));
    }
  };
  EXPECT_THAT(verdict_after(bury), HasSubstr("nested more than 256 deep"));
}

TEST(Verifier, RefusesMalformedDeclarations) {
  EXPECT_THAT(verdict_after([](ir::Kernel& k) { k.memories[1].element.size_bytes = 0; }), HasSubstr("malformed array"));
  EXPECT_THAT(verdict_after([](ir::Kernel& k) { k.memories[1].element = element_type_of<u64>(); }),
              HasSubstr("matches no parameter"));
  EXPECT_THAT(verdict_after([](ir::Kernel& k) { k.memories.push_back(k.memories[0]); }),
              HasSubstr("one array for each"));
  EXPECT_THAT(verdict_after([](ir::Kernel& k) { k.parameters.resize(1025); }), HasSubstr("at most 1024 parameters"));
  EXPECT_THAT(verdict_after([](ir::Kernel& k) { k.parameters[2].type.size_bytes = 1U << 17U; }),
              HasSubstr("bytes of arguments"));
  EXPECT_THAT(verdict_after([](ir::Kernel& k) { k.files.clear(); }), HasSubstr("unknown file"));
}

TEST(Verifier, LoweringKeepsAReturnInALoopUniformForALaterBarrier) {
  const Kernel kernel{"leaves", [](Span<u32> x, Val<u32> last) {
                        for_(0, 100, [&](Val<u32> i) {
                          if_(i == last, [] { return_(); });
                          x[local_id() + i] = i;
                        });
                        barrier();
                      }};
  ASSERT_EQ(verdict_on(state_of(kernel).ir), "");
  EXPECT_EQ(verdict_on(ir::lower(state_of(kernel).ir, {}).kernel), "");
}

TEST(Verifier, WhateverItAcceptsOfDamagedKernelsLowersToSomethingThatItAccepts) {
  std::mt19937 random(2024);
  u32 accepted = 0;
  constexpr u32 kTrials = 3000;
  for (u32 trial = 0; trial < kTrials; ++trial) {
    ir::Kernel kernel = sample();
    std::vector<Instruction*> all;
    ir::walk(kernel.body, [&](Instruction& instruction) { all.push_back(&instruction); });
    Instruction& victim = *all[random() % all.size()];
    const auto number = static_cast<u32>(random() % 8 == 0 ? random() : random() % (random() % 2 == 0 ? 16 : 128));
    switch (random() % 9) {
      case 0: victim.op = static_cast<Op>(number); break;
      case 1: victim.type = static_cast<ScalarType>(number); break;
      case 2: victim.lanes = static_cast<u8>(number); break;
      case 3: victim.result = number; break;
      case 4: victim.target = number; break;
      case 5: victim.offset_bytes = number; break;
      case 6: victim.guard = number; break;
      case 7: victim.immediate = number; break;
      default: (victim.operands.empty() ? victim.operands.emplace_back() : victim.operands.back()) = number;
    }
    if (!verdict_on(kernel).empty()) continue;
    ++accepted;
    ASSERT_EQ(verdict_on(ir::lower(kernel, {}).kernel), "") << ir::print(kernel);
  }
  EXPECT_TRUE(accepted > 0 && accepted < kTrials / 2) << accepted;
}

}  // namespace
}  // namespace reprise::test
