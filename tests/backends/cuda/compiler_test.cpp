// Generated code through the real NVRTC, which needs no card.

#include <gmock/gmock.h>

#include <bit>

#include "backends/cuda/kernel_source.hpp"
#include "backends/cuda/service_kernels.hpp"
#include "ir/builder.hpp"
#include "ir/tiles.hpp"
#include "support/device_test.hpp"
#include "support/scratch_folder.hpp"

namespace reprise::cuda {
namespace {

using detail::Use;
using ir::Op;
using ir::ValueId;
using test::fails_with;
using testing::HasSubstr;
using testing::Not;

constexpr int kNewestDriver = 99000;
/// Newer than any compiler knows, so what comes back is PTX, which a test can read.
constexpr Architecture kFutureCard = 9990;

/// A kernel with a buffer to read (memory 0), a buffer to write (1) and a shared array (2).
class Sample {
 public:
  explicit Sample(ScalarType scalar, KernelOptions options = {}) : type(scalar) {
    kernel.name = "sample";
    kernel.options = options;
    for (u32 buffer = 0; buffer < 2; ++buffer) {
      kernel.parameters.push_back(
          {buffer == 0 ? Parameter::Kind::const_buffer : Parameter::Kind::buffer, ir::element_type(type)});
      kernel.memories.push_back({ir::Space::buffer, ir::element_type(type), buffer});
    }
    kernel.memories.push_back({ir::Space::shared, ir::element_type(type), 0, 64});
    id = build.emit(Op::global_id, ScalarType::u32, {});
    a = access(Op::load, 0, {id});
    b = access(Op::load, 0, {build.constant(ScalarType::u32, 0)});
  }

  ValueId access(Op op, u32 memory, std::vector<ValueId> operands, u8 lanes = 1, ValueId guard = ir::kNoValue) {
    return build.define(
        {.op = op, .type = type, .lanes = lanes, .target = memory, .guard = guard, .operands = std::move(operands)});
  }
  /// Stores `value` where nothing else is, so that the compiler must keep it.
  void keep(ValueId value) {
    build.statement({.op = Op::store,
                     .type = build.type_of(value),
                     .target = 1,
                     .offset_bytes = 8 * kept_++,
                     .operands = {id, value}});
  }
  void keep_each(Op first, Op last, std::initializer_list<ValueId> operands, std::optional<ScalarType> result = {}) {
    for (Op op = first; op <= last; op = static_cast<Op>(static_cast<u8>(op) + 1)) {
      keep(build.emit(op, result.value_or(type), operands));
    }
  }
  void copy_wide(u8 lanes, ValueId guard = ir::kNoValue) {
    const ValueId first = access(Op::load, 0, {id}, lanes, guard);
    std::vector<ValueId> operands{id};
    for (u32 lane = lanes; lane-- > 0;) operands.push_back(first + lane);
    build.statement({.op = Op::store, .type = type, .lanes = lanes, .target = 1, .guard = guard, .operands = operands});
  }

  ScalarType type;
  ir::Kernel kernel;
  ir::Builder build{kernel, kernel.body};
  ValueId id, a, b;

