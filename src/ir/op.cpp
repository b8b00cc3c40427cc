#include "ir/op.hpp"

#include <algorithm>
#include <array>

namespace reprise::ir {
namespace {

// clang-format off
constexpr auto kNames = std::to_array<std::string_view>({
    "constant", "argument", "memory_size", "memory_address", "global_id", "group_id", "group_count", "local_id",
    "subgroup_lane", "subgroup_id", "subgroup_size", "add", "subtract", "multiply", "negate", "divide", "remainder",
    "multiply_high", "abs", "min", "max", "bit_and", "bit_or", "bit_xor", "bit_not", "shift_left", "shift_right",
    "popcount", "count_leading_zeros", "count_trailing_zeros", "reverse_bits", "equal", "not_equal", "less",
    "less_equal", "select", "cast", "bitcast", "floor", "ceil", "trunc", "round", "rint", "copysign", "fma", "sqrt",
    "rsqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "asin", "acos",
    "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc", "lgamma", "tgamma", "pow", "atan2",
    "hypot", "fmod", "variable_load", "variable_store", "load", "store", "atomic_add", "atomic_min", "atomic_max",
    "atomic_and", "atomic_or", "atomic_xor", "atomic_exchange", "atomic_compare_exchange", "atomic_load", "check_axis",
    "print", "assert", "barrier", "group_any", "fence", "subgroup_reduce", "subgroup_inclusive_scan",
    "subgroup_exclusive_scan", "subgroup_shuffle", "subgroup_ballot", "tile_index", "tile_rows", "tile_columns",
    "tile_multiply", "tile_copy", "await_copies", "native", "if", "for", "loop", "break", "continue", "return"});
// clang-format on
static_assert(kNames.size() == kOpCount);

}  // namespace

std::string_view name_of(Op op) {
  const auto index = static_cast<u32>(op);
  return index < kOpCount ? kNames[index] : "unknown";
}

std::optional<Op> op_named(std::string_view name) {
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Op>(found - kNames.begin());
}

}  // namespace reprise::ir
