#include <algorithm>
#include <limits>

#include "conformance/kernels/language_test.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Groups);

TEST_P(Groups, BarriersInALoopOrderATreeReduction) {
  const Kernel kernel{"tree", [](Span<u32> out) {
                        const Shared<u32> sums(256);
                        const Val<u32> i = local_id();
                        sums[i] = global_id();
                        Var<u32> half(128);
                        while_([&] { return half > 0; },
                               [&] {
                                 barrier();
                                 if_(i < half, [&] { sums[i] += sums[i + half]; });
                                 half /= 2;
                               });
                        if_(i == 0, [&] { out[group_id()] = sums[0]; });
                      }};
  EXPECT_EQ(output_of(stream(), kernel, groups(5), 5), tabulate<u32>(5, [](u32 g) { return g * 65536 + 32640; }));
}

TEST_P(Groups, ABarrierOrdersBuffersAndMaySitUnderUniformConditions) {
  const Kernel kernel{"uniform",
                      [](Span<u32> out, Span<u32> scratch, Span<const u32> turns) {
                        if_(group_id() == 1, [] { return_(); });
                        out[global_id()] = local_id();
                        for_(0, turns[group_id()], [&] {
                          scratch[global_id()] = out[global_id()];
                          barrier();
                          out[global_id()] = scratch[group_id() * 100 + (local_id() + 1) % 100];
                          barrier();
                        });
                      },
                      {.group_size = {100}}};
  EXPECT_EQ(output_of(stream(), kernel, groups(3), 300, stream().alloc<u32>(300), stream().upload<u32>({2, 9, 5})),
            tabulate<u32>(300, [](u32 i) { return i / 100 == 1 ? 0 : (i + (i < 100 ? 2 : 5)) % 100; }));
}

TEST_P(Groups, GroupAnyLetsAGroupLoopUntilAllAreDone) {
  const Kernel kernel{"until_done",
                      [](Span<u32> out) {
                        Var<u32> left = select(local_id() == 77, group_id() + 3, local_id() % 2);
                        while_([&] { return group_any(left > 0); },
                               [&] {
                                 left = max(left, 1) - 1;
                                 ++out[global_id()];
                               });
                      },
                      {.group_size = {100}}};
  EXPECT_EQ(output_of(stream(), kernel, groups(2), 200), tabulate<u32>(200, [](u32 i) { return i / 100 + 3; }));
}

TEST_P(Groups, AKernelThatNeedsWholeGroupsRefusesThreads) {
  const Kernel waits{"waits", [](Span<u32>) { barrier(); }};
  const Kernel votes{"votes", [](Span<u32> out) { out[global_id()] = subgroup_reduce(global_id()); }};
  for (const auto& kernel : {waits, votes}) {
    EXPECT_TRUE(
        fails_with(ErrorCode::invalid_argument, {"groups"}, [&] { output_of(stream(), kernel, threads(256), 256); }));
  }
}

// The last subgroup of such a group is partial at any width.
constexpr GroupSize kOdd{25, 3};
constexpr u32 kInvocations = 75;

Val<u32> position() { return local_id(0) + 25 * local_id(1); }

/// The positions in a group of the invocations that share a subgroup with `i`.
struct Lanes {
  Lanes(const Device& device, u32 i)
      : width(device.info().subgroup_size), first(i / width * width), end(std::min(first + width, kInvocations)) {}

  u32 width, first, end;
};

TEST_P(Groups, SubgroupsAreRunsOfConsecutiveInvocations) {
  using U3 = Vec<u32, 3>;
  const Kernel kernel{"lanes",
                      [](Span<U3> out) { out[position()] = vec(subgroup_size(), subgroup_id(), subgroup_lane()); },
                      {.group_size = kOdd}};
  const u32 width = device().info().subgroup_size;
  EXPECT_EQ(output_of(stream(), kernel, groups(1), kInvocations),
            tabulate<U3>(kInvocations, [&](u32 i) { return U3{width, i / width, i % width}; }));
}

