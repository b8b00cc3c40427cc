// The public product, of dense matrices.

#include <reprise/matmul.hpp>

#include "conformance/products/numbers.hpp"
#include "ir/types.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(Matmul);

using S = ScalarType;

u64 known(const Count& count) { return count.value<u64>(); }

Numbers product_of(const Numbers& a, const Numbers& b, const MatmulShape& shape, S type) {
  const u64 rows = known(shape.rows);
  const u64 columns = known(shape.columns);
  const u64 inner = known(shape.inner);
  Numbers out;
  for (u64 batch = 0; batch < known(shape.batches); ++batch) {
    const f64* left = a.data() + (shape.a_is_shared ? 0 : batch * rows * inner);
    const f64* right = b.data() + (shape.b_is_shared ? 0 : batch * inner * columns);
    for (u64 row = 0; row < rows; ++row) {
      for (u64 column = 0; column < columns; ++column) {
        f64 sum = 0;
        for (u64 step = 0; step < inner; ++step) {
          sum += left[shape.a_is_transposed ? step * rows + row : row * inner + step] *
                 right[shape.b_is_transposed ? column * inner + step : step * columns + column];
        }
        out.push_back(as_stored(sum, type));
      }
    }
  }
  return out;
}

/// Each buffer is a slice that starts `skew` elements into its allocation. `issue` is given the three.
testing::AssertionResult is_right(
    const Stream& stream, S type, const MatmulShape& shape, u64 skew,
    const std::function<void(const AnyBuffer&, const AnyBuffer&, const AnyBuffer&)>& issue) {
  const u64 batches = known(shape.batches);
  const Numbers a = whole_numbers((shape.a_is_shared ? 1 : batches) * known(shape.rows) * known(shape.inner), 1);
  const Numbers b = whole_numbers((shape.b_is_shared ? 1 : batches) * known(shape.inner) * known(shape.columns), 2);
  constexpr f64 kFence = 77;
  const auto fenced = [&](Numbers numbers) {
    numbers.insert(numbers.begin(), skew, kFence);
    numbers.insert(numbers.end(), 8, kFence);
    return numbers;
  };
  const Numbers expected = product_of(a, b, shape, type);
  const AnyBuffer out = upload_as(stream, type, fenced(Numbers(expected.size(), kFence)));
  issue(upload_as(stream, type, fenced(a)).slice(skew, a.size()),
        upload_as(stream, type, fenced(b)).slice(skew, b.size()), out.slice(skew, expected.size()));
  return are_close(read_numbers(stream, out), fenced(expected));
}

testing::AssertionResult is_right(const Stream& stream, S type, const MatmulShape& shape, u64 skew = 0) {
  return is_right(stream, type, shape, skew, [&](const AnyBuffer& a, const AnyBuffer& b, const AnyBuffer& out) {
    matmul(stream, a, b, out, shape);
  });
}

TEST_P(Matmul, MultipliesTwoSmallMatrices) {
  const Buffer<const f32> a = stream().upload<f32>({1, 2, 3, 4, 5, 6});
  const Buffer<f32> b = stream().upload<f32>({1, 0, 0, 1, 1, 1});
  const Buffer<f32> out = stream().alloc<f32>(4);
  matmul(stream(), a, b, out, {.rows = 2, .columns = 2, .inner = 3});
  EXPECT_EQ(stream().read(out), (std::vector<f32>{4, 5, 10, 11}));
}

TEST_P(Matmul, TakesEveryKindOfNumber) {
  for (const S type : cases_for<S>(device(), 3, {S::bf16, S::f64, S::i8, S::f16, S::f32, S::u16, S::i32, S::u64})) {
    if (type == S::f64 && !device().info().has_f64) continue;
    EXPECT_TRUE(is_right(stream(), type, {.rows = 40, .columns = 48, .inner = 48})) << ir::name_of(type);
    EXPECT_TRUE(is_right(stream(), type, {.rows = 1, .columns = 19, .inner = 80, .b_is_transposed = true}))
        << ir::name_of(type);
  }
}

TEST_P(Matmul, TakesEitherOperandTransposed) {
  for (const int mask : cases_for<int>(device(), 1, {3, 1, 2})) {
    for (const u32 rows : {3U, 40U}) {
      const MatmulShape shape{
          .rows = rows, .columns = 24, .inner = 56, .a_is_transposed = (mask & 1) != 0, .b_is_transposed = mask > 1};
      EXPECT_TRUE(is_right(stream(), S::f16, shape)) << mask << " " << rows;
    }
  }
}

TEST_P(Matmul, TakesAnySizeAndAlignment) {
  EXPECT_TRUE(is_right(stream(), S::f32, {.rows = 33, .columns = 35, .inner = 17}));
  EXPECT_TRUE(is_right(stream(), S::bf16, {.rows = 40, .columns = 48, .inner = 48}, 1));
  EXPECT_TRUE(is_right(stream(), S::bf16, {.rows = 1, .columns = 40, .inner = 64, .b_is_transposed = true}, 3));
  EXPECT_TRUE(is_right(stream(), S::f32, {.rows = 1, .columns = 37, .inner = 29}));
  EXPECT_TRUE(is_right(stream(), S::f32, {.rows = 37, .columns = 1, .inner = 29}));
  EXPECT_TRUE(is_right(stream(), S::f32, {.rows = 1, .columns = 1, .inner = 5000}));
}

