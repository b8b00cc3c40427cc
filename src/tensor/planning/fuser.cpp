// Visits the nodes from the last to the first. Each joins the earliest task that reads its result if it can, and is
// also stored there if anything else reads it. Otherwise it starts a task of its own.

#include "tensor/planning/fuser.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "tensor/planning/dots.hpp"
#include "tensor/planning/product_step.hpp"

namespace reprise::lazy {
namespace {

// These bound a kernel's parameters, its time to compile, and the depth of its size expressions.
constexpr u32 kMostOps = 128;
constexpr u32 kOpsForAView = 4;
constexpr u32 kMostIndices = 48;
constexpr std::size_t kMostStores = 12;
constexpr std::size_t kMostAxes = 10;
// A value that is needed at more places for each point is stored, or a chain of stencils would grow without end.
constexpr std::size_t kMostInstances = 2;
// About the instructions that a GPU has to spare while it moves one element.
constexpr u32 kMostRepeatedCost = 64;
// A product has few to spare, and repeats its prologue for each row or column.
constexpr u32 kMostPrologueCost = 8;
constexpr u32 kGatherCost = 8;
// An op this cheap that reads no array is computed by each task that wants it.
constexpr u32 kFreeCost = 2;

bool none_of(const std::vector<bool>& flags) { return std::ranges::find(flags, true) == flags.end(); }

/// A cluster while it can still grow.
struct Site {
  Task* task;
  Cluster* cluster;
  bool is_prologue = false;
  bool reads_its_target = false;
  u32 ops = 0;
  u32 repeated_cost = 0;

  [[nodiscard]] bool has_product() const { return task->library != nullptr || task->vector; }
};

struct Reader {
  u32 position;
  /// Null for one that needs the array in memory.
  Site* site = nullptr;
  u32 term = 0;
};

class Fuser {
 public:
  Fuser(const Graph& graph, Fusing fusing)
      : graph_(graph),
        may_fuse_(fusing != Fusing::none),
        has_dots_(fusing == Fusing::all),
        readers_(graph.arrays.size()),
        writes_(graph.arrays.size()),
        follows_kernel_(graph.arrays.size()) {
    for (u32 position = 0; position < graph.nodes.size(); ++position) survey(graph.nodes[position], position);
  }

  std::deque<Task> run() && {
    for (position_ = static_cast<u32>(graph_.nodes.size()); position_-- > 0;) visit(graph_.nodes[position_]);
    return std::move(tasks_);
  }

 private:
  void survey(const Node& node, u32 position) {
    for (const Use& use : node.operands) {
      if (use.source != Source::target) continue;
      (graph_.arrays[use.region.slot].flags.is_exposed ? exposed_writes_ : writes_[use.region.slot])
          .push_back(position);
    }
    if (node.output().source != Source::result) return;
    const u32 slot = node.output().region.slot;
    const auto follows = [&](const Use& use) { return use.is_array() && follows_kernel_[use.region.slot]; };
    follows_kernel_[slot] = node.kind() == OpKind::reduction || node.kind() == OpKind::product ||
                            (node.kind() == OpKind::map && std::ranges::any_of(node.inputs(), follows));
  }

  void visit(const Node& node) {
    dots_ = has_dots_ ? VectorProduct::of(graph_, node) : std::nullopt;
    if (dots_) return join_readers(node) ? void() : start_dots(node);
    switch (node.kind()) {
      case OpKind::allocation: return;
      case OpKind::assignment:
      case OpKind::scatter: return start_writer(node);
      case OpKind::map:
      case OpKind::gather:
      case OpKind::reduction: return join_readers(node) ? void() : start_kernel(node);
      case OpKind::product: return join_readers(node) ? void() : add_operands(start_task(), node);
      default: start_task().library = &node;
    }
    for (const Use& use : node.operands) {
      if (use.source == Source::input) readers_[use.region.slot].push_back({position_});
    }
  }

  Task& start_task() { return tasks_.emplace_front(Task{position_}); }

  Site& start_site(const Sizes& sizes) {
    Task& task = start_task();
    return sites_.emplace_back(Site{&task, &task.body.emplace(sizes)});
  }

  u32 add_leaf(Site& site, const Use& use, Index index) {
    const u32 term = site.cluster->add_leaf(use, std::move(index));
    if (use.is_array()) readers_[use.region.slot].push_back({site.task->position, &site, term});
    return term;
  }

  void start_kernel(const Node& node) {
    Use result = node.output();
    if (node.parts > 1) {
      result.sizes.pop_back();
      result.index = dense_index(result.sizes);
    }
    Site& site = start_site(result.sizes);
    Store store{.term = site.cluster->add_leaf(result, result.index), .place = {result.region, result.index}};
    if (node.parts > 1) {
      store.kind = KernelSpec::StoreKind::part;
      for (Size& stride : store.place.index.strides) stride = stride * node.parts;
    }
    site.cluster->stores.push_back(store);
    // The cluster's axes are the node's own, so this cannot fail.
    absorb(site, node, {store.term}, false);
  }

