#pragma once

#include <filesystem>

#include "model.hpp"

namespace llama {

struct Pretrained {
  Model model;
  /// Those that end a text.
  std::vector<i64> end_tokens;
};

/// Reads a Hugging Face folder: `config.json`, and `model.safetensors` or the shards that its index names. The weights
/// are converted to `type`. Throws for a model that `Decoder` would compute wrongly.
Pretrained load_folder(const rp::Stream& stream, const std::filesystem::path& folder, rp::ScalarType type);

}  // namespace llama
