#include "runtime/recording/tape.hpp"

#include <gtest/gtest.h>

#include <array>

#include "ir/types.hpp"

namespace reprise::detail {
namespace {

constexpr std::array kTypes{ScalarType::u8,  ScalarType::i8,  ScalarType::u32, ScalarType::i32,
                            ScalarType::u64, ScalarType::i64, ScalarType::f32};

/// Those at which some type, or a product in it, runs out.
std::vector<u64> edges_of(ScalarType type) {
  std::vector<u64> edges;
  for (const u32 power : {0U, 2U, 7U, 16U, 31U, 32U, 62U, 63U}) {
    for (const u64 bits : {(u64{1} << power) - 1, u64{1} << power, 0 - (u64{1} << power)}) {
      edges.push_back(ir::truncate(bits, type));
    }
  }
  return edges;
}

TEST(Tape, GivesWhatArithmeticOnKnownScalarsDoesAndFailsWhereThatDoes) {
  const auto scope = std::make_shared<const Scope>();
  for (const ScalarType type : kTypes) {
    const Parameter parameter{Parameter::Kind::scalar, ir::element_type(type)};
    const AnyScalar a = parameter_scalar(scope, 0, parameter.type);
    const AnyScalar b = parameter_scalar(scope, 1, parameter.type);
    const auto expect_same = [&](const AnyScalar& expression, FunctionRef<std::optional<u64>(u64, u64)> known) {
      Tape tape(std::array{parameter, parameter});
      const Node node = tape.intern(expression);
      tape.seal();
      for (const u64 left : edges_of(type)) {
        for (const u64 right : edges_of(type)) {
          const Tape::Values values = tape.evaluate(std::array{left, right}, {});
          ASSERT_EQ(values.has(node) ? std::optional(values[node]) : std::nullopt, known(left, right))
              << ir::name_of(type) << " " << left << " " << right;
          ASSERT_EQ(values.error.has_value(), !values.has(node));
        }
      }
    };
    for (const ScalarOp op : {ScalarOp::add, ScalarOp::subtract, ScalarOp::multiply, ScalarOp::divide,
                              ScalarOp::remainder, ScalarOp::ceil_div, ScalarOp::min, ScalarOp::max}) {
      if (ir::is_float(type) && (op == ScalarOp::remainder || op == ScalarOp::ceil_div)) continue;
      expect_same(apply(op, parameter.type, a, b), [&](u64 left, u64 right) { return compute(op, type, left, right); });
    }
    for (const ScalarType to : ir::is_float(type) ? std::span<const ScalarType>() : kTypes) {
      expect_same(a.to(ir::element_type(to)), [&](u64 left, u64 /*right*/) { return convert(left, type, to); });
    }
    if (type != ScalarType::u64) continue;
    for (const auto relation : {Requirement::Relation::at_most, Requirement::Relation::exactly}) {
      expect_same(require(Scalar<u64>(a), relation, Scalar<u64>(b), [] { return Requirement{}; }),
                  [&](u64 left, u64 right) {
                    return Requirement::holds(relation, left, right) ? std::optional(left) : std::nullopt;
                  });
    }
  }
}

}  // namespace
}  // namespace reprise::detail
