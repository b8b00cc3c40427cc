// Visits the nodes from the last to the first. Each joins the earliest task that reads its result if it can, and is
// also stored there if anything else reads it. Otherwise it starts a task of its own.

#include "tensor/planning/fuser.hpp"

#include <algorithm>
#include <map>

#include "tensor/planning/dots.hpp"
#include "tensor/planning/product_step.hpp"
#include "tensor/planning/site.hpp"
#include "tensor/planning/survey.hpp"

namespace reprise::lazy {
namespace {

// A value that is needed at more places for each point is stored, or a chain of stencils would grow without end.
constexpr std::size_t kMostInstances = 2;
// An op this cheap that reads no array is computed by each task that wants it.
constexpr u32 kFreeCost = 2;

class Fuser {
 public:
  Fuser(const Graph& graph, Fusing fusing)
      : graph_(graph),
        may_fuse_(fusing != Fusing::none),
        has_dots_(fusing == Fusing::all),
        survey_(graph, has_dots_),
        readers_(graph.arrays.size()) {}

  std::deque<Task> run() && {
    for (position_ = static_cast<u32>(graph_.nodes.size()); position_-- > 0;) visit(graph_.nodes[position_]);
    return std::move(tasks_);
  }

 private:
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
    return sites_.emplace_back(Site{graph_, readers_, task, task.body.emplace(sizes)});
  }

  void start_kernel(const Node& node) {
    Use result = node.output();
    if (node.parts > 1) {
      result.sizes.pop_back();
      result.index = dense_index(result.sizes);
    }
    Site& site = start_site(result.sizes);
    Store store{.term = site.cluster.add_leaf(result, result.index), .place = {result.region, result.index}};
    if (node.parts > 1) {
      store.kind = KernelSpec::StoreKind::part;
      for (Size& stride : store.place.index.strides) stride = stride * node.parts;
    }
    site.cluster.stores.push_back(store);
    // The cluster's axes are the node's own, so this cannot fail.
    site.absorb(node, {store.term}, false);
  }

  void start_dots(const Node& product) {
    const Use& result = product.output();
    Site& site = start_site(result.sizes);
    const u32 term = site.cluster.add_leaf(result, result.index);
    site.cluster.stores.push_back({.term = term, .place = {result.region, result.index}});
    make_dots(site, {&term, 1});
  }

  void start_writer(const Node& node) {
    Site& site = start_site(node.sizes);
    const Use& target = node.output();
    Store store{.term = site.add_leaf(node.operands[1], node.operands[1].index), .place = place_of(target, node)};
    if (node.kind() == OpKind::scatter) {
      store.kind = KernelSpec::StoreKind::scatter;
      store.indices = site.add_leaf(node.operands[2], node.operands[2].index);
      store.mode = static_cast<ScatterMode>(node.detail);
    }
    store.overwrites = node.kind() == OpKind::assignment && (node.detail & kMayLeaveGaps) == 0;
    site.cluster.stores.push_back(store);
  }

  void add_operands(Task& task, const Node& product) {
    task.library = &product;
    for (u32 side = 0; side < 2; ++side) {
      const Use& operand = product.operands[1 + side];
      if (may_fuse_ && wants_prologues(product)) {
        Cluster& prologue = task.prologues.at(side).emplace(operand.sizes);
        sites_.emplace_back(Site{graph_, readers_, task, prologue, true}).add_leaf(operand, operand.index);
      } else {
        readers_[operand.region.slot].push_back({task.position});
      }
    }
  }

  /// Whether the node now needs no task of its own.
  bool join_readers(const Node& node) {
    const u32 slot = node.output().region.slot;
    if (!may_fuse_ || node.parts > 1 || survey_.is_written(slot)) return false;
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
      if (is_stored && !readers.empty() && readers.front().position == site.task.position) return false;
      if (!join(site, node, terms, is_stored)) return false;
      if (!is_free || readers.empty()) return true;
    }
    return false;
  }

  bool join(Site& site, const Node& node, const std::vector<u32>& terms, bool is_stored) {
    Cluster& cluster = site.cluster;
    std::vector<u32> instances;
    for (const u32 term : terms) {
      const auto is_same = [&](u32 other) { return are_same(cluster.terms[term].place, cluster.terms[other].place); };
      if (const auto same = std::ranges::find_if(instances, is_same); same != instances.end()) {
        cluster.merge(term, *same);
        cluster.terms[term].order = order_of(graph_, node) + 1;
      } else if (instances.push_back(term); instances.size() > kMostInstances) {
        return false;
      }
    }
    if (!site.has_room(node, instances.size(), is_stored) || survey_.is_overtaken(node, site.task.position) ||
        belongs_with_its_input(site, node, is_stored)) {
      return false;
    }
    if (dots_) return join_dots(site, node, instances, is_stored);
    if (node.kind() == OpKind::product) {
      if (instances.size() != 1 || !site.become_epilogue(node, instances[0], is_stored)) return false;
      add_operands(site.task, node);
      return true;
    }
    if (node.kind() != OpKind::reduction) return site.absorb(node, instances, is_stored);
    const bool is_in_parts = cluster.has_columns() && cluster.first_reduction->parts > 1;
    if (instances.size() > 1 || site.has_product() || site.reads_its_target || is_in_parts) return false;
    const Cluster before = cluster;
    if (site.absorb(node, instances, is_stored)) return true;
    cluster = before;
    return false;
  }

  /// Work costs nothing as the epilogue of the kernel that it follows. So a residual sum goes with its product, and not
  /// with the next norm, where the product would have to be stored as well.
  [[nodiscard]] bool belongs_with_its_input(const Site& site, const Node& node, bool is_stored) const {
    if (site.is_prologue) return survey_.follows_kernel(node);
    return is_stored && site.cluster.has_columns() && survey_.can_take_dots(node);
  }

  [[nodiscard]] bool takes_dots(const Site& site, const Node& product) const {
    const auto is_target = [&](const Use& use) { return site.touches_target(use); };
    return site.task.library == nullptr && !survey_.is_overtaken(product, site.task.position) &&
           dots_->can_join(site.task) && std::ranges::none_of(product.inputs(), is_target);
  }

  /// Whether each reader can compute the dots that it needs, at no more cost in all than the whole product.
  [[nodiscard]] bool take_own_shares(const Node& product, std::span<const Reader> readers) const {
    std::map<const Site*, std::vector<u32>> terms;
    for (const Reader& reader : readers) terms[reader.site].push_back(reader.term);
    i64 dots = 0;
    for (const auto& [site, own] : terms) {
      if (site == nullptr || !takes_dots(*site, product)) return false;
      dots += count_dots(site->cluster, own);
    }
    return dots <= product.output().region.count.example();
  }

  bool join_dots(Site& site, const Node& product, std::span<const u32> instances, bool is_stored) {
    Cluster& cluster = site.cluster;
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
    dots_->join(site.task, instances, order_of(graph_, graph_.nodes[position_]));
    for (const Use* use : {dots_->vector, dots_->matrix}) readers_[use->region.slot].push_back({site.task.position});
  }

  const Graph& graph_;
  const bool may_fuse_;
  const bool has_dots_;
  const Survey survey_;
  u32 position_ = 0;
  // If the node there is a product that becomes dots.
  std::optional<VectorProduct> dots_;
  std::deque<Task> tasks_;
  std::deque<Site> sites_;
  Readers readers_;
};

}  // namespace

std::deque<Task> fuse(const Graph& graph, Fusing fusing) { return Fuser(graph, fusing).run(); }

}  // namespace reprise::lazy
