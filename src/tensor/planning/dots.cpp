#include "tensor/planning/dots.hpp"

#include <algorithm>

#include "ir/types.hpp"

namespace reprise::lazy {
namespace {

// An invocation holds its share of the row of each dot, and a reader may bring two.
constexpr std::ptrdiff_t kMostDotsBeforeJoining = 2;
constexpr std::size_t kMostSiblings = 3;
// Each group repeats the vector's work, for about eight rows. These allow a residual sum and a norm.
constexpr u32 kMostVectorCost = 32;
constexpr std::ptrdiff_t kMostVectorLoads = 8;

Size start_of(const Place& place) { return place.region.first + place.index.offset; }

bool are_same_vector(const Cluster& first, const Cluster& second) {
  return are_same(first.terms[0].place, second.terms[0].place) && happen_to_equal(first.sizes[0], second.sizes[0]);
}

Cluster load_of(const VectorProduct& product) {
  Cluster cluster({product.length});
  cluster.add_leaf(*product.vector, {{product.vector_stride}, product.vector->index.offset});
  return cluster;
}

bool reads(const Graph& graph, const Cluster& cluster, u32 slot) {
  return std::ranges::any_of(cluster.terms, [&](const Term& term) {
    return term.reads_memory() && graph.may_overlap(term.place.region.slot, slot);
  });
}

/// Whether neither writes what the other reads or writes.
bool are_independent(const Graph& graph, const Cluster& first, const Cluster& second) {
  const auto leaves_alone = [&](const Cluster& writer, const Cluster& other) {
    return std::ranges::none_of(writer.stores, [&](const Store& store) {
      const u32 slot = store.place.region.slot;
      const auto is_there = [&](const Store& it) { return graph.may_overlap(it.place.region.slot, slot); };
      return reads(graph, other, slot) || std::ranges::any_of(other.stores, is_there);
    });
  };
  return leaves_alone(first, second) && leaves_alone(second, first);
}

bool is_independent_of_bodies(const Graph& graph, const Cluster& cluster, const Task& task) {
  const auto is_independent = [&](const Cluster& body) { return are_independent(graph, cluster, body); };
  return is_independent(*task.body) && std::ranges::all_of(task.siblings, is_independent);
}

bool take_sibling(const Graph& graph, Task& task, Task& next) {
  if (!task.vector || !next.vector || task.siblings.size() == kMostSiblings) return false;
  if (!are_same_vector(*task.vector, *next.vector) || !is_independent_of_bodies(graph, *next.body, task)) return false;
  task.siblings.push_back(std::move(*next.body));
  return true;
}

bool is_cheap_to_repeat(const Cluster& cluster) {
  u32 cost = 0;
  for (const Term& term : cluster.terms) cost += term.kind == TermKind::map ? row_of(term.code).cost : 0;
  return cost <= kMostVectorCost && std::ranges::count_if(cluster.terms, &Term::reads_memory) <= kMostVectorLoads;
}

/// `last_users` has, for each array, the position of the last task that reads or writes it.
bool take_vector(const Graph& graph, Task& task, const Task& before, std::span<const u32> last_users) {
  if (!task.vector || before.vector || before.library != nullptr) return false;
  const Place& wanted = task.vector->terms[0].place;
  const auto is_wanted = [&](const Store& store) { return store.place.region.slot == wanted.region.slot; };
  if (graph.nodes[before.position].output().source != Source::result || wanted.region.is_part ||
      std::ranges::none_of(before.body->stores, is_wanted) || !is_cheap_to_repeat(*before.body) ||
      !is_independent_of_bodies(graph, *before.body, task)) {
    return false;
  }
  Cluster maker = *before.body;
  maker.simplify_axes();
  const auto store = std::ranges::find_if(maker.stores, is_wanted);
  const bool is_one_row =
      maker.sizes.size() == 1 && (!maker.has_columns() || (maker.is_column[0] && maker.first_reduction->parts == 1));
  if (!is_one_row || !happen_to_equal(maker.sizes[0], task.vector->sizes[0]) ||
      !happen_to_equal(store->place.index.strides[0], 1) || !happen_to_equal(wanted.index.strides[0], 1)) {
    return false;
  }
  task.vector_term = store->term;
  if (const u32 slot = wanted.region.slot; !graph.arrays[slot].flags.is_visible && last_users[slot] == task.position) {
    maker.stores.erase(store);
  }
  task.vector = std::move(maker);
  return true;
}

}  // namespace

u32 dot_lanes(ScalarType type) { return 16 / ir::size_bytes(type); }

std::optional<VectorProduct> VectorProduct::of(const Graph& graph, const Node& node) {
  if (node.kind() != OpKind::product || !ir::is_float(node.type)) return std::nullopt;
  const std::size_t rows = node.sizes.size() - 2;
  const std::size_t columns = rows + 1;
  if (!product(std::span(node.sizes).first(rows)).is_always(1)) return std::nullopt;
  const Use& a = node.operands[1];
  const Use& b = node.operands[2];
  const Size& length = a.sizes[columns];
  VectorProduct found{&a, &b, length, a.index.strides[columns], b.index.strides[columns]};
  Size step = b.index.strides[rows];
  if (!node.sizes[rows].is_always(1)) {
    if (!node.sizes[columns].is_always(1)) return std::nullopt;
    found = {&b, &a, length, b.index.strides[rows], a.index.strides[rows]};
    step = a.index.strides[columns];
  }
  // The library can fuse the work that makes a matrix.
  const Region& matrix = found.matrix->region;
  const i64 lanes = dot_lanes(node.type);
  const bool suits = a.type == node.type && b.type == node.type && graph.arrays[matrix.slot].is_input &&
                     graph.starts_aligned(matrix) && step.is_always(1) && length % lanes == 0 &&
                     found.row_stride % lanes == 0 && !(kLargestDotGroup * kMostDotTurns * lanes < length);
  return suits ? std::optional(found) : std::nullopt;
}

bool VectorProduct::can_join(const Task& task) const {
  return !task.body->has_columns() &&
         std::ranges::count(task.body->terms, TermKind::dot, &Term::kind) <= kMostDotsBeforeJoining &&
         (!task.vector || are_same_vector(*task.vector, load_of(*this)));
}

void VectorProduct::join(Task& task, std::span<const u32> loads, u32 order) const {
  for (const u32 load : loads) {
    Term& term = task.body->terms[load];
    Index row{term.place.index.strides, start_of(term.place) * row_stride};
    for (Size& stride : row.strides) stride = stride * row_stride;
    term = {TermKind::dot, OpCode::matmul, matrix->type, matrix->type, order, {matrix->region, std::move(row)}};
  }
  task.vector = load_of(*this);
}

std::optional<Pairing> find_pairing(const Cluster& cluster, std::span<const u32> terms) {
  for (std::size_t axis = 0; terms.size() > 1 && axis < cluster.sizes.size(); ++axis) {
    if (cluster.sizes[axis].example() != 2) continue;
    Pairing pairing{axis, {}};
    for (const u32 term : terms) {
      const Place& place = cluster.terms[term].place;
      const auto twin = std::ranges::find_if(terms, [&](u32 other) {
        const Place& there = cluster.terms[other].place;
        bool is_twin = other != term && there.region.slot == place.region.slot &&
                       happen_to_equal(start_of(place) + place.index.strides[axis], start_of(there));
        for (std::size_t each = 0; is_twin && each < cluster.sizes.size(); ++each) {
          is_twin = each == axis || happen_to_equal(place.index.strides[each], there.index.strides[each]);
        }
        return is_twin;
      });
      if (twin == terms.end()) break;
      pairing.twins.push_back(static_cast<u32>(twin - terms.begin()));
    }
    if (pairing.twins.size() == terms.size() && cluster.sizes[axis] == 2) return pairing;
  }
  return std::nullopt;
}

i64 count_dots(const Cluster& cluster, std::span<const u32> loads) {
  std::vector<u32> distinct;
  for (const u32 load : loads) {
    const auto is_same = [&](u32 other) { return are_same(cluster.terms[load].place, cluster.terms[other].place); };
    if (std::ranges::none_of(distinct, is_same)) distinct.push_back(load);
  }
  return product(cluster.sizes).example() * std::ssize(distinct) / (find_pairing(cluster, distinct) ? 2 : 1);
}

void merge_dot_tasks(const Graph& graph, std::deque<Task>& tasks) {
  std::deque<Task> merged;
  for (Task& task : tasks) {
    if (merged.empty() || !take_sibling(graph, merged.back(), task)) merged.push_back(std::move(task));
  }
  std::vector<u32> last_users(graph.arrays.size());
  for (const Task& task : merged) {
    for_each_array(task, [&](u32 slot, bool /*is_written*/) { last_users[slot] = task.position; });
  }
  tasks.clear();
  for (Task& task : merged) {
    if (!tasks.empty() && take_vector(graph, task, tasks.back(), last_users)) tasks.pop_back();
    tasks.push_back(std::move(task));
  }
}

}  // namespace reprise::lazy
