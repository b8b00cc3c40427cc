#include "tensor/planning/size.hpp"

#include <algorithm>
#include <bit>

namespace reprise::lazy {

// Words of another class may reach any of these before a guard turns them away, so each is defined for all numbers.
i64 SizeTape::compute(Op op, i64 left, i64 right) {
  const auto a = static_cast<u64>(left);
  const auto b = static_cast<u64>(right);
  switch (op) {
    case Op::add: return static_cast<i64>(a + b);
    case Op::subtract: return static_cast<i64>(a - b);
    case Op::multiply: return static_cast<i64>(a * b);
    case Op::divide: return right == 0 ? 0 : right == -1 ? static_cast<i64>(0 - a) : left / right;
    case Op::remainder: return right == 0 || right == -1 ? 0 : left % right;
    case Op::equal: return left == right ? 1 : 0;
    default: return left < right ? 1 : 0;
  }
}

Size SizeTape::intern(const Node& node, i64 example) {
  const auto [entry, is_new] = known_.try_emplace(node, static_cast<u32>(nodes_.size()));
  if (is_new) {
    nodes_.push_back(node);
    if (node.op >= Op::equal) guards_.push_back({entry->second, example});
  }
  Size size(example);
  size.tape_ = this;
  size.node_ = entry->second;
  return size;
}

u32 SizeTape::node_of(const Size& size) {
  return size.is_constant() ? intern({Op::constant, size.example_, 0}, size.example_).node_ : size.node_;
}

Size SizeTape::symbol(u32 symbol, u32 word, i64 example) { return intern({Op::symbol, symbol, word}, example); }

Size SizeTape::apply(Op op, const Size& a, const Size& b) {
  const i64 example = compute(op, a.example_, b.example_);
  if (a.is_constant() && b.is_constant()) return example;
  if (a.is(b) && op != Op::add && op != Op::multiply) return example;
  SizeTape& tape = a.is_constant() ? *b.tape_ : *a.tape_;
  Node node{op, tape.node_of(a), tape.node_of(b)};
  const bool commutes = op == Op::add || op == Op::multiply || op == Op::equal;
  if (commutes && node.left > node.right) std::swap(node.left, node.right);
  return tape.intern(node, example);
}

Size operator+(const Size& a, const Size& b) {
  if (a.is_always(0) || b.is_always(0)) return a.is_always(0) ? b : a;
  return SizeTape::apply(SizeTape::Op::add, a, b);
}

Size operator-(const Size& a, const Size& b) {
  return b.is_always(0) ? a : SizeTape::apply(SizeTape::Op::subtract, a, b);
}

Size operator*(const Size& a, const Size& b) {
  if (a.is_always(0) || b.is_always(1)) return a;
  if (b.is_always(0) || a.is_always(1)) return b;
  return SizeTape::apply(SizeTape::Op::multiply, a, b);
}

Size operator/(const Size& a, const Size& b) {
  return a.is_always(0) || b.is_always(1) ? a : SizeTape::apply(SizeTape::Op::divide, a, b);
}

Size operator%(const Size& a, const Size& b) {
  return a.is_always(0) || b.is_always(1) ? 0 : SizeTape::apply(SizeTape::Op::remainder, a, b);
}

bool operator==(const Size& a, const Size& b) { return SizeTape::apply(SizeTape::Op::equal, a, b).example_ != 0; }
bool operator<(const Size& a, const Size& b) { return SizeTape::apply(SizeTape::Op::less, a, b).example_ != 0; }
bool happen_to_equal(const Size& a, const Size& b) { return a.example_ == b.example_ && a == b; }

Size product(std::span<const Size> sizes) {
  Size total = 1;
  for (const Size& size : sizes) total = total * size;
  return total;
}

Size simplified(const Size& size) { return size == 0 ? Size(0) : size == 1 ? Size(1) : size; }

i64 magnitude(const Size& size, i64 least, i64 most) {
  const auto bound = static_cast<i64>(std::bit_ceil(static_cast<u64>(std::clamp(size.example(), least, most))));
  // Only the two answers that pin the class down.
  if (bound > least) static_cast<void>(bound / 2 < size);
  if (bound < most) static_cast<void>(bound < size);
  return bound;
}

i64 exactly(const Size& size) {
  static_cast<void>(size == size.example());
  return size.example();
}

bool SizeTape::guards_hold(std::span<const i64> words) const {
  std::vector<i64> values(nodes_.size());
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const auto [op, left, right] = nodes_[index];
    values[index] = op == Op::constant ? left
                    : op == Op::symbol ? words[right]
                                       : compute(op, values[left], values[right]);
  }
  return std::ranges::all_of(guards_, [&](const Guard& guard) { return values[guard.node] == guard.answer; });
}

SizeTape::Values::Values(const SizeTape& tape, std::span<const AnyScalar> symbols) {
  values_.reserve(tape.nodes_.size());
  const auto value_of = [&](const Node& node) -> Scalar<i64> {
    if (node.op == Op::constant) return node.left;
    if (node.op == Op::symbol) return Scalar<i64>(symbols[node.left]);
    const Scalar<i64>& a = values_[node.left];
    const Scalar<i64>& b = values_[node.right];
    switch (node.op) {
      case Op::add: return a + b;
      case Op::subtract: return a - b;
      case Op::multiply: return a * b;
      case Op::divide: return a / b;
      case Op::remainder: return a % b;
      default: return {};
    }
  };
  for (const Node& node : tape.nodes_) values_.push_back(value_of(node));
}

}  // namespace reprise::lazy
