// The rules in docs/arithmetic.md, with the answers written out.

#include <bit>
#include <cmath>
#include <limits>

#include "edge_cases.hpp"
#include "ir/kernel_state.hpp"
#include "ir/math/expression.hpp"

namespace reprise::test {
namespace {

using ir::Op;
using ir::math::Expr;
using S = ScalarType;

constexpr f64 kInfinity = std::numeric_limits<f64>::infinity();
constexpr f64 kNan = std::numeric_limits<f64>::quiet_NaN();

struct Example {
  ir::Operation operation;
  std::array<f64, 3> operands;
  f64 answer;
};

u64 bits_of(f64 value, S type) {
  return ir::is_float(type) ? ir::float_bits(value, type)
                            : ir::truncate(static_cast<u64>(static_cast<i64>(value)), type);
}

void expect_answers(const Stream& stream, const std::vector<Example>& examples) {
  std::vector<Calculation> calculations;
  for (const auto& [operation, operands, answer] : examples) {
    const S from = operation.operand_type;
    calculations.push_back(
        {operation, {{bits_of(operands[0], from), bits_of(operands[1], from), bits_of(operands[2], from)}}});
  }
  run(stream, kernel_for(calculations), calculations);
  for (std::size_t index = 0; index < examples.size(); ++index) {
    const auto& [operation, operands, answer] = examples[index];
    EXPECT_EQ(calculations[index].results[0], bits_of(answer, operation.type))
        << ir::name_of(operation.type) << " " << ir::name_of(operation.op) << " of " << operands[0];
  }
}

/// `formula` of three f32 arguments.
f32 compute(const Stream& stream, Math math, Expr (*formula)(Expr, Expr, Expr), f32 a, f32 b, f32 c) {
  const ElementType type = ir::element_type(S::f32);
  const Parameter scalar{Parameter::Kind::scalar, type};
  ir::Kernel kernel{.name = "formula",
                    .options = {.math = math},
                    .parameters = {scalar, scalar, scalar, {Parameter::Kind::buffer, type}},
                    .memories = {{.element = type, .parameter = 3}}};
  ir::Builder builder(kernel, kernel.body);
  const auto argument = [&](u32 index) {
    return Expr(builder, builder.define({.op = Op::argument, .type = S::f32, .target = index}));
  };
  const Expr result = formula(argument(0), argument(1), argument(2));
  builder.statement({.op = Op::store, .type = S::f32, .operands = {builder.constant(S::u32, 0), result.id()}});

  const Buffer<f32> out = stream.alloc<f32>(1);
  stream.launch(detail::make_kernel(kernel), threads(1), std::array<Argument, 4>{a, b, c, out});
  return stream.read_value(out);
}

REPRISE_CONFORMANCE_SUITE(Rules);

TEST_P(Rules, IntegersHaveAnAnswerForAllOperands) {
  expect_answers(stream(), {
                               {{Op::divide, S::i32}, {-7, 2}, -3},
                               {{Op::remainder, S::i32}, {-7, 2}, -1},
                               {{Op::remainder, S::i64}, {7, -2}, 1},
                               {{Op::divide, S::i32}, {-0x1p31, -1}, -0x1p31},
                               {{Op::remainder, S::i64}, {-0x1p63, -1}, 0},
                               {{Op::divide, S::u32}, {5, 0}, 0},
                               {{Op::remainder, S::u8}, {5, 0}, 0},
                               {{Op::shift_left, S::u8}, {1, 9}, 2},
                               {{Op::shift_left, S::i32}, {1, -1}, -0x1p31},
                               {{Op::shift_right, S::i16}, {-8, 17}, -4},
                               {{Op::abs, S::i8}, {-128}, -128},
                               {{Op::cast, S::u8, S::f32}, {300}, 255},
                               {{Op::cast, S::u32, S::f32}, {-1}, 0},
                               {{Op::cast, S::i64, S::f32}, {kNan}, 0},
                               {{Op::cast, S::i32, S::f16}, {-kInfinity}, -0x1p31},
                           });
}

TEST_P(Rules, FunctionsReachTheirLimits) {
  for (const S type : float_types(device().info())) {
    expect_answers(stream(), {
                                 {{Op::tanh, type}, {1000}, 1},
                                 {{Op::erf, type}, {-1000}, -1},
                                 {{Op::expm1, type}, {-kInfinity}, -1},
                                 {{Op::exp, type}, {0}, 1},
                                 {{Op::cos, type}, {0}, 1},
                                 {{Op::pow, type}, {kNan, 0}, 1},
                                 {{Op::pow, type}, {-1, kInfinity}, 1},
                                 {{Op::pow, type}, {-0.0, -3}, -kInfinity},
                                 {{Op::hypot, type}, {kNan, -kInfinity}, kInfinity},
                                 {{Op::min, type}, {0, -0.0}, -0.0},
                                 {{Op::round, type}, {-2.5}, -3},
                                 {{Op::rint, type}, {-2.5}, -2},
                             });
  }
}

TEST_P(Rules, HalvesRoundOnce) {
  // Each true value is just off a tie, which is what an f32 would round it to.
  expect_answers(stream(), {
                               {{Op::fma, S::f16}, {1.5, 1366, 0x1p-20}, 2050},
                               {{Op::fma, S::f16}, {7, 293, -0x1p-20}, 2050},
                               {{Op::fma, S::bf16}, {9, 29, 0x1p-100}, 262},
                               {{Op::fma, S::bf16}, {-7, 37, 0x1p-100}, -258},
                               {{Op::cast, S::bf16, S::i32}, {0x1p30 + 0x1p22 + 1}, 0x1p30 + 0x1p23},
                           });
}

TEST_P(Rules, AHalfIsRoundedAfterEachOperation) {
  const auto sum_of_halves = [](Expr a, Expr b, Expr c) {
    return (a.cast(S::f16) + b.cast(S::f16) + c.cast(S::f16)).cast(S::f32);
  };
  EXPECT_EQ(compute(stream(), Math::standard, sum_of_halves, 2048, 1, 1), 2048);
  const auto there_and_back = [](Expr a, Expr, Expr) { return a.cast(S::f16).cast(S::f32); };
  EXPECT_EQ(compute(stream(), Math::standard, there_and_back, 2049, 0, 0), 2048);
}

TEST_P(Rules, StrictMathDoesNotFuse) {
  // The product is 1 - 2^-26, which rounds to 1.
  const auto formula = [](Expr a, Expr b, Expr c) { return a * b + c; };
  EXPECT_EQ(compute(stream(), Math::strict, formula, 1 + 0x1p-13F, 1 - 0x1p-13F, -1), 0);
}

TEST_P(Rules, StandardMathDoesNotReorder) {
  const auto check = [&](Expr (*formula)(Expr, Expr, Expr), f32 a, f32 b) {
    return compute(stream(), Math::standard, formula, a, b, 0);
  };
  EXPECT_EQ(check([](Expr a, Expr b, Expr) { return (a + b) - b; }, 1, 0x1p30F), 0);
  EXPECT_EQ(check([](Expr a, Expr, Expr) { return (a + 0x1p30) + -0x1p30; }, 1, 0), 0);
  EXPECT_EQ(check([](Expr a, Expr, Expr) { return a * 0x1p100 * 0x1p-100; }, 0x1p100F, 0), kInfinity);
  EXPECT_TRUE(std::isnan(check([](Expr a, Expr, Expr) { return a + -a; }, INFINITY, 0)));
  EXPECT_EQ(check([](Expr a, Expr b, Expr) { return (~(a < b)).cast(S::f32); }, NAN, 0), 1);
}

TEST_P(Rules, FastMathStillComputesFunctions) {
  const auto formula = [](Expr a, Expr b, Expr c) {
    return apply(Op::exp, a) / apply(Op::sqrt, b) + apply(Op::sin, c);
  };
  EXPECT_NEAR(compute(stream(), Math::fast, formula, 1, 4, 0.5), 1.8385665, 1e-3);
  const auto needs_order = [](Expr a, Expr b, Expr c) { return apply(Op::pow, a, b) + apply(Op::tanh, c); };
  EXPECT_NEAR(compute(stream(), Math::fast, needs_order, 2, 0.5, 1), 2.1758077, 1e-3);
}

TEST_P(Rules, ADeviceThatFlushesSubnormalsSaysSo) {
  const auto product = [](Expr a, Expr b, Expr) { return a * b; };
  const u32 made = std::bit_cast<u32>(compute(stream(), Math::standard, product, 0x1p-100F, 0x1p-48F, 0));
  const f32 used = compute(stream(), Math::standard, product, 0x1p-149F, 0x1p100F, 0);
  const bool may_flush = device().info().flushes_subnormals;
  EXPECT_TRUE(made == 2 || (may_flush && made == 0)) << made;
  EXPECT_TRUE(used == 0x1p-49F || (may_flush && used == 0)) << used;
}

}  // namespace
}  // namespace reprise::test
