#include <algorithm>
#include <cstdlib>
#include <random>

#include "backends/cpu/codegen/generated_test.hpp"
#include "ir/traced.hpp"

namespace reprise::test {
namespace {

/// Expressions of the id, made of all that the generator can guess to be linear.
class RandomIndex {
 public:
  RandomIndex(std::mt19937_64& engine, const Word& a, const Word& b) : engine_(engine), a_(a), b_(b) {}

  template <class T>
  Val<T> moving(u32 depth) {
    if (depth == 0) return wrapping_cast<T>(id());
    const Val<T> x = moving<T>(depth - 1);
    const Val<T> y = fixed<T>();
    switch (engine_() % 14) {
      case 0: return x + y;
      case 1: return x - y;
      case 2: return y - x;
      case 3: return x * pick<T>({2, 3, 4, -1, -2, 9});
      case 4: return min(x, y);
      case 5: return max(y, x);
      case 6: return x / y;
      case 7: return x % y;
      case 8: return x >> pick<u32>({1, 5, 6});
      case 9: return x & pick<T>({1, 63, 127, 96});
      case 10: return select(condition(x), x, y);
      case 11: return select(condition(x), x + y, x);
      case 12: return wrapping_cast<T>(wrapping_cast<i8>(x));
      default: return wrapping_cast<T>(wrapping_cast<u32>(x) + a_);
    }
  }

  template <class T>
  Val<bool> condition(const Val<T>& x) {
    const Val<T> y = fixed<T>();
    switch (engine_() % 6) {
      case 0: return x < y;
      case 1: return x <= y;
      case 2: return x > y;
      case 3: return x >= y;
      case 4: return x == y;
      default: return x != y;
    }
  }

 private:
  Word id() {
    const u64 way = engine_() % 8;
    if (way == 0) return subgroup_id() * subgroup_size() + subgroup_lane();
    return way == 1 ? local_id() : global_id();
  }
  template <class T>
  Val<T> pick(std::initializer_list<int> choices) {
    return constant(static_cast<T>(choices.begin()[engine_() % choices.size()]));
  }
  template <class T>
  Val<T> fixed() {
    const u64 way = engine_() % 3;
    return way == 0 ? pick<T>({1, 15, 16, 17, 64, 100, -40}) : wrapping_cast<T>(way == 1 ? a_ : b_);
  }

