#pragma once

#include <reprise/detail/function_ref.hpp>

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "runtime/plan.hpp"

namespace reprise::detail {

/// The replays that answer some questions alike.
class SizeClass {
 public:
  /// A number, or the slot of a word that replays give.
  struct Operand {
    u64 value = 0;
    bool is_slot = false;

    friend auto operator<=>(const Operand&, const Operand&) = default;
  };
  /// Whether `factor` times `size` is at most `limit`.
  struct Question {
    Operand size;
    u64 factor = 1;
    Operand limit;

    [[nodiscard]] bool answer(FunctionRef<u64(Slot)> replay_word) const;
    friend auto operator<=>(const Question&, const Question&) = default;
  };

  void narrow(const Question& question, bool answer) { answers_[question] = answer; }
  [[nodiscard]] bool contains(FunctionRef<u64(Slot)> replay_word) const;

 private:
  std::map<Question, bool> answers_;
};

/// One replay's sizes. Passes learn of them only by asking, so what they make of it serves all of `found`.
class ReplaySizes {
 public:
  /// `plan` may gain constants meanwhile. Without `words`, each answer that needs one is no.
  ReplaySizes(const Plan& plan, std::vector<u64> words, SizeClass& found)
      : plan_(plan), words_(std::move(words)), found_(found) {}

  /// Whether `factor` times the word in `slot` is at most `limit`.
  bool is_at_most(Slot slot, u64 factor, u64 limit) { return ask({operand(slot), factor, {limit}}); }
  /// The same against the word in `limit`.
  bool is_within(Slot slot, u64 factor, Slot limit) { return ask({operand(slot), factor, operand(limit)}); }
  /// A number no less than that product: itself if it is constant, and else the first of `steps` that is. Nothing if it
  /// is past the last step.
  std::optional<u64> bound(Slot slot, u64 factor, std::span<const u64> steps);

 private:
  [[nodiscard]] SizeClass::Operand operand(Slot slot) const;
  bool ask(const SizeClass::Question& question);

  const Plan& plan_;
  std::vector<u64> words_;
  SizeClass& found_;
};

}  // namespace reprise::detail
