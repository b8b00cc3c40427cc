#include "model.hpp"

#include <cmath>
#include <stdexcept>

namespace llama {
namespace {

Tensor linear(const Tensor& x, const Tensor& weights) { return rp::matmul(x, weights.transpose()); }

}  // namespace

std::vector<f32> rotary_frequencies(i64 head_size, f64 base) {
  std::vector<f32> frequencies;
  for (i64 feature = 0; feature < head_size; feature += 2) {
    frequencies.push_back(static_cast<f32>(std::pow(base, -static_cast<f64>(feature) / static_cast<f64>(head_size))));
  }
  return frequencies;
}

Decoder::Decoder(Model model, i64 capacity) : model_(std::move(model)) {
  const Config& config = model_.config;
  const rp::Stream stream = model_.embedding.stream();
  const rp::ScalarType type = model_.embedding.type();
  const rp::Shape shape{config.key_value_heads, capacity, config.head_size};
  for (i64 layer = 0; layer < config.layers; ++layer) {
    caches_.push_back({rp::zeros(stream, shape, type), rp::zeros(stream, shape, type)});
  }
  const Tensor frequencies = rp::tensor(stream, config.frequencies);
  const Tensor angles = rp::arange(stream, capacity, rp::ScalarType::f32).reshape({capacity, 1}) * frequencies;
  cos_ = rp::cast(rp::cos(angles), type);
  sin_ = rp::cast(rp::sin(angles), type);
  stream.flush();
}

Tensor Decoder::normalise(const Tensor& x, const Tensor& gain) const {
  return rp::rms_norm(x, gain, {.epsilon = model_.config.epsilon});
}

Tensor Decoder::attend(const Tensor& x, const Layer& layer, const Cache& cache) const {
  const Config& config = model_.config;
  const i64 count = x.shape(0);
  const rp::Slice fresh{position_, position_ + count};
  const rp::Slice so_far{0, position_ + count};
  const Tensor heads = linear(x, layer.query_key_value).reshape({count, -1, config.head_size}).transpose({1, 0, 2});
  const auto rotated = [&](const rp::Slice& some) {
    return rp::rotary_embedding(heads.slice(0, some), cos_.slice(0, fresh), sin_.slice(0, fresh));
  };
  const i64 first_value = config.heads + config.key_value_heads;
  cache.keys.assign({{}, fresh}, rotated({config.heads, first_value}));
  cache.values.assign({{}, fresh}, heads.slice(0, {first_value}));
  const Tensor mixed = rp::attention(rotated({0, config.heads}), cache.keys.slice(1, so_far),
                                     cache.values.slice(1, so_far), {.causal = true});
  return linear(mixed.transpose({1, 0, 2}).reshape({count, -1}), layer.output);
}

Tensor Decoder::feed_forward(const Tensor& x, const Layer& layer) const {
  const i64 half = model_.config.hidden_width;
  const Tensor both = linear(x, layer.gate_and_up);
  return linear(rp::silu(both.slice(1, {0, half})) * both.slice(1, {half}), layer.down);
}

Tensor Decoder::logits(const Tensor& tokens) {
  if (position_ + tokens.shape(0) > cos_.shape(0)) throw std::length_error("the key-value cache is full");
  Tensor x = rp::gather(model_.embedding, tokens);
  for (std::size_t index = 0; index < caches_.size(); ++index) {
    const Layer& layer = model_.layers[index];
    x = x + attend(normalise(x, layer.attention_gain), layer, caches_[index]);
    x = x + feed_forward(normalise(x, layer.feed_forward_gain), layer);
  }
  position_ += tokens.shape(0);
  return linear(normalise(x.slice(0, {-1}), model_.final_gain), model_.unembedding);
}

void Decoder::generate(const Tensor& prompt, i64 count, const std::function<bool(i64)>& on_token) {
  if (count <= 0) return;
  Tensor token = next(prompt);
  for (i64 made = 1; made <= count; ++made) {
    // The host issues the next step's ops while the device works on this one.
    const auto future = token.stream().read_async(rp::Buffer<const i64>(token.buffer()));
    if (made < count) {
      token = next(token);
      token.stream().flush();
    }
    if (!on_token(future.get().front())) return;
  }
}

}  // namespace llama
