#pragma once

// The IR's operations, and what each means on every back end.

#include <reprise/types.hpp>

#include <optional>
#include <string_view>

namespace reprise::ir {

/// Unless a line says otherwise, operands and result all have the instruction's type.
enum class Op : u8 {
  // ---- Sources, with no operands.
  constant,        ///< `immediate` holds the bits.
  argument,        ///< The bytes at `offset_bytes` in scalar parameter `target`.
  memory_size,     ///< Elements in memory `target`, as u64.
  memory_address,  ///< The address of buffer memory `target`, as u64, for alignment checks.
  // `immediate` is the axis. The type is u32 or u64: a launch is refused if a u32 id would not fit.
  global_id,  ///< `group_id * group_size + local_id`.
  group_id,
  group_count,  ///< Groups in the launch, the last partial one included.
  local_id,
  // All u32. Invocation `x + size_x * (y + size_y * z)` of a group is lane `i % subgroup_size` of subgroup
  // `i / subgroup_size`. The last subgroup may be partial.
  subgroup_lane,
  subgroup_id,
  subgroup_size,

  // ---- Arithmetic. Integers wrap; floats round to nearest, ties to even.
  add,
  subtract,
  multiply,
  negate,
  divide,         ///< Integers truncate, give 0 for a zero divisor, and wrap for the least value by -1.
  remainder,      ///< Integers only; takes the dividend's sign, and gives 0 for a divisor of 0 or -1.
  multiply_high,  ///< Integers only: the upper half of the full product.
  abs,
  min,  ///< NaN if either side is NaN; -0 is less than +0.
  max,

  // ---- Bits. The first four also take bool.
  bit_and,
  bit_or,
  bit_xor,
  bit_not,
  shift_left,   ///< The count is taken modulo the width.
  shift_right,  ///< Arithmetic for signed types.
  popcount,
  count_leading_zeros,  ///< The width, for zero.
  count_trailing_zeros,
  reverse_bits,

  // ---- Comparisons: two operands of one type give a bool. Only `not_equal` is true of a NaN.
  equal,
  not_equal,
  less,
  less_equal,
  select,  ///< (bool, if true, if false).

  // ---- Conversions of one operand to the instruction's type.
  cast,     ///< Integers wrap. Float to integer truncates, saturates and gives 0 for NaN. To bool is `!= 0`.
  bitcast,  ///< Between types of one size, neither of them bool.

  // ---- Floats, as in <cmath>.
  floor,
  ceil,
  trunc,
  round,  ///< Ties away from zero.
  rint,   ///< Ties to even.
  copysign,
  fma,
  sqrt,
  rsqrt,
  cbrt,
  exp,
  exp2,
  expm1,
  log,
  log2,
  log10,
  log1p,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  erf,
  erfc,
  lgamma,
  tgamma,
  pow,
  atan2,
  hypot,
  fmod,

  // ---- Variable `target`. Each starts as zero.
  variable_load,
  variable_store,  ///< (value).

  // ---- Memory `target`, at byte `index * element size + offset_bytes`, which is aligned for the instruction's type.
  // The first operand is the index, u32 or u64. Where `guard` is set and false, nothing is touched and results are 0.
  // A bool is stored as a byte of 0 or 1, and any other byte loads as true.
  load,   ///< Gives `lanes` adjacent values. More than one is a wide access, aligned to its size of at most 16 bytes.
  store,  ///< (index, one value a lane). `immediate` is 0, or `kMayBeLate`.
  // (index, value) gives the old value. Relaxed, on 32- and 64-bit integers and floats, in buffers and shared memory.
  atomic_add,
  atomic_min,  ///< As `min`.
  atomic_max,
  atomic_and,
  atomic_or,
  atomic_xor,
  atomic_exchange,
  atomic_compare_exchange,  ///< (index, expected, desired); compares bits.
  atomic_load,              ///< (index).

  // ---- Checks and messages, which `lower` turns into ordinary code.
  check_axis,  ///< (index, extent) of a view's axis `immediate` on memory `target`; gives whether it is in range.
  print,       ///< (one value for each lane of the arguments of format `target`).
  assert_,     ///< (bool, then as `print`). Faults with that message where the bool is false.

  // ---- Groups. All of a group reach a barrier together, and all of a subgroup reach a subgroup operation together.
  barrier,    ///< Also orders the group's accesses to shared memory and buffers.
  group_any,  ///< A barrier that gives the OR of its bool operand over the group.
  fence,      ///< Orders this invocation's accesses as the whole device sees them.
  // `immediate` is the `Op` that combines: add, multiply, min, max, bit_and, bit_or or bit_xor. The order of combining
  // is unspecified, but the same from run to run, and every lane of a reduction gets the same bits.
  subgroup_reduce,
  subgroup_inclusive_scan,
  subgroup_exclusive_scan,
  subgroup_shuffle,  ///< (value, u32 lane modulo the subgroup size). A lane that is absent gives an unspecified value.
  subgroup_ballot,   ///< (bool) gives a u64 with a bit for each lane.

  // ---- Matrix tiles, whose `immediate` is a `TileShape` (tiles.hpp). All of a group reach the last three together.
  tile_index,  ///< (row, column) gives that element's distance from the start of its tile. All are u32.
  tile_rows,   ///< Gives the u32 row of each of the `lanes` sums that this invocation holds.
  tile_columns,
  /// (start of a, start of b, one sum a lane) gives the sums plus `a * b`. Both tiles are in shared memory `target`.
  /// The
  /// starts are u32 and uniform, and one that is misaligned or out of range stands for some other that is not.
  tile_multiply,
  /// (u32 start, address of a buffer, i64 first index, i64 row stride) offers to fill a whole tile of shared memory
  /// `target` from that buffer, as late stores of the group's first invocation. Gives whether the back end took it up.
  tile_copy,
  /// Makes one batch of this invocation's late stores since the last, and waits for all but `immediate` batches.
  await_copies,
  /// An instruction of one back end, which only that back end's passes make. `immediate` says which.
  native,

  // ---- Control flow. A value is visible from its instruction to the end of its block, nested blocks included.
  if_,        ///< (bool); blocks: then, otherwise.
  for_,       ///< (begin, end, step); block: body. The result is the counter, visible in the body alone. It runs up to
              ///< `end` for a positive step, down to it for a negative one, not at all for zero, and never wraps.
  loop,       ///< Blocks: body, continuing. Runs both until a `break_` in the body. The second block has no jumps and
              ///< sees none of the body's values.
  break_,     ///< These three end their block.
  continue_,  ///< In a `loop`, goes to the continuing block.
  return_,
};

/// A shift's `immediate` if its count is a `cast` that the user did not write, which checks must look through.
inline constexpr u64 kCountWasConverted = 1;

inline constexpr u32 kOpCount = static_cast<u32>(Op::return_) + 1;

/// The enumerator's name, without a trailing underscore.
std::string_view name_of(Op op);
std::optional<Op> op_named(std::string_view name);

}  // namespace reprise::ir
