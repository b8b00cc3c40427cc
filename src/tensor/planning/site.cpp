#include "tensor/planning/site.hpp"

#include <algorithm>
#include <numeric>

namespace reprise::lazy {
namespace {

// These bound a kernel's parameters, its time to compile, and the depth of its size expressions.
constexpr u32 kMostOps = 128;
constexpr u32 kOpsForAView = 4;
constexpr u32 kMostIndices = 48;
constexpr std::size_t kMostStores = 12;
constexpr std::size_t kMostAxes = 10;
// About the instructions that a GPU has to spare while it moves one element.
constexpr u32 kMostRepeatedCost = 64;
// A product has few to spare, and repeats its prologue for each row or column.
constexpr u32 kMostPrologueCost = 8;
constexpr u32 kGatherCost = 8;

bool none_of(const std::vector<bool>& flags) { return std::ranges::find(flags, true) == flags.end(); }

/// Whether each point reads just the element that it writes. In a row kernel, spare invocations would read it too.
bool reads_in_step(const Site& site, const Place& place) {
  if (site.is_prologue || site.cluster.has_columns()) return false;
  if (site.cluster.stores.front().kind == KernelSpec::StoreKind::scatter) return false;
  if ((site.graph.nodes[site.task.position].detail & kMayShareElements) != 0) return false;
  const Place& target = site.cluster.stores.front().place;
  const auto equal = [](const Size& a, const Size& b) { return happen_to_equal(a, b); };
  return place.region.slot == target.region.slot &&
         equal(place.region.first + place.index.offset, target.region.first + target.index.offset) &&
         std::ranges::equal(place.index.strides, target.index.strides, equal);
}

/// Among the elements of the whole array.
Index index_in_array(const Term& load) {
  return {load.place.index.strides, load.place.region.first + load.place.index.offset};
}

/// Makes the columns of the cluster those of the reduction, which is needed once for each row.
bool take_columns(Cluster& cluster, const Node& reduction, const Term& instance) {
  const std::vector<bool> idle = cluster.idle_axes(instance.place.index);
  if (cluster.has_columns()) return idle == cluster.is_column && cluster.count_on(idle) == product(reduction.columns());
  cluster.first_reduction = &reduction;
  if (none_of(idle)) {
    cluster.add_columns(reduction.columns());
    return true;
  }
  cluster.is_column = idle;
  for (Store& store : cluster.stores) store.is_per_column = true;
  return cluster.count_on(idle) == product(reduction.columns());
}

/// Which of the node's own points each of the cluster's is.
Index points_of(const Cluster& cluster, const Node& node, const Term& instance) {
  Index at = index_in_array(instance);
  if (node.kind() != OpKind::reduction) return at;
  const Size columns = product(node.columns());
  at.offset = at.offset * columns;
  Size stride = 1;
  for (std::size_t axis = cluster.sizes.size(); axis-- > 0;) {
    at.strides[axis] = cluster.is_column[axis] ? stride : at.strides[axis] * columns;
    if (cluster.is_column[axis]) stride = stride * cluster.sizes[axis];
  }
  return at;
}

/// Where each input is, for one instance after another. It splits the cluster's axes as needed.
std::optional<std::vector<Place>> locate_inputs(Site& site, const Node& node, std::span<const u32> instances) {
  Cluster& cluster = site.cluster;
  const std::span<const Use> inputs = node.inputs();
  std::vector<Place> places;
  while (places.size() < instances.size() * inputs.size()) {
    const Use& use = inputs[places.size() % inputs.size()];
    if (use.source > Source::position) {
      places.emplace_back();
      continue;
    }
    Place place = place_of(use, node);
    const Term& instance = cluster.terms[instances[places.size() / inputs.size()]];
    auto composed = cluster.compose(points_of(cluster, node, instance), node.sizes, place.index);
    if (auto* index = std::get_if<Index>(&composed)) {
      place.index = std::move(*index);
      places.push_back(std::move(place));
      continue;
    }
    const auto* split = std::get_if<Cluster::Split>(&composed);
    if (split == nullptr || site.is_prologue || cluster.sizes.size() >= kMostAxes) return std::nullopt;
    cluster.split(*split);
    places.clear();
  }
  return places;
}

u32 cost_of_repeats(const Site& site, const Node& node, std::span<const u32> instances) {
  const Cluster& cluster = site.cluster;
  u32 repeats = 0;
  for (const u32 term : instances) {
    const std::vector<bool> idle = cluster.idle_axes(cluster.terms[term].place.index);
    if (site.is_prologue || term != instances.front() || !(none_of(idle) || idle == cluster.is_column)) ++repeats;
  }
  return repeats * (node.kind() == OpKind::gather ? kGatherCost : row_of(node.code).cost);
}

}  // namespace

Place place_of(const Use& use, const Node& node) {
  Place place{use.region, use.index};
  if (use.sizes.size() == node.sizes.size()) return place;
  place.axis_size = use.sizes.back();
  place.axis_stride = use.index.strides.back();
  place.index.strides.pop_back();
  return place;
}

std::optional<Store> store_for(const Cluster& cluster, const Node& node, std::span<const u32> instances) {
  for (const u32 term : instances) {
    const Index index = index_in_array(cluster.terms[term]);
    const std::vector<bool> idle = cluster.idle_axes(index);
    const bool is_per_row = cluster.has_columns() && cluster.first_reduction->parts == 1 && idle == cluster.is_column;
    if ((none_of(idle) || is_per_row) && cluster.count_on(idle, false) == node.output().region.count) {
      return Store{
          .term = term, .place = {node.output().region, index}, .is_per_column = cluster.has_columns() && !is_per_row};
    }
  }
  return std::nullopt;
}

u32 Site::add_leaf(const Use& use, Index index) {
  const u32 term = cluster.add_leaf(use, std::move(index));
  if (use.is_array()) readers[use.region.slot].push_back({task.position, this, term});
  return term;
}

bool Site::touches_target(const Use& use) const {
  const Use& output = graph.nodes[task.position].output();
  return output.source == Source::target && use.is_array() && graph.may_overlap(use.region.slot, output.region.slot);
}

bool Site::has_room(const Node& node, std::size_t instances, bool is_stored) const {
  if (ops + instances > kMostOps || std::ranges::count_if(cluster.terms, &Term::has_index) > kMostIndices ||
      (is_stored && cluster.stores.size() == kMostStores)) {
    return false;
  }
  if (!is_prologue) return true;
  // A product needs one load to start from.
  const auto loads = static_cast<std::size_t>(std::ranges::count(cluster.terms, TermKind::load, &Term::kind));
  return !is_stored && (loads > instances || std::ranges::any_of(node.inputs(), &Use::is_array));
}

bool Site::absorb(const Node& node, const std::vector<u32>& instances, bool is_stored) {
  const OpKind kind = node.kind();
  if (kind == OpKind::reduction && !take_columns(cluster, node, cluster.terms[instances[0]])) return false;
  const u32 cost = cost_of_repeats(*this, node, instances);
  if (repeated_cost + cost > (is_prologue ? kMostPrologueCost : kMostRepeatedCost)) return false;
  std::optional<std::vector<Place>> places = locate_inputs(*this, node, instances);
  if (!places) return false;
  const std::span<const Use> inputs = node.inputs();
  bool reads_target = false;
  for (std::size_t each = 0; each < places->size(); ++each) {
    const std::size_t input = each % inputs.size();
    if (!touches_target(inputs[input])) continue;
    if ((kind == OpKind::gather && input == 0) || !reads_in_step(*this, (*places)[each])) return false;
    reads_target = true;
  }
  if (is_stored) {
    const std::optional<Store> store = store_for(cluster, node, instances);
    if (!store) return false;
    cluster.stores.push_back(*store);
  }

  reads_its_target |= reads_target;
  repeated_cost += cost;
  const bool has_part = std::ranges::any_of(inputs, [](const Use& use) { return use.region.is_part; });
  ops += static_cast<u32>(instances.size()) * (has_part ? kOpsForAView : 1);
  auto place = places->begin();
  for (const u32 instance : instances) {
    Term term{kind == OpKind::map      ? TermKind::map
              : kind == OpKind::gather ? TermKind::gather
                                       : TermKind::reduction,
              node.code, node.type, node.output().type, order_of(graph, node)};
    for (const Use& use : inputs) {
      if (kind == OpKind::gather && &use == inputs.data()) {
        term.place = std::move(*place++);
        readers[use.region.slot].push_back({task.position});
      } else {
        term.inputs.push_back(add_leaf(use, std::move(place++->index)));
      }
    }
    cluster.terms[instance] = std::move(term);
  }
  return true;
}

bool Site::become_epilogue(const Node& product, u32 instance, bool is_stored) {
  const auto is_target = [&](const Use& use) { return touches_target(use); };
  if (has_product() || cluster.has_columns() || std::ranges::any_of(product.inputs(), is_target)) {
    return false;
  }
  const Place& place = cluster.terms[instance].place;
  if (place.region.is_part || !place.index.offset.is_always(0)) return false;
  const std::optional<Store> store = store_for(cluster, product, {&instance, 1});
  const auto runs_backwards = [](const Size& stride) { return stride < 0; };
  if (!store || std::ranges::any_of(place.index.strides, runs_backwards)) return false;
  if (is_stored) cluster.stores.push_back(*store);

  // In the order of the product's own axes, a point's number is its element's.
  std::vector<std::size_t> axes(cluster.sizes.size());
  std::iota(axes.begin(), axes.end(), 0);
  const Sizes strides = place.index.strides;
  std::ranges::stable_sort(axes, [&](std::size_t a, std::size_t b) { return strides[b] < strides[a]; });
  cluster.reorder(axes);
  cluster.terms[instance] = {TermKind::given, OpCode::matmul, product.output().type, product.output().type,
                             order_of(graph, product)};
  return true;
}

}  // namespace reprise::lazy
