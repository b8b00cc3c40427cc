// Tracing of arrays, and of the way from an index to an element.

#include <fmt/core.h>

#include <limits>

#include "lang/accesses.hpp"

namespace reprise::detail {
namespace {

using ir::Op;
using ir::ValueId;
using lang::Node;
using lang::Tracer;

constexpr u64 kMaxU32 = std::numeric_limits<u32>::max();
constexpr u64 kMaxU64 = std::numeric_limits<u64>::max();

/// A number that is not negative, and the most that it can be.
struct Bounded {
  ValueId value;
  u64 most;
};

// A negative index is sign-extended, which puts it past the end of any array.
ValueId unsigned_index(Tracer& tracer, const Input& index) {
  const bool is_narrow = ir::is_unsigned(index.type.scalar) && index.type.size_bytes <= 4;
  return lang::wrapping_cast(tracer, is_narrow ? ScalarType::u32 : ScalarType::u64, tracer.scalar(index));
}

// A negative extent holds nothing.
Bounded unsigned_extent(Tracer& tracer, const Input& extent) {
  const ScalarType type = extent.type.scalar;
  const u64 greatest = ir::truncate(kMaxU64, type) >> (ir::is_signed(type) ? 1U : 0U);
  if (lang::is_constant(extent)) {
    const u64 bits = ir::truncate(extent.value.payload, type);
    const u64 size = bits > greatest ? 0 : bits;
    return {tracer.constant(size > kMaxU32 ? ScalarType::u64 : ScalarType::u32, size), size};
  }
  ValueId size = tracer.scalar(extent);
  if (ir::is_signed(type)) size = tracer.binary(Op::max, size, tracer.constant(type, 0));
  return {tracer.cast(greatest > kMaxU32 ? ScalarType::u64 : ScalarType::u32, size), greatest};
}

/// An index that is out of range faults, or else only clears the guard.
enum class OutOfRange : u8 { faults, is_skipped };

ValueId in_range(Tracer& tracer, ValueId index, ValueId extent, OutOfRange mode, u32 memory, u32 axis) {
  const ScalarType type = std::max(tracer.type_of(index), tracer.type_of(extent));
  const Op op = mode == OutOfRange::faults ? Op::check_axis : Op::less;
  ir::Instruction test{.op = op, .operands = {tracer.cast(type, index), tracer.cast(type, extent)}};
  if (op == Op::check_axis) {
    test.target = memory;
    test.immediate = axis;
  }
  return tracer.define(std::move(test));
}

// `outer * extent + inner`, wide enough that it cannot wrap while `outer` and `inner` are within their axes. Past 64
// bits it sticks at the greatest index, which no array has.
Bounded flatten(Tracer& tracer, Bounded outer, Bounded extent, ValueId inner) {
  u64 most = 0;
  const bool may_overflow = __builtin_mul_overflow(outer.most, extent.most, &most);
  const ScalarType type = may_overflow || most > kMaxU32 ? ScalarType::u64 : ScalarType::u32;
  const ValueId rows = lang::wrapping_cast(tracer, type, outer.value);
  const ValueId length = lang::wrapping_cast(tracer, type, extent.value);
  const ValueId start = lang::wrapping(tracer, Op::multiply, rows, length);
  const ValueId flat = lang::wrapping(tracer, Op::add, start, lang::wrapping_cast(tracer, type, inner));
  if (!may_overflow) return {flat, most};
  const ValueId high = tracer.binary(Op::multiply_high, rows, length);
  const ValueId is_too_long = tracer.compare(Op::not_equal, high, tracer.constant(type, 0));
  const ValueId overflowed = tracer.binary(Op::bit_or, is_too_long, tracer.compare(Op::less, flat, start));
  return {tracer.select(overflowed, tracer.constant(type, kMaxU64), flat), kMaxU64};
}

Node locate(Tracer& tracer, Value array, std::span<const Input> indices, std::span<const Input> extents,
            OutOfRange mode) {
  const u32 target = tracer.node(array).target;
  const ir::Memory memory = tracer.kernel().memories[target];
  Node element{.kind = Node::Kind::element, .target = target, .type = memory.element, .choices = {{}}};
  if (extents.empty()) {
    element.index = unsigned_index(tracer, indices[0]);
    return element;
  }
  ValueId& guard = element.choices[0].guard;
  Bounded flat{};
  for (u32 axis = 0; axis < extents.size(); ++axis) {
    const Bounded extent = unsigned_extent(tracer, extents[axis]);
    const ValueId index = unsigned_index(tracer, indices[axis]);
    guard = lang::both(tracer, guard, in_range(tracer, index, extent.value, mode, target, axis));
    flat = axis == 0 ? Bounded{index, extent.most} : flatten(tracer, flat, extent, index);
  }
  element.index = flat.value;
  return element;
}

ValueId size_of(Tracer& tracer, u32 memory) {
  return tracer.define({.op = Op::memory_size, .type = ScalarType::u64, .target = memory});
}

Value new_array(ir::Space space, ElementType type, u64 count, Line line) {
  Tracer& tracer = Tracer::at(line);
  if (count == 0 || count > kMaxU32) {
    tracer.fail(fmt::format("expected an array of 1 to {} elements, received {}", kMaxU32, count));
  }
  const u32 memory = tracer.new_memory({.space = space, .element = type, .count = static_cast<u32>(count)});
  return tracer.add({.kind = Node::Kind::memory, .target = memory});
}

// The offset of a subscript that is known while tracing.
u32 fixed_offset(Tracer& tracer, const Input& index, ElementType array, ElementType item) {
  const u32 count = array.size_bytes / item.size_bytes;
  const ScalarType type = index.type.scalar;
  const u64 bits = ir::truncate(index.value.payload, type);
  const bool is_negative = ir::is_signed(type) && ir::sign_extend(bits, type) < 0;
  if (is_negative || bits >= count) {
    tracer.fail(fmt::format("expected a lane or position under {}, received {}", count,
                            is_negative ? std::to_string(ir::sign_extend(bits, type)) : std::to_string(bits)));
  }
  return static_cast<u32>(bits) * item.size_bytes;
}

// The IR's offsets are constants, so a subscript that the device decides becomes one guarded access for each position.
std::vector<lang::Choice> every_position(Tracer& tracer, const Input& index, ElementType array, ElementType item) {
  const u32 count = array.size_bytes / item.size_bytes;
  const ValueId position = unsigned_index(tracer, index);
  in_range(tracer, position, tracer.constant(ScalarType::u32, count), OutOfRange::faults, tracer.stand_in_memory(), 0);
  std::vector<lang::Choice> choices;
  for (u32 each = 0; each < count; ++each) {
    const ValueId is_this = tracer.compare(Op::equal, position, tracer.constant(tracer.type_of(position), each));
    choices.push_back({is_this, each * item.size_bytes});
  }
  return choices;
}

}  // namespace

Value trace::shared_array(ElementType type, u64 count, Line line) {
  return new_array(ir::Space::shared, type, count, line);
}
Value trace::local_array(ElementType type, u64 count, Line line) {
  return new_array(ir::Space::local, type, count, line);
}

Value trace::size(Value memory, ScalarType type, Line line) {
  Tracer& tracer = Tracer::at(line);
  return tracer.add(tracer.cast(type, size_of(tracer, tracer.node(memory).target)));
}

Lvalue trace::element(Value memory, std::span<const Input> indices, std::span<const Input> extents) {
  const Line line = indices[0].line;
  Tracer& tracer = Tracer::at(line);
  const Node found = locate(tracer, memory, indices, extents, OutOfRange::faults);
  return {tracer.add(found), 0, found.type, line};
}

Value trace::load_or(Value memory, std::span<const Input> indices, std::span<const Input> extents,
                     const Input& fallback) {
  const Line line = indices[0].line;
  Tracer& tracer = Tracer::at(line);
  Node found = locate(tracer, memory, indices, extents, OutOfRange::is_skipped);
  ValueId& guard = found.choices[0].guard;
  // A view that is larger than its array is still a fault.
  if (extents.empty())
    guard = in_range(tracer, found.index, size_of(tracer, found.target), OutOfRange::is_skipped, 0, 0);
  const lang::Parts loaded = lang::load(tracer, found, 0, found.type);
  return tracer.add(lang::select(tracer, guard, loaded, tracer.parts(fallback)));
}

Lvalue trace::element(const Lvalue& array, const Input& index, ElementType type) {
  Tracer& tracer = Tracer::at(index.line);
  if (lang::is_constant(index)) {
    return {array.root, array.offset_bytes + fixed_offset(tracer, index, array.type, type), type, array.line};
  }
  Node item = tracer.node(array.root);
  const std::vector<lang::Choice> positions = every_position(tracer, index, array.type, type);
  for (const lang::Choice& outer : std::exchange(item.choices, {})) {
    for (const lang::Choice& inner : positions) {
      item.choices.push_back({lang::both(tracer, outer.guard, inner.guard), outer.offset_bytes + inner.offset_bytes});
    }
  }
  return {tracer.add(std::move(item)), array.offset_bytes, type, array.line};
}

Value trace::element(const Input& array, const Input& index, ElementType type) {
  Tracer& tracer = Tracer::at(index.line);
  if (lang::is_constant(index)) return extract(array, fixed_offset(tracer, index, array.type, type), type);
  const lang::Parts whole = tracer.parts(array);
  lang::Parts item = lang::zeros(tracer, type);
  for (const auto [guard, offset_bytes] : every_position(tracer, index, array.type, type)) {
    item = lang::select(tracer, guard, lang::extract(tracer, whole, offset_bytes, type), item);
  }
  return tracer.add(std::move(item));
}

}  // namespace reprise::detail
