#include "tensor/planning/cluster.hpp"

#include <algorithm>

namespace reprise::lazy {
namespace {

/// Neighbouring axes of an op that one of its operands steps through as one.
struct Run {
  Size size;
  /// Its stride among the op's own elements, and among the operand's.
  Size dense_stride;
  Size stride;
  /// The least and the greatest coordinate on it that the cluster's points reach.
  Size low = 0;
  Size high = 0;
};

/// The innermost is first.
std::vector<Run> runs_of(std::span<const Size> sizes, const Index& operand) {
  std::vector<Run> runs;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    if (sizes[axis].is_always(1)) continue;
    if (!runs.empty() && operand.strides[axis] == runs.back().stride * runs.back().size) {
      runs.back().size = runs.back().size * sizes[axis];
    } else {
      const Size dense_stride = runs.empty() ? 1 : runs.back().dense_stride * runs.back().size;
      runs.push_back({sizes[axis], dense_stride, operand.strides[axis]});
    }
  }
  return runs;
}

}  // namespace

template <class Visit>
void Cluster::for_each_index(const Visit& visit) {
  for (Term& term : terms) {
    if (term.has_index()) visit(term.place.index);
  }
  for (Store& store : stores) visit(store.place.index);
}

u32 Cluster::add_leaf(const Use& use, Index index) {
  const TermKind kind = use.is_array()                   ? TermKind::load
                        : use.source == Source::position ? TermKind::position
                                                         : TermKind::scalar;
  terms.push_back({.kind = kind,
                   .type = use.type,
                   .result_type = use.type,
                   .place = {use.region, std::move(index)},
                   .scalar = use.position});
  return static_cast<u32>(terms.size() - 1);
}

std::variant<std::monostate, Index, Cluster::Split> Cluster::compose(const Index& at, std::span<const Size> op_sizes,
                                                                     const Index& operand) const {
  std::vector<Run> runs = runs_of(op_sizes, operand);
  Index composed{Sizes(sizes.size()), operand.offset};
  if (runs.empty()) return composed;
  for (Run& run : runs) {
    const Size outer = at.offset / run.dense_stride;
    run.low = run.high = &run == &runs.back() ? outer : outer % run.size;
    composed.offset = composed.offset + run.low * run.stride;
  }
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const Size& stride = at.strides[axis];
    if (stride.is_always(0) || runs.size() == 1) {
      composed.strides[axis] = stride * runs.front().stride;
      continue;
    }
    const bool runs_backwards = stride < 0;
    const Size distance = runs_backwards ? 0 - stride : stride;
    Run& run = *std::find_if(runs.rbegin(), runs.rend(), [&](const Run& it) { return !(distance < it.dense_stride); });
    if (distance % run.dense_stride != 0) return {};
    const Size step = simplified(distance / run.dense_stride);
    const Size span = (sizes[axis] - 1) * step;
    if (&run != &runs.back() && !(span < run.size)) {
      if (run.size % step != 0 || sizes[axis] % (run.size / step) != 0) return {};
      return Split{axis, run.size / step};
    }
    if (runs_backwards) {
      run.low = run.low - span;
    } else {
      run.high = run.high + span;
    }
    composed.strides[axis] = (runs_backwards ? 0 - step : step) * run.stride;
  }
  // A coordinate that left its run would carry into the next.
  const auto stays_inside = [](const Run& run) { return !(run.low < 0) && run.high < run.size; };
  if (!std::all_of(runs.begin(), runs.end() - 1, stays_inside)) return {};
  return composed;
}

void Cluster::split(const Split& split) {
  const auto at = static_cast<std::ptrdiff_t>(split.axis);
  sizes.insert(sizes.begin() + at, sizes[split.axis] / split.inner);
  sizes[split.axis + 1] = split.inner;
  is_column.insert(is_column.begin() + at, static_cast<bool>(is_column[split.axis]));
  for_each_index(
      [&](Index& index) { index.strides.insert(index.strides.begin() + at, index.strides[split.axis] * split.inner); });
}

void Cluster::add_columns(std::span<const Size> columns) {
  for (const Size& size : columns) {
    sizes.push_back(size);
    is_column.push_back(!size.is_always(1));
  }
  for_each_index([&](Index& index) { index.strides.resize(sizes.size()); });
}

void Cluster::reorder(std::span<const std::size_t> order) {
  const auto pick = [&](auto& list) {
    std::remove_reference_t<decltype(list)> picked;
    picked.reserve(order.size());
    for (const std::size_t axis : order) picked.push_back(list[axis]);
    list = std::move(picked);
  };
  pick(sizes);
  pick(is_column);
  for_each_index([&](Index& index) { pick(index.strides); });
}

void Cluster::simplify_axes() {
  std::vector<std::size_t> order;
  for (const bool columns : {false, true}) {
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if (is_column[axis] != columns || sizes[axis].is_always(1)) continue;
      bool joins = !order.empty() && is_column[order.back()] == columns;
      for_each_index([&](const Index& index) {
        joins = joins && index.strides[order.back()] == index.strides[axis] * sizes[axis];
      });
      if (joins) {
        sizes[axis] = sizes[axis] * sizes[order.back()];
        order.pop_back();
      }
      order.push_back(axis);
    }
  }
  reorder(order);
}

bool are_same(const Place& first, const Place& second) {
  // Merging two slices that meet by chance would make a kernel for these bounds alone.
  return first.region.slot == second.region.slot && first.region.first.is(second.region.first) &&
         first.index.offset.is(second.index.offset) &&
         std::ranges::equal(first.index.strides, second.index.strides,
                            [](const Size& a, const Size& b) { return happen_to_equal(a, b); });
}

void Cluster::merge(u32 term, u32 original) {
  const ScalarType type = terms[term].result_type;
  terms[term] = {.kind = TermKind::map, .type = type, .result_type = type, .order = 1, .inputs = {original}};
}

std::vector<bool> Cluster::idle_axes(const Index& index) const {
  std::vector<bool> idle(sizes.size());
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    idle[axis] = !sizes[axis].is_always(1) && index.strides[axis].is_always(0);
  }
  return idle;
}

Size Cluster::count_on(const std::vector<bool>& axes, bool chosen) const {
  Size count = 1;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (axes[axis] == chosen) count = count * sizes[axis];
  }
  return count;
}

}  // namespace reprise::lazy
