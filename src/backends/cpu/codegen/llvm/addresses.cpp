#include "backends/cpu/codegen/llvm/addresses.hpp"

#include "backends/cpu/codegen/shape_rules.hpp"

namespace reprise::cpu::codegen {
namespace {

// Lanes further apart than this are gathered anyway. It keeps a vector within the margin of `kSmallBufferElements`.
constexpr i64 kLongestStride = 1024;

/// A 32-bit index that is in range of a small array is not negative, whichever way it was widened.
ir::ValueId narrowest_index(const Lanes& lanes, const ir::Instruction& access, bool is_small) {
  const ir::ValueId index = access.operands[0];
  const std::optional<ir::ValueId> word = lanes.widened_word(index);
  return word && (is_small || ir::is_unsigned(lanes.module.plan.kernel.value_types[*word])) ? *word : index;
}

}  // namespace

Addresses::Addresses(Lanes& lanes, const ir::Instruction& access)
    : type(access.type == ScalarType::boolean ? kI8 : type_of(access.type)),
      tag(lanes.module.tag_of_memory(access.target)),
      lanes_(lanes),
      w_(lanes.writer),
      access_(access),
      memory_(lanes.module.plan.kernel.memories[access.target]),
      place_(lanes.module.plan.storage.arrays[access.target]),
      index_(narrowest_index(lanes, access, is_small())),
      shape_(lanes.shapes.of(index_)) {
  // Only what the address itself depends on has its first lane computed.
  if (shape_.kind == Shape::Kind::guessed && !lanes.shapes.addressing.contains(index_)) shape_ = kVarying;
}

std::optional<i64> Addresses::stride_bytes() const {
  if (shape_.is_varying() || shape_.stride > kLongestStride || shape_.stride < -kLongestStride) return std::nullopt;
  return shape_.stride * static_cast<i64>(scale_bytes()) + static_cast<i64>(place_.lane_stride_bytes);
}

Value Addresses::stride_holds() {
  const Value first = lanes_.first(index_);
  const bool may_wrap = first.type == kI32 && shape_.stride != 0 && !is_small() &&
                        !counts_invocations(*lanes_.shapes.definitions.at(index_));
  if (!may_wrap) return lanes_.holds(index_);
  const Reach unwrapped = reach_of(w_, {ir::Op::cast, ScalarType::u64, ScalarType::u32}, {{first, shape_.stride}});
  return w_.binary("and", lanes_.holds(index_), covers(w_, unwrapped, lanes_.width));
}

Value Addresses::first_index() {
  // In `x[i - 1]` under `i > 0`, the first lane's index may have wrapped while the others are in range.
  return w_.resize(lanes_.first(index_), 64, is_small() && shape_.stride != 0);
}

Value Addresses::start(u32 part) {
  const u64 offset_bytes = (access_.offset_bytes + u64{part} * type.size_bytes()) * place_.spread;
  return w_.offset(lanes_.module.memory_start(access_.target, lanes_.position.vector), offset_bytes);
}

Value Addresses::first(u32 part) {
  const Value index = first_index();
  return w_.offset(start(part), index, scale_bytes());
}

Value Addresses::first_or_start(const Value& is_used, u32 part) {
  const Value index = w_.select(is_used, first_index(), w_.constant(kI64, 0));
  return w_.offset(start(part), index, scale_bytes());
}

Value Addresses::indices() {
  Value index = lanes_.vector(index_);
  if (is_small()) index = w_.resize(index, 32);
  if (!is_local()) return index;
  const Value own = w_.binary("mul", index, scale_bytes() / unit_bytes());
  return w_.binary("add", own, w_.ramp(index.type, place_.lane_stride_bytes / unit_bytes()));
}

Value Addresses::narrow_indices() {
  const std::vector<ScalarType>& types = lanes_.module.plan.kernel.value_types;
  ir::ValueId index = index_;
  while (lanes_.shapes.definitions.at(index)->op == ir::Op::cast) {
    const ir::ValueId source = lanes_.shapes.definitions.at(index)->operands[0];
    if (!ir::is_unsigned(types[source]) || ir::size_bytes(types[source]) >= ir::size_bytes(types[index])) break;
    index = source;
  }
  const bool is_narrow = ir::is_unsigned(types[index]) && ir::size_bytes(types[index]) < sizeof(u32);
  return is_narrow && !is_local() && lanes_.shapes.of(index).is_varying() ? lanes_.vector(index) : indices();
}

Value Addresses::at(const Value& start, const Value& index) {
  return w_.offset(start, w_.resize(index, 64), unit_bytes());
}

Value Addresses::at_each(const Value& indices, u32 part) {
  if (indices.type.bits == 64 || is_small()) return w_.offset(start(part), indices, unit_bytes());
  // The instructions take signed words, so they count from the middle of the range of unsigned ones.
  constexpr u64 kMiddle = u64{1} << 31U;
  const Value middle = w_.offset(start(part), kMiddle * unit_bytes());
  return w_.offset(middle, w_.binary("xor", indices, kMiddle), unit_bytes());
}

}  // namespace reprise::cpu::codegen
