#include "tensor/planning/symbols.hpp"

#include "base/numbers.hpp"

namespace reprise::lazy {

void Symbols::begin(std::span<const i64> words, std::span<const Symbols* const> earlier) {
  words_ = words;
  histories_.resize(words.size());
  for (const Symbols* symbols : earlier) {
    for (std::size_t word = 0; word < words.size(); ++word) {
      histories_[word] = detail::mix(histories_[word], symbols->leaders_[word]);
    }
  }
}

u32 Symbols::next(u64 role, ScalarType type) {
  const auto word = static_cast<u32>(leaders_.size());
  const auto [entry, is_new] =
      known_.try_emplace({role, histories_[word], words_[word], type}, static_cast<u32>(list_.size()));
  if (is_new) list_.push_back({word, type});
  leaders_.push_back(list_[entry->second].first_word);
  return entry->second;
}

void Symbols::seal() {
  words_ = {};
  histories_ = std::vector<u64>();
  known_.clear();
}

bool Symbols::agree(std::span<const i64> words) const {
  i64 differences = 0;
  for (std::size_t word = 0; word < words.size(); ++word) differences |= words[word] ^ words[leaders_[word]];
  return differences == 0;
}

}  // namespace reprise::lazy
