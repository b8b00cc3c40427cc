#include "runtime/recording/passes/size_class.hpp"

#include <algorithm>

namespace reprise::detail {

bool SizeClass::Question::answer(FunctionRef<u64(Slot)> replay_word) const {
  const auto value = [&](Operand each) {
    return each.is_slot ? replay_word(static_cast<Slot>(each.value)) : each.value;
  };
  return value(size) <= value(limit) / factor;
}

bool SizeClass::contains(FunctionRef<u64(Slot)> replay_word) const {
  return std::ranges::all_of(answers_,
                             [&](const auto& entry) { return entry.first.answer(replay_word) == entry.second; });
}

SizeClass::Operand ReplaySizes::operand(Slot slot) const {
  if (!plan_.is_constant(slot)) return {slot, true};
  return {plan_.constants.at(slot - plan_.replay_words)};
}

bool ReplaySizes::ask(const SizeClass::Question& question) {
  if (question.limit == question.size && question.factor == 1) return true;
  const bool varies = question.size.is_slot || question.limit.is_slot;
  if (varies && words_.empty()) return false;
  const bool holds = question.answer([&](Slot slot) { return words_[slot]; });
  if (varies) found_.narrow(question, holds);
  return holds;
}

std::optional<u64> ReplaySizes::bound(Slot slot, u64 factor, std::span<const u64> steps) {
  if (!is_at_most(slot, factor, steps.back())) return std::nullopt;
  if (plan_.is_constant(slot)) return plan_.constant(slot) * factor;
  return *std::ranges::find_if(steps, [&](u64 step) { return is_at_most(slot, factor, step); });
}

}  // namespace reprise::detail
