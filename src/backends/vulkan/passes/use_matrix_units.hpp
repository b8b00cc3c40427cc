#pragma once

#include "backends/vulkan/features.hpp"
#include "ir/kernel.hpp"

namespace reprise::vulkan {

/// An `Op::native` on cooperative matrices. Its u32 operands and results stand for whole matrices.
struct MatrixOperation {
  enum class Kind : u8 {
    load,      ///< (offset in bytes) in shared memory `target`, whose lines are `offset_bytes` apart.
    join,      ///< (the sums that a lane holds).
    multiply,  ///< (a, b, sums).
    split,     ///< (sums) gives those that a lane holds.
  };
  /// As SPIR-V numbers them.
  enum class Use : u8 { a, b, sums };

  Kind kind = Kind::load;
  Use use = Use::sums;
  ScalarType type = ScalarType::f32;
  bool is_column_major = false;

  static MatrixOperation of(const ir::Instruction& instruction);
  [[nodiscard]] u64 immediate() const;
};

/// The shared memory that the pass may add.
inline constexpr u32 kMatrixTableBytes = 1024;

/// Turns the tile instructions that the device's matrix units can do into `MatrixOperation`s.
void use_matrix_units(ir::Kernel& kernel, const Features& features);

}  // namespace reprise::vulkan
