#include "conformance/kernels/language_test.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Memory);

TEST_P(Memory, SizesAreThoseOfSlicesAndArrays) {
  const Kernel kernel{"sizes", [](Span<u64> out, Span<const u16> x, Span<const u16> empty) {
                        store_each(out, x.size(), x.size<u64>(), empty.size(), Shared<f32>(5).size(),
                                   Local<u8>(3).size(), x[0]);
                      }};
  const auto x = stream().upload(counting<u16>(20));
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 6, x.slice(3, 11), x.slice(4, 0)),
              ElementsAre(11, 11, 0, 5, 3, 3));
}

TEST_P(Memory, AnIndexHasAnyIntegerType) {
  const Kernel kernel{"index_types", [](Span<u32> out, Span<const u32> x, Val<u32> i) {
                        store_each(out, x[cast<i8>(i)], x[cast<i16>(i)], x[cast<i32>(i)], x[cast<i64>(i)],
                                   x[cast<u8>(i)], x[cast<u16>(i)], x[cast<u64>(i)], x[x[i]]);
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 8, stream().upload(counting<u32>(9)), 7), Each(7));
}

TEST_P(Memory, LoadOrGivesItsFallbackOnBothSidesWithNoFault) {
  for (const Bounds bounds : {Bounds::on, Bounds::off}) {
    const Kernel kernel{"load_or",
                        [](Span<i32> out, Span<const i32> x, Val<i8> minus_one) {
                          const Val<i32> i = cast<i32>(global_id());
                          out[i] =
                              x.load_or(i - 2, -1) + x.load_or(minus_one, 0) + x.load_or(constant(u64{1} << 32U), 0);
                        },
                        {.bounds = bounds}};
    const auto x = stream().upload(tabulate<i32>(300, [](u32 i) { return i + 1; }));
    EXPECT_EQ(output_of(stream(), kernel, threads(304), 304, x, -1),
              tabulate<i32>(304, [](u32 i) { return i < 2 || i >= 302 ? -1 : static_cast<i32>(i) - 1; }));
  }
}

TEST_P(Memory, ViewsAreRowMajor) {
  const Kernel kernel{"views", [](Span<u32> out, Span<const u32> x, Val<i32> three, Val<u64> four) {
                        const auto image = x.view(three, four);
                        store_each(out, image(2, 1), x.view(2, three, four)(1, 2, 3),
                                   x.view(2, 2, 2, three)(1, 0, 1, 2), image.load_or(1, 3, 99), image.load_or(0, 4, 99),
                                   image.load_or(three - 4, 0, 99), x.view(-three, 4).load_or(0, 0, 99));
                        out.view(2, 4)(1, 3) = 5;
                      }};
  EXPECT_THAT(output_of(stream(), kernel, threads(1), 8, stream().upload(counting<u32>(24)), 3, 4),
              ElementsAre(9, 23, 17, 7, 99, 99, 99, 5));
}

template <class T>
void expect_no_wrap(const Stream& stream, T extent, T row, T column) {
  static const Kernel kernel{"huge_view",
                             [](Span<u32> out, Val<T> n, Val<T> i, Val<T> j) { out.view(n, n)(i, j) = 1; }};
  EXPECT_TRUE(fails_with(ErrorCode::kernel_fault, {"huge_view"},
                         [&] { output_of(stream, kernel, threads(1), 16, extent, row, column); }));
}

TEST_P(Memory, AViewsIndexNeverWrapsIntoRange) {
  expect_no_wrap<u32>(stream(), 1U << 31U, 2, 1);
  expect_no_wrap<u64>(stream(), u64{1} << 63U, 2, 1);
  expect_no_wrap<u64>(stream(), ~u64{0}, 1, 2);
  expect_no_wrap<i32>(stream(), 4, 1, -1);
}

Val<u32> sum_of(Span<const u32> values) {
  Var<u32> sum;
  for_(0, values.size(), [&](Val<u32> i) { sum += values[i]; });
  return sum;
}

TEST_P(Memory, SharedArraysBelongToAGroupAndLocalOnesToAnInvocation) {
  const Kernel kernel{"arrays",
                      [](Span<u32> out) {
                        const Shared<u32> shared(8);
                        const Local<u32> local(4);
                        shared[local_id()] = global_id();
                        for_(0, 4, [&](Val<u32> i) { local[(i + global_id()) % 4] = global_id() * 1000; });
                        barrier();
                        out[global_id()] = sum_of(shared) + sum_of(local);
                      },
                      {.group_size = {8}}};
  EXPECT_EQ(output_of(stream(), kernel, groups(5), 40),
            tabulate<u32>(40, [](u32 i) { return i / 8 * 64 + 28 + i * 4000; }));
}

