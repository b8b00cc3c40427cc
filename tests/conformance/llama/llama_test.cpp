// The Llama example on a tiny random model, against a plain loop on the host that keeps no cache.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "llama/folder.hpp"
#include "support/device_test.hpp"
#include "support/scratch_folder.hpp"

namespace reprise {
namespace {

using Vector = std::vector<f64>;

constexpr i64 kLayers = 2, kWidth = 24, kHidden = 40, kHeads = 4, kSharedHeads = 2, kHeadSize = 8, kVocabulary = 50;
constexpr std::string_view kConfig = R"({"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 24,
  "intermediate_size": 40, "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8, "vocab_size": 50,
  "rms_norm_eps": 1e-5, "rope_theta": 100, "rope_scaling": null, "eos_token_id": 7)";

class TinyModel {
 public:
  TinyModel() {
    add("model.embed_tokens", {kVocabulary, kWidth});
    add("model.norm", kWidth);
    add("lm_head", {kVocabulary, kWidth});
    for (i64 layer = 0; layer < kLayers; ++layer) {
      for (const char* name : {"input_layernorm", "post_attention_layernorm"}) add(in_layer(layer, name), kWidth);
      for (const char* name : {"self_attn.k_proj", "self_attn.v_proj"})
        add(in_layer(layer, name), {kSharedHeads * kHeadSize, kWidth});
      for (const char* name : {"mlp.gate_proj", "mlp.up_proj"}) add(in_layer(layer, name), {kHidden, kWidth});
      add(in_layer(layer, "self_attn.q_proj"), {kHeads * kHeadSize, kWidth});
      add(in_layer(layer, "self_attn.o_proj"), {kWidth, kHeads * kHeadSize});
      add(in_layer(layer, "mlp.down_proj"), {kWidth, kHidden});
    }
  }

  /// In two shards.
  void save(const Stream& stream, const test::ScratchFolder& folder) const {
    std::map<std::string, NamedTensors> shards;
    std::vector<std::string> index;
    for (const auto& [name, weights] : weights_) {
      const std::string shard = index.size() % 2 == 0 ? "a.safetensors" : "b.safetensors";
      shards[shard].tensors[name + ".weight"] = tensor(stream, weights.values, weights.shape);
      index.push_back(fmt::format(R"("{}.weight": "{}")", name, shard));
    }
    for (const auto& [name, contents] : shards) save_safetensors(folder.path() + "/" + name, contents);
    folder.write("model.safetensors.index.json", fmt::format(R"({{"weight_map": {{{}}}}})", fmt::join(index, ",")));
    folder.write("config.json", std::string(kConfig) + "}");
  }

  [[nodiscard]] Vector logits(const std::vector<i64>& tokens) const {
    std::vector<Vector> states;
    for (const i64 token : tokens) {
      const f32* row = &weights_.at("model.embed_tokens").values[token * kWidth];
      states.emplace_back(row, row + kWidth);
    }
    for (i64 layer = 0; layer < kLayers; ++layer) run_layer(layer, states);
    return times("lm_head", normalised("model.norm", states.back()));
  }

 private:
  struct Weights {
    Shape shape;
    std::vector<f32> values;
  };

  static std::string in_layer(i64 layer, std::string_view name) {
    return fmt::format("model.layers.{}.{}", layer, name);
  }

  void add(const std::string& name, const Shape& shape) {
    std::vector<f32> values(shape[0] * (shape.size() == 2 ? shape[1] : 1));
    for (f32& value : values) value = static_cast<f32>(random_() % 1001) / 1000 + (shape.size() == 2 ? -0.5F : 0.5F);
    weights_[name] = {shape, values};
  }

  [[nodiscard]] Vector times(const std::string& name, const Vector& x) const {
    const Weights& matrix = weights_.at(name);
    Vector y(matrix.shape[0]);
    for (std::size_t row = 0; row < y.size(); ++row)
      y[row] = std::inner_product(x.begin(), x.end(), &matrix.values[row * x.size()], 0.0);
    return y;
  }

