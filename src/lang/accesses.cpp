#include "lang/accesses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace reprise::lang {
namespace {

using ir::Op;
using ir::ValueId;

ir::Instruction access(Op op, const Node& element, const Choice& at, ScalarType type) {
  return {.op = op,
          .type = type,
          .target = element.target,
          .offset_bytes = at.offset_bytes,
          .guard = at.guard,
          .operands = {element.index}};
}

bool is_aligned(const Node& element, u32 offset_bytes, ScalarType type) {
  return std::gcd<u32>(element.type.alignment_bytes, offset_bytes) % ir::size_bytes(type) == 0;
}

/// How `type` is cut up for memory: in its own parts, or in bytes if it is a misaligned field of a packed struct.
ElementType units_of(const Node& element, u32 offset_bytes, ElementType type) {
  return is_aligned(element, offset_bytes, part_type(type)) ? type
                                                            : ElementType{ScalarType::structure, 1, 1, type.size_bytes};
}

/// A variable's parts that hold some of these bytes.
struct Window {
  u32 first;
  u32 end;
  u32 offset_bytes;
};
Window window_of(const Node& variable, u32 offset_bytes, u32 size_bytes) {
  const u32 step = ir::size_bytes(part_type(variable.type));
  return {variable.target + offset_bytes / step, variable.target + (offset_bytes + size_bytes + step - 1) / step,
          offset_bytes % step};
}
Parts load_window(Tracer& tracer, Window window) {
  Parts parts;
  for (u32 variable = window.first; variable < window.end; ++variable) parts.push_back(tracer.load_variable(variable));
  return parts;
}

Parts load_one(Tracer& tracer, const Node& root, Choice at, ElementType type) {
  if (root.kind == Node::Kind::variable) {
    const Window window = window_of(root, at.offset_bytes, type.size_bytes);
    return extract(tracer, load_window(tracer, window), window.offset_bytes, type);
  }
  const ElementType units = units_of(root, at.offset_bytes, type);
  Parts parts(part_count(units));
  for (ValueId& part : parts) {
    part = tracer.define(access(Op::load, root, at, part_type(units)));
    at.offset_bytes += ir::size_bytes(part_type(units));
  }
  return extract(tracer, parts, 0, type);
}

void store_in_variable(Tracer& tracer, const Node& variable, Choice at, ElementType type, Parts parts) {
  const Window window = window_of(variable, at.offset_bytes, type.size_bytes);
  if (at.guard != ir::kNoValue || part_type(type) != part_type(variable.type) || window.offset_bytes != 0) {
    const Parts old = load_window(tracer, window);
    Parts changed = old;
    insert(tracer, changed, window.offset_bytes, parts);
    parts = at.guard == ir::kNoValue ? changed : select(tracer, at.guard, changed, old);
  }
  for (u32 part = 0; part < parts.size(); ++part) tracer.store_variable(window.first + part, parts[part]);
}

void store_in_element(Tracer& tracer, const Node& element, Choice at, ElementType type, const Parts& parts) {
  for (const ValueId unit : extract(tracer, parts, 0, units_of(element, at.offset_bytes, type))) {
    ir::Instruction store = access(Op::store, element, at, tracer.type_of(unit));
    store.operands.push_back(unit);
    at.offset_bytes += ir::size_bytes(store.type);
    tracer.statement(std::move(store));
  }
}

/// A wide access moves lanes of `unit`, `lanes` at a time.
struct WideShape {
  ElementType units;
  ScalarType unit;
  u8 lanes;
};
WideShape wide_shape(ElementType type) {
  if (type.scalar == ScalarType::boolean) type.scalar = ScalarType::u8;
  const ScalarType unit = part_type(type);
  return {type, unit, static_cast<u8>(std::gcd(type.size_bytes, 16U) / ir::size_bytes(unit))};
}

}  // namespace

Parts load(Tracer& tracer, const Node& root, u32 offset_bytes, ElementType type) {
  Parts result;
  if (root.choices.size() > 1) result = zeros(tracer, type);
  for (const Choice& choice : root.choices) {
    Parts loaded = load_one(tracer, root, {choice.guard, choice.offset_bytes + offset_bytes}, type);
    result = result.empty() ? std::move(loaded) : select(tracer, choice.guard, loaded, result);
  }
  return result;
}

Parts zeros(Tracer& tracer, ElementType type) { return tracer.parts({{Value::kBits, 0}, type, {}}); }

