#include "lang/bytes.hpp"

#include <algorithm>

namespace reprise::lang {
namespace {

using ir::Op;
using ir::ValueId;

ValueId to_bits(ir::Builder& builder, ValueId value) {
  const ScalarType type = builder.type_of(value);
  const ScalarType bits = ir::unsigned_of_size(ir::size_bytes(type));
  return type == ScalarType::boolean ? builder.cast(bits, value) : builder.bitcast(bits, value);
}

ValueId from_bits(ir::Builder& builder, ScalarType type, ValueId bits) {
  return type == ScalarType::boolean ? wrapping_cast(builder, type, bits) : builder.bitcast(type, bits);
}

ValueId shifted(ir::Builder& builder, Op op, ValueId bits, u32 bytes) {
  return bytes == 0 ? bits : wrapping(builder, op, bits, builder.constant(builder.type_of(bits), 8 * bytes));
}

// The bytes of `value`, which starts at `from`, as they fall in an unsigned `type` that starts at `to`.
ValueId moved(ir::Builder& builder, ValueId value, u32 from, ScalarType type, u32 to) {
  const ValueId kept = shifted(builder, Op::shift_right, to_bits(builder, value), std::max(from, to) - from);
  return shifted(builder, Op::shift_left, wrapping_cast(builder, type, kept), std::max(from, to) - to);
}

ValueId extract_one(ir::Builder& builder, const Parts& whole, u32 offset, ScalarType type) {
  const ScalarType part = builder.type_of(whole.front());
  const u32 step = ir::size_bytes(part);
  const u32 size = ir::size_bytes(type);
  if (part == type && offset % step == 0) return whole[offset / step];
  ValueId bits = ir::kNoValue;
  for (u32 index = offset / step; index * step < offset + size; ++index) {
    const ValueId piece = moved(builder, whole[index], index * step, ir::unsigned_of_size(size), offset);
    bits = bits == ir::kNoValue ? piece : builder.binary(Op::bit_or, bits, piece);
  }
  return from_bits(builder, type, bits);
}

void insert_one(ir::Builder& builder, Parts& whole, u32 offset, ValueId value) {
  const ScalarType part = builder.type_of(whole.front());
  const u32 step = ir::size_bytes(part);
  if (part == builder.type_of(value) && offset % step == 0) {
    whole[offset / step] = value;
    return;
  }
  const ScalarType word = ir::unsigned_of_size(step);
  const u32 end = offset + ir::size_bytes(builder.type_of(value));
  for (u32 start = offset / step * step; start < end; start += step) {
    u64 kept = 0;
    for (u32 byte = 0; byte < step; ++byte) {
      if (start + byte < offset || start + byte >= end) kept |= u64{0xff} << (8 * byte);
    }
    ValueId bits = moved(builder, value, offset, word, start);
    if (kept != 0) {
      const ValueId old = to_bits(builder, whole[start / step]);
      bits = builder.binary(Op::bit_or, builder.binary(Op::bit_and, old, builder.constant(word, kept)), bits);
    }
    whole[start / step] = from_bits(builder, part, bits);
  }
}

}  // namespace

ScalarType part_type(ElementType type) {
  return type.scalar == ScalarType::structure ? ir::unsigned_of_size(std::min<u32>(type.alignment_bytes, 8))
                                              : type.scalar;
}

u32 part_count(ElementType type) { return type.size_bytes / ir::size_bytes(part_type(type)); }

ValueId wrapping_cast(ir::Builder& builder, ScalarType type, ValueId value) {
  if (builder.type_of(value) == type) return value;
  return builder.define({.op = Op::cast, .type = type, .wraps = true, .operands = {value}});
}

ValueId wrapping(ir::Builder& builder, Op op, ValueId left, ValueId right) {
  return builder.define({.op = op, .type = builder.type_of(left), .wraps = true, .operands = {left, right}});
}

Parts extract(ir::Builder& builder, const Parts& whole, u32 offset_bytes, ElementType type) {
  const ScalarType part = part_type(type);
  Parts parts(part_count(type));
  for (ValueId& value : parts) {
    value = extract_one(builder, whole, offset_bytes, part);
    offset_bytes += ir::size_bytes(part);
  }
  return parts;
}

void insert(ir::Builder& builder, Parts& whole, u32 offset_bytes, const Parts& parts) {
  for (const ValueId value : parts) {
    insert_one(builder, whole, offset_bytes, value);
    offset_bytes += ir::size_bytes(builder.type_of(value));
  }
}

}  // namespace reprise::lang