template <class T>
T combined(Combine combine, std::span<const T> values) {
  using Limits = std::numeric_limits<T>;
  const auto fold = [&](T identity, auto operation) {
    return std::accumulate(values.begin(), values.end(), identity, operation);
  };
  if constexpr (std::is_integral_v<T>) {
    if (combine == Combine::bit_and) return fold(static_cast<T>(-1), std::bit_and<T>());
    if (combine == Combine::bit_or) return fold(0, std::bit_or<T>());
    if (combine == Combine::bit_xor) return fold(0, std::bit_xor<T>());
  }
  const T most = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const T least = Limits::has_infinity ? static_cast<T>(-most) : Limits::min();
  if (combine == Combine::min) return fold(most, [](T a, T b) { return std::min(a, b); });
  if (combine == Combine::max) return fold(least, [](T a, T b) { return std::max(a, b); });
  return combine == Combine::add ? fold(0, std::plus<T>()) : fold(1, std::multiplies<T>());
}

template <class T>
void expect_every_combination(const Stream& stream) {
  constexpr u32 kWays = std::is_integral_v<T> ? 7 : 4;
  const Kernel kernel{"combine",
                      [&](Span<Vec<T, 3>> out, Span<const T> values) {
                        const Val<T> x = values[position()];
                        for (u32 way = 0; way < kWays; ++way) {
                          const auto combine = static_cast<Combine>(way);
                          out[position() * kWays + constant(way)] =
                              vec(subgroup_reduce(x, combine), subgroup_inclusive_scan(x, combine),
                                  subgroup_exclusive_scan(x, combine));
                        }
                      },
                      {.group_size = kOdd}};
  // Mostly ones, so that sums and products are exact in any order.
  const auto values = tabulate<T>(kInvocations, [](u32 i) { return i % 7 == 2 ? 3 : i % 11 == 1 ? -2 : 1; });
  const auto expected = tabulate<Vec<T, 3>>(kInvocations * kWays, [&](u32 slot) {
    const u32 i = slot / kWays;
    const Lanes lanes(stream.device(), i);
    const auto up_to = [&](u32 end) {
      return combined(static_cast<Combine>(slot % kWays), std::span(values).subspan(lanes.first, end - lanes.first));
    };
    return Vec<T, 3>{up_to(lanes.end), up_to(i + 1), up_to(i)};
  });
  EXPECT_TRUE(output_of(stream, kernel, groups(1), expected.size(), stream.upload(values)) == expected)
      << to_string(element_type_of<T>());
}

TEST_P(Groups, ReductionsAndScansCoverWholeAndPartialSubgroups) {
  expect_every_combination<i32>(stream());
  expect_every_combination<u32>(stream());
  expect_every_combination<i8>(stream());
  expect_every_combination<u64>(stream());
  expect_every_combination<f32>(stream());
  if (device().info().has_f64) expect_every_combination<f64>(stream());
}

TEST_P(Groups, HalvesBoolsAndVectorsAreReducedToo) {
  using U4 = Vec<u32, 4>;
  const Kernel kernel{"other_types",
                      [](Span<U4> out) {
                        const auto pair = subgroup_reduce(vec(position(), 1000 - position()), Combine::min);
                        out[position()] = vec(cast<u32>(subgroup_inclusive_scan(Val<f16>(1))),
                                              cast<u32>(subgroup_exclusive_scan(Val<bool>(false), Combine::bit_and)),
                                              pair[0], pair[1]);
                      },
                      {.group_size = kOdd}};
  EXPECT_EQ(output_of(stream(), kernel, groups(1), kInvocations), tabulate<U4>(kInvocations, [&](u32 i) {
              const Lanes lanes(device(), i);
              return U4{i - lanes.first + 1, i == lanes.first ? 1U : 0U, lanes.first, 1001 - lanes.end};
            }));
}