Parts select(Tracer& tracer, ValueId condition, const Parts& if_true, Parts if_false) {
  for (std::size_t part = 0; part < if_false.size(); ++part) {
    if_false[part] = tracer.select(condition, if_true[part], if_false[part]);
  }
  return if_false;
}

ValueId both(Tracer& tracer, ValueId first, ValueId second) {
  return first == ir::kNoValue ? second : tracer.binary(Op::bit_and, first, second);
}

}  // namespace reprise::lang

namespace reprise::detail {

using lang::Choice;
using lang::Node;
using lang::Parts;
using lang::Tracer;

Lvalue trace::variable(const Input& initial) {
  Tracer& tracer = Tracer::at(initial.line);
  const auto first = static_cast<u32>(tracer.kernel().variables.size());
  for (const ir::ValueId part : tracer.parts(initial))
    tracer.store_variable(tracer.new_variable(tracer.type_of(part)), part);
  const Value root = tracer.add({.kind = Node::Kind::variable, .target = first, .type = initial.type, .choices = {{}}});
  return {root, 0, initial.type, initial.line};
}

Value trace::load(const Lvalue& place) {
  Tracer& tracer = Tracer::at(place.line);
  return tracer.add(lang::load(tracer, tracer.node(place.root), place.offset_bytes, place.type));
}

void trace::store(const Lvalue& place, const Input& value) {
  Tracer& tracer = Tracer::at(place.line);
  const Node& root = tracer.node(place.root);
  const Parts parts = tracer.parts(value);
  for (const Choice& choice : root.choices) {
    const Choice at{choice.guard, choice.offset_bytes + place.offset_bytes};
    if (root.kind == Node::Kind::variable) {
      lang::store_in_variable(tracer, root, at, place.type, parts);
    } else {
      lang::store_in_element(tracer, root, at, place.type, parts);
    }
  }
}

Value trace::load_wide(const Lvalue& place) {
  Tracer& tracer = Tracer::at(place.line);
  const Node& element = tracer.node(place.root);
  const auto [units, unit, lanes] = lang::wide_shape(place.type);
  Parts parts;
  for (u32 first = 0; first < lang::part_count(units); first += lanes) {
    ir::Instruction wide = lang::access(ir::Op::load, element, {ir::kNoValue, first * ir::size_bytes(unit)}, unit);
    wide.lanes = lanes;
    const ir::ValueId result = tracer.define(std::move(wide));
    for (u32 lane = 0; lane < lanes; ++lane) parts.push_back(result + lane);
  }
  return tracer.add(lang::extract(tracer, parts, 0, place.type));
}

void trace::store_wide(const Lvalue& place, const Input& value) {
  Tracer& tracer = Tracer::at(place.line);
  const Node& element = tracer.node(place.root);
  const auto [units, unit, lanes] = lang::wide_shape(place.type);
  const Parts parts = lang::extract(tracer, tracer.parts(value), 0, units);
  for (u32 first = 0; first < parts.size(); first += lanes) {
    ir::Instruction wide = lang::access(ir::Op::store, element, {ir::kNoValue, first * ir::size_bytes(unit)}, unit);
    wide.lanes = lanes;
    wide.operands.insert(wide.operands.end(), parts.begin() + first, parts.begin() + first + lanes);
    tracer.statement(std::move(wide));
  }
}

Value trace::atomic(std::string_view operation, const Lvalue& place, std::initializer_list<Input> inputs) {
  Tracer& tracer = Tracer::at(place.line);
  const Node& root = tracer.node(place.root);
  if (root.kind == Node::Kind::variable) {
    tracer.fail(fmt::format("{} takes an element of a buffer or a Shared array, not a part of a Var", operation));
  }
  Parts operands;
  for (const Input& input : inputs) operands.push_back(tracer.scalar(input));
  ir::ValueId old = ir::kNoValue;
  for (const Choice& choice : root.choices) {
    const Choice at{choice.guard, choice.offset_bytes + place.offset_bytes};
    ir::Instruction step = lang::access(lang::op_named(operation), root, at, place.type.scalar);
    step.operands.insert(step.operands.end(), operands.begin(), operands.end());
    const ir::ValueId result = tracer.define(std::move(step));
    old = old == ir::kNoValue ? result : tracer.select(choice.guard, result, old);
  }
  return tracer.add(old);
}

}  // namespace reprise::detail
