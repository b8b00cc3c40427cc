#include <reprise/tensor.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <functional>

#include "cli/bench/benchmark.hpp"

namespace reprise::cli {
namespace {

// The shape and the ten calls between waits are those of the peer.
constexpr i64 kRows = 16384;
constexpr i64 kColumns = 8192;
constexpr int kCallsPerWait = 10;

i64 rows_for(const DeviceInfo& info) {
  return info.kind == DeviceKind::software ? 4 : info.kind == DeviceKind::cpu ? kRows / 8 : kRows;
}

std::vector<f32> last_row(const Tensor& matrix) { return matrix.slice({{-1}}).to_vector<f32>(); }

/// Whether each element of the last row of `result` is close to `expected(column)`.
bool ends_in(const Tensor& result, const std::function<f64(std::size_t)>& expected) {
  const std::vector<f32> row = last_row(result);
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (!(std::abs(row[column] - expected(column)) <= 1e-6 + 1e-4 * std::abs(expected(column)))) return false;
  }
  return true;
}

/// A Llama step with the ops of a model of 30 layers, and widths so small that only the host's work is left.
class NarrowModel {
 public:
  static constexpr i64 kContext = 256;

  explicit NarrowModel(const Stream& stream)
      : embedding_(matrix(stream, kWidth, kWidth)),
        cos_(matrix(stream, kContext, 4)),
        sin_(matrix(stream, kContext, 4)) {
    for (Layer& layer : layers_) {
      for (Tensor& weight : layer.weights) weight = matrix(stream, kWidth, kWidth);
      for (Tensor& gain : layer.gains) gain = ones(stream, {kWidth});
      for (Tensor& cache : layer.caches) cache = zeros(stream, {kHeads, kContext, kWidth / kHeads});
      stream.flush();
    }
  }

  [[nodiscard]] Tensor step(const Tensor& token, i64 position) const {
    const Slice now{position, position + 1};
    const Slice so_far{0, position + 1};
    const Tensor cos = cos_.slice({now});
    const Tensor sin = sin_.slice({now});
    Tensor x = gather(embedding_, token);
    for (const Layer& layer : layers_) {
      const auto& [keys, values] = layer.caches;
      Tensor normal = rms_norm(x, layer.gains[0]);
      const auto project = [&](const Tensor& in, std::size_t weight) {
        return matmul(in, layer.weights.at(weight).transpose());
      };
      const auto heads = [&](std::size_t weight) { return project(normal, weight).reshape({kHeads, 1, -1}); };
      keys.assign({{}, now}, rotary_embedding(heads(0), cos, sin));
      values.assign({{}, now}, heads(1));
      const Tensor mixed = attention(rotary_embedding(heads(2), cos, sin), keys.slice(1, so_far),
                                     values.slice(1, so_far), {.causal = true});
      x = x + project(mixed.reshape({1, kWidth}), 3);
      normal = rms_norm(x, layer.gains[1]);
      x = x + project(silu(project(normal, 4)) * project(normal, 5), 6);
    }
    return argmax(matmul(rms_norm(x), embedding_.transpose()), -1);
  }

 private:
  static constexpr i64 kWidth = 16;
  static constexpr i64 kHeads = 2;

  struct Layer {
    std::array<Tensor, 7> weights;
    std::array<Tensor, 2> gains;
    std::array<Tensor, 2> caches;
  };

  Tensor matrix(const Stream& stream, i64 rows, i64 columns) {
    return random_normal(stream, {rows, columns}, ++seed_) * 0.1;
  }

  u64 seed_ = 0;
  Tensor embedding_;
  Tensor cos_;
  Tensor sin_;
  std::array<Layer, 30> layers_;
};

}  // namespace

