#pragma once

#include <reprise/detail/function_ref.hpp>

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "runtime/plan.hpp"

namespace reprise::detail {

/// The replays that answer some questions alike. Passes learn of sizes only by asking, so what they make of one replay
/// serves all of its class.
class SizeClass {
 public:
  /// `words` are those of one replay. Without any, each answer that needs one is no.
  SizeClass(const Plan& plan, std::vector<u64> words) : plan_(plan), words_(std::move(words)) {}

  /// Whether `factor` times the word in `slot` is at most `limit`.
  bool is_at_most(Slot slot, u64 factor, u64 limit) { return ask({slot, factor, std::nullopt, limit}); }
  /// The same against the word in `limit`.
  bool is_within(Slot slot, u64 factor, Slot limit) { return ask({slot, factor, limit, 0}); }
  /// A number no less than that product: itself if it is constant, and else the first of `steps` that is. Nothing if it
  /// is past the last step.
  std::optional<u64> bound(Slot slot, u64 factor, std::span<const u64> steps);

  [[nodiscard]] bool contains(FunctionRef<u64(Slot)> replay_word) const;

 private:
  struct Question {
    Slot slot;
    u64 factor;
    std::optional<Slot> limit_slot;
    u64 limit;

    friend auto operator<=>(const Question&, const Question&) = default;
  };

  bool ask(const Question& question);
  [[nodiscard]] bool answer(const Question& question, FunctionRef<u64(Slot)> replay_word) const;

  const Plan& plan_;
  std::vector<u64> words_;
  std::map<Question, bool> answers_;
};

}  // namespace reprise::detail