  [[nodiscard]] Vector normalised(const std::string& gain, Vector x) const {
    const f64 scale = 1 / std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / kWidth + 1e-5);
    for (i64 at = 0; at < kWidth; ++at) x[at] *= scale * weights_.at(gain).values[at];
    return x;
  }

  static Vector rotated(Vector x, std::size_t position) {
    for (std::size_t low = 0; low < x.size(); ++low) {
      if (low % kHeadSize >= kHeadSize / 2) continue;
      const f64 angle =
          static_cast<f64>(position) * std::pow(100, -2.0 * static_cast<f64>(low % kHeadSize) / kHeadSize);
      const f64 a = x[low];
      const f64 b = x[low + kHeadSize / 2];
      x[low] = a * std::cos(angle) - b * std::sin(angle);
      x[low + kHeadSize / 2] = b * std::cos(angle) + a * std::sin(angle);
    }
    return x;
  }

  static Vector attended(const Vector& query, const std::vector<Vector>& keys, const std::vector<Vector>& values) {
    Vector mixed(query.size());
    for (i64 head = 0; head < kHeads; ++head) {
      const i64 shared = head / (kHeads / kSharedHeads) * kHeadSize;
      const f64* own = &query[head * kHeadSize];
      Vector shares(keys.size());
      for (std::size_t at = 0; at < keys.size(); ++at) {
        shares[at] = std::exp(std::inner_product(own, own + kHeadSize, &keys[at][shared], 0.0) / std::sqrt(kHeadSize));
      }
      const f64 total = std::accumulate(shares.begin(), shares.end(), 0.0);
      for (std::size_t at = 0; at < keys.size(); ++at) {
        for (i64 feature = 0; feature < kHeadSize; ++feature)
          mixed[head * kHeadSize + feature] += shares[at] / total * values[at][shared + feature];
      }
    }
    return mixed;
  }

  void run_layer(i64 layer, std::vector<Vector>& states) const {
    const auto linear = [&](const char* name, const Vector& x) { return times(in_layer(layer, name), x); };
    std::vector<Vector> keys;
    std::vector<Vector> values;
    for (Vector& x : states) {
      const std::size_t position = keys.size();
      Vector input = normalised(in_layer(layer, "input_layernorm"), x);
      keys.push_back(rotated(linear("self_attn.k_proj", input), position));
      values.push_back(linear("self_attn.v_proj", input));
      const Vector mixed = attended(rotated(linear("self_attn.q_proj", input), position), keys, values);
      std::ranges::transform(x, linear("self_attn.o_proj", mixed), x.begin(), std::plus());
      input = normalised(in_layer(layer, "post_attention_layernorm"), x);
      Vector hidden(kHidden);
      std::ranges::transform(linear("mlp.gate_proj", input), linear("mlp.up_proj", input), hidden.begin(),
                             [](f64 gate, f64 up) { return gate / (1 + std::exp(-gate)) * up; });
      std::ranges::transform(x, linear("mlp.down_proj", hidden), x.begin(), std::plus());
    }
  }

  std::mt19937 random_{1};
  std::map<std::string, Weights> weights_;
};

class Llama : public test::DeviceTest {
 protected:
  [[nodiscard]] llama::Pretrained load(ScalarType type = ScalarType::f32) const {
    model_.save(stream(), folder_);
    return llama::load_folder(stream(), folder_.path(), type);
  }

  TinyModel model_;
  test::ScratchFolder folder_;
};

INSTANTIATE_TEST_SUITE_P(, Llama, testing::ValuesIn(test::device_names()), test::name_of_instance);

TEST_P(Llama, GreedyTokensWithACacheAreThoseOfThePlainComputation) {
  std::vector<i64> tokens{3, 41, 15};
  llama::Decoder decoder(load().model, 16);
  decoder.generate(tensor(stream(), tokens), 12, [&](i64 token) {
    const Vector expected = model_.logits(tokens);
    EXPECT_EQ(token, std::ranges::max_element(expected) - expected.begin()) << tokens.size();
    tokens.push_back(token);
    return true;
  });
  ASSERT_EQ(tokens.size(), 15U);
  const std::vector<f32> logits = decoder.logits(tensor(stream(), {tokens.back()})).to_vector<f32>();
  const Vector expected = model_.logits(tokens);
  for (i64 token = 0; token < kVocabulary; ++token) EXPECT_NEAR(logits.at(token), expected[token], 1e-3) << token;
  EXPECT_THROW(decoder.next(tensor(stream(), {i64{1}, i64{2}})), std::length_error);
}

