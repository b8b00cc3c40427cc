#pragma once

#include <vector>

#include "ir/math/expression.hpp"

namespace reprise::vulkan {

/// An `Op::native` on cooperative matrices. Its u32 operands and results stand for whole matrices.
struct MatrixOperation {
  enum class Kind : u8 {
    load,      ///< (offset in bytes) in shared memory `target`, whose lines are `offset_bytes` apart.
    join,      ///< (the elements that a lane holds, as `f32`).
    multiply,  ///< (a, b, sums).
    split,     ///< (matrix) gives the elements that a lane holds, as `f32`.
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

/// These emit one. `index` and `pitch` count elements.
ir::math::Expr load_matrix(MatrixOperation operation, u32 memory, ir::math::Expr index, u32 pitch);
ir::math::Expr make_matrix(MatrixOperation operation, const std::vector<ir::math::Expr>& operands);
std::vector<ir::math::Expr> split_matrix(MatrixOperation operation, ir::math::Expr matrix, u32 held);

}  // namespace reprise::vulkan