TEST_P(Groups, EveryLaneOfAFloatReductionGetsTheSameBits) {
  const Kernel kernel{"same_bits",
                      [](Span<u32> out) {
                        const Val<u32> bits =
                            bit_cast<u32>(subgroup_reduce(1 / cast<f32>(position() * position() % 17 + 3)));
                        out[position()] = bits ^ subgroup_broadcast(bits);
                      },
                      {.group_size = kOdd}};
  EXPECT_THAT(output_of(stream(), kernel, groups(1), kInvocations), Each(0));
}

struct Message {
  u8 small;
  u64 large;
};

TEST_P(Groups, AShuffleMovesAnyType) {
  using U7 = Vec<u64, 7>;
  const Kernel kernel{
      "shuffle",
      [](Span<U7> out) {
        const Val<u32> i = position();
        const Val<u32> next = (subgroup_lane() + 1) % subgroup_reduce(Val<u32>(1));
        const auto message = subgroup_shuffle(constant(Message{}).with(&Message::large, cast<u64>(i) << 32), next);
        const auto passed = [&](const auto& value) { return cast<u64>(subgroup_shuffle(value, next)); };
        out[i] = vec(passed(cast<u8>(i)), passed(cast<bf16>(i)), passed(i % 2 == 1), message.get(&Message::large),
                     cast<u64>(subgroup_broadcast(i)), cast<u64>(subgroup_broadcast(i, 2)),
                     cast<u64>(subgroup_shuffle(i, next + subgroup_size())));
      },
      {.group_size = kOdd}};
  EXPECT_EQ(output_of(stream(), kernel, groups(1), kInvocations), tabulate<U7>(kInvocations, [&](u32 i) {
              const Lanes lanes(device(), i);
              const u64 next = i + 1 == lanes.end ? lanes.first : i + 1;
              return U7{next, next, next % 2, next << 32U, lanes.first, lanes.first + 2 % lanes.width, next};
            }));
}

TEST_P(Groups, VotesCountOnlyTheLanesThatExist) {
  using U4 = Vec<u64, 4>;
  const Kernel kernel{"votes",
                      [](Span<U4> out) {
                        const Val<u32> i = position();
                        out[i] = vec(subgroup_ballot(i % 3 != 0), cast<u64>(subgroup_any(i == 70)),
                                     cast<u64>(subgroup_all(i != 1)), popcount(subgroup_ballot(true)));
                      },
                      {.group_size = kOdd}};
  EXPECT_EQ(output_of(stream(), kernel, groups(1), kInvocations), tabulate<U4>(kInvocations, [&](u32 i) {
              const Lanes lanes(device(), i);
              u64 ballot = 0;
              for (u32 j = lanes.first; j < lanes.end; ++j) ballot |= u64{j % 3 != 0} << (j - lanes.first);
              return U4{ballot, lanes.first <= 70 && 70 < lanes.end, lanes.first > 1 || lanes.end <= 1,
                        lanes.end - lanes.first};
            }));
}

TEST_P(Groups, SubgroupsReconvergeAndTakeTheirOwnPaths) {
  const Kernel kernel{"own_paths",
                      [](Span<u32> out) {
                        if_(subgroup_id() == 1, [] { return_(); });
                        Var<u32> total;
                        for_(0, subgroup_id() + 1, [&] {
                          Var<u32> mine;
                          for_(0, position() % 4, [&] { ++mine; });
                          total += subgroup_reduce(mine);
                        });
                        out[position()] = total;
                      },
                      {.group_size = kOdd}};
  EXPECT_EQ(output_of(stream(), kernel, groups(1), kInvocations), tabulate<u32>(kInvocations, [&](u32 i) {
              const Lanes lanes(device(), i);
              u32 sum = 0;
              for (u32 j = lanes.first; j < lanes.end; ++j) sum += j % 4;
              return i / lanes.width == 1 ? 0 : sum * (i / lanes.width + 1);
            }));
}

}  // namespace
}  // namespace reprise::test
