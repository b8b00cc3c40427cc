#pragma once

// The PTX instructions that tiles are made of, as `Op::native`. Indices count elements of memory `target`.

#include <span>
#include <string>

#include "backends/cuda/names.hpp"
#include "ir/builder.hpp"

namespace reprise::cuda {

struct Native {
  enum class Kind : u8 {
    /// `cp.async` of 16 bytes: (index, index in memory `offset_bytes`[, bool]). Zeros are copied if the bool is false.
    copy,
    /// `ldmatrix.x4`: (index of this lane's row) gives four u32.
    load_fragments,
    /// `mma.sync.m16n8k16`: (four u32 of a, two of b, four sums) gives the sums.
    multiply,
    /// (two f32) gives a u32 with both, rounded to `type`, the first in its low half.
    pack,
    /// (index) gives a u64 with the address field of a `wgmma` descriptor.
    describe,
    /// These take sums and give them back. Between a `begin` and a `wait`, only the products may touch them.
    begin_warp_group,
    /// `wgmma.m64nNk16`: (descriptor of a or four u32 of it, descriptor of b, N / 2 sums).
    multiply_in_warp_group,
    end_warp_group,
    wait_for_warp_group,
    /// Waits for all but the products since the last `begin`, whose sums it takes.
    wait_for_earlier_products,
    /// Lets `wgmma` see what this thread has stored.
    publish_to_warp_groups,
    /// Makes tensor map `offset_bytes`, for tiles of `rows` by `columns`: (address, u32 size, u64 row stride).
    describe_source,
    /// Hands the maps that were just made, `offset_bytes` up to `target`, to the copy engine.
    publish_sources,
    /// `cp.async.bulk.tensor` of a whole tile by map `offset_bytes`: (index, u32 index in the source).
    bulk_copy,
    /// As `await_copies`, with `offset_bytes` batches pending.
    await_bulk_copies,
  };

  Kind kind = Kind::copy;
  ScalarType type = ScalarType::f16;
  /// The operand's rows in memory do not run along the inner axis. `load_fragments` has only the first.
  bool a_is_turned = false;
  bool b_is_turned = false;
  /// Of a tile that is copied in bulk.
  u16 rows = 0;
  u16 columns = 0;

  static Native of(const ir::Instruction& instruction);
  [[nodiscard]] u64 immediate() const;
};

/// A tile of halves is stored as panels of this many columns, each row-major.
constexpr u32 panel_width(u32 columns) { return columns < 64 ? columns : 64; }

inline bool is_native(const ir::Instruction& instruction, Native::Kind kind) {
  return instruction.op == ir::Op::native && Native::of(instruction).kind == kind;
}

/// The statements for an `Op::native` or an `await_copies`, on one line. They define its results.
std::string native_code(const ir::Instruction& instruction, const ir::Kernel& kernel, Names& names);

}  // namespace reprise::cuda
