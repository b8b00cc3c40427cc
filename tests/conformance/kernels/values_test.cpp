#include <cmath>
#include <limits>

#include "conformance/kernels/language_test.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Values);

template <class T>
void expect_arithmetic_in(const Stream& stream) {
  const Kernel kernel{"arithmetic", [](Span<f32> out, Span<const T> x, Val<T> b) {
                        const Val<T> a = x[0];
                        store_each(out, a + b, a - b, a * b, a / b, 2 * a - 1, min(a, b), max(a, 20), clamp(a, 1, 5),
                                   a < b, a >= b, a == 12, a != 12);
                      }};
  EXPECT_THAT(output_of(stream, kernel, threads(1), 12, stream.upload<T>({T(12)}), T(4)),
              ElementsAre(16, 8, 48, 3, 23, 4, 20, 5, 0, 1, 1, 0))
      << to_string(element_type_of<T>());
}

template <class... T>
void expect_arithmetic(const Stream& stream) {
  (expect_arithmetic_in<T>(stream), ...);
}

TEST_P(Values, EveryNumberTypeIsAnElementAnArgumentAndAnOperand) {
  expect_arithmetic<i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32>(stream());
  if (device().info().has_f64) expect_arithmetic<f64>(stream());
}

TEST_P(Values, BoolsAreElementsArgumentsAndOperands) {
  const Kernel kernel{"bools", [](Span<bool> out, Span<const u8> bytes, Val<bool> yes) {
                        const Val<bool> no = cast<bool>(bytes[0]);
                        Var<bool> flag(true);
                        flag &= no;
                        store_each(out, yes & no, yes | no, yes ^ yes, !no, yes == no, yes != false, flag,
                                   bit_cast<bool>(bytes[1]));
                        out[8] = out[1];
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 9, stream().upload<u8>({0, 2}), true),
              ElementsAre(false, true, false, true, false, true, false, true, true));
}

TEST_P(Values, NothingIsPromoted) {
  const Kernel kernel{"narrow", [](Span<i32> out, Val<u8> byte, Val<i16> half) {
                        store_each(out, wrapping_add(byte, byte), ~byte, wrapping_multiply(half, half),
                                   wrapping_subtract(0, byte), wrapping_negate(byte), wrapping_shift_left(byte, 1),
                                   wrapping_cast<i8>(byte));
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 7, 200, 300), ElementsAre(144, 55, 24464, 56, 56, 144, -56));
}

TEST_P(Values, BitOperationsDoWhatTheirNamesSay) {
  const Kernel kernel{"bits", [](Span<u64> out, Val<u32> x, Val<u64> wide, Val<u8> four) {
                        store_each(out, x & 0xff, x | 1, x ^ x, x << four, x >> 4, 1U << cast<u32>(four), wide >> four,
                                   popcount(x), count_leading_zeros(x), count_trailing_zeros(x), reverse_bits(x),
                                   rotate_left(x, 20), rotate_right(x, 8), rotate_left(x, 0), multiply_high(x, x),
                                   x % 7);
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 16, 0x12340, u64{1} << 40U, 4),
              ElementsAre(0x40, 0x12341, 0, 0x123400, 0x1234, 16, u64{1} << 36U, 5, 15, 6, 0x02c48000, 0x34000012,
                          0x40000123, 0x12340, 1, 0x12340 % 7));
}

TEST_P(Values, CeilDivRoundsUpWithoutWrapping) {
  const Kernel kernel{"ceil_div", [](Span<i64> out, Val<i32> seven, Val<u32> most) {
                        store_each(out, ceil_div(seven, 2), ceil_div(-seven, 2), ceil_div(seven, -2),
                                   ceil_div(-seven, -2), ceil_div(14, seven), ceil_div(seven, 0), ceil_div(most, 2));
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 7, 7, ~u32{0}), ElementsAre(4, -3, -3, 4, 2, 0, i64{1} << 31U));
}

