// Tracing of ids and subgroup operations.

#include <fmt/core.h>

#include <array>

#include "lang/tracer.hpp"

namespace reprise::detail {
namespace {

using ir::Op;
using lang::Tracer;

Tracer& on_axis(u32 axis, Line line) {
  Tracer& tracer = Tracer::at(line);
  if (axis > 2) tracer.fail(fmt::format("expected axis 0, 1 or 2, received {}", axis));
  return tracer;
}

// A bool has no bits of its own that lanes could exchange.
template <class Exchange>
Value across_lanes(Tracer& tracer, const Input& input, const Exchange& exchange) {
  lang::Parts parts = tracer.parts(input);
  for (ir::ValueId& part : parts) {
    if (input.type.scalar == ScalarType::boolean) {
      part = lang::wrapping_cast(tracer, ScalarType::boolean, exchange(tracer.cast(ScalarType::u32, part)));
    } else {
      part = exchange(part);
    }
  }
  return tracer.add(std::move(parts));
}

}  // namespace

Value trace::id(std::string_view operation, ScalarType type, u32 axis, Line line) {
  Tracer& tracer = on_axis(axis, line);
  return tracer.add(tracer.emit(lang::op_named(operation), type, {}, axis));
}

Value trace::group_size(u32 axis, Line line) {
  const GroupSize size = on_axis(axis, line).kernel().options.group_size;
  return {Value::kBits, std::array{size.x, size.y, size.z}[axis]};
}

Value trace::subgroup_combine(std::string_view operation, const Input& input, u8 combine) {
  constexpr std::array kCombines{Op::add, Op::multiply, Op::min, Op::max, Op::bit_and, Op::bit_or, Op::bit_xor};
  Tracer& tracer = Tracer::at(input.line);
  const Op op = kCombines.at(combine);
  if (op >= Op::bit_and ? ir::is_float(input.type.scalar) : input.type.scalar == ScalarType::boolean) {
    tracer.fail(fmt::format("{} cannot combine {} by {}", operation, to_string(input.type), ir::name_of(op)));
  }
  return across_lanes(tracer, input, [&](ir::ValueId part) {
    return tracer.emit(lang::op_named(operation), tracer.type_of(part), {part}, static_cast<u64>(op));
  });
}

Value trace::subgroup_shuffle(const Input& input, const Input& lane) {
  Tracer& tracer = Tracer::at(lane.line);
  const ir::ValueId from = tracer.scalar(lane);
  return across_lanes(tracer, input, [&](ir::ValueId part) {
    return tracer.emit(Op::subgroup_shuffle, tracer.type_of(part), {part, from});
  });
}

}  // namespace reprise::detail