  std::mt19937_64& engine_;
  const Word& a_;
  const Word& b_;
};

template <class T>
void read_at_random(std::mt19937_64& engine, In in, Out out, const Word& a, const Word& b) {
  RandomIndex random(engine, a, b);
  Var<u32> total(0);
  const auto read = [&](const Word& shift) {
    const Val<T> index = random.moving<T>(1 + engine() % 3) + wrapping_cast<T>(shift);
    total = total * 3 + in.load_or(index, wrapping_cast<u32>(index));
  };
  read(0);
  const Val<T> tested = random.moving<T>(engine() % 3);
  if_(random.condition(tested), [&] { read(0); }, [&] { total += 1; });
  // What depends on a counter is tested in each vector, and not once for a run.
  for_(0U, 2U, [&](Word turn) { read(turn); });
  out[global_id()] = total;
}

// REPRISE_RANDOM_KERNELS sets how many there are.
TEST_P(Generated, GuessesAboutIndicesNeverChangeAnAnswer) {
  const char* count = std::getenv("REPRISE_RANDOM_KERNELS");
  for (u64 turn = 0; turn < (count == nullptr ? 12 : std::stoull(count)); ++turn) {
    const u64 seed = 4 * turn + static_cast<u64>(GetParam());
    std::mt19937_64 engine(seed);
    constexpr std::array kBodies{read_at_random<u32>, read_at_random<i32>, read_at_random<u64>, read_at_random<i64>};
    const CompiledKernel kernel =
        compile([&](In in, Out out, Word a, Word b) { kBodies.at(turn % 4)(engine, in, out, a, b); });
    const auto argument = [&] {
      constexpr std::array kNear{0U, 0U, 100U, 100U, kElements, 1U << 31U};
      const u32 near = kNear.at(engine() % kNear.size());
      return near + static_cast<u32>(engine() % 200) - 100;
    };
    for (u32 launch = 0; launch < 12; ++launch) {
      const u32 a = argument();
      ASSERT_TRUE(kernel.agrees(of_threads(300 + launch), a, argument())) << "seed " << seed;
    }
  }
}

TEST_P(Generated, LanesPastEitherEndOfABufferTouchNothing) {
  const CompiledKernel kernel = compile([](In in, Out out, Word a, Word /*b*/) {
    const Word i = global_id() + a;
    out[i] = in[i] + in[kElements - 1 - i];
  });
  for (const u32 start : {0U, -5U, kElements - 100, kElements - 99, 1U << 31U})
    EXPECT_TRUE(kernel.agrees(of_threads(100), start));
}

TEST_P(Generated, ARowThatIsShiftedToAlignItsStoresRunsEachInvocationOnce) {
  const CompiledKernel kernel =
      compile([](In in, Out out, Word a, Word /*b*/) { out[global_id() + a] += in[global_id()]; });
  for (const u32 start : {0U, 1U, 7U, 15U, 96U, 97U}) EXPECT_TRUE(kernel.agrees(of_threads(4000), start));
}

TEST_P(Generated, SpacedLanesStopAtTheLastWordThatTheyUse) {
  for (const int apart : {2, 3, -2, 8}) {
    const CompiledKernel kernel = compile([&](In in, Out out, Word a, Word /*b*/) {
      const Word i = global_id() * constant(static_cast<u32>(apart)) + a;
      out[i] = in[i] + 1;
    });
    const u32 span = 63 * static_cast<u32>(std::abs(apart));
    for (const u32 low : {0U, kElements - 1 - span, kElements - span})
      EXPECT_TRUE(kernel.agrees(of_threads(64), apart > 0 ? low : low + span)) << apart;
  }
}

TEST_P(Generated, ASweepGivesEachLaneItsOwnTurns) {
  const CompiledKernel kernel = compile([](In in, Out out, Word end, Word step) {
    Var<u32> total(0);
    for_(global_id(), end, step, [&](Word at) { total = total * 3 + in[at]; });
    out[global_id()] = total;
  });
  for (const u32 end : {0U, 7U, 41U, 4000U, kElements, kElements + 1}) {
    for (const u32 step : {0U, 1U, 40U, ~0U}) EXPECT_TRUE(kernel.agrees(of_threads(40), end, step));
  }
}

TEST_P(Generated, A32BitIndexWrapsWithinABufferThatIsLonger) {
  constexpr u64 kWrap = u64{1} << 32U;
  const FencedMemory bytes(kWrap + 4096);
  const auto body = [](Span<u8> out, Word start) { out[global_id() + start] += 1; };
  EXPECT_FALSE(
      CompiledKernel(traced(body).ir, GetParam()).faults(of_threads(64), {bytes.address(), kWrap + 4096, -21U}));
  const auto count = [&](u64 from) { return std::ranges::count(bytes.as<u8>().subspan(from, 64), 1); };
  EXPECT_EQ(count(kWrap - 64), 21);
  EXPECT_EQ(count(0), 43);
  EXPECT_EQ(count(kWrap), 0);
}

TEST_P(Generated, AGatherReachesPast2To31Elements) {
  constexpr u32 kFar = 3U << 30U;
  const FencedMemory words((u64{kFar} + 1024) * sizeof(u32));
  words.as<u32>()[kFar + 9] = 7;
  const auto body = [&](Out all) { all[global_id() ^ 5] = all[(global_id() ^ 1) + constant(kFar)]; };
  EXPECT_FALSE(CompiledKernel(traced(body).ir, GetParam()).faults(of_threads(32), {words.address(), u64{kFar} + 1024}));
  EXPECT_EQ(words.as<u32>()[8 ^ 5], 7);
}

}  // namespace
}  // namespace reprise::test
