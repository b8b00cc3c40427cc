// Greedy decoding of a Llama-style model from a Hugging Face folder. It takes and prints the numbers of tokens.

#include <algorithm>
#include <charconv>
#include <iostream>
#include <stdexcept>

#include "folder.hpp"

namespace {

namespace rp = reprise;
using rp::i64;

constexpr const char* kUsage = "usage: llama_decode FOLDER f32|bf16|f16 COUNT TOKEN...";
constexpr i64 kMostTokens = i64{1} << 24;

i64 number_under(i64 limit, const std::string& text) {
  i64 number = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= 0 && number < limit) return number;
  throw std::invalid_argument("expected a number from 0 to " + std::to_string(limit - 1) + ", received " + text);
}

void decode(const std::vector<std::string>& arguments) {
  const std::map<std::string, rp::ScalarType> types{
      {"f32", rp::ScalarType::f32}, {"bf16", rp::ScalarType::bf16}, {"f16", rp::ScalarType::f16}};
  if (arguments.size() < 4 || !types.contains(arguments[1])) throw std::invalid_argument(kUsage);
  const i64 count = number_under(kMostTokens, arguments[2]);
  const rp::Stream stream = rp::Device::open().stream();
  const llama::Pretrained pretrained = llama::load_folder(stream, arguments[0], types.at(arguments[1]));
  std::vector<i64> prompt;
  for (const std::string& token : std::span(arguments).subspan(3)) {
    prompt.push_back(number_under(pretrained.model.config.vocabulary, token));
  }

  llama::Decoder decoder(pretrained.model, std::ssize(prompt) + count);
  const rp::TensorStats before = rp::tensor_stats(stream);
  decoder.generate(rp::tensor(stream, prompt), count, [&](i64 token) {
    std::cout << token << '\n' << std::flush;
    return std::ranges::count(pretrained.end_tokens, token) == 0;
  });
  const rp::TensorStats after = rp::tensor_stats(stream);
  std::cerr << after.segments - before.segments << " replays of " << after.misses - before.misses
            << " recordings, with " << after.compiles - before.compiles << " kernels compiled\n";
}

}  // namespace

int main(int count, char** arguments) {
  try {
    decode({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
