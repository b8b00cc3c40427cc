#include "runtime/recording/passes/size_class.hpp"

#include <algorithm>

namespace reprise::detail {

bool SizeClass::answer(const Question& question, FunctionRef<u64(Slot)> replay_word) const {
  const auto value = [&](Slot slot) { return plan_.is_constant(slot) ? plan_.constant(slot) : replay_word(slot); };
  return value(question.slot) <= (question.limit_slot ? value(*question.limit_slot) : question.limit) / question.factor;
}

bool SizeClass::ask(const Question& question) {
  if (question.limit_slot == question.slot && question.factor == 1) return true;
  const bool varies =
      !plan_.is_constant(question.slot) || (question.limit_slot && !plan_.is_constant(*question.limit_slot));
  if (varies && words_.empty()) return false;
  const bool holds = answer(question, [&](Slot slot) { return words_[slot]; });
  if (varies) answers_[question] = holds;
  return holds;
}

std::optional<u64> SizeClass::bound(Slot slot, u64 factor, std::span<const u64> steps) {
  if (!is_at_most(slot, factor, steps.back())) return std::nullopt;
  if (plan_.is_constant(slot)) return plan_.constant(slot) * factor;
  return *std::ranges::find_if(steps, [&](u64 step) { return is_at_most(slot, factor, step); });
}

bool SizeClass::contains(FunctionRef<u64(Slot)> replay_word) const {
  return std::ranges::all_of(answers_,
                             [&](const auto& entry) { return answer(entry.first, replay_word) == entry.second; });
}

}  // namespace reprise::detail
