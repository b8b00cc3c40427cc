#pragma once

#include <mutex>

#include "tensor/planning/step.hpp"

namespace reprise::lazy {

/// The commands of a relative form, for one class of its words. Its parameters are the arrays at the segment's
/// boundary, and then its symbols and extras.
class Plan {
 public:
  /// `kin` are plans with the same key that do not serve these words.
  Plan(const Device& device, const RelativeForm& form, std::span<const std::shared_ptr<const Plan>> kin,
       KernelStore& kernels);

  [[nodiscard]] bool serves(std::span<const i64> words) const {
    return symbols_.agree(words) && tape_.guards_hold(words);
  }

  struct Binding {
    /// An input, or a result that needs new memory.
    u32 slot;
    /// The result that has this memory afterwards.
    std::optional<u32> result;
  };
  [[nodiscard]] std::span<const Binding> buffers() const { return buffers_; }
  [[nodiscard]] std::span<const Parameter> parameters() const { return parameters_; }
  void append_scalars(const RelativeForm& form, std::vector<Argument>& arguments) const;

  void issue(const Stream& stream, std::span<const Argument> arguments) const;
  /// `issue`, recorded at the first call.
  [[nodiscard]] const AnyRecording& recording(const Device& device) const;

  [[nodiscard]] u64 launches() const { return stages_.size(); }
  /// Whether no launch does ops from both before and after the first `ops`.
  [[nodiscard]] bool parts_after(u32 ops) const { return !is_spanned_[ops]; }
  /// Whether any launch has that array in memory.
  [[nodiscard]] bool stores(u32 slot) const { return is_stored_[slot]; }
  /// How many of its kernels were new when it was made.
  [[nodiscard]] u64 compiles() const { return compiles_; }

 private:
  struct Temporary {
    u32 slot;
    ScalarType type;
    Size count;
  };
  /// A temporary lives no longer than it must, since a capture window has real memory for each.
  struct Stage {
    std::vector<Temporary> allocated;
    Step step;
    std::vector<u32> released;
  };

  Symbols symbols_;
  SizeTape tape_;
  std::vector<Binding> buffers_;
  std::vector<Parameter> parameters_;
  std::vector<Stage> stages_;
  std::vector<bool> is_spanned_;
  std::vector<bool> is_stored_;
  std::size_t slot_count_ = 0;
  u64 compiles_ = 0;

  mutable std::mutex mutex_;
  mutable std::optional<AnyRecording> recording_;
};

}  // namespace reprise::lazy