  void start_dots(const Node& product) {
    const Use& result = product.output();
    Site& site = start_site(result.sizes);
    const u32 term = site.cluster->add_leaf(result, result.index);
    site.cluster->stores.push_back({.term = term, .place = {result.region, result.index}});
    make_dots(site, {&term, 1});
  }

  void start_writer(const Node& node) {
    Site& site = start_site(node.sizes);
    const Use& target = node.output();
    Store store{.term = add_leaf(site, node.operands[1], node.operands[1].index), .place = place_of(target, node)};
    if (node.kind() == OpKind::scatter) {
      store.kind = KernelSpec::StoreKind::scatter;
      store.indices = add_leaf(site, node.operands[2], node.operands[2].index);
      store.mode = static_cast<ScatterMode>(node.detail);
    }
    store.overwrites = node.kind() == OpKind::assignment && target.region.count == product(node.sizes);
    site.cluster->stores.push_back(store);
  }

  /// Over the node's own axes.
  static Place place_of(const Use& use, const Node& node) {
    Place place{use.region, use.index};
    if (use.sizes.size() == node.sizes.size()) return place;
    place.axis_size = use.sizes.back();
    place.axis_stride = use.index.strides.back();
    place.index.strides.pop_back();
    return place;
  }

  void add_operands(Task& task, const Node& product) {
    task.library = &product;
    for (u32 side = 0; side < 2; ++side) {
      const Use& operand = product.operands[1 + side];
      if (may_fuse_ && wants_prologues(product)) {
        Cluster& prologue = task.prologues.at(side).emplace(operand.sizes);
        add_leaf(sites_.emplace_back(Site{&task, &prologue, true}), operand, operand.index);
      } else {
        readers_[operand.region.slot].push_back({task.position});
      }
    }
  }

  /// Whether the node now needs no task of its own.
  bool join_readers(const Node& node) {
    const u32 slot = node.output().region.slot;
    if (!may_fuse_ || node.parts > 1 || !writes_[slot].empty()) return false;
    std::vector<Reader> readers = std::move(readers_[slot]);
    std::ranges::stable_sort(readers, {}, &Reader::position);
    const bool is_visible = graph_.arrays[slot].flags.is_visible;
    const bool is_free = dots_ ? !is_visible && take_own_shares(node, readers)
                               : node.kind() == OpKind::map && row_of(node.code).cost <= kFreeCost &&
                                     std::ranges::none_of(node.inputs(), &Use::is_array);
    if (is_free && is_visible) return false;
    while (!readers.empty() && readers.front().site != nullptr) {
      Site& site = *readers.front().site;
      std::vector<u32> terms;
      std::erase_if(readers, [&](const Reader& reader) {
        if (reader.site == &site) terms.push_back(reader.term);
        return reader.site == &site;
      });
      const bool is_stored = !is_free && (is_visible || !readers.empty());
      if (is_stored && !readers.empty() && readers.front().position == site.task->position) return false;
      if (!join(site, node, terms, is_stored)) return false;
      if (!is_free || readers.empty()) return true;
    }
    return false;
  }

  bool join(Site& site, const Node& node, const std::vector<u32>& terms, bool is_stored) {
    Cluster& cluster = *site.cluster;
    std::vector<u32> instances;
    for (const u32 term : terms) {
      const auto is_same = [&](u32 other) { return are_same(cluster.terms[term].place, cluster.terms[other].place); };
      if (const auto same = std::ranges::find_if(instances, is_same); same != instances.end()) {
        cluster.merge(term, *same);
        cluster.terms[term].order = order() + 1;
      } else if (instances.push_back(term); instances.size() > kMostInstances) {
        return false;
      }
    }
    if (!has_room(site, node, instances.size(), is_stored) || is_overtaken(site, node)) return false;
    if (dots_) return join_dots(site, node, instances, is_stored);
    if (node.kind() == OpKind::product)
      return instances.size() == 1 && join_product(site, node, instances[0], is_stored);
    if (node.kind() != OpKind::reduction) return absorb(site, node, instances, is_stored);
    const bool is_in_parts = cluster.has_columns() && cluster.first_reduction->parts > 1;
    if (instances.size() > 1 || site.has_product() || site.reads_its_target || is_in_parts) return false;
    const Cluster before = cluster;
    if (absorb(site, node, instances, is_stored)) return true;
    cluster = before;
    return false;
  }

  [[nodiscard]] u32 order() const { return 2 * (position_ + 1); }

