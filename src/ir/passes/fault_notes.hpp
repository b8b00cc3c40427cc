#pragma once

// How any pass raises a fault: an invocation notes its first in variables, and reports it as it ends.

#include <map>
#include <set>
#include <span>
#include <vector>

#include "ir/builder.hpp"
#include "ir/lower.hpp"

namespace reprise::ir {

class FaultNotes {
 public:
  explicit FaultNotes(Kernel& kernel) : kernel_(&kernel), memory_count_(static_cast<u32>(kernel.memories.size())) {}

  /// Emits code that notes a fault at `site` if the bool `failed` is true, unless one was noted before. `first` and
  /// `second` are integers for the report. Without `second` it gives the size of the site's memory, at no cost here.
  void note(Builder& builder, ValueId failed, FaultSite site, ValueId first = kNoValue, ValueId second = kNoValue);
  /// The same with any `values`, at most `kMaxMessageValues`.
  void note_values(Builder& builder, ValueId failed, FaultSite site, std::span<const ValueId> values);

  /// Whether `instruction` is what `note` emitted: an `if_` that holds only the noting.
  [[nodiscard]] bool is_note(const Instruction& instruction) const;
  /// Whether the kernel holds a note, which passes may have removed.
  [[nodiscard]] bool any_is_left() const;
  /// Emits a bool: whether this invocation has noted a fault.
  ValueId has_faulted(Builder& builder) const;
  /// Whether `instruction` is the first of those that `has_faulted` emits.
  [[nodiscard]] bool is_asking(const Instruction& instruction) const {
    return instruction.op == Op::variable_load && instruction.target == code_;
  }

  /// Adds the hidden parameters and the reports, and gives the sites. Call it once, after the last `note`.
  std::vector<FaultSite> report(bool names_invocation);

 private:
  /// A variable for each type of word, so that noting a u32 takes one register. All but one stay zero.
  using Word = std::map<ScalarType, u32>;

  void emit_report(Builder& builder, u32 claim, u32 report, u32 ticket, bool names_invocation) const;
  [[nodiscard]] u32 source_bits() const;

  Kernel* kernel_;
  u32 memory_count_;
  std::vector<FaultSite> sites_;
  /// The variable that holds zero, or the site's index plus one above `source_bits()` that say where the second word
  /// is: zero for `words_`, or else a memory's index plus one.
  u32 code_ = ~0U;
  std::vector<Word> words_{2};
  /// The memories whose size a report may give.
  std::set<u32> measured_;
};

}  // namespace reprise::ir
