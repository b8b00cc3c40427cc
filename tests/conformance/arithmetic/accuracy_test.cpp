// With REPRISE_TEST_SAMPLES=N, each function gets N samples and its worst error is printed.

#include <cmath>
#include <cstdlib>

#include "edge_cases.hpp"
#include "ir/definitions.hpp"
#include "ir/math/float_parts.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/expand_math.hpp"
#include "ir/passes/replace_instructions.hpp"
#include "ir/passes/widen_halves.hpp"
#include "judge.hpp"
#include "samples.hpp"

namespace reprise::test {
namespace {

using ir::Op;
using ir::math::Expr;
using S = ScalarType;
using Transform = detail::FunctionRef<void(ir::Kernel&)>;

constexpr u32 kQuickSamples = 300;
constexpr u32 kSamplesInRound = 10'000;

void check_functions(const Stream& stream, S type, bool flushes, Transform transform) {
  const char* asked = std::getenv("REPRISE_TEST_SAMPLES");
  const u64 samples = asked != nullptr ? std::stoull(asked) : kQuickSamples;
  std::vector<Calculation> calculations = at_edges(math_functions(type));
  ir::Kernel kernel = kernel_for(calculations);
  transform(kernel);
  run(stream, kernel, calculations);
  expect_within_bounds(calculations, flushes);

  std::vector<Verdict> worst(calculations.size());
  for (u64 done = 0; done < samples; done += kSamplesInRound) {
    const auto count = static_cast<u32>(std::min<u64>(samples - done, kSamplesInRound));
    for (Calculation& calculation : calculations)
      calculation.inputs = sample_inputs(calculation.operation, count, done);
    run(stream, kernel, calculations);
    for (std::size_t index = 0; index < worst.size(); ++index) {
      Verdict verdict = judge(calculations[index], flushes);
      if (verdict.error_ulps >= worst[index].error_ulps) worst[index] = std::move(verdict);
    }
  }
  for (const Verdict& verdict : worst) {
    if (asked != nullptr) print(verdict);
    expect_within_bound(verdict);
  }
}

void check_functions(const Stream& stream, S type) {
  check_functions(stream, type, stream.device().info().flushes_subnormals, [](ir::Kernel&) {});
}

REPRISE_CONFORMANCE_SUITE(Accuracy);

TEST_P(Accuracy, F16FunctionsAreWithinTheirBounds) { check_functions(stream(), S::f16); }
TEST_P(Accuracy, Bf16FunctionsAreWithinTheirBounds) { check_functions(stream(), S::bf16); }
TEST_P(Accuracy, F32FunctionsAreWithinTheirBounds) { check_functions(stream(), S::f32); }

TEST_P(Accuracy, F64FunctionsAreWithinTheirBounds) {
  if (!device().info().has_f64) GTEST_SKIP() << "the device has no f64";
  check_functions(stream(), S::f64);
}

// Makes each division and reciprocal root as poor as Vulkan allows: one f32 place off the correctly rounded result, up
// or down, and far more where the operand is out of the promised range.
ir::ValueId degrade(ir::Builder& builder, const ir::Instruction& instruction) {
  if (!ir::is_float(instruction.type) || (instruction.op != Op::divide && instruction.op != Op::rsqrt))
    return ir::kNoValue;
  const bool is_f32 = instruction.type == S::f32;
  const Expr exact(builder, builder.define(instruction));
  const Expr operand = abs(exact.with_id(instruction.operands.back()));
  const Expr step = exact.bits().like(u64{1} << (is_f32 ? 0 : 30));
  const Expr off = select((exact.bits() & 4) == 0, exact.bits() + step, exact.bits() - step).bitcast(exact.type());
  const f64 limit = is_f32 ? 0x1p126 : 0x1p1022;
  const Expr is_promised = (operand >= 1 / limit) & (operand <= (instruction.op == Op::divide ? limit : INFINITY));
  const Expr is_moderate = (abs(exact) >= 1 / limit) & (abs(exact) <= limit);
  return select(is_promised, select(is_moderate, off, exact), exact * 3).id();
}

// Makes float arithmetic and comparisons take subnormals for zero, and give zero for them.
ir::ValueId flush(ir::Builder& builder, const ir::Instruction& instruction) {
  const Op op = instruction.op;
  const bool moves_bits = op == Op::negate || op == Op::abs || op == Op::select || op == Op::bitcast;
  if (!ir::is_arithmetic(op) || moves_bits || !ir::is_float(builder.type_of(instruction.operands[0])))
    return ir::kNoValue;
  const auto flushed = [&](ir::ValueId id) {
    const Expr value(builder, id);
    return ir::is_float(value.type()) ? select(abs(value) < ir::math::least_normal(value), value * 0, value).id() : id;
  };
  ir::Instruction copy = instruction;
  for (ir::ValueId& operand : copy.operands) operand = flushed(operand);
  return flushed(builder.define(copy));
}

/// Runs the expansions on the interpreter, as a driver would that has a fused `fma`, or has none.
class Expansions : public testing::TestWithParam<bool> {
 protected:
  static void expand(ir::Kernel& kernel) {
    ir::widen_halves(kernel);
    ir::expand_math(kernel, {.fused_fma = GetParam()});
    ir::replace_instructions(kernel, &degrade);
  }
  static void expand_and_flush(ir::Kernel& kernel) {
    expand(kernel);
    ir::replace_instructions(kernel, &flush);
  }