TEST_P(Values, EachMathFunctionIsTheOneOfItsName) {
  // Unqualified calls find these in `std` for a float, and in the language for a value.
  const auto functions = [](auto x, auto y, const auto& take) {
    using std::abs, std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::cbrt,
        std::ceil, std::copysign, std::cos, std::cosh, std::erf, std::erfc, std::exp, std::exp2, std::expm1, std::fabs,
        std::floor, std::fma, std::fmod, std::hypot, std::lgamma, std::log, std::log10, std::log1p, std::log2, std::pow,
        std::rint, std::round, std::sin, std::sinh, std::sqrt, std::tan, std::tanh, std::tgamma, std::trunc;
    take(floor(-y), ceil(y), trunc(-y), round(y), rint(y), sqrt(x), cbrt(x), exp(x), exp2(x), expm1(x), log(x), log2(x),
         log10(x), log1p(x), sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), sinh(x), cosh(x), tanh(x), asinh(x),
         acosh(y), atanh(x), erf(x), erfc(x), lgamma(x), tgamma(x), abs(-x), fabs(-y), copysign(x, -y), pow(x, y),
         pow(2.0F, x), atan2(x, y), hypot(x, y), fmod(y, x), fma(x, y, 1.0F), fma(3.0F, x, y));
  };
  const Kernel kernel{"functions", [&](Span<f32> out, Val<f32> x, Val<f32> y) {
                        functions(x, y, [&](const auto&... results) { store_each(out, results..., rsqrt(x)); });
                      }};
  std::vector<f32> expected;
  functions(0.6F, 2.5F, [&](auto... results) { expected = {results..., 1 / std::sqrt(0.6F)}; });
  EXPECT_THAT(output_of(stream(), kernel, threads(1), expected.size(), 0.6F, 2.5F),
              testing::Pointwise(testing::FloatNear(1e-4F), expected));
}

TEST_P(Values, FloatsAreClassifiedEvenUnderFastMath) {
  const Kernel kernel{"classify",
                      [](Span<u32> out, Span<const f32> x) {
                        const auto classes = [](const auto& value) {
                          return cast<u32>(isnan(value)) | cast<u32>(isinf(value)) << 1 |
                                 cast<u32>(isfinite(value)) << 2 | cast<u32>(signbit(value)) << 3;
                        };
                        out[global_id()] = classes(x[global_id()].load());
                      },
                      {.math = Math::fast}};
  using Limits = std::numeric_limits<f32>;
  const auto x =
      stream().upload<f32>({Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), Limits::max(), -0.0F});
  EXPECT_THAT(output_of(stream(), kernel, threads(5), 5, x), ElementsAre(1, 2, 10, 4, 12));
}

TEST_P(Values, AConstantIsFixedWhenTheKernelIsTraced) {
  u64 host = u64{1} << 40U;
  const Val<u32> made_outside = constant(7U);
  const Kernel kernel{"constants", [&](Span<u64> out) {
                        store_each(out, constant(host), constant<u8>(host >> 38U), constant(f16(3.0)),
                                   constant(Vec<i16, 2>{5, 6})[1], made_outside, Val<bf16>(2.5) * 2);
                      }};
  host = 0;
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 6), ElementsAre(u64{1} << 40U, 4, 3, 6, 7, 5));
}

TEST_P(Values, AValKeepsWhatAVariableOrElementHeldWhenItWasTaken) {
  const Kernel kernel{"snapshots", [](Span<u32> out) {
                        Var<u32> a(1);
                        Var<u32> b;
                        const Val<u32> before = a;
                        const auto element = out[0].load();
                        out[0] = 9;
                        b = a;
                        a = 5;
                        const Val<u32> old = a++;
                        store_each(out, before, element, a, b, old);
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 5), ElementsAre(1, 0, 6, 1, 5));
}

TEST_P(Values, CompoundAssignmentsWorkOnVariablesAndElements) {
  const auto steps = [](const auto& x) {
    x() += 100;
    x() -= 3;
    x() *= 7;
    x() /= 2;
    x() %= 200;
    x() <<= 3;
    x() |= 5;
    x() &= 0x7fd;
    x() ^= 0x30;
    x() >>= 1;
    ++x();
    x()++;
    --x();
  };
  const Kernel kernel{"compound", [&](Span<u32> out) {
                        Var<u32> variable;
                        steps([&]() -> Var<u32>& { return variable; });
                        out[0] = variable;
                        steps([&] { return out[1]; });
                      }};
  u32 expected = 0;
  steps([&]() -> u32& { return expected; });
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 2), Each(expected));
}

