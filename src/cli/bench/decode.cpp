// One greedy step of the Llama example in bf16, with the peer's random weights, shapes and 256 cached positions.

#include <chrono>

#include "cli/bench/benchmark.hpp"
#include "llama/model.hpp"

namespace reprise::cli {
namespace {

constexpr i64 kContext = 256;
constexpr int kOverlappedTokens = 32;

llama::Config config_of(i64 layers, i64 width, i64 hidden_width, i64 heads, i64 key_value_heads, i64 vocabulary) {
  const i64 head_size = width / heads;
  return {layers,
          width,
          hidden_width,
          heads,
          key_value_heads,
          vocabulary,
          head_size,
          1e-5,
          llama::rotary_frequencies(head_size, 1e4)};
}

llama::Model random_model(const Stream& stream, const llama::Config& config) {
  u64 seed = 0;
  const auto matrix = [&](i64 rows, i64 columns) {
    return cast<bf16>(random_normal(stream, {rows, columns}, ++seed) * 0.02);
  };
  const Tensor gain = ones(stream, config.width, ScalarType::bf16);
  const Tensor embedding = matrix(config.vocabulary, config.width);
  llama::Model model{config, embedding, {}, gain, embedding};
  for (i64 layer = 0; layer < config.layers; ++layer) {
    model.layers.push_back({gain, matrix((config.heads + 2 * config.key_value_heads) * config.head_size, config.width),
                            matrix(config.width, config.width), gain, matrix(2 * config.hidden_width, config.width),
                            matrix(config.width, config.hidden_width)});
  }
  stream.sync();
  return model;
}

Figures measure(const Device& device, const llama::Config& real) {
  const Stream stream = device.stream();
  const bool is_software = device.info().kind == DeviceKind::software;
  const llama::Model model = random_model(stream, is_software ? config_of(1, 32, 64, 2, 1, 100) : real);
  const Tensor prompt = tensor(stream, {i64{1}});

  const auto start = std::chrono::steady_clock::now();
  llama::Decoder decoder(model, kContext);
  const auto step = [&](const Tensor& token) {
    decoder.seek(kContext - 1);
    return decoder.next(token);
  };
  const i64 first = step(prompt).item<i64>();
  const std::chrono::duration<double> to_first = std::chrono::steady_clock::now() - start;

  Tensor token = prompt;
  int tokens = 0;
  const TensorStats before = tensor_stats(stream);
  const double token_us = median_us(is_software ? 1 : 20, [&] {
    token = step(token);
    (void)token.item<i64>();
    ++tokens;
  });
  const TensorStats after = tensor_stats(stream);
  require_result(step(prompt).item<i64>() == first, "decode");

  // The same weights, but `generate` issues each step while the one before it runs.
  const int count = is_software ? 2 : kOverlappedTokens;
  const double overlapped_us = median_us(is_software ? 1 : 3, [&] {
    decoder.seek(kContext - count);
    decoder.generate(prompt, count, [](i64 /*token*/) { return true; });
  });
  return {{"first_token", to_first.count(), "s"},
          {"token", token_us, "us"},
          {"token_overlapped", overlapped_us / count, "us"},
          {"launches", static_cast<double>(after.launches - before.launches) / tokens, "a step"}};
}

}  // namespace

Figures run_decode_135m(const Device& device) { return measure(device, config_of(30, 576, 1536, 9, 3, 49152)); }
Figures run_decode_1b(const Device& device) { return measure(device, config_of(16, 2048, 8192, 32, 8, 128256)); }

}  // namespace reprise::cli
