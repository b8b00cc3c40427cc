// A GPU can try each function of one operand on all 2^32 values. It finds the worst by comparing with its own f64
// function, and the host then judges that one.

#include <algorithm>
#include <cstdlib>

#include "edge_cases.hpp"
#include "ir/kernel_state.hpp"
#include "ir/math/float_parts.hpp"
#include "judge.hpp"
#include "support/error_bounds.hpp"

namespace reprise::test {
namespace {

using ir::Op;
using ir::math::Expr;
using S = ScalarType;

constexpr u32 kInvocations = 1U << 18U;

Expr error_ulps(Op op, Expr x, bool flushes_subnormals) {
  const auto widened = [](Expr value) { return clamp(value.cast(S::f64), -0x1p128, 0x1p128); };
  const Expr result = widened(apply(op, x));
  const Expr truth = widened(apply(op, x.cast(S::f64)));
  Expr size = clamp(abs(truth), 0x1p-126, 0x1p127);
  if (op == Op::lgamma) size = select(x < 0, at_least(size, kLeastLgammaScale), size);
  const Expr distance = ir::math::scale(abs(result - truth), 23 - ir::math::decompose(size).exponent);
  const Expr both_nan = ir::math::is_nan(result) & ir::math::is_nan(truth);
  const Expr error = select(both_nan, 0, distance).cast(S::f32);
  if (!flushes_subnormals) return error;
  return select((abs(x) < 0x1p-126) | ((result == 0) & (abs(truth) < 0x1.0001p-126)), 0, error);
}

// Each invocation stores its worst error's bits above those of the operand. Those of a NaN are above any other's.
AnyKernel search_for_worst(Op op, bool flushes_subnormals) {
  const ElementType word = ir::element_type(S::u64);
  ir::Kernel kernel{.name = "search", .parameters = {{Parameter::Kind::buffer, word}}, .memories = {{.element = word}}};
  ir::Builder builder(kernel, kernel.body);
  const Expr id(builder, builder.emit(Op::global_id, S::u32, {}));
  const ir::math::Variable next(id);
  const ir::math::Variable worst(id.cast(S::u64));
  builder.loop([&] {
    const Expr bits = next.get();
    const Expr error = error_ulps(op, bits.bitcast(S::f32), flushes_subnormals);
    worst.set(at_least(worst.get(), (error.bits().cast(S::u64) << 32) | bits.cast(S::u64)));
    next.set(bits + kInvocations);
    if_(next.get() == id, [&] { builder.statement({.op = Op::break_}); });
  });
  builder.statement({.op = Op::store, .type = S::u64, .operands = {id.id(), worst.get().id()}});
  return detail::make_kernel(kernel);
}

REPRISE_CONFORMANCE_SUITE(EveryF32);

TEST_P(EveryF32, IsWithinTheBoundOfEachFunctionOfOneOperand) {
  const DeviceInfo& info = device().info();
  if (info.kind != DeviceKind::discrete_gpu || !info.has_f64) GTEST_SKIP() << "this needs a discrete GPU with f64";
  const Buffer<u64> found = stream().alloc<u64>(kInvocations);
  std::vector<Calculation> worst_cases;
  for (const ir::Operation operation : math_functions(S::f32)) {
    if (operand_count(operation.op) != 1) continue;
    stream().launch(search_for_worst(operation.op, info.flushes_subnormals), threads(kInvocations),
                    std::array<Argument, 1>{found});
    worst_cases.push_back({operation, {{ir::truncate(std::ranges::max(stream().read(found)), S::f32)}}});
  }
  run(stream(), kernel_for(worst_cases), worst_cases);
  for (const Calculation& calculation : worst_cases) {
    const Verdict verdict = judge(calculation, info.flushes_subnormals);
    if (std::getenv("REPRISE_TEST_SAMPLES") != nullptr) print(verdict);
    expect_within_bound(verdict);
  }
}

}  // namespace
}  // namespace reprise::test