TEST_P(Llama, AStepIsOneReplayAndCompilesOnlyOnEnteringASizeClass) {
  llama::Decoder decoder(load().model, 80);
  Tensor token = decoder.next(tensor(stream(), {i64{3}}));
  std::vector<i64> planned_at;
  for (i64 length = 1; length < 80; ++length) {
    const TensorStats before = tensor_stats(stream());
    (void)token.item<i64>();
    const TensorStats after = tensor_stats(stream());
    EXPECT_EQ(after.segments - before.segments, 1U) << length;
    if (after.misses != before.misses || after.compiles != before.compiles) planned_at.push_back(length);
    token = decoder.next(token);
  }
  // At most once for each power of two.
  EXPECT_LE(planned_at.size(), 7U) << fmt::format("{}", fmt::join(planned_at, " "));
}

TEST_P(Llama, WeightsOfSixteenBitsGiveNearlyTheSameScores) {
  const std::vector<i64> tokens{9};
  llama::Decoder decoder(load(ScalarType::bf16).model, 16);
  const std::vector<bf16> logits = decoder.logits(tensor(stream(), tokens)).to_vector<bf16>();
  const Vector expected = model_.logits(tokens);
  for (i64 token = 0; token < kVocabulary; ++token) EXPECT_NEAR(logits.at(token), expected[token], 0.15) << token;
}

TEST_P(Llama, TheProgramPrintsTokensUpToTheEndToken) {
  model_.save(stream(), folder_);
  std::vector<i64> tokens{3, 41, 15};
  for (int step = 0; step < 2; ++step) {
    const Vector scores = model_.logits(tokens);
    tokens.push_back(std::ranges::max_element(scores) - scores.begin());
  }
  ASSERT_NE(tokens[3], tokens[4]);
  folder_.write("config.json", fmt::format(R"({}, "eos_token_id": [{}]}})", kConfig, tokens[4]));
  // It is built beside this program.
  const std::string command =
      fmt::format("cd '{}' && REPRISE_DEVICE='{}' '{}/llama_decode' . f32 13 3 41 15 >out 2>error", folder_.path(),
                  GetParam(), std::filesystem::read_symlink("/proc/self/exe").parent_path().string());
  // NOLINTNEXTLINE(bugprone-command-processor): as a user runs it
  EXPECT_EQ(std::system(command.c_str()), 0) << folder_.read("error");
  EXPECT_EQ(folder_.read("out"), fmt::format("{}\n{}\n", tokens[3], tokens[4]));
}

TEST_P(Llama, AModelThatWouldBeComputedWronglyIsRefused) {
  EXPECT_EQ(load().end_tokens, std::vector<i64>{7});
  for (const auto& [setting, fragment] : {std::pair{R"("model_type": "gpt2")", "gpt2"},
                                          {R"("attention_bias": true)", "attention_bias"},
                                          {R"("rope_scaling": {"rope_type": "yarn"})", "yarn"},
                                          {R"("num_attention_heads": 0)", "num_attention_heads"},
                                          {R"("num_hidden_layers": 3)", "model.layers.2.input_layernorm"},
                                          {R"("intermediate_size": 41)", "found (40, 24)"}}) {
    folder_.write("config.json", fmt::format("{}, {}}}", kConfig, setting));
    std::string message;
    try {
      llama::load_folder(stream(), folder_.path(), ScalarType::f32);
    } catch (const std::runtime_error& error) {
      message = error.what();
    }
    EXPECT_NE(message.find(fragment), std::string::npos) << setting << ": " << message;
  }
}

}  // namespace
}  // namespace reprise
