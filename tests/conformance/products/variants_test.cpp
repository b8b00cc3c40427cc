// The general product, by each of its kernels, whichever device would choose it.

#include "conformance/products/numbers.hpp"
#include "primitives/matmul/tune.hpp"

namespace reprise::test {
namespace {

REPRISE_CONFORMANCE_SUITE(MatmulVariants);

using lang::AnySpan;
using lang::AnyVal;
using primitives::Matmul;
using primitives::Matrix;
using primitives::MatrixElement;
using primitives::Streamed;
using primitives::Tiled;
using primitives::Variant;
using S = ScalarType;

i64 index_in(const Matrix& matrix, i64 outer, i64 batch, i64 row, i64 column) {
  return matrix.offset.typical + outer * matrix.batch_strides[0].typical + batch * matrix.batch_strides[1].typical +
         row * matrix.row_stride.typical + column * matrix.column_stride.typical;
}

/// One of each form: with and without shuffles, shared parts, splits and packing.
std::vector<Variant> every_form(const DeviceInfo& device) {
  const u32 lanes = device.subgroup_size;
  return {{Tiled{16, 32, 16, 3, 64}},
          {Tiled{32, 16, 16, 2, 32, true}, 2},
          {Tiled{16, 32, 16, 1, 64}},
          {Streamed{.rows = 2, .columns = 2, .along_inner = true, .run = 4, .inner_threads = 2 * lanes}},
          {Streamed{.along_inner = true, .unroll = 2, .inner_threads = 2, .column_threads = lanes}, 3},
          {Streamed{.rows = 2, .columns = 4, .run = 4, .unroll = 2, .inner_threads = lanes, .column_threads = 2}},
          {Streamed{.rows = 3, .columns = 3, .column_threads = lanes, .packs_b = true}}};
}

TEST_P(MatmulVariants, EachTakesAnyStridesAndFusesWork) {
  constexpr i64 kRows = 19;
  constexpr i64 kColumns = 26;
  constexpr i64 kInner = 72;
  const Numbers a = whole_numbers(2 * kRows * kInner * 2, 1);
  const Numbers b = whole_numbers(3 * kInner * kColumns, 2);
  const Numbers bias = whole_numbers(kColumns, 3);
  // `a` runs backwards over every other element, each operand is shared along one batch axis, and `out` is transposed.
  Matmul product{
      .type = S::f16,
      .batch = {2, 3},
      .rows = kRows,
      .columns = kColumns,
      .inner = kInner,
      .a = {upload_as(stream(), S::f32, a), S::f32, 2 * kInner - 1, 2 * kInner, -2, {kRows * kInner * 2, 0}},
      .b = {upload_as(stream(), S::f16, b), S::f16, 0, 1, kInner, {0, kInner * kColumns}},
      .out = {{}, S::f32, 0, 1, kRows, {3 * kRows * kColumns, kRows * kColumns}},
      .fusion = {
          .key = "variants test",
          .on_a = [](const AnyVal& value, const MatrixElement& at) { return value + (at.column & 1).to<f32>() + 1; },
          .on_b = [](const AnyVal& value,
                     const MatrixElement& at) { return value * (at.row % 3 + at.batch[0]).to<f16>(); },
          .epilogue =
              [](const AnyVal& sum, const MatrixElement& at) {
                const AnySpan visits = AnySpan::parameter(at.first_parameter + 2);
                const AnyVal index = ((at.batch[0] * 3 + at.batch[1]) * kRows + at.row) * kColumns + at.column;
                visits.store(index, visits.load(index) + 1);
                return sum * lang::scalar_parameter(at.first_parameter + 1) +
                       AnySpan::parameter(at.first_parameter).load(at.column);
              }}};

  Numbers expected(6 * kRows * kColumns);
  for (i64 element = 0; element < 6 * kRows * kColumns; ++element) {
    const i64 column = element % kColumns;
    const i64 row = element / kColumns % kRows;
    const i64 batch = element / kColumns / kRows % 3;
    const i64 outer = element / kColumns / kRows / 3;
    f64 sum = 0;
    for (i64 step = 0; step < kInner; ++step) {
      sum += (a[index_in(product.a, outer, batch, row, step)] + static_cast<f64>(step % 2 + 1)) *
             b[index_in(product.b, outer, batch, step, column)] * static_cast<f64>(step % 3 + outer);
    }
    expected[index_in(product.out, outer, batch, row, column)] = sum / 2 + bias[column];
  }

  for (const Variant& variant : every_form(device().info())) {
    const AnyBuffer visits = upload_as(stream(), S::i32, Numbers(expected.size()));
    product.out.buffer = upload_as(stream(), S::f32, Numbers(expected.size(), 999));
    product.fusion.arguments = {upload_as(stream(), S::f32, bias), 0.5F, visits};
    matmul_by(stream(), product, variant);
    EXPECT_TRUE(are_close(read_numbers(stream(), product.out.buffer), expected)) << to_string(variant);
    EXPECT_TRUE(are_close(read_numbers(stream(), visits), Numbers(expected.size(), 1))) << to_string(variant);
  }
}

TEST_P(MatmulVariants, AnEpilogueMayDoAllTheStoringAndSeesATallProductUpright) {
  for (const i64 columns : {2, 40}) {
    constexpr i64 kRows = 36;
    const AnyBuffer ones = upload_as(stream(), S::f32, {1});
    const AnyBuffer out = stream().alloc(element_type_of<f32>(), kRows * columns);
    const auto store = [](const AnyVal& sum, const MatrixElement& at) {
      AnySpan::parameter(at.first_parameter).store(at.column * kRows + at.row, sum);
      return sum;
    };
    primitives::matmul(stream(),
                       {.rows = kRows,
                        .columns = columns,
                        .inner = 5,
                        .a = {ones, S::f32},
                        .b = {ones, S::f32},
                        .fusion = {.key = "stores",
                                   .arguments = {overwrite(out)},
                                   .on_a = [](const AnyVal&, const MatrixElement& at) { return at.row.to<f32>(); },
                                   .epilogue = store}});
    Numbers expected;
    for (i64 element = 0; element < kRows * columns; ++element)
      expected.push_back(static_cast<f64>(element % kRows * 5));
    EXPECT_TRUE(are_close(read_numbers(stream(), out), expected));
  }
}

Matmul typical(S type, i64 rows, i64 columns, i64 inner, bool b_is_transposed) {
  return {.type = type,
          .rows = rows,
          .columns = columns,
          .inner = inner,
          .a = {.row_stride = inner, .column_stride = 1},
          .b = {.row_stride = b_is_transposed ? 1 : columns, .column_stride = b_is_transposed ? inner : 1}};
}

// Rows of 32 halves are fetched out of order, and these sums are too many to pass through their tiles at once.
TEST_P(MatmulVariants, OneStageOfHalvesGivesItsSumsInSeveralBands) {
  const std::vector<Variant> variants{{Tiled{64, 32, 32, 1, 32}}};
  EXPECT_EQ(time_variants(device(), typical(S::f16, 70, 40, 72, false), variants, std::chrono::hours(1)).size(), 1);
}

// They are run on far smaller sizes than they were chosen for. Timing throws if one disagrees with the plain kernel.
TEST_P(MatmulVariants, ThoseOfAGpuAndOfACpuAgreeWithThePlainKernel) {
  const bool is_gpu = device().info().kind < DeviceKind::cpu;
  for (const DeviceInfo& info : {as_large_gpu(device()), as_cpu(device())}) {
    for (const auto& [type, rows, b_is_transposed] :
         {std::tuple{S::bf16, 1, true}, {S::f32, 4, false}, {S::f32, 4096, false}, {S::f16, 4096, true}}) {
      if (compiles_slowly(device()) && info.kind != DeviceKind::cpu && rows > 1) continue;
      std::vector<Variant> variants =
          variants_for(info, size_class_of(typical(type, rows, 4096, 4096, b_is_transposed)));
      // Elsewhere, large kernels take seconds each.
      if (!is_gpu) variants = {variants.back()};
      const Matmul small =
          typical(type, std::min(rows, is_gpu ? 300 : 20), is_gpu ? 520 : 24, is_gpu ? 328 : 40, b_is_transposed);
      EXPECT_EQ(time_variants(device(), small, variants, std::chrono::hours(1)).size(), variants.size());
    }
  }
}

}  // namespace
}  // namespace reprise::test
