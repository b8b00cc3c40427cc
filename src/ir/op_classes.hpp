#pragma once

// The families that passes treat alike. Each is a run of `Op`'s enumerators.

#include "ir/op.hpp"

namespace reprise::ir {

/// Has no operands, and one value throughout an invocation.
constexpr bool is_source(Op op) { return op <= Op::subgroup_size; }
/// A function of its operands alone, which `evaluate` computes.
constexpr bool is_arithmetic(Op op) { return op >= Op::add && op <= Op::fmod; }
constexpr bool is_access(Op op) { return op >= Op::load && op <= Op::atomic_load; }
constexpr bool is_atomic(Op op) { return op >= Op::atomic_add && op <= Op::atomic_load; }
constexpr bool is_tile_operation(Op op) { return op >= Op::tile_index && op <= Op::tile_multiply; }
/// All of a group must reach it together.
constexpr bool is_group_operation(Op op) {
  return op == Op::barrier || op == Op::group_any || (op >= Op::tile_rows && op <= Op::tile_multiply);
}
constexpr bool is_subgroup_operation(Op op) { return op >= Op::subgroup_reduce && op <= Op::subgroup_ballot; }
constexpr bool is_loop(Op op) { return op == Op::for_ || op == Op::loop; }
constexpr bool is_jump(Op op) { return op >= Op::break_; }

}  // namespace reprise::ir
