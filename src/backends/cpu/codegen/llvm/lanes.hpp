#pragma once

// The values of one vector of invocations, each kept as its shape allows.

#include "backends/cpu/codegen/llvm/module.hpp"
#include "backends/cpu/codegen/llvm/reach.hpp"

namespace reprise::cpu::codegen {

/// Of a vector's first lane. All are `i64`.
struct Position {
  std::array<Value, 3> group;
  std::array<Value, 3> local;
  std::array<Value, 3> global;
  /// The vector's number within its group.
  Value vector;
};

/// A loop whose lanes count side by side, as in a grid-stride loop.
struct Sweep {
  ir::ValueId counter = ir::kNoValue;
  /// An `i64`.
  Value step;
};

class Lanes {
 public:
  Lanes(Module& of_module, const Shapes& of_shapes, Position at);

  /// The value in the first lane, whether or not that is active. It is linear, or guessed and part of an address.
  [[nodiscard]] Value first(ir::ValueId id) const { return values_.at(id).first; }
  /// A bool: whether the value is linear in this vector.
  [[nodiscard]] Value holds(ir::ValueId id) const;
  Value vector(ir::ValueId id);
  /// A scalar if the value is uniform, and else a vector.
  Value get(ir::ValueId id) { return shapes.of(id).is_uniform() ? first(id) : vector(id); }
  /// The value in the last of the lanes of `among`, which is not empty.
  Value last_of(ir::ValueId id, const Value& among);
  /// The mask, less the lanes whose guard is false.
  Value guarded_mask(const ir::Instruction& access);
  /// The 32-bit integer that `id` widens, if it does.
  [[nodiscard]] std::optional<ir::ValueId> widened_word(ir::ValueId id) const;

  /// Takes the first lane of a linear value, and every lane of any other.
  void define(ir::ValueId id, const Value& value);
  /// A source or an arithmetic operation.
  void compute(const ir::Instruction& instruction);
  void compute_first(const ir::Instruction& instruction);
  Reach reach(const ir::Instruction& guess);

  Module& module;
  Writer& writer;
  const Shapes& shapes;
  const Position position;
  const u32 width;
  /// The active lanes. Only code with no effect on memory runs while there are none.
  Value mask;
  /// See `kSmallBufferElements`.
  bool has_small_buffers = false;
  /// The innermost loop, if it is one.
  std::optional<Sweep> sweep;

 private:
  struct Forms {
    Value first;
    Value vector;
    Value holds;
  };

  [[nodiscard]] ir::Operation operation_of(const ir::Instruction& instruction) const;
  Value source(const ir::Instruction& instruction);
  std::optional<Value> compare_as_words(const ir::Instruction& instruction);

  std::unordered_map<ir::ValueId, Forms> values_;
};

}  // namespace reprise::cpu::codegen