 private:
  u32 kept_ = 2;
};

std::vector<ScalarType> all_types() {
  std::vector<ScalarType> types;
  types.reserve(static_cast<u8>(ScalarType::structure));
  for (u8 type = 0; type < static_cast<u8>(ScalarType::structure); ++type)
    types.push_back(static_cast<ScalarType>(type));
  return types;
}

void add_arithmetic(Sample& s) {
  const bool is_bool = s.type == ScalarType::boolean;
  if (!is_bool) {
    s.keep_each(Op::add, Op::multiply, {s.a, s.b});
    s.keep_each(Op::divide, ir::is_float(s.type) ? Op::divide : Op::multiply_high, {s.a, s.b});
    s.keep_each(Op::min, Op::max, {s.a, s.b});
    for (const Op op : {Op::negate, Op::abs}) s.keep(s.build.unary(op, s.a));
  }
  if (!ir::is_float(s.type)) {
    s.keep_each(Op::bit_and, Op::bit_xor, {s.a, s.b});
    s.keep(s.build.unary(Op::bit_not, s.a));
  }
  if (ir::is_integer(s.type)) {
    s.keep_each(Op::shift_left, Op::shift_right, {s.a, s.b});
    s.keep_each(Op::popcount, Op::reverse_bits, {s.a});
  }
  s.keep_each(Op::equal, Op::less_equal, {s.a, s.b}, ScalarType::boolean);
  for (const ScalarType to : all_types()) {
    s.keep(s.build.cast(to, s.a));
    if (!is_bool && to != ScalarType::boolean && ir::size_bytes(to) == ir::size_bytes(s.type)) {
      s.keep(s.build.bitcast(to, s.a));
    }
  }
  const u64 top_bit = u64{1} << (is_bool ? 0 : ir::size_bits(s.type) - 1);
  for (const u64 bits : {u64{0}, u64{1}, top_bit, top_bit - 1, top_bit | (top_bit - 1)})
    s.keep(s.build.constant(s.type, bits));
}

void add_memory_and_groups(Sample& s) {
  const ValueId guard = s.build.compare(Op::not_equal, s.a, s.b);
  for (u8 lanes = 2; lanes * ir::size_bytes(s.type) <= 16; lanes *= 2) s.copy_wide(lanes, guard);
  const bool has_atomics = ir::size_bytes(s.type) >= 4;
  for (u32 memory = 1; has_atomics && memory <= 2; ++memory) {
    std::vector<Op> ops{Op::atomic_add, Op::atomic_min, Op::atomic_max, Op::atomic_exchange};
    if (ir::is_integer(s.type)) ops.insert(ops.end(), {Op::atomic_and, Op::atomic_or, Op::atomic_xor});
    for (const Op op : ops) s.keep(s.access(op, memory, {s.id, s.a}, 1, guard));
    s.keep(s.access(Op::atomic_compare_exchange, memory, {s.id, s.a, s.b}));
    s.keep(s.access(Op::atomic_load, memory, {s.id}, 1, guard));
  }
  for (const Op op : {Op::subgroup_reduce, Op::subgroup_exclusive_scan}) {
    if (s.type != ScalarType::boolean) s.keep(s.build.emit(op, s.type, {s.a}, static_cast<u64>(Op::min)));
    s.keep(s.build.emit(op, s.type, {s.a}, static_cast<u64>(ir::is_float(s.type) ? Op::add : Op::bit_and)));
  }
  s.keep(s.build.emit(Op::subgroup_shuffle, s.type, {s.a, s.id}));
  s.keep(s.build.emit(Op::subgroup_ballot, ScalarType::u64, {guard}));
  s.keep(s.build.emit(Op::group_any, ScalarType::boolean, {guard}));
}

void add_control_flow(Sample& s) {
  const auto jump_if = [&](ValueId value, Op jump) {
    s.build.if_(s.build.compare(Op::equal, value, s.b), [&] { s.build.statement({.op = jump}); });
  };
  s.build.loop(
      [&] {
        jump_if(s.access(Op::load, 1, {s.id}), Op::continue_);
        jump_if(s.access(Op::load, 2, {s.id}), Op::break_);
      },
      [&] { s.keep(s.a); });
  if (!ir::is_integer(s.type)) return;
  for (const ValueId step : {s.build.constant(s.type, 1), s.build.constant(s.type, ~u64{2}), s.a}) {
    const ValueId counter = s.build.emit(Op::for_, s.type, {s.a, s.b, step});
    ir::Block body = s.build.nested([&] {
      s.keep(counter);
      jump_if(s.access(Op::load, 2, {s.id}), Op::return_);
    });
    s.kernel.body.back().blocks.push_back(std::move(body));
  }
}

class Compiler : public testing::Test {
 protected:
  void SetUp() override {
    try {
      for_card(90);
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static Nvrtc for_card(Architecture card) { return Nvrtc::find(Nvrtc::candidates(), kNewestDriver, card); }
  static std::string compile(const ir::Kernel& kernel, detail::Variant variant = {}, Architecture card = kFutureCard) {
    const Nvrtc nvrtc = for_card(card);
    const std::vector<std::byte> image = nvrtc.compile(generate(kernel, variant, nvrtc.target()).source);
    return {reinterpret_cast<const char*>(image.data()), image.size()};
  }
};

TEST_F(Compiler, EveryOperationOnEveryTypeBecomesACubin) {
  for (const ScalarType type : all_types()) {
    SCOPED_TRACE(ir::name_of(type));
    // The first has no special instructions, and here a partial subgroup.
    for (const Architecture card : {75, 90}) {
      Sample sample(type, {.group_size = card == 75 ? GroupSize{5, 3, 3} : GroupSize{}});
      add_arithmetic(sample);
      add_memory_and_groups(sample);
      add_control_flow(sample);
      EXPECT_THAT(compile(sample.kernel, {}, card), testing::StartsWith("\177ELF"));
    }
  }
}

TEST_F(Compiler, TheChecksAndWarningsOfCheckedModeBecomeACubin) {
  for (const ScalarType type : {ScalarType::i8, ScalarType::u64, ScalarType::f16}) {
    for (const bool warns : {false, true}) {
      Sample sample(type);
      add_arithmetic(sample);
      const ir::Lowered lowered = ir::lower(sample.kernel, {.checks = {true, warns, true}});
      EXPECT_THAT(compile(lowered.kernel, {warns ? Use::replayed : Use::eager}, 90), testing::StartsWith("\177ELF"));
    }
  }
}

TEST_F(Compiler, EveryMathFunctionIsKnownToIt) {
  for (const ScalarType type : {ScalarType::f32, ScalarType::f64}) {
    Sample sample(type);
    sample.keep_each(Op::floor, Op::rint, {sample.a});
    sample.keep_each(Op::copysign, Op::copysign, {sample.a, sample.b});
    sample.keep_each(Op::fma, Op::fma, {sample.a, sample.b, sample.a});
    sample.keep_each(Op::sqrt, Op::tgamma, {sample.a});
    sample.keep_each(Op::pow, Op::fmod, {sample.a, sample.b});
    EXPECT_THAT(compile(sample.kernel), Not(HasSubstr(".extern .func")));
  }
}

TEST_F(Compiler, EveryVariantAndTheServiceKernelsCompileForEachGeneration) {
  Sample sample(ScalarType::f32);
  sample.keep(sample.a);
  for (const Architecture card : {75, 86, 90, 120}) {
    EXPECT_THAT(compile(sample.kernel, {Use::replayed, true}, card), HasSubstr("sample_kernel"));
    EXPECT_THAT(compile(sample.kernel, {Use::loop_control}, card), HasSubstr("cudaGraphSetConditional"));
    const std::vector<std::byte> image = for_card(card).compile(ServiceKernels::source());
    const std::string text(reinterpret_cast<const char*>(image.data()), image.size());
    for (const char* entry : ServiceKernels::kEntries) EXPECT_NE(text.find(entry), std::string::npos) << entry;
  }
}

TEST_F(Compiler, CodeCarriesTheUsersLinesWhateverTheFileIsCalled) {
  Sample sample(ScalarType::f32);
  sample.kernel.files = {"/src/a \"b\"\\\n#error \xff.cpp"};
  sample.build.set_location({0, 4100});
  const ValueId product = sample.build.binary(Op::multiply, sample.a, sample.b);
  sample.build.set_location({0, 4200});
  sample.build.if_(sample.build.compare(Op::less, sample.a, sample.b), [&] { sample.keep(product); });
  for (const Use use : {Use::eager, Use::replayed}) {
    EXPECT_THAT(compile(sample.kernel, {use}),
                testing::AllOf(HasSubstr(" 4100 "), HasSubstr(" 4200 "), Not(HasSubstr(" 4201 ")),
                               HasSubstr("\"/src/a _b___#error _.cpp\"")));
    EXPECT_THAT(compile(sample.kernel, {use}, 90), HasSubstr("a _b___#error _.cpp"));
  }
}

TEST_F(Compiler, WhatIsFusedDoesNotDependOnWhereTheCompilerPutsAProduct) {
  for (const ScalarType type : {ScalarType::f32, ScalarType::f64}) {
    Sample sample(type);
    ir::Builder& build = sample.build;
    const ValueId product = build.binary(Op::multiply, sample.a, sample.b);
    build.statement({.op = Op::barrier});
    build.if_(build.compare(Op::less, sample.a, sample.b),
              [&] { sample.keep(build.binary(Op::add, product, sample.a)); });
    const ValueId shared = build.binary(Op::multiply, sample.b, sample.b);
    sample.keep(shared);
    sample.keep(build.binary(Op::subtract, shared, sample.a));
    const std::string ptx = compile(sample.kernel);
    const std::string suffix = type == ScalarType::f32 ? ".rn.f32" : ".rn.f64";
    EXPECT_THAT(ptx, testing::AllOf(HasSubstr("fma" + suffix), HasSubstr("mul" + suffix), HasSubstr("sub" + suffix)));
  }
}

TEST_F(Compiler, OnlyStrictMathKeepsAMultiplyAndAnAddApartAndNoneApproximates) {
  for (const Math math : {Math::standard, Math::strict}) {
    Sample sample(ScalarType::f32, {.math = math});
    sample.keep(sample.build.binary(Op::add, sample.build.binary(Op::multiply, sample.a, sample.b), sample.a));
    sample.keep(sample.build.binary(Op::divide, sample.a, sample.b));
    const std::string ptx = compile(sample.kernel);
    EXPECT_THAT(ptx, HasSubstr(math == Math::strict ? "mul.rn.f32" : "fma.rn.f32"));
    EXPECT_THAT(ptx, HasSubstr("div.rn.f32"));
    EXPECT_THAT(ptx, Not(HasSubstr(".ftz")));
  }
}

TEST_F(Compiler, AFloatMinimumOrMaximumIsTheInstructionThatKeepsNan) {
  for (const Op op : {Op::min, Op::max}) {
    Sample sample(ScalarType::f32);
    sample.keep(sample.build.binary(op, sample.a, sample.b));
    const std::string ptx = compile(sample.kernel);
    EXPECT_EQ(ptx.find("min.NaN.f32") != std::string::npos, op == Op::min);
    EXPECT_EQ(ptx.find("max.NaN.f32") != std::string::npos, op == Op::max);
  }
}

TEST_F(Compiler, AWideAccessIsOneInstructionWhateverItsLanes) {
  for (const ScalarType type : {ScalarType::u8, ScalarType::f16, ScalarType::f32, ScalarType::f64}) {
    Sample sample(type);
    sample.copy_wide(static_cast<u8>(16 / ir::size_bytes(type)));
    const std::string ptx = compile(sample.kernel);
    EXPECT_THAT(ptx, testing::ContainsRegex("ld.global.(v4..32|v2..64)")) << ir::name_of(type);
    EXPECT_THAT(ptx, testing::ContainsRegex("st.global.(v4..32|v2..64)")) << ir::name_of(type);
  }
}

TEST_F(Compiler, OnlyDisjointReadOnlyBuffersAreLoadedNonCoherentlyAndOnlyAfterTheWait) {
  Sample sample(ScalarType::f32);
  sample.keep(sample.b);
  EXPECT_THAT(compile(sample.kernel), Not(HasSubstr("ld.global.nc")));
  const std::string ptx = compile(sample.kernel, {Use::replayed, true});
  ASSERT_THAT(ptx, HasSubstr("ld.global.nc"));
  EXPECT_LT(ptx.rfind("griddepcontrol.wait"), ptx.find("ld.global.nc"));

  sample.build.statement({.op = Op::store, .type = ScalarType::f32, .target = 0, .operands = {sample.id, sample.b}});
  EXPECT_THAT(compile(sample.kernel, {Use::eager, true}), Not(HasSubstr("ld.global.nc")));
}

TEST_F(Compiler, EagerLoadsAndHintsOfAReplayGoAheadOfItsLastWait) {
  ir::Kernel kernel = Sample(ScalarType::f32).kernel;
  kernel.body.clear();
  ir::Builder build(kernel, kernel.body);
  const ValueId id = build.emit(Op::global_id, ScalarType::u32, {});
  const auto load = [&](u32 memory, u8 lanes) {
    return build.define({.op = Op::load,
                         .type = ScalarType::f32,
                         .lanes = lanes,
                         .target = memory,
                         .immediate = ir::kIsEager,
                         .operands = {id}});
  };
  const ValueId loaded = load(0, 4);
  load(1, 1);
  build.statement({.op = Op::store, .type = ScalarType::f32, .target = 1, .operands = {id, loaded}});

  EXPECT_THAT(generate(kernel, {Use::replayed, true}, 90).early_buffers, testing::ElementsAre(0));
  EXPECT_THAT(generate(kernel, {Use::replayed, false}, 90).early_buffers, testing::IsEmpty());
  EXPECT_THAT(generate(kernel, {Use::eager, true}, 90).early_buffers, testing::IsEmpty());
  const std::string text = generate(kernel, {Use::replayed, true}, 90).source.text;
  const std::size_t wait = text.find("earlier.wait();", text.find("const auto invocation"));
  EXPECT_LT(text.rfind("load_early("), wait);
  EXPECT_LT(text.rfind("prefetch("), wait);
  EXPECT_GT(text.rfind("at<f32>("), wait);
  const std::string ptx = compile(kernel, {Use::replayed, true});
  EXPECT_THAT(ptx, HasSubstr("prefetch.global"));
  // NVRTC 12 gets a plain load.
  EXPECT_EQ(ptx.find("no_allocate") != std::string::npos, for_card(kFutureCard).version() >= 13000);
}

TEST_F(Compiler, APowerOfTwoThatFlushesItselfIsOneInstruction) {
  for (const f32 least : {-126.0F, -100.0F}) {
    Sample sample(ScalarType::f32);
    ir::Builder& build = sample.build;
    const ValueId is_tiny = build.compare(Op::less, sample.a, build.constant(sample.type, std::bit_cast<u32>(least)));
    sample.keep(build.emit(Op::select, sample.type,
                           {is_tiny, build.constant(sample.type, 0), build.unary(Op::exp2, sample.a)}));
    EXPECT_EQ(compile(sample.kernel).find("ex2.approx.ftz") != std::string::npos, least == -126);
  }
}

TEST_F(Compiler, LanesThatAreStoredWidelyOrOneByOneAndThenAgainCompile) {
  for (const u32 memory : {1U, 2U}) {
    Sample sample(ScalarType::f32);
    std::vector<ValueId> wide{sample.id};
    for (const Op op : {Op::add, Op::subtract, Op::multiply, Op::max})
      wide.push_back(sample.build.binary(op, sample.a, sample.b));
    const auto store = [&](const std::vector<ValueId>& operands) {
      const auto lanes = static_cast<u8>(operands.size() - 1);
      sample.build.statement(
          {.op = Op::store, .type = sample.type, .lanes = lanes, .target = memory, .operands = operands});
    };
    const auto past = [&](u32 distance) {
      return sample.build.binary(Op::add, sample.id, sample.build.constant(ScalarType::u32, distance));
    };
    sample.build.if_(
        sample.build.compare(Op::less, sample.a, sample.b), [&] { store(wide); },
        [&] {
          for (u32 lane = 0; lane < 4; ++lane) store({past(lane), wide[1 + lane]});
        });
    wide[0] = past(8);
    store(wide);
    EXPECT_THAT(compile(sample.kernel), HasSubstr(memory == 1 ? "st.global.v4.b32" : "st.shared.v4.b32"));
  }
}

TEST_F(Compiler, AKernelsNameIsNeverCode) {
  Sample sample(ScalarType::u32);
  for (const auto& [name, entry] : {std::pair{"min", "min_kernel"},
                                    {"", "k_kernel"},
                                    {"2d blur", "k2d_blur_kernel"},
                                    {"a(){}\n#x \xc3\xa9", "a______x____kernel"}}) {
    sample.kernel.name = name;
    EXPECT_THAT(compile(sample.kernel), HasSubstr(std::string(".entry ") + entry + "("));
  }
}

TEST_F(Compiler, ArgumentsUpToTheLimitCompileAndMoreAreRefused) {
  Sample sample(ScalarType::u32);
  sample.keep(sample.a);
  sample.kernel.parameters.push_back(
      {Parameter::Kind::scalar, {ScalarType::structure, 1, 8, (kMaxArgumentWords - 4) * 8}});
  for (const Use use : {Use::eager, Use::replayed}) EXPECT_FALSE(compile(sample.kernel, {use}, 75).empty());
  sample.kernel.parameters.back().type.size_bytes += 8;
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"sample", "4000", "4001"}, [&] { compile(sample.kernel); }));
}

TEST_F(Compiler, AFailureCarriesTheCompilersWords) {
  EXPECT_TRUE(fails_with(ErrorCode::compile_failed, {"broken", "nonsense"},
                         [] { static_cast<void>(for_card(90).compile({"nonsense x;", "broken"})); }));
}

TEST_F(Compiler, TheCacheTellsTargetsAndOptionsApartAndIsUsed) {
  const test::ScratchFolder scratch;
  const std::string& folder = scratch.path();
  const detail::DiskCache cache(folder, 1 << 20);
  Source source{"extern \"C\" __global__ void k(float* x) { x[0] = x[1] * x[2] + x[3]; }", "k"};
  const auto image = for_card(90).compile(source, cache);
  // A store would put another file in the entry's place, with one link.
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() == ".entry") std::filesystem::create_hard_link(file, folder + "/link");
  }
  EXPECT_EQ(for_card(90).compile(source, cache), image);
  EXPECT_EQ(std::filesystem::hard_link_count(folder + "/link"), 2);
  EXPECT_NE(for_card(80).compile(source, cache), image);
  source.may_contract = false;
  EXPECT_NE(for_card(90).compile(source, cache), image);
}

TEST_F(Compiler, OneThatTheDriverOrTheCardCannotUseIsRefusedWithTheReason) {
  const std::vector<std::string> libraries = Nvrtc::candidates();
  EXPECT_TRUE(
      fails_with(ErrorCode::unsupported, {"newer than the driver's 11.8"}, [&] { Nvrtc::find(libraries, 11080, 90); }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, {"sm_30"}, [&] { Nvrtc::find(libraries, kNewestDriver, 30); }));
}

}  // namespace
}  // namespace reprise::cuda