  const Stream stream = Device::open("reference").new_stream();
};
INSTANTIATE_TEST_SUITE_P(, Expansions, testing::Bool(),
                         [](const auto& has) { return has.param ? "fused" : "unfused"; });

TEST_P(Expansions, F32FunctionsBearThePoorestDivision) { check_functions(stream, S::f32, false, &expand); }
TEST_P(Expansions, F64FunctionsBearThePoorestDivision) { check_functions(stream, S::f64, false, &expand); }
TEST_P(Expansions, F32FunctionsBearFlushedSubnormals) { check_functions(stream, S::f32, true, &expand_and_flush); }

TEST_P(Expansions, ANativeExp2NeedNotGiveSubnormals) {
  check_functions(stream, S::f32, false, [](ir::Kernel& kernel) {
    ir::expand_math(kernel, {.fused_fma = GetParam(), .f32_exp2 = true});
    ASSERT_TRUE(ir::contains(kernel.body, [](const ir::Instruction& it) { return it.op == Op::exp2; }));
    ir::replace_instructions(kernel, [](ir::Builder& builder, const ir::Instruction& it) {
      return it.op == Op::exp2 ? flush(builder, it) : ir::kNoValue;
    });
  });
}

TEST_P(Expansions, CastsAndHalvesAreRightAtTheirEdges) {
  std::vector<ir::Operation> operations = casts(stream.device().info());
  for (const S type : {S::f16, S::bf16}) {
    for (const ir::Operation operation : basic_operations(type)) operations.push_back(operation);
    operations.push_back({Op::fma, type});
  }
  std::vector<Calculation> calculations = at_edges(operations);
  ir::Kernel kernel = kernel_for(calculations);
  expand(kernel);
  run(stream, kernel, calculations);
  expect_within_bounds(calculations, false);
}

TEST_P(Expansions, LeaveOnlyPlainArithmeticAndNoF64) {
  for (const S type : {S::f16, S::bf16, S::f32}) {
    ir::Kernel kernel = kernel_for(at_edges(math_functions(type)));
    expand(kernel);
    ir::walk(kernel.body, [](const ir::Instruction& instruction) {
      const Op op = instruction.op;
      const bool is_function = op >= Op::round && op <= Op::fmod && op != Op::rint && op != Op::rsqrt;
      ASSERT_FALSE(is_function && (op != Op::fma || !GetParam())) << ir::name_of(op);
      ASSERT_NE(instruction.type, S::f64);
      ASSERT_TRUE(!ir::is_half(instruction.type) || op == Op::bitcast) << ir::name_of(op);
    });
  }
}

TEST_P(Expansions, KeepWhatTheBackEndGetsRight) {
  ir::Kernel kernel = kernel_for(at_edges({{Op::fma, S::f32},
                                           {Op::divide, S::f64},
                                           {Op::sqrt, S::f32},
                                           {Op::min, S::f32},
                                           {Op::cast, S::i32, S::f32},
                                           {Op::cast, S::f16, S::f32},
                                           {Op::cast, S::f32, S::bf16}}));
  const std::size_t values = kernel.value_types.size();
  ir::expand_math(kernel, {.fused_fma = GetParam(),
                           .divide_and_roots = true,
                           .min_and_max = true,
                           .saturating_casts = true,
                           .f16_casts = true,
                           .bf16_casts = true});
  EXPECT_EQ(kernel.value_types.size() == values, GetParam());
}

TEST_P(Expansions, AFastKernelStaysFastUnlessReorderingWouldBreakOne) {
  const auto mode_after_expanding = [](Op op) {
    ir::Kernel kernel = kernel_for(at_edges({{op, S::f32}}), Math::fast);
    expand(kernel);
    return kernel.options.math;
  };
  EXPECT_EQ(mode_after_expanding(Op::exp), Math::fast);
  EXPECT_EQ(mode_after_expanding(Op::max), Math::fast);
  EXPECT_EQ(mode_after_expanding(Op::pow), Math::standard);
}

}  // namespace
}  // namespace reprise::test
