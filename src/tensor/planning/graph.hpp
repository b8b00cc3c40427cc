#pragma once

// A segment as the planner works on it: its relative form decoded, with symbols for its words.

#include <optional>

#include "tensor/op_table.hpp"
#include "tensor/planning/symbols.hpp"
#include "tensor/segments/relative_form.hpp"

namespace reprise::lazy {

/// Where the element with given coordinates is: `offset`, plus each coordinate times its stride.
struct Index {
  Sizes strides;
  Size offset = 0;
};

/// The strides of elements in row-major order. Here and everywhere, an axis of size 1 has the stride 0.
Index dense_index(std::span<const Size> sizes);

/// What a command is given of an array, and so what its failure marks and depends on.
struct Region {
  u32 slot = 0;
  /// If not, `first` is 0 and `count` the whole.
  bool is_part = false;
  Size first = 0;
  Size count = 0;
};

/// An operand, with the fields that its source has.
struct Use {
  Source source = Source::input;
  ScalarType type = ScalarType::f32;
  Sizes sizes = {};
  /// From the start of `region`.
  Index index = {};
  Region region = {};
  /// A scalar's position among the plan's, where extras follow symbols; or a kernel's among the segment's.
  u32 position = 0;

  [[nodiscard]] bool is_array() const { return source <= Source::input; }
};

struct Node {
  OpCode code = OpCode::copy;
  ScalarType type = ScalarType::f32;
  u8 detail = 0;
  Sizes sizes = {};
  std::vector<Use> operands = {};
  /// For a reduction: how many results it gives for each row, each of a share of the columns.
  i64 parts = 1;
  /// Which of the segment's ops it does, or helps to do.
  u32 op = 0;

  [[nodiscard]] OpKind kind() const { return row_of(code).kind; }
  /// The result or the target of an op that has one.
  [[nodiscard]] const Use& output() const { return operands.front(); }
  [[nodiscard]] std::span<const Use> inputs() const { return std::span(operands).subspan(1); }
  /// A reduction's axes that are kept, and those that are not.
  [[nodiscard]] std::span<const Size> rows() const { return std::span(sizes).first(sizes.size() - detail); }
  [[nodiscard]] std::span<const Size> columns() const { return std::span(sizes).last(detail); }
};

struct ArrayInfo {
  SlotRecord flags{};
  ScalarType type = ScalarType::f32;
  bool is_input = true;
  /// Of an array that the segment makes.
  Size count = 0;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<ArrayInfo> arrays;

  /// A new temporary, as the result of a node.
  Use add_array(ScalarType type, const Sizes& sizes);
  [[nodiscard]] u32 position_of(const Node& node) const { return static_cast<u32>(&node - nodes.data()); }
  [[nodiscard]] bool may_overlap(u32 slot, u32 other) const {
    return slot == other || (arrays[slot].flags.is_exposed && arrays[other].flags.is_exposed);
  }
  /// Whether a region is known to start at a multiple of 16 bytes.
  [[nodiscard]] bool starts_aligned(const Region& region) const {
    return !region.is_part && !arrays[region.slot].flags.is_borrowed;
  }
};

Graph decode(const RelativeForm& form, Symbols& symbols, SizeTape& tape);

}  // namespace reprise::lazy
