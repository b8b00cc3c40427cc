#pragma once

// All that a fused kernel's code depends on. It has no size in it, so it serves a whole class of them.

#include <reprise/tensor/indexing.hpp>

#include <string>
#include <vector>

#include "tensor/public_insides.hpp"

namespace reprise::lazy {

/// A value that the kernel computes at each of its points.
enum class TermKind : u8 {
  load,
  position,
  scalar,
  /// The product that the kernel is the epilogue of, or the element that it is the prologue for.
  given,
  map,
  gather,
  /// The product of the kernel's vector and the row of a matrix that starts at the term's access.
  dot,
  reduction,
};

struct KernelSpec {
  /// The position of an `i64` parameter, or one of two numbers that need none.
  using Number = u32;
  static constexpr Number kZero = ~Number{0};
  static constexpr Number kOne = kZero - 1;

  struct Index {
    std::vector<Number> strides;
    Number offset = kZero;
  };

  /// Whether an invocation's lanes are moved in one access: never, always, or where their address allows it.
  enum class Width : u8 { narrow, wide, checked };

  struct Access {
    /// A buffer's or a scalar's.
    u32 parameter = 0;
    u32 index = 0;
    Width width = Width::narrow;
    /// Of the axis that a gather or a scatter indexes.
    Number axis_size = kZero;
    Number axis_stride = kZero;
  };

  struct Term {
    TermKind kind = TermKind::load;
    OpCode code = OpCode::copy;
    /// What it computes in, and what it gives.
    ScalarType type = ScalarType::f32;
    ScalarType result_type = ScalarType::f32;
    /// Whether it differs from column to column.
    bool is_per_column = false;
    Access access = {};
    std::vector<u32> inputs = {};
  };

  enum class StoreKind : u8 { plain, part, scatter };

  struct Store {
    StoreKind kind = StoreKind::plain;
    bool is_per_column = false;
    u32 term = 0;
    Access access = {};
    /// For a scatter.
    u32 indices = 0;
    ScatterMode mode = ScatterMode::replace;
  };

  /// The invocations that share a row. Each takes `turns` chunks of lanes: all of its share if it `holds_row` in
  /// registers, and otherwise in each turn of a loop. Without columns, only `turns` counts.
  struct Team {
    u32 members = 1;
    u32 rows_in_group = 1;
    u32 turns = 1;
    bool holds_row = false;
    /// Neighbouring invocations have neighbouring rows, and not columns.
    bool is_across = false;
  };

  std::vector<Parameter> parameters;
  /// The kernel has a point for each coordinate on these axes. The last `column_axes` are what its reductions combine.
  std::vector<Number> sizes;
  u32 column_axes = 0;
  /// An invocation takes this many points together, along the last axis.
  u32 lanes = 1;
  ScalarType index_type = ScalarType::u32;
  Team team;
  /// Without columns: groups are tiles over the last two axes, since some loads run along one and the stores the other.
  bool is_tiled = false;
  /// How many groups share each row's columns.
  Number parts = kOne;

  std::vector<Index> indices;
  /// Each after its inputs.
  std::vector<Term> terms;
  std::vector<Store> stores;
};

/// Equal only for equal specs.
std::string key_of(const KernelSpec& spec);

}  // namespace reprise::lazy
