#pragma once

// A Llama-style language model, as ordinary tensor code. Nothing here records or captures: a step's ops are fused when
// its token is read, and the next step finds that recording again.

#include <reprise/tensor.hpp>

#include <functional>
#include <vector>

namespace llama {

namespace rp = reprise;
using rp::f32, rp::f64, rp::i64, rp::Tensor;

struct Config {
  i64 layers;
  i64 width;
  /// That of the feed-forward network.
  i64 hidden_width;
  i64 heads;
  i64 key_value_heads;
  i64 vocabulary;
  i64 head_size;
  f64 epsilon;
  /// For each pair of a head's features, the angle by which a position turns it.
  std::vector<f32> frequencies;
};

/// Each matrix is (outputs, inputs). Those with one input are stacked, so that they are one product.
struct Layer {
  Tensor attention_gain;
  Tensor query_key_value;
  Tensor output;
  Tensor feed_forward_gain;
  Tensor gate_and_up;
  Tensor down;
};

struct Model {
  Config config;
  Tensor embedding;
  std::vector<Layer> layers;
  Tensor final_gain;
  Tensor unembedding;
};

/// The usual `Config::frequencies`: powers of `base`.
std::vector<f32> rotary_frequencies(i64 head_size, f64 base);

/// One sequence, with the keys and values of the tokens so far.
class Decoder {
 public:
  /// Has room for `capacity` tokens.
  Decoder(Model model, i64 capacity);

  /// Appends `tokens`, and gives the scores of the token that follows them: (1, vocabulary).
  Tensor logits(const Tensor& tokens);
  /// The likeliest of those, as a tensor of one token.
  Tensor next(const Tensor& tokens) { return rp::argmax(logits(tokens), -1); }
  /// Greedy decoding: gives `on_token` up to `count` tokens that follow `prompt`, for as long as it returns true.
  void generate(const Tensor& prompt, i64 count, const std::function<bool(i64)>& on_token);
  /// Makes the next token the one at `position`.
  void seek(i64 position) { position_ = position; }

 private:
  struct Cache {
    /// (key_value_heads, capacity, head_size)
    Tensor keys;
    Tensor values;
  };

  [[nodiscard]] Tensor normalise(const Tensor& x, const Tensor& gain) const;
  [[nodiscard]] Tensor attend(const Tensor& x, const Layer& layer, const Cache& cache) const;
  [[nodiscard]] Tensor feed_forward(const Tensor& x, const Layer& layer) const;

  Model model_;
  std::vector<Cache> caches_;
  /// (capacity, head_size / 2)
  Tensor cos_;
  Tensor sin_;
  i64 position_ = 0;
};

}  // namespace llama
