#include "lang/any_val.hpp"

#include <algorithm>

#include "ir/tiles.hpp"
#include "lang/tracer.hpp"

namespace reprise::lang {
namespace {

using ir::Op;
using ir::ValueId;

bool is_host_number(const AnyVal& value) { return value.type() == ScalarType::structure; }

ScalarType first_type(std::initializer_list<AnyVal> values) {
  const auto* typed = std::ranges::find_if_not(values, is_host_number);
  return typed == values.end() ? ScalarType::u32 : typed->type();
}

/// Operands that have a type keep it, so that the verifier finds two that disagree.
AnyVal beside(const AnyVal& value, ScalarType type) { return is_host_number(value) ? value.to(type) : value; }

bool is_identity(const AnyVal& value, u64 identity, const AnyVal& other) {
  const Value bits = value.input().value;
  return is_host_number(value) && bits.trace == Value::kBits && bits.payload == identity &&
         ir::is_integer(other.type());
}

AnyVal named(Tracer& tracer, ValueId value) {
  return AnyVal(Input{tracer.add(value), ir::element_type(tracer.type_of(value)), {}});
}

AnyVal named(Value handle) {
  Tracer& tracer = Tracer::at({});
  return AnyVal(Input{handle, ir::element_type(tracer.type_of(tracer.node(handle).parts.front())), {}});
}

/// The first of the accesses that move `count` elements at `index`.
ir::Instruction access(Op op, const AnySpan& span, const AnyVal* guard, const AnyVal& index, std::size_t count) {
  Tracer& tracer = Tracer::at({});
  const Input position = beside(index, ScalarType::u32).input();
  const Node& element = tracer.node(detail::trace::element(span.memory(), {&position, 1}, {}).root);
  return {.op = op,
          .type = span.type(),
          .lanes = static_cast<u8>(std::min<std::size_t>(count, 16 / ir::size_bytes(span.type()))),
          .target = element.target,
          .guard = guard == nullptr ? ir::kNoValue : tracer.scalar(guard->input()),
          .operands = {element.index}};
}

AnyVals load_elements(const AnySpan& span, const AnyVal* guard, const AnyVal& index, u32 count) {
  Tracer& tracer = Tracer::at({});
  ir::Instruction load = access(Op::load, span, guard, index, count);
  if (span.is_eager()) load.immediate = ir::kIsEager;
  // No wide access has lanes of bool.
  if (span.type() == ScalarType::boolean && count > 1) load.type = ScalarType::u8;
  AnyVals values;
  for (; values.size() < count; load.offset_bytes += 16) {
    const ValueId first = tracer.define(load);
    for (u32 lane = 0; lane < load.lanes; ++lane)
      values.push_back(named(tracer, tracer.cast(span.type(), first + lane)));
  }
  return values;
}

void store_elements(const AnySpan& span, const AnyVal* guard, const AnyVal& index, std::span<const AnyVal> values,
                    u64 immediate = 0) {
  Tracer& tracer = Tracer::at({});
  ir::Instruction store = access(Op::store, span, guard, index, values.size());
  store.immediate = immediate;
  const bool as_bytes = span.type() == ScalarType::boolean && values.size() > 1;
  if (as_bytes) store.type = ScalarType::u8;
  for (const AnyVal& value : values) {
    store.operands.push_back(tracer.scalar((as_bytes ? value.to<u8>() : beside(value, span.type())).input()));
    if (store.operands.size() <= store.lanes) continue;
    tracer.statement(store);
    store.operands.resize(1);
    store.offset_bytes += 16;
  }
}

}  // namespace

AnyVal AnyVal::to(ScalarType type) const {
  if (this->type() == type) return *this;
  const ElementType element = ir::element_type(type);
  if (!is_host_number(*this)) return AnyVal(Input{detail::trace::cast(input_, type, true), element, {}});
  const bool is_real = input_.value.trace == Value::kUnrounded;
  const u64 bits = input_.value.payload;
  const f64 real = is_real ? std::bit_cast<f64>(bits) : static_cast<f64>(static_cast<i64>(bits));
  const u64 whole = is_real && !ir::is_float(type) ? static_cast<u64>(static_cast<i64>(real)) : bits;
  return AnyVal(Input{{Value::kBits, ir::is_float(type) ? ir::float_bits(real, type) : whole}, element, {}});
}

AnyVal apply(std::string_view operation, std::initializer_list<AnyVal> operands) {
  const ScalarType type = first_type(operands);
  const auto at = [&](std::size_t position) { return beside(operands.begin()[position], type).input(); };
  if (operands.size() == 1) return named(detail::trace::apply(operation, {at(0)}, {}));
  if (operands.size() == 2) return named(detail::trace::apply(operation, {at(0), at(1)}, {}));
  return named(detail::trace::apply(operation, {at(0), at(1), at(2)}, {}));
}

// Unrolled code is full of `+ 0` and `* 1`, which every later pass would have to walk.
AnyVal operator+(const AnyVal& a, const AnyVal& b) { return is_identity(b, 0, a) ? a : apply("add", {a, b}); }
AnyVal operator-(const AnyVal& a, const AnyVal& b) { return apply("subtract", {a, b}); }
AnyVal operator*(const AnyVal& a, const AnyVal& b) { return is_identity(b, 1, a) ? a : apply("multiply", {a, b}); }
AnyVal operator/(const AnyVal& a, const AnyVal& b) { return is_identity(b, 1, a) ? a : apply("divide", {a, b}); }
AnyVal operator%(const AnyVal& a, const AnyVal& b) { return apply("remainder", {a, b}); }
AnyVal operator&(const AnyVal& a, const AnyVal& b) { return apply("bit_and", {a, b}); }
AnyVal operator|(const AnyVal& a, const AnyVal& b) { return apply("bit_or", {a, b}); }
AnyVal operator^(const AnyVal& a, const AnyVal& b) { return apply("bit_xor", {a, b}); }
AnyVal operator<<(const AnyVal& a, const AnyVal& b) { return apply("shift_left", {a, b}); }
AnyVal operator>>(const AnyVal& a, const AnyVal& b) { return apply("shift_right", {a, b}); }
AnyVal operator<(const AnyVal& a, const AnyVal& b) { return apply("less", {a, b}); }
AnyVal operator<=(const AnyVal& a, const AnyVal& b) { return apply("less_equal", {a, b}); }
AnyVal operator>(const AnyVal& a, const AnyVal& b) { return b < a; }
AnyVal operator>=(const AnyVal& a, const AnyVal& b) { return b <= a; }
AnyVal operator==(const AnyVal& a, const AnyVal& b) { return apply("equal", {a, b}); }
AnyVal operator!=(const AnyVal& a, const AnyVal& b) { return apply("not_equal", {a, b}); }
AnyVal operator!(const AnyVal& a) { return apply("bit_not", {a}); }
AnyVal min(const AnyVal& a, const AnyVal& b) { return apply("min", {a, b}); }
AnyVal max(const AnyVal& a, const AnyVal& b) { return apply("max", {a, b}); }
AnyVal ceil_div(const AnyVal& a, const AnyVal& b) { return apply("ceil_div", {a, b}); }

AnyVal add_wrapping(const AnyVal& a, const AnyVal& b) {
  return apply(ir::is_float(a.type()) ? "add" : "wrapping_add", {a, b});
}

AnyVal multiply_add(const AnyVal& a, const AnyVal& b, const AnyVal& sum) {
  return add_wrapping(sum, apply(ir::is_float(a.type()) ? "multiply" : "wrapping_multiply", {a, b}));
}

AnyVal select(const AnyVal& condition, const AnyVal& if_true, const AnyVal& if_false) {
  const ScalarType type = first_type({if_true, if_false});
  return apply("select", {condition, beside(if_true, type), beside(if_false, type)});
}

AnyVar::AnyVar(const AnyVal& initial) : place_(detail::trace::variable(beside(initial, ScalarType::u32).input())) {}
AnyVal AnyVar::load() const { return AnyVal(Input{detail::trace::load(place_), place_.type, {}}); }
void AnyVar::store(const AnyVal& value) const {
  detail::trace::store(place_, beside(value, place_.type.scalar).input());
}

AnyVars make_variables(std::size_t count, const AnyVal& initial) {
  AnyVars variables;
  variables.reserve(count);
  while (variables.size() < count) variables.emplace_back(initial);
  return variables;
}

AnyVals load_all(std::span<const AnyVar> variables) {
  AnyVals values;
  values.reserve(variables.size());
  for (const AnyVar& variable : variables) values.push_back(variable.load());
  return values;
}

void store_all(std::span<const AnyVar> variables, std::span<const AnyVal> values) {
  for (std::size_t index = 0; index < variables.size(); ++index) variables[index].store(values[index]);
}

AnySpan AnySpan::parameter(u32 position) {
  return {detail::trace::parameter(position), Tracer::at({}).kernel().parameters.at(position).type.scalar};
}
AnySpan AnySpan::shared(ScalarType type, u64 count) {
  return {detail::trace::shared_array(ir::element_type(type), count, {}), type};
}
AnySpan AnySpan::local(ScalarType type, u64 count) {
  return {detail::trace::local_array(ir::element_type(type), count, {}), type};
}

AnySpan AnySpan::eager() const {
  AnySpan span = *this;
  span.is_eager_ = true;
  return span;
}

AnyVal AnySpan::size() const { return named(detail::trace::size(memory_, ScalarType::u64, {})); }

AnyVal AnySpan::is_aligned(const AnyVal& index, u32 bytes) const {
  Tracer& tracer = Tracer::at({});
  const u32 target = tracer.node(memory_).target;
  AnyVal address = apply("wrapping_multiply", {index.to<u64>(), ir::size_bytes(type_)});
  if (tracer.kernel().memories[target].space == ir::Space::buffer) {
    const ValueId start = tracer.define({.op = Op::memory_address, .type = ScalarType::u64, .target = target});
    address = apply("wrapping_add", {named(tracer, start), address});
  }
  return (address & (bytes - 1)) == 0;
}

AnyVal AnySpan::load(const AnyVal& index) const { return load_elements(*this, nullptr, index, 1).front(); }
void AnySpan::store(const AnyVal& index, const AnyVal& value) const {
  store_elements(*this, nullptr, index, {&value, 1});
}
AnyVals AnySpan::load_wide(const AnyVal& index, u32 count) const { return load_elements(*this, nullptr, index, count); }
void AnySpan::store_wide(const AnyVal& index, std::span<const AnyVal> values) const {
  store_elements(*this, nullptr, index, values);
}
void AnySpan::store_late(const AnyVal& index, std::span<const AnyVal> values) const {
  store_elements(*this, nullptr, index, values, ir::kMayBeLate);
}
AnyVal AnySpan::load_if(const AnyVal& guard, const AnyVal& index) const {
  return load_elements(*this, &guard, index, 1).front();
}
void AnySpan::store_if(const AnyVal& guard, const AnyVal& index, const AnyVal& value) const {
  store_elements(*this, &guard, index, {&value, 1});
}
AnyVals AnySpan::load_wide_if(const AnyVal& guard, const AnyVal& index, u32 count) const {
  return load_elements(*this, &guard, index, count);
}
void AnySpan::store_wide_if(const AnyVal& guard, const AnyVal& index, std::span<const AnyVal> values) const {
  store_elements(*this, &guard, index, values);
}

AnyVal scalar_parameter(u32 position) { return named(detail::trace::parameter(position)); }

void when(const AnyVal& condition, detail::FunctionRef<void()> then) {
  detail::trace::branch(condition.input(), then, nullptr);
}
void when(const AnyVal& condition, detail::FunctionRef<void()> then, detail::FunctionRef<void()> otherwise) {
  detail::trace::branch(condition.input(), then, &otherwise);
}

void for_range(const AnyVal& begin, const AnyVal& end, const AnyVal& step,
               detail::FunctionRef<void(const AnyVal&)> body) {
  const ScalarType type = first_type({begin, end, step});
  const auto turn = [&](Value counter) { body(named(counter)); };
  detail::trace::for_loop(beside(begin, type).input(), beside(end, type).input(), beside(step, type).input(), turn, {});
}

}  // namespace reprise::lang
