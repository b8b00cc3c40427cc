#include "runtime/recording/arena.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace reprise::detail {
namespace {

// Sharing a compartment makes its new user wait for its last. Up to this many are left empty to avoid lengthening the
// recording's critical path so.
constexpr std::size_t kMaxIdleCompartments = 8;

struct Life {
  // Positions in the order of the commands.
  u32 first = std::numeric_limits<u32>::max();
  u32 last = 0;
  // Lengths of the longest chain of dependent commands up to the first and the last use.
  u32 first_depth = 0;
  u32 last_depth = 0;

  [[nodiscard]] bool is_used() const { return first <= last; }
};

class LifeFinder {
 public:
  explicit LifeFinder(const Steps& steps) : steps_(steps), lives_(steps.temporaries.size()) {}

  std::vector<Life> find() && {
    visit(steps_.list);
    return std::move(lives_);
  }

 private:
  struct Depths {
    u32 written = 0;
    u32 used = 0;
  };

  void visit(const std::vector<Step>& list) {
    for (const Step& step : list) {
      const u32 begin = ++position_;
      const u32 first_depth = depth_of(step);
      visit(step.body);
      const u32 last_depth = depth_of(step);
      for (const RegionUse& use : step.uses) {
        Depths& depths = depths_[use.region.root];
        depths.used = std::max(depths.used, last_depth);
        if (is_write(use.mode)) depths.written = last_depth;
        if (use.region.root.kind != Root::Kind::temporary) continue;
        // What a loop uses must last through all its turns, unless each turn allocates it anew.
        const u32 index = use.region.root.index;
        if (step.loop != nullptr && is_inside(steps_.temporaries[index].loop, step)) {
          escape_from_[index] = begin;
          continue;
        }
        Life& life = lives_[index];
        if (begin < life.first) life.first_depth = first_depth;
        const auto escape = escape_from_.find(index);
        life.first = std::min(life.first, escape == escape_from_.end() ? begin : escape->second);
        life.last = std::max(life.last, position_);
        life.last_depth = std::max(life.last_depth, last_depth);
      }
    }
  }

  static bool is_inside(const LoopCommand* loop, const Step& step) {
    if (loop == nullptr) return false;
    return step.loop == loop || std::ranges::any_of(step.body, [&](const Step& inner) {
             return inner.loop != nullptr && is_inside(loop, inner);
           });
  }

  u32 depth_of(const Step& step) {
    u32 depth = 0;
    for (const RegionUse& use : step.uses) {
      const Depths& depths = depths_[use.region.root];
      depth = std::max(depth, is_write(use.mode) ? depths.used : depths.written);
    }
    return depth + 1;
  }

  const Steps& steps_;
  std::vector<Life> lives_;
  std::map<Root, Depths> depths_;
  // For a temporary of a loop that has ended: where that loop began. A use after it needs the last turn's values.
  std::map<u32, u32> escape_from_;
  u32 position_ = 0;
};

struct Compartment {
  Node size_bytes;
  Life occupant;
};

// Lower is better: a compartment of just this size, then one that is known to be large enough, then any.
u64 misfit(const Tape& tape, Node compartment_bytes, Node wanted_bytes) {
  constexpr u64 kUnknown = u64{1} << 62U;
  if (compartment_bytes == wanted_bytes) return 0;
  if (!compartment_bytes.is_constant || !wanted_bytes.is_constant) return kUnknown;
  const u64 has = tape.constant_value(compartment_bytes);
  const u64 wants = tape.constant_value(wanted_bytes);
  return has > wants ? has - wants : kUnknown + (wants - has);
}

struct Choice {
  std::size_t compartment;
  bool passes_over_an_idle_one;
};

Choice choose(const std::vector<Compartment>& compartments, const Life& life, Node size_bytes, const Tape& tape,
              Packing packing) {
  std::size_t best = compartments.size();
  std::pair<bool, u64> best_cost{true, std::numeric_limits<u64>::max()};
  std::size_t idle = 0;
  for (std::size_t index = 0; index < compartments.size(); ++index) {
    const Compartment& compartment = compartments[index];
    if (compartment.occupant.last >= life.first) continue;
    ++idle;
    const bool delays = packing == Packing::loose && compartment.occupant.last_depth >= life.first_depth;
    const std::pair cost{delays, delays ? compartment.occupant.last : misfit(tape, compartment.size_bytes, size_bytes)};
    if (cost < best_cost) {
      best_cost = cost;
      best = index;
    }
  }
  if (best_cost.first && idle < kMaxIdleCompartments) return {compartments.size(), idle > 0};
  return {best, false};
}

}  // namespace

Arena plan_arena(const Steps& steps, Tape& tape, Packing packing) {
  const std::vector<Life> lives = LifeFinder(steps).find();
  std::vector<u32> order(lives.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](u32 index) { return lives[index].first; });

  // A temporary that is only asked for its size still needs an address, and takes the first compartment's.
  Arena arena{.compartment_of_temporary = std::vector<u32>(lives.size())};
  std::vector<Compartment> compartments;
  std::vector<std::vector<Node>> sizes_held;
  for (const u32 index : order) {
    if (!lives[index].is_used()) continue;
    const Node size_bytes = steps.temporaries[index].size_bytes;
    const auto [chosen, adds_slack] = choose(compartments, lives[index], size_bytes, tape, packing);
    arena.has_slack |= adds_slack;
    compartments.resize(std::max(compartments.size(), chosen + 1));
    sizes_held.resize(compartments.size());
    if (std::ranges::find(sizes_held[chosen], size_bytes) == sizes_held[chosen].end()) {
      sizes_held[chosen].push_back(size_bytes);
      compartments[chosen].size_bytes = tape.binary(ScalarOp::max, compartments[chosen].size_bytes, size_bytes);
    }
    compartments[chosen].occupant = lives[index];
    arena.compartment_of_temporary[index] = static_cast<u32>(chosen);
  }

  const Node alignment = tape.constant(MemoryPool::kAlignment);
  for (const Compartment& compartment : compartments) {
    arena.compartment_offsets_bytes.push_back(arena.size_bytes);
    const Node units = tape.binary(ScalarOp::ceil_div, compartment.size_bytes, alignment);
    arena.size_bytes = tape.binary(ScalarOp::add, arena.size_bytes, tape.binary(ScalarOp::multiply, units, alignment));
  }
  if (compartments.empty()) arena.compartment_offsets_bytes.emplace_back();
  return arena;
}

}  // namespace reprise::detail
