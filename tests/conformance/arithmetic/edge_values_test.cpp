#include "edge_cases.hpp"
#include "judge.hpp"

namespace reprise::test {
namespace {

using ir::Op;
using S = ScalarType;

class EdgeValues : public DeviceTest {
 protected:
  void check(std::vector<Calculation> calculations) const {
    run(stream(), kernel_for(calculations), calculations);
    expect_within_bounds(calculations, device().info().flushes_subnormals);
  }

  void check_with_constants(const std::vector<ir::Operation>& operations) const {
    std::vector<Calculation> calculations;
    for (const ir::Operation operation : operations) {
      for (Calculation& calculation : with_constants(operation)) calculations.push_back(std::move(calculation));
    }
    check(std::move(calculations));
  }
};
INSTANTIATE_TEST_SUITE_P(, EdgeValues, testing::ValuesIn(device_names()), name_of_instance);

TEST_P(EdgeValues, BoolsFollowTheirTruthTables) {
  check(at_edges(basic_operations(S::boolean)));
  check_with_constants(basic_operations(S::boolean));
}

TEST_P(EdgeValues, IntegerOperationsAreExact) {
  for (const S type : kIntegerTypes) check(at_edges(basic_operations(type)));
}

TEST_P(EdgeValues, IntegerOperationsAreExactWithConstants) {
  // The operations that C++, PTX or SPIR-V leave undefined somewhere, which is where compilers take liberties.
  for (const S type : kIntegerTypes) {
    check_with_constants({{Op::divide, type},
                          {Op::remainder, type},
                          {Op::shift_left, type},
                          {Op::shift_right, type},
                          {Op::negate, type},
                          {Op::abs, type},
                          {Op::count_leading_zeros, type},
                          {Op::count_trailing_zeros, type}});
  }
}

TEST_P(EdgeValues, FloatOperationsKeepInfinitiesNanAndSignedZeros) {
  for (const S type : float_types(device().info())) check(at_edges(basic_operations(type)));
}

TEST_P(EdgeValues, FloatOperationsKeepThemWithConstants) {
  for (const S type : float_types(device().info())) check_with_constants(basic_operations(type));
}

TEST_P(EdgeValues, FunctionsOfSeveralOperandsKeepThemWithConstants) {
  check_with_constants({{Op::fma, S::f32}, {Op::pow, S::f32}, {Op::atan2, S::f32}, {Op::hypot, S::f32}});
}

TEST_P(EdgeValues, EveryCastWrapsSaturatesOrRoundsOnce) { check(at_edges(casts(device().info()))); }

TEST_P(EdgeValues, HalvesRoundToEvenThroughoutTheirRange) {
  for (const S half : {S::f16, S::bf16}) {
    Calculation widen{{Op::cast, S::f32, half}, {}};
    Calculation narrow{{Op::cast, half, S::f32}, {}};
    for (u64 bits = 0; bits < 0xffff; bits += 37) {
      widen.inputs.push_back({bits});
      const u64 tie = ir::float_bits((ir::float_value(bits, half) + ir::float_value(bits + 1, half)) / 2, S::f32);
      narrow.inputs.insert(narrow.inputs.end(), {{tie - 1}, {tie}, {tie + 1}});
    }
    check({widen, narrow});
  }
}

TEST_P(EdgeValues, CastsOfConstantsDoTheSame) {
  std::vector<ir::Operation> operations = casts(device().info());
  std::erase_if(operations, [](ir::Operation cast) { return cast.operand_type != S::f32 && cast.type != S::f32; });
  check_with_constants(operations);
}

}  // namespace
}  // namespace reprise::test
