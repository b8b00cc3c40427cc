#include "folder.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <numbers>
#include <set>
#include <stdexcept>

namespace llama {
namespace {

using Json = nlohmann::json;
namespace fs = std::filesystem;

constexpr i64 kLargestSize = i64{1} << 24;

// Gives what `use` makes of the file, and names the file in any error.
template <class Use>
auto with_json(const fs::path& path, Use use) {
  try {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot read it");
    return use(Json::parse(file));
  } catch (const std::exception& error) {
    throw std::runtime_error(path.string() + ": " + error.what());
  }
}

// Writers differ in whether a default is absent or null.
template <class T>
T setting(const Json& json, const char* key, T fallback) {
  return json.contains(key) && !json[key].is_null() ? json[key].get<T>() : fallback;
}

i64 size_setting(const Json& json, const char* key, i64 fallback = 0) {
  const Json size = setting<Json>(json, key, fallback);
  if (size.is_number_integer() && size >= 1 && size <= kLargestSize) return size.get<i64>();
  throw std::runtime_error(std::string("expected \"") + key + "\", a whole number from 1 to 2^24");
}

void require_setting(const Json& json, const char* key, const Json& expected) {
  const Json found = setting(json, key, expected);
  if (found == expected) return;
  throw std::runtime_error(std::string("expected \"") + key + "\" to be " + expected.dump() + ", found " +
                           found.dump());
}

std::vector<f32> frequencies_of(const Json& json, i64 head_size) {
  const Json rope = setting(json, "rope_parameters", setting(json, "rope_scaling", Json::object()));
  std::vector<f32> frequencies =
      rotary_frequencies(head_size, setting(rope, "rope_theta", setting(json, "rope_theta", 1e4)));
  const auto kind = setting(rope, "rope_type", setting<std::string>(rope, "type", "default"));
  if (kind == "default") return frequencies;
  if (kind != "llama3") throw std::runtime_error("expected rotary scaling of the kind llama3 or none, found " + kind);
  // Waves that turn seldom in the context that the model first learned are slowed, and those that turn often are not.
  const auto number = [&](const char* key) { return rope.at(key).get<f64>(); };
  for (f32& frequency : frequencies) {
    const f64 turns = number("original_max_position_embeddings") * frequency / (2 * std::numbers::pi);
    const f64 low = number("low_freq_factor");
    const f64 kept = std::clamp((turns - low) / (number("high_freq_factor") - low), 0.0, 1.0);
    frequency = static_cast<f32>(frequency * (kept + (1 - kept) / number("factor")));
  }
  return frequencies;
}

struct Settings {
  Config config;
  bool ties_embeddings;
  std::vector<i64> end_tokens;
};

Settings settings_of(const Json& json) {
  require_setting(json, "model_type", "llama");
  require_setting(json, "hidden_act", "silu");
  require_setting(json, "attention_bias", false);
  require_setting(json, "mlp_bias", false);
  require_setting(json, "quantization_config", nullptr);
  const i64 width = size_setting(json, "hidden_size");
  const i64 heads = size_setting(json, "num_attention_heads");
  const i64 head_size = size_setting(json, "head_dim", width / heads);
  const Json ends = setting(json, "eos_token_id", Json::array());
  return {{.layers = size_setting(json, "num_hidden_layers"),
           .width = width,
           .hidden_width = size_setting(json, "intermediate_size"),
           .heads = heads,
           .key_value_heads = size_setting(json, "num_key_value_heads", heads),
           .vocabulary = size_setting(json, "vocab_size"),
           .head_size = head_size,
           .epsilon = setting(json, "rms_norm_eps", 1e-6),
           .frequencies = frequencies_of(json, head_size)},
          setting(json, "tie_word_embeddings", false),
          ends.is_array() ? ends.get<std::vector<i64>>() : std::vector{ends.get<i64>()}};
}

std::set<std::string> weight_files(const fs::path& folder) {
  const fs::path index = folder / "model.safetensors.index.json";
  if (!fs::exists(index)) return {"model.safetensors"};
  return with_json(index, [](const Json& json) {
    std::set<std::string> names;
    // A shard lies in the folder, whatever the index says.
    for (const Json& name : json.at("weight_map")) names.insert(fs::path(name.get<std::string>()).filename());
    return names;
  });
}

class Weights {
 public:
  Weights(const rp::Stream& stream, const fs::path& folder, rp::ScalarType type) : folder_(folder), type_(type) {
    for (const std::string& name : weight_files(folder))
      stored_.merge(rp::load_safetensors(stream, folder / name).tensors);
  }

  /// Lets go of the stored tensor, so that its memory is free once it has been converted.
  Tensor take(const std::string& name, const rp::Shape& shape) {
    auto node = stored_.extract(name + ".weight");
    if (!node || node.mapped().shape() != shape) {
      throw std::runtime_error(folder_.string() + ": expected " + name + ".weight of shape " + to_string(shape) +
                               ", found " + (node ? to_string(node.mapped().shape()) : "none"));
    }
    return node.mapped().type() == type_ ? node.mapped() : rp::cast(node.mapped(), type_);
  }

 private:
  fs::path folder_;
  rp::ScalarType type_;
  std::map<std::string, Tensor> stored_;
};

Layer take_layer(Weights& weights, const Config& config, i64 index) {
  const auto take = [&](const char* name, const rp::Shape& shape) {
    return weights.take("model.layers." + std::to_string(index) + "." + name, shape);
  };
  const rp::Shape keys{config.key_value_heads * config.head_size, config.width};
  const rp::Shape hidden{config.hidden_width, config.width};
  return {.attention_gain = take("input_layernorm", config.width),
          .query_key_value = rp::concat({take("self_attn.q_proj", {config.heads * config.head_size, config.width}),
                                         take("self_attn.k_proj", keys), take("self_attn.v_proj", keys)}),
          .output = take("self_attn.o_proj", {config.width, config.heads * config.head_size}),
          .feed_forward_gain = take("post_attention_layernorm", config.width),
          .gate_and_up = rp::concat({take("mlp.gate_proj", hidden), take("mlp.up_proj", hidden)}),
          .down = take("mlp.down_proj", {config.width, config.hidden_width})};
}

}  // namespace

Pretrained load_folder(const rp::Stream& stream, const fs::path& folder, rp::ScalarType type) {
  const Settings settings = with_json(folder / "config.json", settings_of);
  const Config& config = settings.config;
  Weights weights(stream, folder, type);
  Model model{.config = config};
  for (i64 index = 0; index < config.layers; ++index) {
    model.layers.push_back(take_layer(weights, config, index));
    stream.flush();
  }
  model.embedding = weights.take("model.embed_tokens", {config.vocabulary, config.width});
  model.final_gain = weights.take("model.norm", config.width);
  model.unembedding = settings.ties_embeddings ? model.embedding : weights.take("lm_head", model.embedding.shape());
  return {std::move(model), settings.end_tokens};
}

}  // namespace llama
