#include "ir/value_range.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <random>

#include "ir/evaluate.hpp"

namespace reprise::ir {
namespace {

bool holds(const ValueRange& range, u64 bits) {
  return range.low <= bits && bits <= range.high && static_cast<u32>(std::countr_zero(bits)) >= range.trailing_zeros;
}

/// Three operands of one type, each with a range that holds it.
struct Sample {
  Kernel kernel;
  std::array<u64, 3> bits{};
  std::array<ValueRange, 3> ranges;

  Sample(std::mt19937_64& random, ScalarType type) {
    kernel.value_types.assign(3, type);
    for (std::size_t operand = 0; operand < 3; ++operand) {
      std::array<u64, 3> points{};
      const u64 smallness = random() % 2 == 0 ? 0 : random() % size_bits(type);
      for (u64& point : points) point = truncate(random(), type) >> smallness;
      std::ranges::sort(points);
      bits[operand] = points[random() % 3];
      ranges[operand] = {points[0], points[2], static_cast<u32>(std::countr_zero(bits[operand]))};
    }
  }
};

constexpr std::array kTypes{ScalarType::i8, ScalarType::u8, ScalarType::i32, ScalarType::i64, ScalarType::u64};

TEST(ValueRange, HoldsWhateverAnOperationGives) {
  std::mt19937_64 random(1);
  for (u32 round = 0; round < 20'000; ++round) {
    const ScalarType type = kTypes[round % kTypes.size()];
    const Sample sample(random, type);
    for (const Op op : {Op::add, Op::subtract, Op::multiply, Op::divide, Op::remainder, Op::min, Op::max, Op::bit_and,
                        Op::bit_or, Op::bit_xor, Op::shift_left, Op::shift_right, Op::count_leading_zeros, Op::cast}) {
      Instruction instruction{
          .op = op, .type = op == Op::cast ? kTypes[random() % kTypes.size()] : type, .operands = {0, 1}};
      if (op >= Op::popcount) instruction.operands.pop_back();
      const u64 result = evaluate({op, instruction.type, type}, sample.bits[0], sample.bits[1]);
      ASSERT_TRUE(holds(range_of(instruction, sample.kernel, sample.ranges), result))
          << name_of(op) << ", round " << round;
    }
  }
}

TEST(ValueRange, HoldsEveryCounterOfALoop) {
  std::mt19937_64 random(2);
  for (u32 round = 0; round < 20'000; ++round) {
    const ScalarType type = kTypes[round % 2];
    const Sample sample(random, type);
    const ValueRange range =
        range_of({.op = Op::for_, .type = type, .operands = {0, 1, 2}}, sample.kernel, sample.ranges);
    const auto number = [&](std::size_t operand) {
      return sign_extend(sample.bits[operand], is_signed(type) ? type : ScalarType::i64);
    };
    const i64 step = number(2);
    for (i64 counter = number(0); (number(1) - counter) * step > 0; counter += step) {
      ASSERT_TRUE(holds(range, truncate(static_cast<u64>(counter), type))) << "round " << round;
    }
  }
}

}  // namespace
}  // namespace reprise::ir
