#pragma once

// One op, checked and ready to join a segment.

#include "tensor/array.hpp"
#include "tensor/layout.hpp"
#include "tensor/segments/relative_form.hpp"

namespace reprise::lazy {

/// An `OperandRecord` with its words.
struct Operand {
  /// A gather's source and a scatter's target have the op's axes, and then the one that is indexed.
  static constexpr u32 kMaxRank = Shape::kMaxRank + 1;

  Operand(Source from, ScalarType element, Array* viewed = nullptr) : source(from), type(element), array(viewed) {}

  Source source;
  ScalarType type;
  Layout::Form form = Layout::Form::whole;
  u8 rank = 0;
  bool has_own_sizes = false;
  Array* array;
  const AnyKernel* kernel = nullptr;
  AnyScalar scalar;
  i64 offset = 0;
  i64 sizes[kMaxRank]{};
  i64 strides[kMaxRank]{};
};

/// Its results or its target come first among its operands, except in a custom op.
struct Op {
  OpCode code;
  ScalarType type;
  const Shape& shape;
  std::span<const Operand> operands;
  u8 detail = 0;
  /// What a failure marks of its target, if not all.
  std::optional<Reach> written = {};
};

}  // namespace reprise::lazy