  [[nodiscard]] bool has_room(const Site& site, const Node& node, std::size_t instances, bool is_stored) const {
    const Cluster& cluster = *site.cluster;
    if (site.ops + instances > kMostOps || std::ranges::count_if(cluster.terms, &Term::has_index) > kMostIndices ||
        (is_stored && cluster.stores.size() == kMostStores)) {
      return false;
    }
    if (!site.is_prologue) return true;
    // What follows another kernel costs nothing as its epilogue. And a product needs one load to start from.
    const auto loads = static_cast<std::size_t>(std::ranges::count(cluster.terms, TermKind::load, &Term::kind));
    return !is_stored && !follows_kernel_[node.output().region.slot] &&
           (loads > instances || std::ranges::any_of(node.inputs(), &Use::is_array));
  }

  /// Whether something that the node reads is written between its place and the task's.
  [[nodiscard]] bool is_overtaken(const Site& site, const Node& node) const {
    return std::ranges::any_of(node.inputs(), [&](const Use& use) {
      if (!use.is_array()) return false;
      const auto& writes = graph_.arrays[use.region.slot].flags.is_exposed ? exposed_writes_ : writes_[use.region.slot];
      const auto next = std::ranges::upper_bound(writes, position_);
      return next != writes.end() && *next < site.task->position;
    });
  }

  [[nodiscard]] bool touches_target(const Site& site, const Use& use) const {
    const Use& output = graph_.nodes[site.task->position].output();
    return output.source == Source::target && use.is_array() && graph_.may_overlap(use.region.slot, output.region.slot);
  }

  /// Whether each point reads just the element that it writes. In a row kernel, spare invocations would read it too.
  static bool reads_in_step(const Site& site, const Place& place) {
    if (site.is_prologue || site.cluster->has_columns()) return false;
    if (site.cluster->stores.front().kind == KernelSpec::StoreKind::scatter) return false;
    const Place& target = site.cluster->stores.front().place;
    const auto equal = [](const Size& a, const Size& b) { return happen_to_equal(a, b); };
    return place.region.slot == target.region.slot &&
           equal(place.region.first + place.index.offset, target.region.first + target.index.offset) &&
           std::ranges::equal(place.index.strides, target.index.strides, equal);
  }

  /// Among the elements of the whole array.
  static Index index_in_array(const Term& load) {
    return {load.place.index.strides, load.place.region.first + load.place.index.offset};
  }

  /// A store for the node's result, if one of its instances is computed exactly once for each element.
  static std::optional<Store> store_for(const Cluster& cluster, const Node& node, std::span<const u32> instances) {
    for (const u32 term : instances) {
      const Index index = index_in_array(cluster.terms[term]);
      const std::vector<bool> idle = cluster.idle_axes(index);
      const bool is_per_row = cluster.has_columns() && cluster.first_reduction->parts == 1 && idle == cluster.is_column;
      if ((none_of(idle) || is_per_row) && cluster.count_on(idle, false) == node.output().region.count) {
        return Store{.term = term,
                     .place = {node.output().region, index},
                     .is_per_column = cluster.has_columns() && !is_per_row};
      }
    }
    return std::nullopt;
  }

