// A kernel is a lambda. It is traced once, and compiled for whichever device launches it.

#include <reprise/reprise.hpp>

#include <cstdio>
#include <numeric>
#include <vector>

namespace rp = reprise;
using rp::f32, rp::u32, rp::Span, rp::Val, rp::Var;

const rp::Kernel row_sums{"row_sums", [](Span<const f32> x, Span<f32> out, Val<u32> width) {
                            const Val<u32> row = rp::global_id();
                            Var<f32> sum(0);
                            rp::for_(0, width, [&](Val<u32> column) { sum += x[row * width + column]; });
                            out[row] = sum;
                          }};

int main() {
  constexpr u32 kRows = 3;
  constexpr u32 kWidth = 4;
  std::vector<f32> values(kRows * kWidth);
  std::iota(values.begin(), values.end(), 1.0F);

  const rp::Device device = rp::Device::open();  // REPRISE_DEVICE, else the best there is
  const rp::Stream stream = device.stream();
  const rp::Buffer<f32> x = stream.upload(values);
  const rp::Buffer<f32> out = stream.alloc<f32>(kRows);
  stream.launch(row_sums, rp::threads(kRows), x, out, kWidth);
  const std::vector<f32> sums = stream.read(out);

  std::printf("%s: the rows sum to %g, %g and %g\n", device.info().name.c_str(), sums[0], sums[1], sums[2]);
  return sums == std::vector<f32>{10, 26, 42} ? 0 : 1;
}
