// Six common loops as ordinary kernels, with bounds checks. They run on any device, and have their baselines on the
// CPU.

#include <reprise/primitives.hpp>
#include <reprise/reprise.hpp>

#include "cli/bench/benchmark.hpp"
#include "cli/bench/cpu_problems.hpp"

namespace reprise::cli {
namespace {

using namespace problems;

void saxpy(Span<const f32> x, Span<f32> y, Val<f32> factor) { y[global_id()] += factor * x[global_id()]; }

void stencil(Span<const f32> in, Span<f32> out, Val<u32> side) {
  const auto from = in.view(side, side);
  const Val<u32> column = global_id(0) + 1;
  const Val<u32> row = global_id(1) + 1;
  out.view(side, side)(row, column) =
      0.5F * from(row, column) +
      0.125F * (from(row, column - 1) + from(row, column + 1) + from(row - 1, column) + from(row + 1, column));
}

/// Calls `visit` with this invocation's share of its group's values. The groups divide the values evenly, and
/// each is one subgroup, so that a core reads its share in one pass.
template <class T, class Visit>
void for_own_values(const Span<const T>& values, const Visit& visit) {
  const Val<u32> share = values.size() / group_count();
  const Val<u32> first = group_id() * share;
  for_(first + local_id(), first + share, group_size(), [&](Val<u32> at) { visit(values[at].load()); });
}

void sum(Span<const f32> values, Span<f32> total) {
  Var<f32> own(0);
  for_own_values(values, [&](const Val<f32>& value) { own += value; });
  const Val<f32> together = subgroup_reduce(own);
  if_(subgroup_lane() == 0, [&] { atomic_add(total[0], together); });
}

void histogram_of_bytes(Span<const u8> values, Span<u32> bins) {
  const Shared<u32> own(kBins);
  for_(local_id(), kBins, group_size(), [&](Val<u32> bin) { own[bin] = 0; });
  barrier();
  for_own_values(values, [&](const Val<u8>& value) { atomic_add(own[value], 1); });
  barrier();
  for_(local_id(), kBins, group_size(), [&](Val<u32> bin) { atomic_add(bins[bin], own[bin]); });
}

void exp_tanh(Span<const f32> in, Span<f32> out) {
  Var<f32> x = in[global_id()].load();
  unroll(kChainLinks, [&](u32 /*link*/) { x = tanh(exp(x) - 1.5F); });
  out[global_id()] = x;
}

void mandelbrot(Span<u32> out, Val<u32> side) {
  const Val<f32> step = 3.0F / cast<f32>(side);
  const Val<f32> real = cast<f32>(global_id(0)) * step - 2;
  const Val<f32> imaginary = cast<f32>(global_id(1)) * step - 1.5F;
  Var<f32> x(0);
  Var<f32> y(0);
  Var<u32> turns(0);
  while_([&] { return (turns < kMandelbrotTurns) & (x * x + y * y <= 4); },
         [&] {
           const Val<f32> next_x = x * x - y * y + real;
           y = 2 * x * y + imaginary;
           x = next_x;
           turns += 1;
         });
  out.view(side, side)(global_id(1), global_id(0)) = turns;
}

struct Setting {
  explicit Setting(const Device& device) : stream(device.stream()) {
    if (device.info().kind != DeviceKind::software) return;
    side = 256;
    runs = 1;
  }

  [[nodiscard]] Figure time(std::string name, detail::FunctionRef<void()> issue) const {
    const double time_us = median_us(runs, [&] {
      issue();
      stream.sync();
    });
    return {std::move(name), time_us, "us"};
  }
  [[nodiscard]] u32 count() const { return side * side; }

