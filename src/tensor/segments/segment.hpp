#pragma once

#include <reprise/tensor/segments.hpp>

#include <unordered_map>

#include "tensor/layout.hpp"
#include "tensor/segments/op.hpp"

namespace reprise::lazy {

/// An array of another stream, as a segment takes it.
struct Import {
  const Array* array;
  std::shared_ptr<Loan> loan;
  AnyBuffer buffer;
  std::shared_ptr<const Failure> failure;
  bool is_exposed;
};

/// Pending ops, in relative form, with the arrays that they name. Its lane's lock guards it.
class Segment {
 public:
  struct Slot {
    /// Null once it is dropped, and for another stream's.
    Array* array = nullptr;
    i64 count = 0;
    /// The position in `held` of the memory of an input that `array` does not give.
    u32 held = Array::kNoSlot;
    /// How many ops the segment had when it came to name the array, and when the array was dropped.
    u32 named_at = 0;
    u32 dropped_at = ~u32{0};
    bool is_input = false;
    bool is_written = false;
    bool is_exposed = false;
    bool is_borrowed = false;
    bool is_pinned = false;
  };
  struct Write {
    u32 slot;
    Reach reach;
  };

  /// `imports` has each of the op's arrays whose lane is not `lane`.
  void append(const Op& op, const Lane& lane, std::span<const Import> imports);
  /// Notes that no tensor views `array` any more.
  void drop(Array& array);
  /// Ends the form's key. With `pins`, the commands go to a user's recording, which may use their arrays at any time.
  void seal(bool may_fuse, bool pins);
  /// Parts from the arrays, and keeps the capacity for the next segment.
  void clear();

  [[nodiscard]] bool empty() const { return form.op_count == 0; }
  [[nodiscard]] bool should_close(const TensorOptions& options) const {
    return form.op_count >= options.max_segment_ops || form.op_count - best_op_ >= options.patience_ops;
  }
  [[nodiscard]] PendingSegment summary() const { return {form.op_count, inputs_, outputs_, score()}; }
  [[nodiscard]] bool has(const std::shared_ptr<Loan>& loan) const { return imported_.contains(loan); }
  [[nodiscard]] const AnyBuffer& buffer_of(const Slot& input) const {
    return input.array != nullptr ? input.array->buffer : held_[input.held];
  }

  RelativeForm form;
  std::vector<Slot> slots;
  std::vector<Write> writes;
  /// Of the slices of the assignments that leave gaps. One plan serves any of those, but only the same one is a retry.
  u64 digest_of_gaps = 0;
  /// Of an input that has no memory.
  std::shared_ptr<const Failure> failure;

 private:
  u32 slot_of(Array& array, bool is_result);
  u32 slot_of(const Import& import);
  void append_view(const Op& op, const Operand& operand);
  u32 kernel_position(const AnyKernel& kernel);
  [[nodiscard]] f64 score() const;

  std::vector<AnyBuffer> held_;
  std::unordered_map<std::shared_ptr<Loan>, u32> imported_;
  u64 op_bytes_ = 0;
  u64 scalars_ = 0;
  u64 inputs_ = 0;
  u64 outputs_ = 0;
  f64 best_score_ = 0;
  u32 best_op_ = 0;
};

}  // namespace reprise::lazy