TEST_P(Matmul, MultipliesBatchesAndSharesAnOperandAmongThem) {
  EXPECT_TRUE(is_right(stream(), S::f32, {.rows = 12, .columns = 20, .inner = 8, .batches = 3}));
  EXPECT_TRUE(is_right(stream(), S::f32, {.rows = 12, .columns = 20, .inner = 8, .batches = 3, .a_is_shared = true}));
  EXPECT_TRUE(is_right(stream(), S::f32, {.rows = 40, .columns = 20, .inner = 8, .batches = 2, .b_is_shared = true}));
}

TEST_P(Matmul, AnEmptySumIsZeroAndAnEmptyResultIsNoError) {
  EXPECT_TRUE(is_right(stream(), S::f32, {.rows = 40, .columns = 48, .inner = 0}));
  EXPECT_TRUE(is_right(stream(), S::f32, {.rows = 2, .columns = 4, .inner = 0}));
  EXPECT_TRUE(is_right(stream(), S::f32, {.rows = 0, .columns = 4, .inner = 4}));
  EXPECT_TRUE(is_right(stream(), S::f32, {.rows = 2, .columns = 4, .inner = 4, .batches = 0}));
}

TEST_P(Matmul, SixteenBitFloatsAccumulateInF32) {
  for (const u32 rows : {1U, 40U}) {
    // In bf16, 256 + 1 is 256.
    const Buffer<bf16> ones = stream().upload(std::vector<bf16>(std::size_t{48} * 512, bf16(1)));
    const Buffer<bf16> out = stream().alloc<bf16>(rows * 48);
    matmul(stream(), ones, ones, out, {.rows = rows, .columns = 48, .inner = 512});
    EXPECT_TRUE(are_close(read_numbers(stream(), out), Numbers(out.size(), 512)));
  }
}

TEST_P(Matmul, OneRecordingServesEverySizeAndAlignment) {
  for (const u32 typical_size : {8U, 64U}) {
    const auto step = record(device(), [&](Stream& s, Buffer<const f32> a, Buffer<const f32> b, Buffer<f32> out,
                                           Scalar<u32> rows, Scalar<u32> columns, Scalar<u32> inner) {
      matmul(s, a, b, out, {.rows = rows, .columns = columns, .inner = inner, .typical_size = typical_size});
    });
    for (const auto& [rows, columns, inner, skew] :
         {std::array{36U, 40U, 20U, 0U}, {36, 40, 20, 1}, {5, 7, 70, 0}, {1, 4, 4, 0}, {0, 4, 4, 0}}) {
      const MatmulShape shape{.rows = rows, .columns = columns, .inner = inner};
      EXPECT_TRUE(is_right(stream(), S::f32, shape, skew,
                           [&](const AnyBuffer& a, const AnyBuffer& b, const AnyBuffer& out) {
                             stream().replay(step, Buffer<f32>(a), Buffer<f32>(b), Buffer<f32>(out), known(shape.rows),
                                             known(shape.columns), known(shape.inner));
                           }))
          << rows << " " << skew;
    }
    const Buffer<f32> four = stream().upload<f32>({1, 2, 3, 4});
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, {},
                           [&] { stream().replay(step, four, four, stream().alloc<f32>(4), 2, 2, 3); }));
  }
}

TEST_P(Matmul, AWrongCallSaysWhatIsWrong) {
  const Buffer<f32> six = stream().upload<f32>({1, 2, 3, 4, 5, 6});
  const Buffer<f32> out = stream().alloc<f32>(4);
  const MatmulShape shape{.rows = 2, .columns = 2, .inner = 3};
  const auto refuses = [&](std::initializer_list<std::string_view> words, const AnyBuffer& a, const AnyBuffer& b,
                           const AnyBuffer& to, const MatmulShape& sizes) {
    return fails_with(ErrorCode::invalid_argument, words, [&] { matmul(stream(), a, b, to, sizes); });
  };
  EXPECT_TRUE(refuses({"`b`", "at least 6 elements", "5"}, six, six.slice(0, 5), out, shape));
  EXPECT_TRUE(refuses({"`out`", "apart from `a`"}, six, six, six, shape));
  EXPECT_TRUE(refuses({"`out`", "writable"}, six, six, Buffer<const f32>(out), shape));
  EXPECT_TRUE(refuses({"`b`", "f32", "i32"}, six, stream().alloc<i32>(6), out, shape));
  EXPECT_TRUE(refuses({"`b`", "a buffer"}, six, {}, out, shape));
  EXPECT_TRUE(refuses({"`rows`", "-2"}, six, six, out, {.rows = -2, .columns = 2, .inner = 3}));
  const AnyBuffer flags = stream().alloc<bool>(6);
  EXPECT_TRUE(refuses({"integers or floats", "bool"}, flags, flags, flags, shape));
}

}  // namespace
}  // namespace reprise::test
