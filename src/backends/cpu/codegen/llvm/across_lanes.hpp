#pragma once

// Code that moves values between the lanes of a vector, or takes the lanes one at a time.

#include "backends/cpu/codegen/llvm/lanes.hpp"

namespace reprise::cpu::codegen {

/// `value`, with what changes nothing under `combine` in the lanes outside `mask`.
Value with_identity(Writer& writer, const ir::Operation& combine, const Value& value, const Value& mask);
Value reduce_lanes(Writer& writer, const ir::Operation& combine, Value vector);
Value scan_lanes(Writer& writer, const ir::Operation& combine, Value vector, bool is_inclusive);

void write_subgroup_operation(Lanes& lanes, const ir::Instruction& instruction);

struct LaneLoop {
  Value mask;
  /// A scalar among them is the same for every lane.
  std::vector<Value> inputs;
  /// The type of what the body gives, if it gives anything.
  std::optional<Type> result = {};
  /// Where the mask is full, repeat the body instead of looping. That is faster, but slow to compile.
  bool unrolls = false;
};

/// Runs `body` on the inputs of each lane of the mask in turn. Gives its results, with zero for other lanes.
Value for_each_lane(Writer& writer, const LaneLoop& loop, detail::FunctionRef<Value(const std::vector<Value>&)> body);

}  // namespace reprise::cpu::codegen