using F3 = Vec<f32, 3>;

TEST_P(Values, VectorsWorkLaneByLane) {
  const Kernel kernel{"lanes", [](Span<F3> out, Span<const F3> x, Val<F3> b, Val<f32> two) {
                        const Val<F3> a = x[1];
                        Var<F3> sum(1);
                        sum += a;
                        sum[1] *= 10;
                        store_each(out, a + b, two * a - 1, -a / two, max(a, 2), select(a < b, a, 0), cross(a, b),
                                   vec(two, 0, a[2]), sum, cast<f32>(cast<i32>(a) << 2));
                        out[9][1] = two;
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 10, stream().upload<F3>({{}, {1, 2, 3}}), F3{4, 0, 6}, 2),
              ElementsAre(F3{5, 2, 9}, F3{1, 3, 5}, F3{-0.5, -1, -1.5}, F3{2, 2, 3}, F3{1, 0, 3}, F3{12, 6, -8},
                          F3{2, 0, 3}, F3{2, 30, 4}, F3{4, 8, 12}, F3{0, 2, 0}));
}

TEST_P(Values, LiteralsMayStandInAnyLanesButOne) {
  using I4 = Vec<i32, 4>;
  const Kernel kernel{"literal_lanes", [](Span<I4> out, Span<i32> rest, Val<i32> a) {
                        const Var<i32> b(8);
                        store_each(out, vec(a, 1, 2, b), vec(1, a, b, 2), vec(1, 2, b, a), vec(1, 2, 3, a));
                        store_each(rest, dot(vec(1, a), vec(b, 2)), dot(vec(1, a, 2), vec(3, 4, b)));
                      }};
  const Buffer<i32> rest = stream().alloc<i32>(2);
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 4, rest, 7),
              ElementsAre(I4{7, 1, 2, 8}, I4{1, 7, 8, 2}, I4{1, 2, 8, 7}, I4{1, 2, 3, 7}));
  EXPECT_THAT(stream().read(rest), ElementsAre(22, 47));
}

TEST_P(Values, LanesCombineIntoOneValue) {
  const Kernel kernel{"folds", [](Span<f32> out, Val<F3> a, Val<u32> word) {
                        const auto bytes = bit_cast<Vec<u8, 4>>(word);
                        const auto six = vec(a[0], a[1], a[2], a[0], a[1], a[2]);
                        store_each(out, dot(a, a), length(a), normalize(a)[2], any(a == 3), all(a == 3), all(a > 0),
                                   dot(six, 1), bytes[3], bit_cast<u32>(bytes + 1) & 0xffff,
                                   bit_cast<f32>(constant(0x40400000U)));
                      }};
  EXPECT_THAT(
      output_of(stream(), kernel, threads(1), 10, F3{2, 3, 6}, 0x04030201),
      testing::Pointwise(testing::FloatNear(1e-5F), std::vector<f32>{49, 7, 6.0F / 7, 1, 0, 1, 22, 4, 0x302, 3}));
}

TEST_P(Values, TheDeviceMayChooseALane) {
  const Kernel kernel{"chosen_lane", [](Span<F3> out, Val<F3> a, Val<i32> shift) {
                        const Val<i32> lane = cast<i32>(global_id()) + shift;
                        Var<F3> copy = a;
                        copy[lane] = a[2 - lane];
                        out[global_id()] = copy;
                        out[global_id()][lane] += 10;
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(3), 3, F3{1, 2, 3}, 0),
              ElementsAre(F3{13, 2, 3}, F3{1, 12, 3}, F3{1, 2, 11}));
  for (const int shift : {-1, 1}) {
    EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"values_test.cpp"},
                           [&] { output_of(stream(), kernel, threads(3), 3, F3{}, shift); }));
  }
}

}  // namespace
}  // namespace reprise::test
