// A recording is a function: record a step once, and replay it with other buffers, numbers and sizes.

#include <reprise/primitives.hpp>
#include <reprise/reprise.hpp>

#include <cstdio>
#include <vector>

namespace rp = reprise;
using rp::f32, rp::Buffer, rp::Span, rp::Val;

const rp::Kernel normalise{"normalise", [](Span<const f32> x, Span<const f32> sum, Val<f32> total, Span<f32> out) {
                             out[rp::global_id()] = x[rp::global_id()] * total / sum[0];
                           }};

bool sums_to(const rp::Stream& stream, const Buffer<const f32>& values, f32 expected) {
  f32 sum = 0;
  for (const f32 value : stream.read(values)) sum += value;
  std::printf("%zu values now sum to %g\n", values.size(), sum);
  return sum > expected * 0.999F && sum < expected * 1.001F;
}

int main() {
  const rp::Device device = rp::Device::open();
  const rp::Stream stream = device.stream();

  // Nothing runs here. `x.extent()` stands for the size that `x` will have, and `sum` is a temporary.
  const auto scale_to_total =
      rp::record(device, [](rp::Stream& s, Buffer<const f32> x, rp::Scalar<f32> total, Buffer<f32> out) {
        const Buffer<f32> sum = rp::reduce(s, x);
        s.launch(normalise, rp::threads(x.extent()), x, sum, total, out);
      });

  const Buffer<f32> few = stream.upload({1.0F, 3.0F, 4.0F});
  const Buffer<f32> percentages = stream.alloc<f32>(few.size());
  stream.replay(scale_to_total, few, 100.0F, percentages);

  const Buffer<f32> many = stream.upload(std::vector<f32>(8192, 7.0F));
  stream.replay(scale_to_total, many, 1.0F, many);

  return sums_to(stream, percentages, 100) && sums_to(stream, many, 1) ? 0 : 1;
}
