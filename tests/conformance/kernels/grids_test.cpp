#include "conformance/kernels/language_test.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Grids);

using U3 = Vec<u32, 3>;

struct Ids {
  U3 global, local, group, size, count;
  u32 visits;

  friend bool operator==(const Ids&, const Ids&) = default;
};

auto ids_kernel(GroupSize size) {
  return Kernel{"ids",
                [](Span<Ids> out, Val<U3> extent) {
                  const auto own = [&] {
                    return out.view(extent[2], extent[1], extent[0])(global_id(2), global_id(1), global_id(0));
                  };
                  for (u32 axis = 0; axis < 3; ++axis) {
                    own().get(&Ids::global)[axis] = cast<u32>(global_id<u64>(axis));
                    own().get(&Ids::local)[axis] = local_id(axis);
                    own().get(&Ids::group)[axis] = group_id(axis);
                    own().get(&Ids::size)[axis] = group_size(axis);
                    own().get(&Ids::count)[axis] = group_count(axis);
                  }
                  atomic_add(own().get(&Ids::visits), 1);
                },
                {.group_size = size}};
}

void expect_ids(const Stream& stream, GroupSize group, const Grid& grid, U3 extent) {
  const U3 size{group.x, group.y, group.z};
  const u32 total = extent[0] * extent[1] * extent[2];
  const auto expected = tabulate<Ids>(total, [&](u32 i) {
    Ids ids{.global = {i % extent[0], i / extent[0] % extent[1], i / extent[0] / extent[1]}, .size = size, .visits = 1};
    for (u32 axis = 0; axis < 3; ++axis) {
      ids.local[axis] = ids.global[axis] % size[axis];
      ids.group[axis] = ids.global[axis] / size[axis];
      ids.count[axis] = (extent[axis] + size[axis] - 1) / size[axis];
    }
    return ids;
  });
  EXPECT_TRUE(output_of(stream, ids_kernel(group), grid, total, extent) == expected)
      << extent[0] << " x " << extent[1] << " x " << extent[2];
}

TEST_P(Grids, ThreadsRunsExactlyThatManyOnEachAxis) {
  expect_ids(stream(), {}, threads(1), {1, 1, 1});
  expect_ids(stream(), {}, threads(513), {513, 1, 1});
  expect_ids(stream(), {}, threads(3, 4), {3, 4, 1});
  expect_ids(stream(), {4, 3, 2}, threads(9, 7), {9, 7, 1});
  expect_ids(stream(), {4, 3, 2}, threads(5, 4, 3), {5, 4, 3});
}

TEST_P(Grids, GroupsRunsWholeGroups) {
  expect_ids(stream(), {}, groups(2), {512, 1, 1});
  expect_ids(stream(), {4, 3, 2}, groups(2), {8, 3, 2});
  expect_ids(stream(), {4, 3, 2}, groups(2, 3, 4), {8, 9, 8});
}

TEST_P(Grids, AGroupMayBeAsLargeAsTheDeviceSaysOnAnyAxis) {
  const u32 most = device().info().max_group_size;
  expect_ids(stream(), {most}, groups(1), {most, 1, 1});
  expect_ids(stream(), {1, most}, groups(1), {1, most, 1});
  expect_ids(stream(), {1, 1, most}, groups(1), {1, 1, most});
}

TEST_P(Grids, MoreThan65535GroupsRunOnEachAxis) {
  constexpr u32 kMany = 66001;
  const Kernel kernel{"many_groups",
                      [](Span<u32> out) {
                        const Val<u32> groups = group_count(0) * group_count(1) * group_count(2);
                        atomic_add(out[group_id(0) + group_id(1) + group_id(2)],
                                   groups + global_id(0) + global_id(1) + global_id(2));
                      },
                      {.group_size = {1}}};
  const auto expected = tabulate<u32>(kMany, [](u32 i) { return kMany + i; });
  EXPECT_TRUE(output_of(stream(), kernel, groups(kMany), kMany) == expected);
  EXPECT_TRUE(output_of(stream(), kernel, threads(1, kMany), kMany) == expected);
  EXPECT_TRUE(output_of(stream(), kernel, groups(1, 1, kMany), kMany) == expected);
  EXPECT_TRUE(output_of(stream(), kernel, groups(stream().upload<u32>({kMany}), 1U << 20U), kMany) == expected);
}

const Kernel census{"census",
                    [](Span<u32> out) {
                      atomic_add(out[0], 1);
                      atomic_max(out[1], group_count());
                    },
                    {.group_size = {32}}};

TEST_P(Grids, ACountOfZeroOnAnyAxisRunsNothing) {
  for (const Grid& grid : {threads(0), threads(5, 0), groups(0), groups(5, 5, 0)}) {
    EXPECT_THAT(output_of(stream(), census, grid, 2), Each(0));
  }
}

TEST_P(Grids, ACountOnTheDeviceIsReadWhenTheLaunchRunsAndIsCapped) {
  const Kernel set{"set", [](Span<u32> out, Val<u32> value) { out[0] = value; }};
  const auto count = stream().alloc<u32>(2).slice(1, 1);
  for (const u32 wanted : {0U, 1U, 33U, 100U, ~0U}) {
    const u32 runs = std::min(wanted, 100U);
    stream().launch(set, threads(1), count, wanted);
    EXPECT_THAT(output_of(stream(), census, threads(count, 100), 2), ElementsAre(runs, (runs + 31) / 32));
    EXPECT_THAT(output_of(stream(), census, groups(count, 100), 2), ElementsAre(runs * 32, runs));
  }
}

TEST_P(Grids, IdsThatWouldNotFitAreRefused) {
  const Kernel kernel{"narrow_ids", [](Span<u32> out) { out[0] = global_id(); }};
  EXPECT_THROW(output_of(stream(), kernel, threads((u64{1} << 32U) + 1), 1), Error);
}

}  // namespace
}  // namespace reprise::test
