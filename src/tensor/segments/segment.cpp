#include "tensor/segments/segment.hpp"

#include <algorithm>
#include <bit>

#include "base/handles.hpp"
#include "base/numbers.hpp"
#include "ir/kernel_state.hpp"

namespace reprise::lazy {
namespace {

using detail::Handles;

// What the score takes each thing to cost in a message.
constexpr u64 kOpBytes = 16;
constexpr u64 kViewBytes = 16;
constexpr u64 kScalarBytes = 8;
constexpr u64 kReplayBytes = 16;

}  // namespace

u32 Segment::slot_of(Array& array, bool is_result) {
  if (array.slot != Array::kNoSlot) return array.slot;
  Slot& slot = slots.emplace_back();
  slot.array = &array;
  slot.count = array.count;
  slot.named_at = form.op_count;
  slot.is_input = !is_result;
  ++(is_result ? outputs_ : inputs_);
  if (array.failure && !failure) failure = array.failure;
  return array.slot = static_cast<u32>(slots.size() - 1);
}

u32 Segment::slot_of(const Import& import) {
  const auto [entry, is_new] = imported_.try_emplace(import.loan, static_cast<u32>(slots.size()));
  if (is_new) {
    slots.push_back({.held = static_cast<u32>(held_.size()),
                     .is_input = true,
                     .is_borrowed = import.array->is_borrowed,
                     .is_pinned = true});
    held_.push_back(import.buffer);
    ++inputs_;
    if (!failure) failure = import.failure;
  }
  slots[entry->second].is_exposed = import.is_exposed;
  return entry->second;
}

u32 Segment::kernel_position(const AnyKernel& kernel) {
  const auto is_same = [&](const AnyKernel& other) { return Handles::state(other) == Handles::state(kernel); };
  const auto position = static_cast<u32>(std::ranges::find_if(form.kernels, is_same) - form.kernels.begin());
  if (position == form.kernels.size()) form.kernels.push_back(kernel);
  return position;
}

void Segment::append_view(const Op& op, const Operand& operand) {
  op_bytes_ += kViewBytes;
  for (u32 axis = 0; operand.has_own_sizes && axis < operand.rank; ++axis) form.words.push_back(operand.sizes[axis]);
  if (operand.form == Layout::Form::whole) return;
  for (u32 axis = 0; axis < operand.rank; ++axis) {
    // The stride of an axis of size 1 means nothing, and must not tell two turns of a loop apart.
    const i64 size = operand.has_own_sizes ? operand.sizes[axis] : op.shape[axis];
    form.words.push_back(size == 1 ? 0 : operand.strides[axis]);
  }
  if (operand.form == Layout::Form::sliced) form.words.push_back(operand.offset);
}

void Segment::append(const Op& op, const Lane& lane, std::span<const Import> imports) {
  form.key.push_back(std::bit_cast<u64>(
      OpRecord{op.code, op.type, static_cast<u8>(op.shape.size()), op.detail, static_cast<u32>(op.operands.size())}));
  const std::size_t first_word = form.words.size();
  for (const i64 size : op.shape) form.words.push_back(size);
  for (const Operand& operand : op.operands) {
    u32 id = 0;
    if (operand.array != nullptr) {
      id = &operand.array->lane == &lane ? slot_of(*operand.array, operand.source == Source::result)
                                         : slot_of(*std::ranges::find(imports, operand.array, &Import::array));
    }
    if (operand.source <= Source::position) {
      append_view(op, operand);
    } else if (operand.source == Source::kernel) {
      id = kernel_position(*operand.kernel);
    } else {
      ++scalars_;
      op_bytes_ += kScalarBytes;
      if (operand.source == Source::scalar) {
        form.words.push_back(static_cast<i64>(Handles::bits(operand.scalar)));
      } else {
        id = static_cast<u32>(form.extras.size());
        form.extras.push_back(operand.scalar);
      }
    }
    if (operand.source == Source::target) {
      slots[id].is_written = true;
      writes.push_back({id, op.written.value_or(Reach{0, operand.array->count})});
      if (op.code == OpCode::assign && (op.detail & kMayLeaveGaps) != 0) {
        for (const i64 word : std::span(form.words).subspan(first_word)) {
          digest_of_gaps = detail::mix(digest_of_gaps, static_cast<u64>(word));
        }
      }
    }
    form.key.push_back(std::bit_cast<u64>(
        OperandRecord{id, operand.has_own_sizes, operand.source, operand.type, operand.form, operand.rank}));
  }
  op_bytes_ += kOpBytes;
  ++form.op_count;
  if (const f64 now = score(); now > best_score_) {
    best_score_ = now;
    best_op_ = form.op_count;
  }
}

f64 Segment::score() const {
  const u64 replay_bytes = kReplayBytes + kViewBytes * (inputs_ + outputs_) + kScalarBytes * scalars_;
  return replay_bytes >= op_bytes_ ? 0 : static_cast<f64>(op_bytes_ - replay_bytes) / static_cast<f64>(op_bytes_);
}

void Segment::drop(Array& array) {
  Slot& slot = slots[array.slot];
  slot.array = nullptr;
  slot.dropped_at = form.op_count;
  if (!slot.is_input) {
    --outputs_;
    return;
  }
  slot.held = static_cast<u32>(held_.size());
  held_.push_back(std::move(array.buffer));
  slot.is_exposed = array.is_exposed;
  slot.is_borrowed = array.is_borrowed;
  slot.is_pinned = array.is_pinned;
}

void Segment::seal(bool may_fuse, bool pins) {
  for (Slot& slot : slots) {
    if (Array* array = slot.array) {
      array->is_pinned |= pins;
      slot.is_exposed = array->is_exposed;
      slot.is_borrowed = array->is_borrowed;
    }
    const bool is_visible = slot.array != nullptr || (slot.is_input && (pins || slot.is_exposed || slot.is_pinned));
    form.key.push_back(
        std::bit_cast<u64>(SlotRecord{is_visible, slot.is_input && !is_visible, slot.is_exposed, slot.is_borrowed, 0}));
  }
  for (const AnyKernel& kernel : form.kernels) {
    const detail::KernelState& state = *Handles::state(kernel);
    form.key.insert(form.key.end(), {state.hash.low, state.hash.high, std::hash<std::string>()(state.ir.name)});
  }
  for (const AnyScalar& extra : form.extras) form.key.push_back(std::bit_cast<u64>(extra.type()));
  form.slot_count = static_cast<u32>(slots.size());
  form.may_fuse = may_fuse;
  form.key.insert(form.key.end(), {form.op_count, may_fuse});
}

void Segment::clear() {
  for (const Slot& slot : slots) {
    if (slot.array != nullptr) slot.array->slot = Array::kNoSlot;
  }
  slots.clear();
  writes.clear();
  digest_of_gaps = 0;
  held_.clear();
  imported_.clear();
  failure.reset();
  form.key.clear();
  form.words.clear();
  form.extras.clear();
  form.kernels.clear();
  form.op_count = best_op_ = 0;
  op_bytes_ = scalars_ = inputs_ = outputs_ = 0;
  best_score_ = 0;
}

}  // namespace reprise::lazy
