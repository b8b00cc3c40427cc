#pragma once

#include "ir/builder.hpp"

namespace reprise::ir {

/// Defines `result`, whose own instruction a pass has dropped, as a copy of `value`.
inline void define_as(Builder& builder, ValueId result, ValueId value) {
  builder.statement({.op = Op::bitcast, .type = builder.type_of(result), .result = result, .operands = {value}});
}

}  // namespace reprise::ir