Figures run_tensor(const Device& device) {
  const Stream stream = device.new_stream();
  const Shape shape{rows_for(device.info()), kColumns};
  const Tensor x = random_normal(stream, shape, 1);
  const Tensor y = random_normal(stream, shape, 2);
  const Tensor weight = random_normal(stream, {kColumns}, 3);
  const std::vector<f32> xs = last_row(x);
  const std::vector<f32> ys = last_row(y);
  const std::vector<f32> weights = weight.to_vector<f32>();
  f64 powers = 0;
  f64 squares = 0;
  for (const f64 value : xs) {
    powers += std::exp(value);
    squares += value * value;
  }

  Figures figures;
  const auto measure = [&](const char* name, int passes, const std::function<Tensor()>& compute) {
    Tensor result;
    const double time_us = median_us(device.info().kind == DeviceKind::software ? 1 : 20, [&] {
      for (int call = 0; call < kCallsPerWait; ++call) {
        result = compute();
        // Without it, the results that nothing keeps would never be computed.
        stream.flush();
      }
      stream.sync();
    });
    figures.push_back(
        {name, static_cast<double>(x.size() * sizeof(f32)) * passes * kCallsPerWait / time_us / 1e3, "GB/s"});
    return result;
  };
  const auto chain_at = [&](std::size_t at) {
    const f64 inner = f64{xs[at]} * ys[at] + 1;
    return inner / 2 * (1 + std::erf(inner / std::sqrt(2.0))) * xs[at];
  };
  require_result(ends_in(measure("chain", 3, [&] { return gelu(x * y + 1) * x; }), chain_at), "chain");
  require_result(ends_in(measure("softmax", 2, [&] { return softmax(x); }) * kColumns,
                         [&](std::size_t at) { return std::exp(f64{xs[at]}) / powers * kColumns; }),
                 "softmax");
  require_result(ends_in(measure("rms_norm", 2, [&] { return rms_norm(x, weight); }),
                         [&](std::size_t at) { return xs[at] / std::sqrt(squares / kColumns + 1e-5) * weights[at]; }),
                 "rms_norm");
  const f64 total = measure("sum", 1, [&] { return sum(x); }).item<f64>();
  f64 by_rows = 0;
  for (const f32 row : sum(x, 1).to_vector<f32>()) by_rows += row;
  require_result(std::abs(total - by_rows) < 0.1, "sum");
  return figures;
}

Figures run_tensor_host(const Device& device) {
  using Clock = std::chrono::steady_clock;
  const Stream stream = device.new_stream();
  const NarrowModel model(stream);
  Tensor token = tensor<i64>(stream, {1});
  std::vector<Clock::duration> recording;
  std::vector<Clock::duration> flushing;
  TensorStats warm;
  constexpr i64 kWarmSteps = 4;
  const i64 steps = device.info().kind == DeviceKind::software ? 15 : 101;
  for (i64 position = 0; position < kWarmSteps + steps; ++position) {
    if (position == kWarmSteps) warm = tensor_stats(stream);
    const Clock::time_point start = Clock::now();
    token = model.step(token, position);
    const Clock::time_point recorded = Clock::now();
    stream.flush();
    flushing.push_back(Clock::now() - recorded);
    recording.push_back(recorded - start);
    require_result(token.item<i64>() >= 0, "the token");
  }
  const TensorStats stats = tensor_stats(stream);
  require_result(stats.compiles == warm.compiles && stats.segments - warm.segments == static_cast<u64>(steps),
                 "one replay and no compile for each step");
  const auto median = [](std::vector<Clock::duration>& times) {
    std::ranges::sort(times.begin() + kWarmSteps, times.end());
    return std::chrono::duration<double, std::micro>(times[(kWarmSteps + times.size()) / 2]).count();
  };
  const auto each_step = [&](u64 count) { return static_cast<double>(count) / static_cast<double>(steps); };
  return {{"ops", each_step(stats.ops - warm.ops), "a step"},
          {"launches", each_step(stats.launches - warm.launches), "a step"},
          {"calls", median(recording), "us"},
          {"flush", median(flushing), "us"}};
}

}  // namespace reprise::cli
