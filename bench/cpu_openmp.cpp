// The loops of src/cli/bench/cpu_kernels.cpp, and the chain of launch.cpp, by hand.
//   g++ -std=c++20 -O3 -march=native -fopenmp cpu_openmp.cpp

#include "cpu_baseline.hpp"

namespace {

using namespace baseline;

void saxpy(const float* __restrict x, float* __restrict y, float factor, std::size_t count) {
#pragma omp parallel for simd
  for (std::size_t i = 0; i < count; ++i) y[i] += factor * x[i];
}

void stencil(const float* __restrict in, float* __restrict out, std::size_t side) {
#pragma omp parallel for
  for (std::size_t row = 1; row < side - 1; ++row) {
#pragma omp simd
    for (std::size_t at = row * side + 1; at < (row + 1) * side - 1; ++at) {
      out[at] = 0.5F * in[at] + 0.125F * (in[at - 1] + in[at + 1] + in[at - side] + in[at + side]);
    }
  }
}

float sum(const float* values, std::size_t count) {
  float total = 0;
#pragma omp parallel for simd reduction(+ : total)
  for (std::size_t i = 0; i < count; ++i) total += values[i];
  return total;
}

void histogram(const uint8_t* __restrict values, uint32_t* __restrict bins, std::size_t count) {
  std::fill_n(bins, kBins, 0);
#pragma omp parallel for reduction(+ : bins[ : kBins])
  for (std::size_t i = 0; i < count; ++i) ++bins[values[i]];
}

void exp_tanh(const float* __restrict in, float* __restrict out, std::size_t count) {
#pragma omp parallel for simd
  for (std::size_t i = 0; i < count; ++i) {
    float x = in[i];
    for (uint32_t link = 0; link < kChainLinks; ++link) x = std::tanh(std::exp(x) - 1.5F);
    out[i] = x;
  }
}

void mandelbrot(uint32_t* out, uint32_t side) {
#pragma omp parallel for schedule(dynamic)
  for (uint32_t row = 0; row < side; ++row) {
    for (uint32_t column = 0; column < side; ++column) out[row * side + column] = mandelbrot_turns(column, row, side);
  }
}

void add(const float* __restrict in, float* __restrict out, float amount, std::size_t count) {
#pragma omp parallel for simd
  for (std::size_t i = 0; i < count; ++i) out[i] = in[i] + amount;
}

double time_saxpy() {
  const Array x(random_floats(kCount));
  const Array y(random_floats(kCount));
  int turns = 0;
  const double time_us = median_us([&] {
    saxpy(x.data(), y.data(), kSaxpyFactor, kCount);
    ++turns;
  });
  return checked(time_us, is_saxpy(x, y, turns));
}

double time_stencil() {
  const Array in(random_floats(kCount));
  const Array out(random_floats(kCount));
  const double time_us = median_us([&] { stencil(in.data(), out.data(), kSide); });
  return checked(time_us, is_stencil(in, out, kSide));
}

double time_sum() {
  const Array values(random_floats(kCount));
  float total = 0;
  const double time_us = median_us([&] { total = sum(values.data(), kCount); });
  return checked(time_us, is_sum(values, total));
}

double time_histogram() {
  const Array values(random_bytes(kCount));
  std::array<uint32_t, kBins> bins{};
  const double time_us = median_us([&] { histogram(values.data(), bins.data(), kCount); });
  return checked(time_us, is_histogram(values, bins));
}

double time_exp_tanh() {
  const Array in(random_floats(chain_count(kSide)));
  const Array out(std::vector<float>(in.size()));
  const double time_us = median_us([&] { exp_tanh(in.data(), out.data(), in.size()); });
  return checked(time_us, is_chain(in, out));
}

double time_mandelbrot() {
  constexpr uint32_t kPixels = mandelbrot_side(kSide);
  const Array out{std::vector<uint32_t>(kPixels * kPixels)};
  const double time_us = median_us([&] { mandelbrot(out.data(), kPixels); });
  return checked(time_us, is_mandelbrot(out, kPixels));
}

double time_launch() {
  constexpr int kLoops = 150;
  constexpr int kChains = 200;
  std::vector<float> a(64);
  std::vector<float> b(a.size());
  float expected = 0;
  const auto chain = [&] {
    for (int done = 0; done < kLoops; done += 2) {
      add(a.data(), b.data(), 1, a.size());
      add(b.data(), a.data(), 1, a.size());
    }
    expected += kLoops;
  };
  const double time_us = median_us(chain, kChains);
  return checked(time_us, a == std::vector<float>(a.size(), expected));
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv,
             {{"saxpy", time_saxpy},
              {"stencil", time_stencil},
              {"sum", time_sum},
              {"histogram", time_histogram},
              {"exp-tanh", time_exp_tanh},
              {"mandelbrot", time_mandelbrot},
              {"launch", time_launch}});
}
