#include "ir/proof/bounds_proof.hpp"

#include <gtest/gtest.h>
#include <reprise/reprise.hpp>

#include <algorithm>
#include <bit>
#include <random>

#include "ir/proof/interval.hpp"
#include "ir/traced.hpp"

namespace reprise::ir {
namespace {

bool has(const Interval& interval, u64 bits, ScalarType type) {
  const Wide period = type == ScalarType::boolean ? 2 : Wide{1} << size_bits(type);
  return ((bits - interval.low) & (period - 1)) <= interval.high - interval.low &&
         (bits == 0 || static_cast<u32>(std::countr_zero(bits)) >= interval.trailing_zeros);
}

/// Some bits, and an interval around them that is often short and often passes an end of the type.
std::pair<u64, Interval> sample(std::mt19937_64& random, ScalarType type) {
  const auto small = [&] { return truncate(random(), type) >> random() % size_bits(type); };
  const u64 bits = truncate((random() % 4 == 0 ? -small() : small()) << random() % 3, type);
  Interval interval = exactly(bits, type);
  if (random() % 3 != 0) interval = {interval.low - small() / 2, interval.high + small() / 2, interval.trailing_zeros};
  return {bits, interval};
}

TEST(Interval, HoldsWhateverAnOperationGives) {
  constexpr std::array kTypes{ScalarType::i8, ScalarType::u8, ScalarType::u32, ScalarType::i64, ScalarType::u64};
  std::mt19937_64 random(1);
  for (u32 round = 0; round < 20'000; ++round) {
    const ScalarType from = kTypes[round % kTypes.size()];
    const auto [a, around_a] = sample(random, from);
    const auto [b, around_b] = sample(random, from);
    for (Op op = Op::add; op <= Op::cast; op = static_cast<Op>(static_cast<u8>(op) + 1)) {
      if (op == Op::select) continue;
      const ScalarType type = op == Op::cast   ? kTypes[random() % kTypes.size()]
                              : op < Op::equal ? from
                                               : ScalarType::boolean;
      ASSERT_TRUE(has(interval_of({op, type, from}, {around_a, around_b}), evaluate({op, type, from}, a, b), type))
          << name_of(op) << ", round " << round;
    }
    const Interval chosen =
        interval_of({Op::select, from, ScalarType::boolean}, {anything(ScalarType::boolean), around_a, around_b});
    ASSERT_TRUE(has(chosen, a, from) && has(chosen, b, from)) << "round " << round;
    ASSERT_TRUE(!has(around_b, a, from) || has(intersect(around_a, around_b, from), a, from)) << "round " << round;
  }
}

/// For a kernel of one buffer and one number.
struct Call {
  u64 size;
  u32 number;
  u64 threads;
  u64 address = 256;
};

bool is_proved(const Kernel& kernel, const Call& call) {
  const BoundsProof proof(kernel, 32);
  const std::array<u64, 3> words{call.address, call.size, call.number};
  std::vector<u64> values;
  for (const auto& [word, mask] : proof.inputs()) values.push_back(words.at(word) & mask);
  values.insert(values.end(), {call.threads, 1, 1});
  return proof.holds(values, detail::GridUnit::threads);
}

TEST(BoundsProof, ItIsExactForStridesRemaindersGuardsAndLoops) {
  const auto expect_least_size = [](const auto& body, u32 number, u64 size) {
    const Kernel kernel = test::traced(body).ir;
    EXPECT_TRUE(is_proved(kernel, {size, number, 10})) << size;
    EXPECT_FALSE(is_proved(kernel, {size - 1, number, 10})) << size;
  };
  expect_least_size([](Span<u32> x, Val<u32> stride) { x[global_id() * stride + 27] = 1; }, -3U, 28);
  expect_least_size([](Span<u32> x, Val<u32> n) { x[global_id() - global_id() / n * n] = 1; }, 4, 4);
  expect_least_size(
      [](Span<u32> x, Val<u32> n) {
        const Val<u32> at = global_id() * 2;
        if_(global_id() + 1 >= n, [] { return_(); });
        x[at] = 1;
      },
      5, 7);
  expect_least_size(
      [](Span<u32> x, Val<u32> n) { for_(global_id(), global_id() + n, 4, [&](Val<u32> at) { x[at] = 1; }); }, 8, 14);
}

TEST(BoundsProof, ItAssumesNothingOfMemoryVariablesAlignmentOrAZeroDivisor) {
  const auto proves = [](const auto& body, const Call& call) { return is_proved(test::traced(body).ir, call); };
  EXPECT_FALSE(proves([](Span<u32> x, Val<u32> n) { x[x[n].load()] = 1; }, {100, 0, 1}));
  EXPECT_TRUE(proves([](Span<u32> x, Val<u32> n) { x[x[n].load() % 100] = 1; }, {100, 0, 1}));
  EXPECT_FALSE(proves([](Span<u32> x, Val<u32> n) { x[global_id() - global_id() / n * n] = 1; }, {5, 0, 10}));
  EXPECT_FALSE(proves(
      [](Span<u32> x, Val<u32> n) { if_(global_id() % n < 5, [&] { x[global_id() - global_id() / n * n] = 1; }); },
      {5, 0, 10}));
  EXPECT_FALSE(proves([](Span<u32> /*x*/, Val<u32> n) { Shared<u32>(4)[n] = 1; }, {100, 4, 1}));
  EXPECT_FALSE(proves(
      [](Span<u32> x, Val<u32> n) {
        Var<u32> at(0);
        for_(0, n, [&](Val<u32> /*turn*/) {
          x[at] = 1;
          at += 100;
        });
      },
      {100, 2, 1}));
  const auto wide = [](Span<u32> x, Val<u32> n) { x.store_wide(global_id() * n, x.load_wide<4>(0)); };
  EXPECT_TRUE(proves(wide, {8, 4, 2}));
  EXPECT_FALSE(proves(wide, {7, 4, 2}));
  EXPECT_FALSE(proves(wide, {8, 2, 2}));
  EXPECT_FALSE(proves(wide, {8, 4, 2, 264}));
}

/// Stores at random expressions, under random branches and loops.
class RandomIndexing {
 public:
  RandomIndexing(u64 seed, const Span<u32>& x, const Val<u32>& number)
      : random_(seed), x_(x), values_{number, global_id(), x[0].load()} {}

