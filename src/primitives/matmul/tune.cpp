#include "primitives/matmul/tune.hpp"

#include <reprise/error.hpp>
#include <reprise/lang/group.hpp>

#include <algorithm>

#include "ir/types.hpp"
#include "primitives/tuning/kernel_call.hpp"

namespace reprise::primitives {
namespace {

using lang::AnyVal;

/// Each variant takes a compile, so a product is tuned only if it takes about a millisecond of plain arithmetic.
constexpr f64 kLeastProductsOnGpu = 0x1p33;
constexpr f64 kLeastProductsOnCpu = 0x1p30;
constexpr std::chrono::seconds kBudget{5};

/// Past these, a trial takes longer and ranks the variants no differently.
struct TrialLimits {
  i64 side;
  i64 inner;
  i64 results;
};
constexpr TrialLimits kGpuLimits{8192, 8192, i64{1} << 26U};
constexpr TrialLimits kCpuLimits{384, 2048, i64{1} << 18U};

bool is_worth_tuning(const DeviceInfo& device, const SizeClass& sizes) {
  const f64 products = static_cast<f64>(sizes.batches * sizes.rows) * static_cast<f64>(sizes.columns * sizes.inner);
  return device.kind != DeviceKind::software &&
         products >= (device.kind == DeviceKind::cpu ? kLeastProductsOnCpu : kLeastProductsOnGpu) && is_tuning_on();
}

Contest contest_of(const std::string& problem, const std::vector<Variant>& variants) {
  Contest contest{"matmul " + problem, {}};
  for (const Variant& variant : variants) contest.candidates.push_back(to_string(variant));
  return contest;
}

/// Of -1, 0 and 1 in no pattern, so that every order of adding gives the same sums.
void scramble(const Stream& stream, const AnyBuffer& buffer, u32 seed) {
  KernelCall call("scramble");
  call.add(overwrite(buffer));
  call.add(seed);
  call.launch(stream, threads(buffer.extent()), 256, [] {
    const lang::AnySpan span = lang::AnySpan::parameter(0);
    AnyVal bits = AnyVal(global_id()) ^ lang::scalar_parameter(1);
    for (int round = 0; round < 2; ++round) bits = lang::apply("wrapping_multiply", {bits ^ (bits >> 15), 0x9e3779b1U});
    span.store(global_id(), (((bits >> 16) % 3).to<i32>() - 1).to(span.type()));
  });
}

Matmul scratch_product(const Stream& stream, const Matmul& product) {
  const SizeClass sizes = size_class_of(product);
  const TrialLimits limits = stream.device().info().kind == DeviceKind::cpu ? kCpuLimits : kGpuLimits;
  const i64 inner = std::clamp<i64>(product.inner.typical, 1, limits.inner);
  const i64 rows = std::clamp<i64>(product.rows.typical, 1, limits.side);
  const i64 columns = std::clamp<i64>(product.columns.typical, 1, limits.results / std::max(rows, inner / 2));
  const i64 largest = std::max({rows * columns, rows * inner, inner * columns});
  const i64 batches = std::max<i64>(std::min(static_cast<i64>(sizes.batches), limits.results / largest), 1);
  const auto dense = [&](i64 height, i64 width, bool is_transposed) {
    return Matrix{.buffer = stream.alloc(ir::element_type(product.type), batches * height * width),
                  .type = product.type,
                  .row_stride = is_transposed ? 1 : width,
                  .column_stride = is_transposed ? height : 1,
                  .batch_strides = {height * width},
                  .starts_aligned = true};
  };
  Matmul scratch{.type = product.type,
                 .batch = {batches},
                 .rows = rows,
                 .columns = columns,
                 .inner = inner,
                 .a = dense(rows, inner, !sizes.a_is_along_inner),
                 .b = dense(inner, columns, sizes.b_is_along_inner),
                 .out = dense(rows, columns, false),
                 .overwrites_out = true};
  scramble(stream, scratch.a.buffer, 0x1234567U);
  scramble(stream, scratch.b.buffer, 0x89abcdefU);
  return scratch;
}

}  // namespace

std::vector<std::chrono::nanoseconds> time_variants(const Device& device, const Matmul& product,
                                                    const std::vector<Variant>& variants,
                                                    std::chrono::nanoseconds budget) {
  const Stream stream = device.new_stream();
  const Matmul scratch = scratch_product(stream, product);
  const auto run_plainly = [&] { matmul_by(stream, scratch, plain_variant(device.info())); };
  const auto run = [&](std::size_t candidate) { matmul_by(stream, scratch, variants[candidate]); };
  return time_candidates(contest_of(to_string(size_class_of(product)), variants),
                         {stream, scratch.out.buffer, run_plainly, run, budget});
}

void tune(const Device& device, const Matmul& product) {
  const Matmul upright = oriented(product);
  const SizeClass sizes = size_class_of(upright);
  // Checks would decide the times.
  if (!is_worth_tuning(device.info(), sizes) || device.options().checked) return;
  const std::vector<Variant> variants = variants_for(device.info(), sizes);
  const Contest contest = contest_of(to_string(sizes), variants);
  if (variants.size() == 1 || Winners::of_user().find(device.info(), contest)) return;
  try {
    const auto times = time_variants(device, upright, variants, kBudget);
    Winners::of_user().keep(device.info(), contest, winner_of(times));
  } catch (const Error& error) {
    // With no room for scratch buffers, the product itself may still fit.
    if (error.code() != ErrorCode::out_of_memory && error.code() != ErrorCode::too_large) throw;
  }
}

Variant chosen_variant(const DeviceInfo& device, const SizeClass& sizes) {
  const std::vector<Variant> variants = variants_for(device, sizes);
  if (!is_worth_tuning(device, sizes)) return variants.front();
  return variants[Winners::of_user().find(device, contest_of(to_string(sizes), variants)).value_or(0)];
}

}  // namespace reprise::primitives
