#pragma once

#include <map>
#include <tuple>

#include "tensor/planning/size.hpp"

namespace reprise::lazy {

/// Gives each word of a segment to one of its plan's scalar parameters. Words that have one role and one value share a
/// parameter, so a replay's arguments do not grow with the turns of a loop or the layers of a model.
class Symbols {
 public:
  struct Symbol {
    u32 first_word;
    ScalarType type;
  };

  /// Words that any of `earlier` keep apart stay apart, so values that were equal by chance cost one more plan.
  void begin(std::span<const i64> words, std::span<const Symbols* const> earlier);
  /// The parameter of the segment's next word.
  u32 next(u64 role, ScalarType type);
  [[nodiscard]] i64 value_of(u32 symbol) const { return words_[list_[symbol].first_word]; }
  /// Frees what only planning needs.
  void seal();

  [[nodiscard]] std::span<const Symbol> list() const { return list_; }
  /// Whether the words that share a parameter are equal.
  [[nodiscard]] bool agree(std::span<const i64> words) const;

 private:
  std::vector<Symbol> list_;
  // For each word, the first that has its parameter.
  std::vector<u32> leaders_;

  std::span<const i64> words_;
  std::vector<u64> histories_;
  std::map<std::tuple<u64, u64, i64, ScalarType>, u32> known_;
};

}  // namespace reprise::lazy
