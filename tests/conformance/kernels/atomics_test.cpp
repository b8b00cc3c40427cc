#include <algorithm>

#include "conformance/kernels/language_test.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Atomics);

constexpr u32 kGroup = 64;
constexpr u32 kAdd = 0, kSubtract = 1, kMin = 2, kMax = 3, kExchange = 4, kDisplaced = 5, kCounted = 6, kAnd = 7,
              kOr = 8, kXor = 9, kSlots = 10;

// Contributions differ in sign where `T` has one, and are above 32 bits where it has them.
template <class T>
constexpr T kScale = static_cast<T>(sizeof(T) == 8 ? i64{1} << 33U : 1);
template <class T>
constexpr T kShift = std::is_unsigned_v<T> ? T{0} : T{20};

template <class T>
void contend(Span<T> slots) {
  const Val<T> mine = (cast<T>(local_id()) + 1 - kShift<T>)*kScale<T>;
  atomic_add(slots[kAdd], mine);
  atomic_subtract(slots[kSubtract], mine);
  atomic_min(slots[kMin], mine);
  atomic_max(slots[kMax], mine);
  atomic_add(slots[kDisplaced], atomic_exchange(slots[kExchange], mine));
  Var<T> expected = atomic_load(slots[kCounted]);
  Var<bool> lost(true);
  while_([&] { return lost.load(); },
         [&] {
           const Val<T> seen = atomic_compare_exchange(slots[kCounted], expected, expected + mine);
           lost = seen != expected;
           expected = seen;
         });
  if constexpr (std::is_integral_v<T>) {
    atomic_and(slots[kAnd], ~(mine & 2 * kScale<T>));
    atomic_or(slots[kOr], mine & 9 * kScale<T>);
    atomic_xor(slots[kXor], mine);
  }
}

template <class T>
void expect_contended(std::span<const T> slots, u32 group_count) {
  constexpr T kStart = 6 * kScale<T>;
  T sum = 0;
  T toggled = kStart;
  for (u32 i = 0; i < kGroup * group_count; ++i) {
    const T mine = (static_cast<T>(i % kGroup) + 1 - kShift<T>)*kScale<T>;
    sum += mine;
    if constexpr (std::is_integral_v<T>) toggled ^= mine;
  }
  const bool has_bits = std::is_integral_v<T>;
  const std::vector<T> found{
      slots[kAdd],     slots[kSubtract], slots[kMin], slots[kMax], slots[kExchange] + slots[kDisplaced],
      slots[kCounted], slots[kAnd],      slots[kOr],  slots[kXor]};
  const std::vector<T> expected{
      kStart + sum,     kStart - sum, (1 - kShift<T>)*kScale<T>,         (T{kGroup} - kShift<T>)*kScale<T>,
      2 * kStart + sum, kStart + sum, has_bits ? 4 * kScale<T> : kStart, has_bits ? 15 * kScale<T> : kStart,
      toggled};
  EXPECT_EQ(found, expected) << to_string(element_type_of<T>());
}

template <class T>
void expect_every_atomic(const Stream& stream) {
  const Kernel kernel{"contend",
                      [](Span<T> global, Span<T> from_shared) {
                        const Shared<T> shared(kSlots);
                        if_(local_id() < kSlots, [&] { shared[local_id()] = 6 * kScale<T>; });
                        barrier();
                        contend<T>(shared);
                        contend(global);
                        barrier();
                        if_((group_id() == 1) & (local_id() < kSlots),
                            [&] { from_shared[local_id()] = shared[local_id()]; });
                      },
                      {.group_size = {kGroup}}};
  const auto slots = stream.upload(std::vector<T>(2 * kSlots, 6 * kScale<T>));
  stream.launch(kernel, groups(3), slots.slice(0, kSlots), slots.slice(kSlots, kSlots));
  const std::vector<T> results = stream.read(slots);
  expect_contended(std::span(results).first(kSlots), 3);
  expect_contended(std::span(results).last(kSlots), 1);
}

TEST_P(Atomics, NoUpdateOfA32BitIntegerIsLost) {
  expect_every_atomic<u32>(stream());
  expect_every_atomic<i32>(stream());
}

TEST_P(Atomics, NoUpdateOfA64BitIntegerIsLost) {
  expect_every_atomic<u64>(stream());
  expect_every_atomic<i64>(stream());
}

TEST_P(Atomics, NoUpdateOfAFloatIsLost) {
  expect_every_atomic<f32>(stream());
  if (device().info().has_f64) expect_every_atomic<f64>(stream());
}

TEST_P(Atomics, EachReturnsTheOldValue) {
  const Kernel kernel{"old_values", [](Span<f32> out, Span<i32> n, Span<f32> x) {
                        const std::initializer_list<Val<i32>> integers{atomic_add(n[0], 5),
                                                                       atomic_subtract(n[0], 2),
                                                                       atomic_min(n[0], -4),
                                                                       atomic_max(n[0], 12),
                                                                       atomic_and(n[0], 6),
                                                                       atomic_or(n[0], 3),
                                                                       atomic_xor(n[0], 1),
                                                                       atomic_exchange(n[0], 8),
                                                                       atomic_compare_exchange(n[0], 7, 0),
                                                                       atomic_compare_exchange(n[0], 8, 9),
                                                                       atomic_load(n[0])};
                        const std::initializer_list<Val<f32>> floats{atomic_add(x[0], 0.5),
                                                                     atomic_min(x[0], -2),
                                                                     atomic_max(x[0], -1),
                                                                     atomic_exchange(x[0], 0),
                                                                     atomic_compare_exchange(x[0], -0.0, 3),
                                                                     atomic_load(x[0])};
                        Var<u32> next;
                        for (const Val<i32>& old : integers) out[next++] = cast<f32>(old);
                        for (const Val<f32>& old : floats) out[next++] = old;
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 17, stream().upload<i32>({1}), stream().upload<f32>({1})),
              ElementsAre(1, 6, 4, -4, 12, 4, 7, 6, 8, 8, 9, 1, 1.5, -2, -1, 0, 0));
}

TEST_P(Atomics, ACounterHandsOutEachTicketOnce) {
  const Kernel kernel{"tickets",
                      [](Span<u32> out, Span<u32> counter) { out[global_id()] = atomic_add(counter[0], 1); }};
  std::vector<u32> tickets = output_of(stream(), kernel, threads(3000), 3000, stream().upload<u32>({0}));
  std::ranges::sort(tickets);
  EXPECT_EQ(tickets, counting<u32>(3000));
}

TEST_P(Atomics, AFenceShowsTheLastGroupWhatTheOthersStored) {
  const Kernel kernel{"last_group",
                      [](Span<u32> out, Span<u32> parts, Span<u32> done) {
                        parts[group_id()] = group_id() + 1;
                        fence();
                        if_(atomic_add(done[0], 1) == group_count() - 1, [&] {
                          fence();
                          for_(0, group_count(), [&](Val<u32> i) { out[0] += parts[i]; });
                        });
                      },
                      {.group_size = {1}}};
  EXPECT_THAT(output_of(stream(), kernel, groups(500), 1, stream().alloc<u32>(500), stream().upload<u32>({0})),
              ElementsAre(500 * 501 / 2));
}

}  // namespace
}  // namespace reprise::test