  /// Makes the columns of the cluster those of the reduction, which is needed once for each row.
  static bool take_columns(Cluster& cluster, const Node& reduction, const Term& instance) {
    const std::vector<bool> idle = cluster.idle_axes(instance.place.index);
    if (cluster.has_columns())
      return idle == cluster.is_column && cluster.count_on(idle) == product(reduction.columns());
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
  static Index points_of(const Cluster& cluster, const Node& node, const Term& instance) {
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
  static std::optional<std::vector<Place>> locate_inputs(Site& site, const Node& node, std::span<const u32> instances) {
    Cluster& cluster = *site.cluster;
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

  static u32 repeated_cost(const Site& site, const Node& node, std::span<const u32> instances) {
    const Cluster& cluster = *site.cluster;
    u32 repeats = 0;
    for (const u32 term : instances) {
      const std::vector<bool> idle = cluster.idle_axes(cluster.terms[term].place.index);
      if (site.is_prologue || term != instances.front() || !(none_of(idle) || idle == cluster.is_column)) ++repeats;
    }
    return repeats * (node.kind() == OpKind::gather ? kGatherCost : row_of(node.code).cost);
  }

  /// Replaces the loads that are `instances` by the node's terms.
  bool absorb(Site& site, const Node& node, const std::vector<u32>& instances, bool is_stored) {
    Cluster& cluster = *site.cluster;
    const OpKind kind = node.kind();
    if (kind == OpKind::reduction && !take_columns(cluster, node, cluster.terms[instances[0]])) return false;
    const u32 cost = repeated_cost(site, node, instances);
    if (site.repeated_cost + cost > (site.is_prologue ? kMostPrologueCost : kMostRepeatedCost)) return false;
    std::optional<std::vector<Place>> places = locate_inputs(site, node, instances);
    if (!places) return false;
    const std::span<const Use> inputs = node.inputs();
    bool reads_its_target = false;
    for (std::size_t each = 0; each < places->size(); ++each) {
      const std::size_t input = each % inputs.size();
      if (!touches_target(site, inputs[input])) continue;
      if ((kind == OpKind::gather && input == 0) || !reads_in_step(site, (*places)[each])) return false;
      reads_its_target = true;
    }
    if (is_stored) {
      const std::optional<Store> store = store_for(cluster, node, instances);
      if (!store) return false;
      cluster.stores.push_back(*store);
    }

    site.reads_its_target |= reads_its_target;
    site.repeated_cost += cost;
    const bool has_part = std::ranges::any_of(inputs, [](const Use& use) { return use.region.is_part; });
    site.ops += static_cast<u32>(instances.size()) * (has_part ? kOpsForAView : 1);
    auto place = places->begin();
    for (const u32 instance : instances) {
      Term term{kind == OpKind::map      ? TermKind::map
                : kind == OpKind::gather ? TermKind::gather
                                         : TermKind::reduction,
                node.code, node.type, node.output().type, order()};
      for (const Use& use : inputs) {
        if (kind == OpKind::gather && &use == inputs.data()) {
          term.place = std::move(*place++);
          readers_[use.region.slot].push_back({site.task->position});
        } else {
          term.inputs.push_back(add_leaf(site, use, std::move(place++->index)));
        }
      }
      cluster.terms[instance] = std::move(term);
    }
    return true;
  }

  /// Makes the cluster the product's epilogue, if it has just one point for each of the product's elements.
  bool join_product(Site& site, const Node& product, u32 instance, bool is_stored) {
    Cluster& cluster = *site.cluster;
    const auto is_target = [&](const Use& use) { return touches_target(site, use); };
    if (site.has_product() || cluster.has_columns() || std::ranges::any_of(product.inputs(), is_target)) {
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
    cluster.terms[instance] = {TermKind::given, OpCode::matmul, product.output().type, product.output().type, order()};
    add_operands(*site.task, product);
    return true;
  }

  [[nodiscard]] bool takes_dots(const Site& site, const Node& product) const {
    const auto is_target = [&](const Use& use) { return touches_target(site, use); };
    return site.task->library == nullptr && !is_overtaken(site, product) && dots_->can_join(*site.task) &&
           std::ranges::none_of(product.inputs(), is_target);
  }

  /// Whether each reader can compute the dots that it needs, at no more cost in all than the whole product.
  [[nodiscard]] bool take_own_shares(const Node& product, std::span<const Reader> readers) const {
    std::map<const Site*, std::vector<u32>> terms;
    for (const Reader& reader : readers) terms[reader.site].push_back(reader.term);
    i64 dots = 0;
    for (const auto& [site, own] : terms) {
      if (site == nullptr || !takes_dots(*site, product)) return false;
      dots += count_dots(*site->cluster, own);
    }
    return dots <= product.output().region.count.example();
  }

  bool join_dots(Site& site, const Node& product, std::span<const u32> instances, bool is_stored) {
    Cluster& cluster = *site.cluster;
    if (!takes_dots(site, product) || count_dots(cluster, instances) > product.output().region.count.example())
      return false;
    if (is_stored) {
      const std::optional<Store> store = store_for(cluster, product, instances);
      if (!store) return false;
      cluster.stores.push_back(*store);
    }
    make_dots(site, instances);
    return true;
  }

  void make_dots(Site& site, std::span<const u32> instances) {
    dots_->join(*site.task, instances, order());
    for (const Use* use : {dots_->vector, dots_->matrix}) readers_[use->region.slot].push_back({site.task->position});
  }

  const Graph& graph_;
  const bool may_fuse_;
  const bool has_dots_;
  u32 position_ = 0;
  // If the node there is a product that becomes dots.
  std::optional<VectorProduct> dots_;
  std::deque<Task> tasks_;
  std::deque<Site> sites_;

  // For each array.
  std::vector<std::vector<Reader>> readers_;
  // The nodes that write it in place. Exposed arrays may overlap, so they share one list.
  std::vector<std::vector<u32>> writes_;
  std::vector<u32> exposed_writes_;
  // Whether it is a reduction or a product, or elementwise work on one.
  std::vector<bool> follows_kernel_;
};

}  // namespace

std::deque<Task> fuse(const Graph& graph, Fusing fusing) { return Fuser(graph, fusing).run(); }

}  // namespace reprise::lazy
