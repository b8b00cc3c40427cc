#include "tensor/planning/describe.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "ir/types.hpp"
#include "tensor/kernels/generate.hpp"
#include "tensor/planning/team_shape.hpp"

namespace reprise::lazy {
namespace {

constexpr u32 kWideBytes = 16;
constexpr u32 kMostLanes = 8;
// Half of what a `u32` holds, so that a loop's counter may pass its end.
constexpr i64 kMostNarrowIndex = i64{1} << 31U;

template <class Visit>
void for_each_place(const Cluster& cluster, const Visit& visit) {
  for (const Term& term : cluster.terms) {
    if (term.reads_memory()) visit(term.place);
  }
  for (const Store& store : cluster.stores) visit(store.place);
}

void merge_loads(Cluster& cluster) {
  std::vector<u32> loads;
  for (u32 term = 0; term < cluster.terms.size(); ++term) {
    if (cluster.terms[term].kind != TermKind::load) continue;
    const auto same = std::ranges::find_if(
        loads, [&](u32 other) { return are_same(cluster.terms[term].place, cluster.terms[other].place); });
    if (same == loads.end()) {
      loads.push_back(term);
    } else {
      cluster.merge(term, *same);
    }
  }
}

u32 lanes_for(const Graph& graph, const Cluster& cluster) {
  if (cluster.sizes.empty()) return 1;
  u32 lanes = 1;
  for_each_place(cluster, [&](const Place& place) {
    if (place.index.strides.back() != 1) return;
    lanes = std::max(lanes, std::min(kMostLanes, kWideBytes / ir::size_bytes(graph.arrays[place.region.slot].type)));
  });
  return cluster.sizes.back() % lanes == 0 ? lanes : 1;
}

ScalarType index_type_for(const Cluster& cluster) {
  bool is_narrow = product(cluster.sizes) < kMostNarrowIndex;
  for_each_place(cluster, [&](const Place& place) { is_narrow = is_narrow && place.region.count < kMostNarrowIndex; });
  for (const Term& term : cluster.terms) {
    if (term.kind == TermKind::position) is_narrow = is_narrow && term.place.region.count < kMostNarrowIndex;
  }
  return is_narrow ? ScalarType::u32 : ScalarType::u64;
}

/// If some access runs along another axis than the last, and both are long, makes that the one before the last.
bool arrange_tiles(Cluster& cluster) {
  constexpr i64 kShortestTiledAxis = 32;
  if (cluster.has_columns() || cluster.sizes.size() < 2) return false;
  std::vector<std::size_t> order(cluster.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  auto along = order.end();
  for_each_place(cluster, [&](const Place& place) {
    const Sizes& strides = place.index.strides;
    if (along != order.end() || strides.back().is_always(0) || strides.back() == 1) return;
    along = std::ranges::find_if(order, [&](std::size_t axis) { return strides[axis] == 1; });
  });
  if (along == order.end() || cluster.sizes[*along] < kShortestTiledAxis || cluster.sizes.back() < kShortestTiledAxis)
    return false;
  std::iter_swap(along, order.end() - 2);
  cluster.reorder(order);
  return true;
}

}  // namespace

Description::Description(const StepContext& context, Cluster cluster, std::optional<u32> lanes) {
  merge_loads(cluster);
  for (const Size& size : cluster.sizes) spec.sizes.push_back(add_number(size));
  spec.column_axes = static_cast<u32>(std::ranges::count(cluster.is_column, true));
  spec.lanes = lanes ? *lanes : lanes_for(context.graph, cluster);
  spec.index_type = index_type_for(cluster);
  add_terms(context, cluster);
  for (const Store& store : cluster.stores) {
    const bool is_scatter = store.kind == KernelSpec::StoreKind::scatter;
    spec.stores.push_back({store.kind, store.is_per_column, term(store.term), add_access(context, store.place, &store),
                           is_scatter ? term(store.indices) : 0, store.mode});
  }
}

void Description::add_terms(const StepContext& context, const Cluster& cluster) {
  std::vector<u32> order(cluster.terms.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](u32 each) { return cluster.terms[each].order; });
  renumbered_.resize(order.size());
  for (const u32 each : order) {
    const Term& from = cluster.terms[each];
    KernelSpec::Term to{from.kind, from.code, from.type, from.result_type};
    if (from.reads_memory()) to.access = add_access(context, from.place, nullptr);
    if (from.kind == TermKind::position) to.access.index = add_index(from.place.index);
    if (from.kind == TermKind::scalar) {
      to.access.parameter = add_parameter(Parameter::Kind::scalar, from.type, {.scalar = from.scalar});
    }
    for (std::size_t axis = 0; from.has_index() && axis < cluster.sizes.size(); ++axis) {
      to.is_per_column |= cluster.is_column[axis] && !from.place.index.strides[axis].is_always(0);
    }
    for (const u32 input : from.inputs) {
      to.inputs.push_back(term(input));
      to.is_per_column |= from.kind != TermKind::reduction && spec.terms[term(input)].is_per_column;
    }
    renumbered_[each] = static_cast<u32>(spec.terms.size());
    spec.terms.push_back(std::move(to));
  }
}

u32 Description::add_parameter(Parameter::Kind kind, ScalarType type, const Binding& binding) {
  spec.parameters.push_back({kind, ir::element_type(type)});
  bindings_.push_back(binding);
  return static_cast<u32>(bindings_.size() - 1);
}

KernelSpec::Number Description::add_number(const Size& size) {
  if (size.is_always(0) || size.is_always(1)) return size.is_always(0) ? KernelSpec::kZero : KernelSpec::kOne;
  return add_parameter(Parameter::Kind::scalar, ScalarType::i64, {.size = size});
}

u32 Description::add_buffer(const StepContext& context, const Region& region, const Store* store) {
  // One parameter for an array that is read and written lets the back end assume that the others do not overlap it.
  const auto is_same = [&](const Binding& known) {
    return known.region && !known.region->is_part && !region.is_part &&
           context.homes[known.region->slot] == context.homes[region.slot];
  };
  const auto parameter = static_cast<u32>(std::ranges::find_if(bindings_, is_same) - bindings_.begin());
  if (parameter == bindings_.size()) {
    add_parameter(Parameter::Kind::const_buffer, context.graph.arrays[region.slot].type, {.region = region});
  }
  if (store != nullptr) {
    spec.parameters[parameter].kind = Parameter::Kind::buffer;
    bindings_[parameter].overwrites = store->overwrites;
  }
  return parameter;
}

u32 Description::add_index(const Index& index) {
  const auto is_same = [&](const Index& known) {
    return known.offset.is_always(0) && index.offset.is_always(0) &&
           std::ranges::equal(known.strides, index.strides,
                              [](const Size& a, const Size& b) { return happen_to_equal(a, b); });
  };
  const auto position = static_cast<u32>(std::ranges::find_if(indices_, is_same) - indices_.begin());
  if (position < indices_.size()) return position;
  indices_.push_back(index);
  KernelSpec::Index described{.offset = add_number(index.offset)};
  for (const Size& stride : index.strides) described.strides.push_back(add_number(simplified(stride)));
  spec.indices.push_back(std::move(described));
  return position;
}

KernelSpec::Access Description::add_access(const StepContext& context, const Place& place, const Store* store) {
  KernelSpec::Access access{add_buffer(context, place.region, store), add_index(place.index), KernelSpec::Width::narrow,
                            add_number(place.axis_size), add_number(place.axis_stride)};
  const Sizes& strides = place.index.strides;
  if (spec.lanes > 1 && strides.back() == 1 &&
      std::all_of(strides.begin(), strides.end() - 1, [&](const Size& stride) { return stride % spec.lanes == 0; })) {
    // Where a slice starts is no part of its class.
    const bool is_aligned = context.graph.starts_aligned(place.region) && place.index.offset.is_always(0);
    access.width = is_aligned ? KernelSpec::Width::wide : KernelSpec::Width::checked;
  }
  return access;
}

void Description::append_arguments(const Issuer& issuer, std::vector<Argument>& arguments) const {
  for (const Binding& binding : bindings_) {
    if (!binding.region) {
      arguments.emplace_back(binding.scalar ? issuer.scalar(*binding.scalar) : AnyScalar(issuer.size(binding.size)));
    } else if (binding.overwrites) {
      arguments.emplace_back(overwrite(issuer.buffer(*binding.region)));
    } else {
      arguments.emplace_back(issuer.buffer(*binding.region));
    }
  }
}

Step kernel_step(const StepContext& context, Cluster cluster) {
  cluster.simplify_axes();
  const bool is_tiled = arrange_tiles(cluster);
  const DeviceInfo& info = context.device.info();
  const Node* reduction = cluster.first_reduction;
  const bool is_across = reduction != nullptr && runs_across_memory(*reduction);
  // A CPU makes its vectors of neighbouring invocations.
  Description description(context, cluster,
                          is_across || info.kind == DeviceKind::cpu ? std::optional(1U) : std::nullopt);
  KernelSpec& spec = description.spec;
  spec.is_tiled = is_tiled;
  const Size rows = cluster.count_on(cluster.is_column, false);
  std::array<Size, 3> counts{rows / spec.lanes, 1, 1};
  if (reduction != nullptr) {
    spec.team = team_for({rows, cluster.count_on(cluster.is_column), spec.lanes, is_across, reduction->parts > 1,
                          spec.terms.size(), info.max_group_size});
    spec.parts = description.add_number(reduction->parts);
    counts[0] = ceil_div(rows, spec.team.rows_in_group) * reduction->parts;
  } else if (const std::span sizes(cluster.sizes); is_tiled) {
    counts = {sizes.back() / spec.lanes, sizes[sizes.size() - 2], product(sizes.first(sizes.size() - 2))};
  } else if (info.kind != DeviceKind::cpu) {
    spec.team.turns = turns_for(spec, rows);
    counts[0] = ceil_div(counts[0], spec.team.turns);
  }
  const AnyKernel kernel = context.kernels.find(key_of(spec), [&] { return generate(spec); }, context.compiles);
  const auto unit = reduction != nullptr ? detail::GridUnit::groups : detail::GridUnit::threads;
  // The kernel has all that it needs of the spec.
  spec = {};
  return [kernel, counts, unit, bound = std::move(description)](const Issuer& issuer) {
    std::vector<Argument> arguments;
    bound.append_arguments(issuer, arguments);
    issuer.stream.launch(kernel, {unit, issuer.size(counts[0]), issuer.size(counts[1]), issuer.size(counts[2])},
                         arguments);
  };
}

}  // namespace reprise::lazy
