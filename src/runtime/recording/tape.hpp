#pragma once

#include <reprise/argument.hpp>

#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "runtime/symbolic_scalar.hpp"

namespace reprise::detail {

/// A constant, or the result of a step of a tape. Equal expressions are one node.
struct Node {
  u32 index = 0;
  bool is_constant = true;

  friend auto operator<=>(const Node&, const Node&) = default;
};

/// A recording's distinct expressions, as straight-line code over its arguments' words. A replay costs one pass over
/// it, however many commands share those expressions.
class Tape {
 public:
  /// What one pass gave. A value is missing if it needs an input that was missing, or a step that failed.
  class Values {
   public:
    [[nodiscard]] bool has(Node node) const { return node.is_constant || missing_.empty() || !missing_[node.index]; }
    u64 operator[](Node node) const { return node.is_constant ? tape_->constants_[node.index] : results_[node.index]; }
    /// Of the first step that failed.
    std::optional<Error> error;

   private:
    friend Tape;
    const Tape* tape_ = nullptr;
    std::vector<u64> results_;
    std::vector<bool> missing_;
  };

  /// The inputs are the words of `parameters`, as `ir::word_count` lays them out. `Node{}` is zero.
  explicit Tape(std::span<const Parameter> parameters);

  Node constant(u64 bits);
  [[nodiscard]] u64 constant_value(Node node) const { return constants_[node.index]; }
  [[nodiscard]] Node address_of_parameter(u32 parameter) const { return {first_words_[parameter], false}; }
  [[nodiscard]] Node size_of_parameter(u32 parameter) const { return {first_words_[parameter] + 1, false}; }
  /// A scalar of at most 8 bytes.
  Node intern(const AnyScalar& scalar);
  /// A node for each word of a scalar of any size.
  std::vector<Node> intern_words(const AnyScalar& scalar);
  /// On u64.
  Node binary(ScalarOp op, Node left, Node right);
  /// Lets go of the expressions that were interned. No step may be added after it, and none evaluated before.
  void seal();

  /// `missing` is empty, or has a flag for each input.
  [[nodiscard]] Values evaluate(std::span<const u64> inputs, std::vector<bool> missing) const;

 private:
  struct Step {
    ScalarBody::Kind kind;
    ScalarOp op = ScalarOp::add;
    ScalarType type = ScalarType::u64;
    ScalarType operand_type = ScalarType::u64;
    Requirement::Relation relation = Requirement::Relation::at_most;
    Node left = {};
    Node right = {};

    friend auto operator<=>(const Step&, const Step&) = default;
  };

  /// A step, for the usual case that its operands and result are integers from zero to below `2^bits`.
  struct Shortcut {
    /// `ScalarOp`'s come first.
    enum class Op : u8 { add, subtract, multiply, divide, remainder, ceil_div, min, max, keep, at_most, exactly, none };
    /// Among the results, which end with `operand_constants_`.
    u32 left;
    u32 right;
    Op op;
    u8 bits;

    /// Has its highest bit set where the step must be worked out in full.
    [[nodiscard]] u64 attempt(u64 a, u64 b) const;
  };

  Node add(const Step& step);
  void evaluate_in_full(u32 index, Values& values) const;
  [[nodiscard]] Error error_of(u32 index, u64 left, u64 right) const;

  std::vector<u32> first_words_;
  std::vector<bool> is_buffer_;
  u32 input_count_ = 0;
  std::vector<u64> constants_;
  std::vector<Step> steps_;
  std::map<u32, Requirement> requirements_;
  std::vector<Shortcut> shortcuts_;
  std::vector<u64> operand_constants_;

  std::unordered_map<u64, Node> constant_nodes_;
  std::map<Step, Node> step_nodes_;
  std::map<std::shared_ptr<const ScalarBody>, Node> interned_;
};

}  // namespace reprise::detail
