// What only this back end can get wrong, on a real card.

#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <thread>

#include "backends/cuda/driver.hpp"
#include "base/shared_library.hpp"
#include "support/device_test.hpp"

namespace reprise::cuda {
namespace {

using testing::Each;

class Card : public test::DeviceTest {};
INSTANTIATE_TEST_SUITE_P(, Card, testing::Values("cuda"), test::name_of_instance);

/// Starts late, so that a launch which fails to wait for it reads old values. Each element comes from the far end,
/// which another multiprocessor wrote.
const Kernel kSlowSum{"slow_sum",
                      [](Span<const u32> a, Span<const u32> b, Span<u32> out, Val<u32> delay, Val<u32> zero) {
                        Var<u32> noise(1);
                        for_(0, delay, [&](Val<u32> turn) { noise = noise * noise + turn; });
                        Val<u32> far = out.size() - 1 - global_id();
                        out[global_id()] = a[far] + b[far] + 1 + (noise & zero);
                      }};

const Kernel kIncrement{"increment", [](Span<u32> x) { x[global_id()] += 1; }};

struct SumStep {
  u32 a, b, out, delay;
  bool is_empty;
};

std::vector<SumStep> random_steps(u32 seed, u32 buffer_count) {
  std::mt19937 random(seed);
  const auto below = [&](u32 limit) { return static_cast<u32>(random() % limit); };
  std::vector<SumStep> steps(60);
  for (SumStep& step : steps) {
    step.out = below(buffer_count);
    step.a = (step.out + 1 + below(buffer_count - 1)) % buffer_count;
    step.b = (step.out + 1 + below(buffer_count - 1)) % buffer_count;
    step.delay = below(3) == 0 ? 3000 : 0;
    step.is_empty = below(6) == 0;
  }
  return steps;
}

TEST_P(Card, OverlappedLaunchesKeepTheirOrderEagerlyInGraphsAndInLoops) {
  constexpr u32 kBuffers = 8;
  constexpr u32 kSize = 5000;
  for (u32 seed = 0; seed < 10; ++seed) {
    const std::vector<SumStep> steps = random_steps(seed, kBuffers);
    std::vector<u32> expected(kBuffers);
    std::iota(expected.begin(), expected.end(), 1);
    std::vector<Buffer<u32>> x;
    x.reserve(kBuffers);
    for (const u32 value : expected) x.push_back(stream().upload(std::vector<u32>(kSize, value)));
    const auto issue = [&](const Stream& on, const Scalar<u32>& zero) {
      for (const SumStep& step : steps) {
        on.launch(kSlowSum, step.is_empty ? threads(zero) : threads(kSize), x[step.a], x[step.b], x[step.out],
                  step.delay, zero);
      }
    };
    const auto once = record(device(), [&](Stream& s, Scalar<u32> zero) { issue(s, zero); });
    const auto six_times = record(device(), [&](Stream& s, Scalar<u32> zero) {
      s.repeat(2, [&] {
        issue(s, zero);
        s.repeat(2, [&] { issue(s, zero); });
      });
    });
    for (int round = 0; round < 3; ++round) {
      issue(stream(), 0U);
      stream().replay(once, 0U);
      stream().replay(six_times, 0U);
    }
    for (int pass = 0; pass < 3 * 8; ++pass) {
      for (const SumStep& step : steps) {
        if (!step.is_empty) expected[step.out] = expected[step.a] + expected[step.b] + 1;
      }
    }
    for (u32 index = 0; index < kBuffers; ++index) {
      ASSERT_EQ(stream().read(x[index]), std::vector<u32>(kSize, expected[index])) << "seed " << seed;
    }
  }
}

TEST_P(Card, ReplaysOfManySizesInFlightEachRunExactlyTheirCount) {
  constexpr u32 kLargest = 1U << 23U;
  const Buffer<u32> x = stream().upload(std::vector<u32>(kLargest));
  const auto both = record(device(), [&](Stream& s, Scalar<u32> first, Scalar<u32> second) {
    s.launch(kIncrement, threads(first), x);
    s.repeat(1, [&] { s.launch(kIncrement, threads(second), x); });
  });
  std::mt19937 random(1);
  std::vector<u32> ends(kLargest + 1);
  for (int replay = 0; replay < 800; ++replay) {
    const auto count = [&] { return static_cast<u32>(random() % (kLargest >> (random() % 20))); };
    const u32 first = count();
    const u32 second = count();
    stream().replay(both, first, second);
    ++ends[first];
    ++ends[second];
  }
  std::vector<u32> expected(kLargest);
  std::partial_sum(ends.rbegin(), ends.rend() - 1, expected.rbegin());
  EXPECT_TRUE(stream().read(x) == expected);
}

TEST_P(Card, AReplayMayHaveMoreWordsThanOneHeadNodeHolds) {
  constexpr u32 kBuffers = 700;
  const std::vector<Parameter> parameters(kBuffers, {Parameter::Kind::buffer, element_type_of<u32>()});
  const AnyRecording each = record(device(), parameters, [](Stream& s, std::span<const Argument> buffers) {
    for (const Argument& buffer : buffers) s.launch(kIncrement, threads(1), Buffer<u32>(buffer.buffer()));
  });
  const Buffer<u32> x = stream().upload(std::vector<u32>(2 * kBuffers));
  for (const u32 half : {0U, 1U, 1U, 0U}) {
    std::vector<Argument> arguments;
    arguments.reserve(kBuffers);
    for (u32 index = 0; index < kBuffers; ++index) arguments.emplace_back(x.slice(half * kBuffers + index, 1));
    stream().replay(each, arguments);
  }
  EXPECT_THAT(stream().read(x), Each(2));
}

TEST_P(Card, AtomicAddKeepsSubnormals) {
  const Kernel add{"add", [](Span<f32> sums, Val<f32> value) { atomic_add(sums[global_id() % 3], value); }};
  const Buffer<f32> sums = stream().upload<f32>({0.0F, -0x1p-126F, 0x1p-149F});
  stream().launch(add, threads(3 * 64), sums, 0x1p-140F);
  stream().launch(add, threads(3), sums, 0.0F);
  EXPECT_THAT(stream().read(sums), testing::ElementsAre(0x1p-134F, 0x1p-134F - 0x1p-126F, 0x1p-134F + 0x1p-149F));
}

TEST_P(Card, ACallersCurrentContextIsLeftAsItWas) {
  const Driver driver = Driver::load();
  std::string reason;
  const auto library = detail::SharedLibrary::open(std::vector<std::string>{"libcuda.so.1"}, reason);
  const auto expect_undisturbed = [&](ContextHandle own) {
    const Buffer<u32> x = stream().upload<u32>({1});
    stream().launch(kIncrement, threads(1), x);
    stream().replay(record(device(), [&](Stream& s) { s.launch(kIncrement, threads(1), x); }));
    EXPECT_EQ(stream().read_value(x), 3);
    ContextHandle current = nullptr;
    ASSERT_EQ(driver.context_current(&current), Result::success);
    EXPECT_EQ(current, own);
  };
  std::thread([&] {
    ContextHandle own = nullptr;
    ASSERT_EQ(library->find<Result (*)(ContextHandle*, u32, int)>("cuCtxCreate_v2")(&own, 0, 0), Result::success);
    expect_undisturbed(own);
    library->find<Result (*)(ContextHandle)>("cuCtxDestroy_v2")(own);
  }).join();
}

TEST_P(Card, AnIllegalAddressLosesTheDeviceAndNothingHangs) {
  const auto is_lost_for_good = [] {
    const Kernel wild{"wild", [](Span<u32> x, Val<u64> index) { x[index] = 1; }, {.bounds = Bounds::off}};
    const Stream fresh = Device::open("cuda").new_stream();
    const Buffer<u32> x = fresh.upload<u32>({0});
    fresh.launch(wild, threads(1), x, u64{1} << 44U);
    const auto is_lost = [](detail::FunctionRef<void()> call) {
      return static_cast<bool>(test::fails_with(ErrorCode::device_lost, {"CUDA_ERROR_"}, call));
    };
    return is_lost([&] { static_cast<void>(fresh.read(x)); }) && is_lost([&] {
             fresh.launch(kIncrement, threads(1), x);
             fresh.sync();
           });
  };
  // In a process of its own, since the driver never recovers.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::exit(is_lost_for_good() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace reprise::cuda
