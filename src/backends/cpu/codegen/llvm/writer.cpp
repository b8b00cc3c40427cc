#include "backends/cpu/codegen/llvm/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "ir/types.hpp"

namespace reprise::cpu::codegen {
namespace {

constexpr u32 kFirstWithSplats = 19;
// Metadata nodes 0 and 1 are branch weights, and 2 is the root of the tags. Each tag then has two.
constexpr u32 kTagRoot = 2;

constexpr u64 all_ones(Type type) { return ~u64{0} >> (64 - std::min(type.bits, 64U)); }

std::string scalar_text(Type type, u64 bits) {
  if (type.kind == Type::Kind::integer) return std::to_string(bits);
  if (type.bits == 64) return fmt::format("0x{:016X}", bits);
  // A float is spelled as the double of the same value, which would lose a NaN's own bits.
  const auto value = std::bit_cast<f32>(static_cast<u32>(bits));
  if (std::isnan(value)) return fmt::format("bitcast (i32 {} to float)", bits);
  return fmt::format("0x{:016X}", ir::float_bits(ir::float_value(bits, ScalarType::f32), ScalarType::f64));
}

}  // namespace

std::string Type::text() const {
  std::string element = kind == Kind::integer   ? "i" + std::to_string(bits)
                        : kind == Kind::pointer ? "ptr"
                        : bits == 16            ? "half"
                        : bits == 32            ? "float"
                                                : "double";
  return lanes == 0 ? element : fmt::format("<{} x {}>", lanes, element);
}

std::string Type::suffix() const {
  std::string element = kind == Kind::pointer ? "p0" : (kind == Kind::real ? "f" : "i") + std::to_string(bits);
  return lanes == 0 ? element : fmt::format("v{}{}", lanes, element);
}

Type type_of(ScalarType type) {
  if (type == ScalarType::boolean) return kBool;
  return ir::is_float(type) && !ir::is_half(type) ? real_type(ir::size_bits(type)) : integer_type(ir::size_bits(type));
}

std::string Writer::finish(std::string_view head) const {
  std::string text = fmt::format("{} {{\nb0:\n{}{}}}\n\n", head, entry_, body_);
  for (const auto& [name, declaration] : declarations_) text += declaration;
  text += "\n!0 = !{!\"branch_weights\", i32 200, i32 1}\n!1 = !{!\"branch_weights\", i32 1, i32 200}\n";
  text += fmt::format("!{} = !{{!\"memories\"}}\n", kTagRoot);
  for (Tag tag = 1; tag <= tags_; ++tag) {
    text += fmt::format("!{0} = !{{!\"m{2}\", !{3}, i64 0}}\n!{1} = !{{!{0}, !{0}, i64 0}}\n", kTagRoot + 2 * tag - 1,
                        kTagRoot + 2 * tag, tag, kTagRoot);
  }
  return text;
}

std::string Writer::tagged(Tag tag) {
  tags_ = std::max(tags_, tag);
  return tag == 0 ? "" : fmt::format(", !tbaa !{}", kTagRoot + 2 * tag);
}

void Writer::open() {
  if (!is_open_) begin(label());
}

void Writer::statement(std::string_view text) {
  if (!is_at_entry_) open();
  (is_at_entry_ ? entry_ : body_).append("  ").append(text).append("\n");
}

Value Writer::emit(Type type, std::string_view operation) {
  Value result{type, "%v" + std::to_string(++values_)};
  statement(std::string(result.text).append(" = ").append(operation));
  return result;
}

Value Writer::at_entry(detail::FunctionRef<Value()> make) {
  const bool was_at_entry = std::exchange(is_at_entry_, true);
  Value result = make();
  is_at_entry_ = was_at_entry;
  return result;
}

Value Writer::constant(Type type, u64 bits) const {
  bits &= all_ones(type);
  if (type.lanes == 0) return {type, scalar_text(type, bits), bits};
  if (bits == 0) return {type, "zeroinitializer", bits};
  if (llvm_major_ < kFirstWithSplats) return {type, constants(type, std::vector(type.lanes, bits)).text, bits};
  return {type, fmt::format("splat ({})", constant(type.times(0), bits).typed()), bits};
}

Value Writer::constants(Type element, std::span<const u64> lanes) const {
  std::string text;
  for (const u64 bits : lanes) text.append(text.empty() ? "<" : ", ").append(constant(element.times(0), bits).typed());
  return {element.times(static_cast<u32>(lanes.size())), text + ">"};
}

Value Writer::ramp(Type type, u64 step) const {
  std::vector<u64> lanes(type.lanes);
  for (u32 lane = 0; lane < type.lanes; ++lane) lanes[lane] = lane * step;
  return constants(type, lanes);
}

Value Writer::splat(const Value& value, u32 lanes) {
  if (value.is_vector() || lanes == 0) return value;
  const Type type = value.type.times(lanes);
  if (value.bits) return constant(type, *value.bits);
  const Value first = insert({type, "poison"}, value, 0);
  return emit(
      type, fmt::format("shufflevector {}, {} poison, <{} x i32> zeroinitializer", first.typed(), type.text(), lanes));
}

Value Writer::binary(std::string_view op, const Value& a, const Value& b) {
  const u32 lanes = std::max(a.type.lanes, b.type.lanes);
  // Whether a mask is known to be full decides which code is written, so that must not be left to LLVM.
  if (op == "and" && (a.is_true() || b.is_true())) return splat(a.is_true() ? b : a, lanes);
  if (op == "add" && (a.bits == 0U || b.bits == 0U)) return splat(a.bits == 0U ? b : a, lanes);
  const Value left = splat(a, lanes);
  return emit(left.type, fmt::format("{} {}, {}", op, left.typed(), splat(b, lanes).text));
}

Value Writer::compare(std::string_view predicate, const Value& a, const Value& b) {
  const u32 lanes = std::max(a.type.lanes, b.type.lanes);
  const Value left = splat(a, lanes);
  return emit(kBool.times(lanes), fmt::format("{} {} {}, {}", a.type.kind == Type::Kind::real ? "fcmp" : "icmp",
                                              predicate, left.typed(), splat(b, lanes).text));
}

Value Writer::select(const Value& condition, const Value& a, const Value& b) {
  const u32 lanes = std::max({condition.type.lanes, a.type.lanes, b.type.lanes});
  if (condition.bits) return splat(condition.is_true() ? a : b, lanes);
  const Value left = splat(a, lanes);
  return emit(left.type, fmt::format("select {}, {}, {}", condition.typed(), left.typed(), splat(b, lanes).typed()));
}

Value Writer::blend(const Value& condition, const Value& a, const Value& b) {
  const bool is_masked_move = has_mask_registers_ && condition.is_vector() && !condition.bits && a.is_vector() &&
                              b.is_vector() && !a.bits && !b.bits && b.type.bits >= 32;
  if (!is_masked_move) return select(condition, a, b);
  // LLVM up to 22 gives a masked `vpternlog` the wrong truth table where the lanes that it keeps are also an operand,
  // as in `select(c, copysign(y, x), x)`. The fence is no instruction, but makes them another value.
  const Value fenced = intrinsic("arithmetic.fence", {convert("bitcast", b, real_type(b.type.bits))});
  return select(condition, a, convert("bitcast", fenced, b.type));
}

Value Writer::convert(std::string_view op, const Value& value, Type element) {
  const Type type = element.times(value.type.lanes);
  return type == value.type ? value : emit(type, fmt::format("{} {} to {}", op, value.typed(), type.text()));
}

Value Writer::resize(const Value& value, u32 bits, bool is_signed) {
  if (value.bits && !is_signed) return constant(integer_type(bits).times(value.type.lanes), *value.bits);
  return convert(bits < value.type.bits ? "trunc" : is_signed ? "sext" : "zext", value, integer_type(bits));
}

Value Writer::call(const std::string& name, std::optional<Type> result, const std::vector<Value>& arguments, Tag tag) {
  std::string types;
  std::string given;
  for (const Value& argument : arguments) {
    types.append(types.empty() ? "" : ", ").append(argument.type.text());
    given.append(given.empty() ? "" : ", ").append(argument.typed());
  }
  const std::string callee = fmt::format("{} @{}", result ? result->text() : "void", name);
  declarations_.try_emplace(name, fmt::format("declare {}({})\n", callee, types));
  const std::string text = fmt::format("call {}({}){}", callee, given, tagged(tag));
  if (result) return emit(*result, text);
  statement(text);
  return {};
}

Value Writer::intrinsic(std::string_view name, std::vector<Value> arguments) {
  u32 lanes = 0;
  for (const Value& argument : arguments) lanes = std::max(lanes, argument.type.lanes);
  for (Value& argument : arguments) argument = splat(argument, lanes);
  return call(fmt::format("llvm.{}.{}", name, arguments[0].type.suffix()), arguments[0].type, arguments);
}

Value Writer::extract(const Value& vector, const Value& lane) {
  return emit(vector.type.times(0), fmt::format("extractelement {}, {}", vector.typed(), lane.typed()));
}

Value Writer::insert(const Value& vector, const Value& element, u32 lane) {
  return emit(vector.type, fmt::format("insertelement {}, {}, i32 {}", vector.typed(), element.typed(), lane));
}

Value Writer::shuffle(const Value& a, const Value& b, std::span<const u64> picks) {
  return emit(a.type.times(static_cast<u32>(picks.size())),
              fmt::format("shufflevector {}, {}, {}", a.typed(), b.typed(), constants(kI32, picks).typed()));
}

Value Writer::bits_of(const Value& mask) {
  const Type type = integer_type(mask.type.lanes);
  return emit(type, fmt::format("bitcast {} to {}", mask.typed(), type.text()));
}

Value Writer::any(const Value& mask) {
  if (mask.bits) return constant(kBool, *mask.bits);
  return mask.is_vector() ? compare("ne", bits_of(mask), 0) : mask;
}

Value Writer::all(const Value& mask) {
  if (mask.bits) return constant(kBool, *mask.bits);
  return mask.is_vector() ? compare("eq", bits_of(mask), ~u64{0}) : mask;
}

Value Writer::offset(const Value& base, const Value& index, u64 scale_bytes) {
  const bool is_word = std::has_single_bit(scale_bytes) && scale_bytes <= 8;
  const std::string unit = is_word ? fmt::format("i{}", 8 * scale_bytes) : fmt::format("[{} x i8]", scale_bytes);
  return emit(kPointer.times(std::max(base.type.lanes, index.type.lanes)),
              fmt::format("getelementptr {}, {}, {}", unit, base.typed(), index.typed()));
}

Value Writer::load(Type type, const Value& address, Tag tag) {
  return emit(type,
              fmt::format("load {}, {}, align {}{}", type.text(), address.typed(), type.size_bytes(), tagged(tag)));
}

void Writer::store(const Value& value, const Value& address, Tag tag) {
  statement(
      fmt::format("store {}, {}, align {}{}", value.typed(), address.typed(), value.type.size_bytes(), tagged(tag)));
}

Value Writer::allocate(u64 size_bytes) {
  return at_entry([&] { return emit(kPointer, fmt::format("alloca [{} x i8], align 64", size_bytes)); });
}

Slot Writer::slot(Type type) {
  return {type, at_entry([&] {
            Value address = emit(kPointer, "alloca " + type.text());
            store({type, "zeroinitializer"}, address);
            return address;
          })};
}

Slot Writer::slot(const Value& initial) {
  Slot made = slot(initial.type);
  set(made, initial);
  return made;
}

void Writer::begin(Label label) {
  if (is_open_) jump(label);
  body_ += fmt::format("b{}:\n", label);
  current_ = label;
  is_open_ = true;
}

void Writer::jump(Label label) {
  if (is_open_) statement(fmt::format("br label %b{}", label));
  is_open_ = false;
}

void Writer::branch(const Value& condition, Label if_true, Label if_false, Odds odds) {
  statement(fmt::format("br {}, label %b{}, label %b{}{}", condition.typed(), if_true, if_false,
                        odds == Odds::unknown  ? ""
                        : odds == Odds::likely ? ", !prof !0"
                                               : ", !prof !1"));
  is_open_ = false;
}

void Writer::leave_unless(const Value& condition, Label otherwise, Odds odds) {
  if (condition.is_true()) return;
  const Label next = label();
  branch(condition, next, otherwise, odds);
  begin(next);
}

void Writer::if_(const Value& condition, Body then, Odds odds) {
  if (condition.is_true()) return then();
  const Label end = label();
  leave_unless(condition, end, odds);
  then();
  begin(end);
}

void Writer::if_else(const Value& condition, Body then, Body otherwise, Odds odds) {
  const auto without_results = [](Body body) {
    return [body] {
      body();
      return std::vector<Value>();
    };
  };
  choose(condition, without_results(then), without_results(otherwise), odds);
}

std::vector<Value> Writer::choose(const Value& condition, Results then, Results otherwise, Odds odds) {
  if (condition.bits) return condition.is_true() ? then() : otherwise();
  const Label second = label();
  const Label end = label();
  leave_unless(condition, second, odds);
  std::vector<Value> results = then();
  const Label first_end = current_;
  jump(end);
  begin(second);
  const std::vector<Value> others = otherwise();
  const Label second_end = current_;
  begin(end);
  for (std::size_t index = 0; index < results.size(); ++index) {
    Value& result = results[index];
    result = emit(result.type, fmt::format("phi {} [{}, %b{}], [{}, %b{}]", result.type.text(), result.text, first_end,
                                           others[index].text, second_end));
  }
  return results;
}

void Writer::count(const Value& begin, const Value& end, u64 step, detail::FunctionRef<void(const Value&)> body) {
  if (begin.bits && end.bits && *end.bits - *begin.bits <= step) return body(begin);
  const Slot counter = slot(begin);
  const Label head = label();
  this->begin(head);
  const Value now = get(counter);
  body(now);
  const Value next = binary("add nuw nsw", now, step);
  set(counter, next);
  leave_unless(compare("uge", next, end), head);
}

}  // namespace reprise::cpu::codegen
