#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "conformance/primitives/methods.hpp"

namespace reprise {
namespace {

using primitives::Method;
using primitives::Payload;
using test::fails_with;
using test::first_of;
using test::for_each_method;
using test::random_values;

REPRISE_CONFORMANCE_SUITE(Sort);

using Indices = std::vector<u32>;

// Keys are compared as `long double`, which holds each of them exactly.
Indices stable_order(const std::vector<long double>& keys, std::size_t row_length, bool descending = false) {
  const auto is_less = [&](long double a, long double b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
  Indices indices;
  for (std::size_t row = 0; row < keys.size(); row += row_length) {
    Indices own(row_length);
    std::iota(own.begin(), own.end(), 0U);
    std::ranges::stable_sort(own, [&](u32 a, u32 b) {
      return descending ? is_less(keys[row + b], keys[row + a]) : is_less(keys[row + a], keys[row + b]);
    });
    indices.insert(indices.end(), own.begin(), own.end());
  }
  return indices;
}

template <class T>
void expect_sorted(const Stream& stream, const Method& method, const std::vector<T>& keys,
                   const SortOptions& options = {}) {
  SCOPED_TRACE(to_string(element_type_of<T>()) + " keys: " + std::to_string(keys.size()));
  const Buffer<T> buffer = stream.upload(keys);
  const Buffer<u32> indices = stream.alloc<u32>(keys.size());
  sort(stream, method, Payload::indices, buffer, {}, buffer, indices, options);
  const std::size_t length = options.row_length ? options.row_length->value<u64>() : keys.size();
  const Indices order = stable_order({keys.begin(), keys.end()}, length, options.descending);
  ASSERT_EQ(stream.read(indices), order);
  const std::vector<T> sorted = stream.read(buffer);
  for (std::size_t at = 0; at < keys.size(); ++at) {
    using Bytes = std::array<u8, sizeof(T)>;
    ASSERT_EQ(std::bit_cast<Bytes>(sorted[at]), std::bit_cast<Bytes>(keys[at - at % length + order[at]])) << at;
  }
}

// Any bits, so floats have NaNs of both signs and subnormals. A tenth are zeros, infinities or the least integer.
template <class T, class Bits>
std::vector<T> awkward_keys(std::size_t count) {
  std::vector<T> keys;
  for (Bits bits : random_values<Bits>(count)) {
    const auto sign = static_cast<Bits>(bits & (Bits{1} << (8 * sizeof(Bits) - 1)));
    if (bits % 20 == 0) bits = sign;
    if constexpr (detail::Float<T>) {
      if (bits % 20 == 1) bits = sign | std::bit_cast<Bits>(T(std::numeric_limits<f64>::infinity()));
    }
    keys.push_back(std::bit_cast<T>(bits));
  }
  return keys;
}

Method with_small_tiles(const Device& device) {
  Method method = primitives::method_for(device.info());
  if (method.passes != primitives::Passes::serial) method.most_items = 1;
  return method;
}

TEST_P(Sort, EqualKeysKeepTheirOrderInBothDirections) {
  const Buffer<const i32> keys = stream().upload({2, -7, 2, 5});
  const Buffer<i32> sorted = stream().alloc<i32>(4);
  const Buffer<i64> indices = stream().alloc<i64>(4);
  sort_with_indices(stream(), keys, sorted, indices);
  EXPECT_EQ(stream().read(sorted), (std::vector{-7, 2, 2, 5}));
  EXPECT_EQ(stream().read(indices), (std::vector<i64>{1, 0, 2, 3}));
  sort_with_indices(stream(), keys, sorted, indices, {.descending = true});
  EXPECT_EQ(stream().read(indices), (std::vector<i64>{3, 0, 2, 1}));
}

TEST_P(Sort, EverySizeAroundATileIsSortedStablyInPlace) {
  for_each_method(device(), [&](const Method& method) {
    const u32 tile = method.shape(3, 500).tile_size();
    for (const u32 size : {0U, 1U, 64U, 65U, 256U, 257U, 2 * tile, 11 * tile + 1}) {
      expect_sorted(stream(), method, random_values<u32>(size, 0x8103FF01));
    }
  });
}

TEST_P(Sort, EveryTypeOfKeyHasItsStatedOrderAndKeepsItsBits) {
  const Method method = with_small_tiles(device());
  const SortOptions descending{.descending = true};
  expect_sorted(stream(), method, awkward_keys<i8, u8>(300));
  expect_sorted(stream(), method, awkward_keys<u16, u16>(300), descending);
  expect_sorted(stream(), method, awkward_keys<i64, u64>(300));
  expect_sorted(stream(), method, awkward_keys<f16, u16>(300));
  expect_sorted(stream(), method, awkward_keys<f32, u32>(900), descending);
  expect_sorted(stream(), method, awkward_keys<f32, u32>(900));
  // These take the kernel for short rows, which orders keys by the same code.
  expect_sorted(stream(), method, awkward_keys<u8, u8>(60));
  expect_sorted(stream(), method, awkward_keys<i16, u16>(60), descending);
  expect_sorted(stream(), method, awkward_keys<i32, u32>(60));
  expect_sorted(stream(), method, awkward_keys<u64, u64>(60));
  expect_sorted(stream(), method, awkward_keys<bf16, u16>(60));
  if (device().info().has_f64) expect_sorted(stream(), method, awkward_keys<f64, u64>(60), descending);
}

TEST_P(Sort, FalseComesBeforeTrue) {
  const Buffer<bool> keys = stream().upload({true, false, true, false});
  sort(stream(), keys, keys);
  EXPECT_EQ(stream().read(keys), (std::vector{false, false, true, true}));
}

TEST_P(Sort, TheDevicesOwnTilesSortManyKeys) {
  const bool is_software = device().info().kind == DeviceKind::software;
  expect_sorted(stream(), primitives::method_for(device().info()), random_values<u32>(is_software ? 6000 : 300'000));
}

TEST_P(Sort, EachRowIsSortedAlone) {
  for_each_method(device(), [&](const Method& method) {
    for (const u32 length : {1U, 3U, 100U, 257U, 1000U}) {
      expect_sorted(stream(), method, random_values<u32>(std::size_t{length} * (900 / length + 2), 0x101),
                    {.row_length = length});
    }
  });
}

struct Record {
  u32 position;
  f32 weight;
  u8 tag;
};

TEST_P(Sort, ValuesOfAnyTypeMoveWithTheLowBitsOfTheirKeys) {
  for_each_method(device(), [&](const Method& method) {
    for (const auto& [size, bits] : {std::pair{40U, 3U}, {1500U, 3U}, {1500U, 11U}}) {
      const auto keys = random_values<u32>(size);
      std::vector<Record> records;
      std::vector<long double> compared;
      for (u32 at = 0; at < size; ++at) {
        records.push_back({at, 0.5F, 7});
        compared.push_back(keys[at] % (1U << bits));
      }
      const Buffer<u32> key_buffer = stream().upload(keys);
      const Buffer<Record> values = stream().upload(records);
      sort(stream(), method, Payload::values, key_buffer, values, key_buffer, values, {.key_bits = bits});
      Indices positions;
      for (const Record& moved : stream().read(values)) positions.push_back(moved.tag == 7 ? moved.position : size);
      EXPECT_EQ(positions, stable_order(compared, size)) << size;
    }
  });
}

TEST_P(Sort, ARecordedSortTakesAnySizeAndACountOnTheDevice) {
  const auto keys = random_values<u16>(3000);
  const Buffer<const u16> input = stream().upload(keys);
  for_each_method(device(), [&](const Method& method) {
    const auto sorting =
        record(device(), [&](Stream& s, Buffer<const u16> x, Buffer<u16> out, Buffer<const u32> count) {
          sort(s, method, Payload::none, x, {}, out, {}, {.count = count});
        });
    for (const auto& [size, count] :
         {std::pair{3000U, 1100U}, {0U, 5U}, {50U, 20U}, {50U, 0U}, {900U, 0U}, {999U, 4000U}}) {
      const Buffer<u16> out = stream().alloc<u16>(size);
      stream().replay(sorting, input.slice(0, size), out, stream().upload({count}));
      auto expected = first_of(keys, std::min(size, count));
      std::ranges::sort(expected);
      EXPECT_EQ(stream().read(out.slice(0, expected.size())), expected) << size;
    }
  });
}

TEST_P(Sort, KeysThatWereNeverComputedGiveNoResult) {
  const Buffer<u32> keys = stream().alloc<u32>(1000);
  const Buffer<u32> sorted = stream().alloc<u32>(1000);
  sort(stream(), with_small_tiles(device()), Payload::none, keys, {}, sorted, {}, {});
  EXPECT_TRUE(fails_with(ErrorCode::not_computed, {}, [&] { (void)stream().read(sorted); }));
}

TEST_P(Sort, BadArgumentsAreNamed) {
  const AnyBuffer keys = stream().upload({1U, 2U});
  const AnyBuffer floats = stream().upload({1.0F, 2.0F});
  const auto is_refused = [](std::string_view fragment, detail::FunctionRef<void()> call) {
    return fails_with(ErrorCode::invalid_argument, {"sort", fragment}, call);
  };
  EXPECT_TRUE(is_refused("`sorted_keys`", [&] { sort(stream(), keys, floats); }));
  EXPECT_TRUE(is_refused("`values`", [&] { sort_by_key(stream(), keys, floats.slice(0, 1), keys, floats); }));
  EXPECT_TRUE(is_refused("`indices`", [&] { sort_with_indices(stream(), keys, keys, floats); }));
  EXPECT_TRUE(is_refused("`key_bits`", [&] { sort(stream(), keys, keys, {.key_bits = 33}); }));
  EXPECT_TRUE(is_refused("unsigned", [&] { sort(stream(), floats, floats, {.key_bits = 3}); }));
  const AnyBuffer records = stream().alloc<Record>(2);
  EXPECT_TRUE(is_refused("struct", [&] { sort(stream(), records, records); }));
}

}  // namespace
}  // namespace reprise