  void block(u32 depth) {
    const std::size_t outer = values_.size();
    for (int value = 0; value < 3; ++value) values_.push_back(expression());
    const Val<u32> a = any();
    const Val<u32> b = any();
    const auto inner = [&] { block(depth + 1); };
    switch (depth == 3 ? 0 : random_() % 6) {
      case 0: x_[a] = 3; break;
      case 1: if_(a < b, inner, inner); break;
      case 2: if_((a <= b) & (b != any()), inner); break;
      case 3: if_(cast<i64>(a) == cast<i64>(b), inner); break;
      case 4:
        if_((a > b) | (cast<i32>(a) < 0), [] { return_(); });
        inner();
        break;
      default:
        for_(a, a + b % 8, any() % 4, [&](Val<u32> counter) {
          values_.push_back(counter);
          inner();
        });
    }
    while (values_.size() > outer) values_.pop_back();
  }

 private:
  Val<u32> any() {
    if (random_() % 4 == 0) return constant(static_cast<u32>(random_() % 12) - 2);
    return values_[random_() % values_.size()];
  }

  Val<u32> expression() {
    const Val<u32> a = any();
    const Val<u32> b = any();
    switch (random_() % 8) {
      case 0: return a - b;
      case 1: return a * b;
      case 2: return a - a / b * b;
      case 3: return min(a, b);
      case 4: return select(a < b, a, any());
      case 5: return a & b;
      default: return a + b;
    }
  }

  std::mt19937_64 random_;
  Span<u32> x_;
  std::vector<Val<u32>> values_;
};

TEST(BoundsProof, NoRandomLaunchThatItPassesFailsItsChecks) {
  const Stream stream = Device::open("reference").new_stream();
  int proved = 0;
  for (u64 seed = 0; seed < 600; ++seed) {
    const auto body = [&](Span<u32> x, Val<u32> number) { RandomIndexing(seed, x, number).block(0); };
    const reprise::Kernel kernel("random", body);
    const Kernel& code = detail::Handles::state(kernel)->ir;
    // The least size that it passes is where a wrong proof would show.
    Call call{1, static_cast<u32>(seed % 7), 1 + seed % 9};
    while (call.size < 24 && !is_proved(code, call)) ++call.size;
    if (call.size == 24) continue;
    ++proved;
    stream.launch(kernel, threads(call.threads), stream.upload(std::vector<u32>(call.size, seed % 5)), call.number);
    ASSERT_NO_THROW(stream.sync()) << "seed " << seed;
  }
  EXPECT_GT(proved, 200);
}

}  // namespace
}  // namespace reprise::ir