template <class T>
void expect_neighbours_survive(const Stream& stream) {
  const Kernel kernel{"neighbours",
                      [](Span<T> out) {
                        const Shared<T> shared(64);
                        shared[63 - local_id()] = cast<T>(global_id() % 3);
                        barrier();
                        out[global_id()] = shared[local_id()];
                      },
                      {.group_size = {64}}};
  // A slice that starts and ends inside a word.
  const std::vector<std::byte> ones(515 * sizeof(T), std::byte{1});
  const Buffer<T> whole(stream.upload(element_type_of<T>(), ones));
  std::vector<T> expected = stream.read(whole);
  for (u32 i = 0; i < 512; ++i) expected[i + 1] = static_cast<T>((i / 64 * 64 + 63 - i % 64) % 3);
  stream.launch(kernel, groups(8), whole.slice(1, 512));
  EXPECT_TRUE(stream.read(whole) == expected) << to_string(element_type_of<T>());
}

TEST_P(Memory, DifferentInvocationsWriteNeighbouringNarrowElements) {
  expect_neighbours_survive<bool>(stream());
  expect_neighbours_survive<u8>(stream());
  expect_neighbours_survive<i16>(stream());
  expect_neighbours_survive<f16>(stream());
}

template <class T, u32 N>
void expect_wide_copy(const Stream& stream) {
  const Kernel kernel{"wide",
                      [](Span<T> out, Span<const T> x) {
                        const Shared<T> shared(4 * N);
                        const Local<T> local(N);
                        const Val<u32> first = local_id() * N;
                        shared.store_wide(first, x.template load_wide<N>(first) + 1);
                        barrier();
                        local.store_wide(0, shared.template load_wide<N>(3 * N - first));
                        local[1] += 1;
                        out.store_wide(3 * N - first, local.template load_wide<N>(0));
                      },
                      {.group_size = {4}}};
  EXPECT_TRUE(output_of(stream, kernel, groups(1), 4 * N, stream.upload(counting<T>(4 * N))) ==
              tabulate<T>(4 * N, [](u32 i) { return i + (i % N == 1 ? 2 : 1); }))
      << to_string(element_type_of<Vec<T, N>>());
}

TEST_P(Memory, WideAccessesMoveAdjacentElementsInEverySpace) {
  expect_wide_copy<u8, 2>(stream());
  expect_wide_copy<i8, 16>(stream());
  expect_wide_copy<f16, 8>(stream());
  expect_wide_copy<bf16, 2>(stream());
  expect_wide_copy<f32, 4>(stream());
  expect_wide_copy<u32, 16>(stream());
  expect_wide_copy<u64, 4>(stream());
}

TEST_P(Memory, OnlyAWideAccessToAVecNeedsAlignment) {
  using V = Vec<u32, 4>;
  const Kernel plain{"plain", [](Span<V> out, Span<const u32> x) { out[0] = vec(x[0], x[1], x[2], x[3]); }};
  const Kernel wide{"wide", [](Span<V> out, Span<const u32> x) {
                      out.store_wide(0, x.load_wide<4>(0));
                      out[0] = out.load_wide(0) * 2;
                    }};
  const auto x = stream().upload(counting<u32>(8));
  EXPECT_THAT(output_of(stream(), plain, threads(1), 1, x.slice(1, 4)), ElementsAre(V{1, 2, 3, 4}));
  EXPECT_THAT(output_of(stream(), wide, threads(1), 1, x.slice(4, 4)), ElementsAre(V{8, 10, 12, 14}));
  EXPECT_TRUE(
      fails_with(ErrorCode::kernel_fault, {"wide"}, [&] { output_of(stream(), wide, threads(1), 1, x.slice(1, 4)); }));
}

TEST_P(Memory, AKernelMayUseAllOfTheSharedMemoryAndNoMore) {
  const auto using_words = [](u32 words) {
    return Kernel{"tile",
                  [=](Span<u32> out) {
                    const Shared<u32> tile(words);
                    tile[(tile.size() - 1) * local_id()] = local_id() + 1;
                    barrier();
                    out[local_id()] = tile[(tile.size() - 1) * (1 - local_id())];
                  },
                  {.group_size = {2}}};
  };
  const u32 most = device().info().max_shared_bytes / 4;
  EXPECT_THAT(output_of(stream(), using_words(most), groups(1), 2), ElementsAre(2, 1));
  EXPECT_TRUE(fails_with(ErrorCode::too_large, {"tile", std::to_string(most * 4)},
                         [&] { output_of(stream(), using_words(most + 1), groups(1), 2); }));
}

}  // namespace
}  // namespace reprise::test
