#include <fmt/core.h>
#include <reprise/matmul.hpp>
#include <reprise/record.hpp>

#include <cmath>

#include "cli/bench/benchmark.hpp"
#include "cli/bench/random_floats.hpp"
#include "ir/types.hpp"
#include "primitives/matmul/tune.hpp"

namespace reprise::cli {
namespace {

using S = ScalarType;

// The ten products between waits are those of the peer.
constexpr int kProductsPerWait = 10;

template <class T>
T by_kind(const Device& device, T on_gpu, T on_cpu, T on_software) {
  const DeviceKind kind = device.info().kind;
  return kind == DeviceKind::software ? on_software : kind == DeviceKind::cpu ? on_cpu : on_gpu;
}

struct Product {
  S type;
  u64 rows;
  u64 columns;
  u64 inner;
  bool b_is_transposed = false;

  [[nodiscard]] MatmulShape shape() const {
    return {.rows = rows, .columns = columns, .inner = inner, .b_is_transposed = b_is_transposed};
  }
  [[nodiscard]] f64 operations() const { return 2 * static_cast<f64>(rows * columns * inner); }
  [[nodiscard]] f64 bytes_of_b() const { return static_cast<f64>(columns * inner * ir::size_bytes(type)); }
};

void check(const Stream& stream, const Product& product, const RandomFloats& a, const RandomFloats& b,
           const AnyBuffer& out) {
  constexpr u64 kSamples = 64;
  const f64 rounding = product.type == S::bf16 ? 0x1p-8 : product.type == S::f16 ? 0x1p-11 : 0;
  for (u64 sample = 0; sample < kSamples; ++sample) {
    const u64 index = out.size() - 1 - sample * 2654435761U % out.size();
    const u64 row = index / product.columns;
    const u64 column = index % product.columns;
    f64 sum = 0;
    for (u64 step = 0; step < product.inner; ++step) {
      sum += a[row * product.inner + step] *
             b[product.b_is_transposed ? column * product.inner + step : step * product.columns + column];
    }
    // Products in TF32 would be several times further off than this.
    const f64 tolerance = std::abs(sum) * rounding + static_cast<f64>(product.inner) * (rounding == 0 ? 1e-6 : 4e-6);
    require_result(std::abs(read_float(stream, out, index) - sum) <= tolerance, "a matrix product");
  }
}

/// With `is_replayed`, the products between two waits are one recording, and each waits for the one before.
f64 product_us(const Device& device, const Product& product, bool is_replayed = false) {
  const Stream stream = device.stream();
  const RandomFloats a(stream, product.type, product.rows * product.inner, 1);
  const RandomFloats b(stream, product.type, product.inner * product.columns, 2);
  const AnyBuffer out = stream.alloc(ir::element_type(product.type), product.rows * product.columns);
  tune_matmul(device, out.type(), product.shape());
  const int count = is_replayed ? by_kind(device, 100, 100, 2) : by_kind(device, kProductsPerWait, 1, 1);
  const auto issue = [&](const Stream& to) {
    for (int turn = 0; turn < count; ++turn) matmul(to, a.buffer(), b.buffer(), out, product.shape());
  };
  const std::optional chain = is_replayed ? std::optional(record(device, [&](Stream& s) { issue(s); })) : std::nullopt;
  const f64 time_us = median_us(by_kind(device, 20, 9, 1), [&] {
    chain ? stream.replay(*chain) : issue(stream);
    stream.sync();
  });
  check(stream, product, a, b, out);
  return time_us / count;
}

void add_variants(const Device& device, const Product& product, Figures& figures) {
  const auto columns = static_cast<i64>(product.columns);
  const auto inner = static_cast<i64>(product.inner);
  const primitives::Matmul typical{
      .type = product.type,
      .rows = product.rows,
      .columns = columns,
      .inner = inner,
      .a = {.row_stride = inner, .column_stride = 1},
      .b = {.row_stride = product.b_is_transposed ? 1 : columns, .column_stride = product.b_is_transposed ? inner : 1}};
  const primitives::SizeClass sizes = size_class_of(typical);
  const std::vector<primitives::Variant> variants = variants_for(device.info(), sizes);
  const auto times = time_variants(device, typical, variants, std::chrono::minutes(1));
  for (std::size_t index = 0; index < times.size(); ++index) {
    figures.push_back({fmt::format("{}: {}", to_string(sizes), to_string(variants[index])),
                       std::chrono::duration<f64, std::micro>(times[index]).count(), "us"});
  }
}

}  // namespace

Figures run_matmul(const Device& device) {
  const auto side = by_kind<u64>(device, 4096, 1024, 32);
  Figures figures;
  for (const S type : {S::f32, S::bf16, S::f16}) {
    const Product product{type, side, side, side};
    figures.push_back(
        {std::string(ir::name_of(type)), product.operations() / product_us(device, product) / 1e6, "TFLOP/s"});
  }
  return figures;
}

Figures run_matvec(const Device& device) {
  const auto columns = by_kind<u64>(device, 65536, 16384, 32);
  const auto inner = by_kind<u64>(device, 4096, 2048, 32);
  const auto rate = [&](const Product& product) { return product.bytes_of_b() / product_us(device, product) / 1e3; };
  const Product layer{S::bf16, 1, by_kind<u64>(device, 576, 576, 8), by_kind<u64>(device, 1536, 1536, 32), true};
  return {{"f32", rate({S::f32, 1, columns / 2, inner, true}), "GB/s"},
          {"bf16", rate({S::bf16, 1, columns, inner, true}), "GB/s"},
          {"bf16_untransposed", rate({S::bf16, 1, columns, inner}), "GB/s"},
          {"small_replayed", product_us(device, layer, true), "us"}};
}

Figures run_matmul_variants(const Device& device) {
  const auto side = by_kind<u64>(device, 4096, 1024, 32);
  Figures figures;
  add_variants(device, {S::f32, side, side, side}, figures);
  add_variants(device, {device.info().has_bf16_tiles ? S::bf16 : S::f16, side, side, side}, figures);
  add_variants(device, {S::bf16, 1, 8 * side, side, true}, figures);
  return figures;
}

}  // namespace reprise::cli
