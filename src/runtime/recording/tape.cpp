#include "runtime/recording/tape.hpp"

#include <algorithm>

#include "ir/kernel.hpp"

namespace reprise::detail {

using Kind = ScalarBody::Kind;

Tape::Tape(std::span<const Parameter> parameters) {
  constant(0);
  for (const Parameter& parameter : parameters) {
    first_words_.push_back(input_count_);
    is_buffer_.push_back(parameter.kind != Parameter::Kind::scalar);
    input_count_ += ir::word_count(parameter);
  }
}

Node Tape::constant(u64 bits) {
  const auto [entry, is_new] = constant_nodes_.try_emplace(bits, Node{static_cast<u32>(constants_.size()), true});
  if (is_new) constants_.push_back(bits);
  return entry->second;
}

Node Tape::add(const Step& step) {
  const auto [entry, is_new] =
      step_nodes_.try_emplace(step, Node{input_count_ + static_cast<u32>(steps_.size()), false});
  if (is_new) steps_.push_back(step);
  return entry->second;
}

Node Tape::intern(const AnyScalar& scalar) {
  const std::shared_ptr<const ScalarBody>& body = Handles::body(scalar);
  if (!body) return constant(bits_of(scalar));
  if (body->kind == Kind::parameter) {
    return {first_words_[body->parameter] + (is_buffer_[body->parameter] ? 1 : 0), false};
  }
  if (const auto found = interned_.find(body); found != interned_.end()) return found->second;
  Step step{body->kind, body->op, scalar.type().scalar, body->operands[0].type().scalar, body->requirement.relation};
  step.left = intern(body->operands[0]);
  if (body->operands.size() > 1) step.right = intern(body->operands[1]);
  const bool always_holds = body->kind == Kind::require && step.left == step.right;
  const Node node = always_holds ? step.left : add(step);
  if (body->kind == Kind::require && !always_holds) requirements_.try_emplace(node.index, body->requirement);
  return interned_[body] = node;
}

std::vector<Node> Tape::intern_words(const AnyScalar& scalar) {
  std::vector<Node> nodes;
  if (scalar.is_known()) {
    std::vector<u64> words;
    append_words(scalar, words);
    for (const u64 word : words) nodes.push_back(constant(word));
    return nodes;
  }
  // Only a parameter itself can be longer than a word, and its words are inputs in a row.
  const Node first = intern(scalar);
  const u32 count = ir::word_count({Parameter::Kind::scalar, scalar.type()});
  for (u32 word = 0; word < count; ++word) nodes.push_back({first.index + word, false});
  return nodes;
}

Node Tape::binary(ScalarOp op, Node left, Node right) {
  if (left.is_constant && right.is_constant) {
    const auto bits = compute(op, ScalarType::u64, constant_value(left), constant_value(right));
    if (!bits) throw compute_error(op, ScalarType::u64, constant_value(left), constant_value(right));
    return constant(*bits);
  }
  const bool ignores_zero = op == ScalarOp::add || op == ScalarOp::max;
  if (ignores_zero && (left == Node{} || right == Node{})) return left == Node{} ? right : left;
  if ((op == ScalarOp::min || op == ScalarOp::max) && left == right) return left;
  return add({.kind = Kind::binary, .op = op, .left = left, .right = right});
}

void Tape::seal() {
  std::unordered_map<u32, u32> places;
  const auto place_of = [&](Node node) {
    if (!node.is_constant) return node.index;
    const auto [entry, is_new] =
        places.try_emplace(node.index, static_cast<u32>(input_count_ + steps_.size() + operand_constants_.size()));
    if (is_new) operand_constants_.push_back(constant_value(node));
    return entry->second;
  };
  const auto bits_of_type = [](ScalarType type) { return ir::size_bits(type) - (ir::is_signed(type) ? 1 : 0); };
  static_assert(static_cast<Shortcut::Op>(ScalarOp::max) == Shortcut::Op::max);
  for (const Step& step : steps_) {
    auto op = step.kind == Kind::convert ? Shortcut::Op::keep : static_cast<Shortcut::Op>(step.op);
    if (step.kind == Kind::require) {
      op = step.relation == Requirement::Relation::at_most ? Shortcut::Op::at_most : Shortcut::Op::exactly;
    }
    if (!ir::is_integer(step.type) || !ir::is_integer(step.operand_type)) op = Shortcut::Op::none;
    const u32 bits = std::min({bits_of_type(step.type), bits_of_type(step.operand_type), 63U});
    shortcuts_.push_back({place_of(step.left), place_of(step.right), op, static_cast<u8>(bits)});
  }
  constant_nodes_.clear();
  step_nodes_.clear();
  interned_.clear();
}

Error Tape::error_of(u32 index, u64 left, u64 right) const {
  const Step& step = steps_[index - input_count_];
  if (step.kind == Kind::binary) return compute_error(step.op, step.type, left, right);
  if (step.kind == Kind::convert) return convert_error(left, step.operand_type, step.type);
  return requirements_.at(index).error(left, right);
}

inline u64 Tape::Shortcut::attempt(u64 a, u64 b) const {
  constexpr u64 kInFull = ~u64{0};
  u64 product = 0;
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return __builtin_mul_overflow(a, b, &product) ? kInFull : product;
    case Op::divide: return b == 0 ? kInFull : a / b;
    case Op::remainder: return b == 0 ? kInFull : a % b;
    case Op::ceil_div: return b == 0 ? kInFull : (a + b - 1) / b;
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    case Op::keep: return a;
    case Op::at_most: return a <= b ? a : kInFull;
    case Op::exactly: return a == b ? a : kInFull;
    case Op::none: break;
  }
  return kInFull;
}

void Tape::evaluate_in_full(u32 index, Values& values) const {
  const Step& step = steps_[index - input_count_];
  if (values.has(step.left) && values.has(step.right)) {
    const u64 left = values[step.left];
    const u64 right = values[step.right];
    std::optional<u64> result;
    if (step.kind == Kind::binary) result = compute(step.op, step.type, left, right);
    if (step.kind == Kind::convert) result = convert(left, step.operand_type, step.type);
    if (step.kind == Kind::require && Requirement::holds(step.relation, left, right)) result = left;
    if (result) {
      values.results_[index] = *result;
      return;
    }
    if (!values.error) values.error = error_of(index, left, right);
  }
  values.missing_.resize(values.results_.size());
  values.missing_[index] = true;
}

Tape::Values Tape::evaluate(std::span<const u64> inputs, std::vector<bool> missing) const {
  Values values;
  values.tape_ = this;
  values.results_.resize(input_count_ + steps_.size() + operand_constants_.size());
  std::ranges::copy(inputs, values.results_.begin());
  std::ranges::copy_backward(operand_constants_, values.results_.end());
  values.missing_ = std::move(missing);
  bool is_whole = values.missing_.empty();
  if (!is_whole) values.missing_.resize(values.results_.size());

  u64* const results = values.results_.data();
  for (u32 index = input_count_; const Shortcut& shortcut : shortcuts_) {
    const u64 left = results[shortcut.left];
    const u64 right = results[shortcut.right];
    const u64 result = shortcut.attempt(left, right);
    if (is_whole && (left | right | result) >> shortcut.bits == 0) {
      results[index] = result;
    } else {
      evaluate_in_full(index, values);
      is_whole = values.missing_.empty();
    }
    ++index;
  }
  return values;
}

}  // namespace reprise::detail
