// Array code fuses and replays by itself: this fits a line by gradient descent, with one replay for each step.

#include <reprise/tensor.hpp>

#include <iostream>

namespace rp = reprise;
using rp::f32, rp::Tensor;

// What goes out of scope here before the next read is never stored for its own sake.
Tensor descend(const Tensor& inputs, const Tensor& targets, const Tensor& weights, f32 rate) {
  const Tensor errors = rp::sum(inputs * weights, 1, {.keepdims = true}) - targets;
  weights.assign({}, weights - rate * rp::mean(errors * inputs, 0));
  return rp::mean(rp::square(errors));
}

int main() {
  const rp::Stream stream = rp::Device::open().stream();

  const Tensor truth = rp::tensor(stream, {2.0F, -1.0F, 0.5F});
  const Tensor inputs = rp::random_normal(stream, {200, 3}, 42);
  const Tensor targets = rp::sum(inputs * truth, 1, {.keepdims = true});
  const Tensor weights = rp::zeros(stream, {3});
  stream.flush();

  constexpr int kSteps = 30;
  for (int step = 0; step < kSteps; ++step) {
    // A new rate is a new argument of the same recording.
    const f32 loss = descend(inputs, targets, weights, 0.6F - 0.01F * static_cast<f32>(step)).item<f32>();
    if (step % 10 == 0) std::cout << "step " << step << ": loss " << loss << '\n';
  }

  const rp::TensorStats stats = rp::tensor_stats(stream);
  std::cout << "weights " << weights << '\n'
            << stats.ops << " ops took " << stats.launches << " launches in " << stats.segments << " replays, of which "
            << stats.hits << " were found in the cache\n";
  return rp::max(rp::abs(weights - truth)).item<f32>() < 1e-3F && stats.hits == kSteps - 1 ? 0 : 1;
}
