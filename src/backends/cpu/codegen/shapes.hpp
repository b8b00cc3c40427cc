#pragma once

// How each value of a region varies over the lanes of a vector, and where lanes part.

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "backends/cpu/codegen/passes/split_at_barriers.hpp"
#include "backends/cpu/codegen/scopes.hpp"

namespace reprise::cpu::codegen {

struct Shape {
  enum class Kind : u8 {
    linear,   ///< Active lane `n` holds the first lane's value plus `n * stride`, wrapping as its type does.
    guessed,  ///< Linear in most vectors, which a test of the first lane tells from the others.
    varying,
  };
  Kind kind = Kind::linear;
  i64 stride = 0;

  [[nodiscard]] bool is_linear() const { return kind == Kind::linear; }
  [[nodiscard]] bool is_uniform() const { return is_linear() && stride == 0; }
  [[nodiscard]] bool is_varying() const { return kind == Kind::varying; }

  friend bool operator==(const Shape&, const Shape&) = default;
};

inline constexpr Shape kVarying{Shape::Kind::varying};

/// Those that outlast a region have one shape in all. It is unset until a store is seen.
using VariableShapes = std::unordered_map<u32, Shape>;

/// Points into its region, which must not change.
struct Shapes {
  std::unordered_map<ir::ValueId, const ir::Instruction*> definitions;
  std::unordered_map<ir::ValueId, Shape> values;
  /// The values that rest on a guess of their own, and not only on those of their operands.
  std::unordered_set<ir::ValueId> guesses;
  /// The guessed values that an address depends on.
  std::unordered_set<ir::ValueId> addressing;
  VariableShapes variables;
  Scopes scopes;
  /// Branches that lanes may take differently, loops that they may leave at different turns, jumps that only some may
  /// take, and stores to variables whose other lanes will be read again.
  std::unordered_set<const ir::Instruction*> divergent;
  /// Branches and loops that some lanes may jump out of.
  std::unordered_set<const ir::Instruction*> shedding;
  /// Loops in which some lanes may wait for the next turn.
  std::unordered_set<const ir::Instruction*> waiting;

  [[nodiscard]] Shape of(ir::ValueId value) const { return values.at(value); }
  [[nodiscard]] std::optional<u64> constant(ir::ValueId value) const {
    const ir::Instruction& definition = *definitions.at(value);
    return definition.op == ir::Op::constant ? std::optional(definition.immediate) : std::nullopt;
  }
};

/// The strides of guessed values that are known to hold.
using Assumptions = std::unordered_map<ir::ValueId, i64>;

/// Widens the shapes in `kept`, of variables that outlast the region, to cover what the region stores.
Shapes analyse_shapes(const ir::Kernel& kernel, const Split& split, const ir::Block& region, u32 width,
                      VariableShapes& kept, const Assumptions& assumptions = {});

}  // namespace reprise::cpu::codegen
