#pragma once

// What the rows of <reprise/tensor/op_table.inc> say of each op, apart from its code.

#include <reprise/tensor/handle.hpp>

#include <string_view>

#include "tensor/public_insides.hpp"

namespace reprise::lazy {

enum class OpKind : u8 {
  map,
  reduction,
  allocation,
  gather,
  assignment,
  scatter,
  product,
  attention,
  scan,
  sort,
  custom
};

/// What an op takes and gives, starting from the common type of its operands.
enum class TypeRule : u8 {
  any,
  numbers,     ///< Not bool.
  floats,      ///< Integers and bool become `f32`.
  integers,    ///< Not floats or bool.
  bits,        ///< Not floats.
  comparison,  ///< Gives bool.
  float_test,  ///< As `floats`, and gives bool.
  logic,       ///< Anything becomes bool.
  choice,      ///< As `any`, with a first operand that becomes bool.
  sums,        ///< Bool and narrow integers become 32 bits wide.
  as_given,    ///< A step whose code converts its own operands.
};

enum class Fold : u8 { add, multiply, min, max };

struct OpRow {
  std::string_view name;
  OpKind kind = OpKind::map;
  TypeRule types = TypeRule::any;
  u32 cost = 0;
  Fold fold = Fold::add;
};

inline constexpr OpRow kOpTable[] = {
#define REPRISE_OP(name, types, cost, ...) {#name, OpKind::map, TypeRule::types, cost},
#define REPRISE_REDUCTION(name, types, fold, ...) {#name, OpKind::reduction, TypeRule::types, 0, Fold::fold},
#define REPRISE_OTHER(name, kind) {#name, OpKind::kind},
#include <reprise/tensor/op_table.inc>
};

constexpr const OpRow& row_of(OpCode code) { return kOpTable[static_cast<u32>(code)]; }

}  // namespace reprise::lazy