  Stream stream;
  u32 side = kSide;
  int runs = kRuns;
};

}  // namespace

Figures run_saxpy(const Device& device) {
  const Setting on(device);
  const Kernel<Span<const f32>, Span<f32>, Val<f32>> kernel("saxpy", saxpy);
  const std::vector<f32> values = random_floats(on.count());
  const Buffer<f32> x = on.stream.upload(values);
  const Buffer<f32> y = on.stream.upload(values);
  int turns = 0;
  const Figure figure = on.time("kernel", [&] {
    on.stream.launch(kernel, threads(on.count()), x, y, kSaxpyFactor);
    ++turns;
  });
  require_result(is_saxpy(values, on.stream.read(y), turns), "saxpy");
  return {figure};
}

Figures run_stencil(const Device& device) {
  const Setting on(device);
  const Kernel<Span<const f32>, Span<f32>, Val<u32>> kernel("stencil", stencil);
  const std::vector<f32> values = random_floats(on.count());
  const Buffer<f32> in = on.stream.upload(values);
  const Buffer<f32> out = on.stream.upload(values);
  const Figure figure =
      on.time("kernel", [&] { on.stream.launch(kernel, threads(on.side - 2, on.side - 2), in, out, on.side); });
  require_result(is_stencil(values, on.stream.read(out), on.side), "the stencil");
  return {figure};
}

Figures run_sum(const Device& device) {
  const Setting on(device);
  const Kernel<Span<const f32>, Span<f32>> kernel("sum", sum, {.group_size = {device.info().subgroup_size}});
  const std::vector<f32> values = random_floats(on.count());
  const Buffer<const f32> in = on.stream.upload(values);
  const Buffer<f32> total = on.stream.alloc<f32>(1);
  Figures figures{on.time("kernel", [&] {
    on.stream.fill(total, 0);
    on.stream.launch(kernel, groups(merging_groups(device.info().compute_units)), in, total);
  })};
  require_result(is_sum(values, on.stream.read_value(total)), "the sum");
  on.stream.fill(total, 0);
  figures.push_back(on.time("library", [&] { reduce(on.stream, in, total); }));
  require_result(is_sum(values, on.stream.read_value(total)), "reduce");
  return figures;
}

Figures run_histogram(const Device& device) {
  const Setting on(device);
  const Kernel<Span<const u8>, Span<u32>> kernel("histogram", histogram_of_bytes,
                                                 {.group_size = {device.info().subgroup_size}});
  const std::vector<u8> values = random_bytes(on.count());
  const Buffer<const u8> in = on.stream.upload(values);
  const Buffer<u32> bins = on.stream.alloc<u32>(kBins);
  Figures figures{on.time("kernel", [&] {
    on.stream.fill(bins, 0);
    on.stream.launch(kernel, groups(merging_groups(device.info().compute_units)), in, bins);
  })};
  require_result(is_histogram(values, on.stream.read(bins)), "the histogram");
  on.stream.fill(bins, 0);
  figures.push_back(on.time("library", [&] { histogram(on.stream, in, bins); }));
  require_result(is_histogram(values, on.stream.read(bins)), "the library's histogram");
  return figures;
}

Figures run_exp_tanh(const Device& device) {
  const Setting on(device);
  const Kernel<Span<const f32>, Span<f32>> kernel("exp_tanh", exp_tanh);
  const std::vector<f32> values = random_floats(chain_count(on.side));
  const Buffer<f32> in = on.stream.upload(values);
  const Buffer<f32> out = on.stream.alloc<f32>(values.size());
  const Figure figure = on.time("kernel", [&] { on.stream.launch(kernel, threads(values.size()), in, out); });
  require_result(is_chain(values, on.stream.read(out)), "the chain of exp and tanh");
  return {figure};
}

Figures run_mandelbrot(const Device& device) {
  const Setting on(device);
  const Kernel<Span<u32>, Val<u32>> kernel("mandelbrot", mandelbrot);
  const u32 side = mandelbrot_side(on.side);
  const Buffer<u32> out = on.stream.alloc<u32>(side * side);
  const Figure figure = on.time("kernel", [&] { on.stream.launch(kernel, threads(side, side), out, side); });
  require_result(is_mandelbrot(on.stream.read(out), side), "the Mandelbrot set");
  return {figure};
}

}  // namespace reprise::cli
