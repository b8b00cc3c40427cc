#pragma once

// Sizes as a planner sees them: expressions of a segment's words. The planner learns about one only by asking, and
// each answer is kept as a guard. So a plan serves exactly the words that give the same answers: their size class.

#include <reprise/scalar.hpp>

#include <map>
#include <span>
#include <vector>

namespace reprise::lazy {

class SizeTape;

class Size {
 public:
  Size(i64 constant = 0) : example_(constant) {}

  [[nodiscard]] bool is_constant() const { return tape_ == nullptr; }
  /// Whether it is that number for any words. It asks nothing.
  [[nodiscard]] bool is_always(i64 number) const { return is_constant() && example_ == number; }
  /// Whether the two are one expression.
  [[nodiscard]] bool is(const Size& other) const {
    return tape_ == other.tape_ && node_ == other.node_ && example_ == other.example_;
  }
  /// Its value in the segment that is being planned. No guard keeps it, so it may steer speed and nothing else.
  [[nodiscard]] i64 example() const { return example_; }

  friend Size operator+(const Size& a, const Size& b);
  friend Size operator-(const Size& a, const Size& b);
  friend Size operator*(const Size& a, const Size& b);
  friend Size operator/(const Size& a, const Size& b);
  friend Size operator%(const Size& a, const Size& b);

  // The questions.
  friend bool operator==(const Size& a, const Size& b);
  friend bool operator<(const Size& a, const Size& b);
  /// For where the answer "no" leads to code that is right either way, and so needs no guard. Slice bounds that meet
  /// by chance then stay in their class.
  friend bool happen_to_equal(const Size& a, const Size& b);

 private:
  friend class SizeTape;

  SizeTape* tape_ = nullptr;
  u32 node_ = 0;
  i64 example_;
};

using Sizes = std::vector<Size>;

Size product(std::span<const Size> sizes);
inline Size ceil_div(const Size& a, const Size& b) { return (a + (b - 1)) / b; }
/// The constant 0 or 1 if `size` is that.
Size simplified(const Size& size);
/// The least power of two from `least` to `most` that `size` does not pass, or else `most`.
i64 magnitude(const Size& size, i64 least, i64 most);
/// A class with one member.
i64 exactly(const Size& size);

/// The expressions and the guards of one plan, as straight-line code. Its sizes point to it.
class SizeTape {
 public:
  SizeTape() = default;
  SizeTape(const SizeTape&) = delete;
  SizeTape& operator=(const SizeTape&) = delete;

  /// The plan's scalar parameter number `symbol`, which is word number `word` of a segment.
  Size symbol(u32 symbol, u32 word, i64 example);
  /// Frees what only planning needs.
  void seal() { known_.clear(); }

  [[nodiscard]] bool guards_hold(std::span<const i64> words) const;

  /// Every size, in terms of the plan's scalar parameters.
  class Values {
   public:
    Values(const SizeTape& tape, std::span<const AnyScalar> symbols);
    Scalar<i64> operator[](const Size& size) const { return size.is_constant() ? size.example_ : values_[size.node_]; }

   private:
    std::vector<Scalar<i64>> values_;
  };

 private:
  friend Size operator+(const Size& a, const Size& b);
  friend Size operator-(const Size& a, const Size& b);
  friend Size operator*(const Size& a, const Size& b);
  friend Size operator/(const Size& a, const Size& b);
  friend Size operator%(const Size& a, const Size& b);
  friend bool operator==(const Size& a, const Size& b);
  friend bool operator<(const Size& a, const Size& b);

  enum class Op : u8 { constant, symbol, add, subtract, multiply, divide, remainder, equal, less };
  /// For a constant, `left` is its value. For a symbol, the two are its number and its word. Otherwise they are nodes.
  struct Node {
    Op op;
    i64 left;
    i64 right;

    friend auto operator<=>(const Node&, const Node&) = default;
  };
  struct Guard {
    u32 node;
    i64 answer;
  };

  static i64 compute(Op op, i64 left, i64 right);
  static Size apply(Op op, const Size& a, const Size& b);
  Size intern(const Node& node, i64 example);
  u32 node_of(const Size& size);

  std::vector<Node> nodes_;
  std::vector<Guard> guards_;
  std::map<Node, u32> known_;
};

}  // namespace reprise::lazy
