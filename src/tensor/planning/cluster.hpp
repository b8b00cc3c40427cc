#pragma once

// The ops that one kernel computes, as terms over its points.

#include <variant>

#include "tensor/kernels/kernel_spec.hpp"
#include "tensor/planning/graph.hpp"

namespace reprise::lazy {

/// Elements of an array, one for each point.
struct Place {
  Region region = {};
  /// From the start of `region`, with a stride for each of the cluster's axes.
  Index index = {};
  /// Of the axis that a gather or a scatter indexes.
  Size axis_size = 0;
  Size axis_stride = 0;
};

/// Whether two loads give the same value at each point.
bool are_same(const Place& first, const Place& second);

struct Term {
  TermKind kind = TermKind::load;
  OpCode code = OpCode::copy;
  ScalarType type = ScalarType::f32;
  ScalarType result_type = ScalarType::f32;
  /// Greater than that of each input.
  u32 order = 0;
  Place place = {};
  /// Among the plan's scalars.
  u32 scalar = 0;
  std::vector<u32> inputs = {};

  [[nodiscard]] bool reads_memory() const {
    return kind == TermKind::load || kind == TermKind::gather || kind == TermKind::dot;
  }
  [[nodiscard]] bool has_index() const { return reads_memory() || kind == TermKind::position; }
};

struct Store {
  KernelSpec::StoreKind kind = KernelSpec::StoreKind::plain;
  u32 term = 0;
  Place place = {};
  /// It stores every element of its region.
  bool overwrites = true;
  bool is_per_column = false;
  u32 indices = 0;
  ScatterMode mode = ScatterMode::replace;
};

/// A cluster grows from its last op backwards: a load of what an earlier op makes is replaced by that op's term.
class Cluster {
 public:
  explicit Cluster(const Sizes& axes) : sizes(axes), is_column(axes.size()) {}

  /// A load, a position or a scalar, which is at `index`.
  u32 add_leaf(const Use& use, Index index);

  /// An axis that must become two, of which the second has `inner` points.
  struct Split {
    std::size_t axis;
    Size inner;
  };
  /// An op with `op_sizes` is computed at the elements that `at` names, in row-major order. This gives where its
  /// `operand` then is, or how to split an axis so that strides can say it, or nothing if they never can.
  [[nodiscard]] std::variant<std::monostate, Index, Split> compose(const Index& at, std::span<const Size> op_sizes,
                                                                   const Index& operand) const;
  void split(const Split& split);
  void add_columns(std::span<const Size> columns);
  /// Axis `i` becomes what was `order[i]`. One that is left out has size 1.
  void reorder(std::span<const std::size_t> order);
  /// Drops the axes of size 1, puts the columns last, and joins neighbours that every index steps through as one.
  void simplify_axes();

  /// Makes `term` another name for `original`.
  void merge(u32 term, u32 original);

  [[nodiscard]] bool has_columns() const { return first_reduction != nullptr; }
  /// The axes with more than one point along which `index` stays where it is.
  [[nodiscard]] std::vector<bool> idle_axes(const Index& index) const;
  [[nodiscard]] Size count_on(const std::vector<bool>& axes, bool chosen = true) const;

  Sizes sizes;
  std::vector<bool> is_column;
  std::vector<Term> terms;
  std::vector<Store> stores;
  /// It decides how the kernel's teams are laid out.
  const Node* first_reduction = nullptr;

 private:
  template <class Visit>
  void for_each_index(const Visit& visit);
};

}  // namespace reprise::lazy
