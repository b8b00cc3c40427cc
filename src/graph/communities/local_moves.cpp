// A sweep deals the nodes into classes at random, and those of a class move at once. Two such moves may spoil each
// other, which the next deal mends; so each sweep's modularity is measured, and the best labels are kept. After the
// first sweep, only a node that a neighbour has moved away from, or past, looks again.

#include "graph/communities/local_moves.hpp"

#include <reprise/primitives.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

#include "graph/communities/ballot.hpp"
#include "graph/kernel_for.hpp"
#include "graph/run/device_loop.hpp"
#include "primitives/group_reduce.hpp"

namespace reprise::graph {
namespace {

using primitives::kGroupSize;

// The most whose keys sort in one pass.
constexpr u32 kMostClasses = 32;
constexpr u32 kMostSweeps = 100;
constexpr u32 kMostSweepsWithoutGain = 3;
constexpr u32 kArcsPerLane = 8;
// Strengths are shifted up by this before they are multiplied, to fill their words.
constexpr u32 kProductShift = 63 - kBitsOfTotalWeight;

// Modularity is 1 - cut * per_cut - products * per_product.
struct Score {
  // The units of the arcs between communities.
  u64 cut;
  // The sum over the communities of the high word of out times in.
  u64 products;
};

struct Course {
  Score first;
  Score best;
  u32 sweeps;
  u32 sweeps_without_gain;
  u32 is_best;
};

struct Judging {
  f32 per_cut;
  f32 per_product;
  f32 threshold;
};

// A community's merit is the node's weight to it, less what chance would give. Both are in votes: units, shifted down
// until the node's own strength fits a word.
class GainRule {
 public:
  static constexpr const char* kName = "louvain";
  static constexpr bool kPrefersLowLabels = true;
  static constexpr bool kStaysInATie = true;

  GainRule(const Voter& voter, const Span<const f32>& weights, const Val<UnitScale>& scale,
           const Span<const Strength>& strengths, const Span<const Strength>& totals,
           const Val<f32>& resolution_per_unit)
      : voter_(voter),
        weights_(weights),
        scale_(scale),
        totals_(totals),
        own_(strengths.load_wide(voter.node)),
        shift_(33 - min(cast<u32>(count_leading_zeros(out_of(own_) + in_of(own_))), 33U)),
        out_pull_(cast<f32>(out_of(own_) >> shift_) * resolution_per_unit),
        in_pull_(cast<f32>(in_of(own_) >> shift_) * resolution_per_unit) {}

  [[nodiscard]] Val<u32> votes(const Val<u32>& arc, const Val<u32>& neighbour) const {
    return select(neighbour == voter_.node, 0U, cast<u32>(units_of(weights_, arc, scale_) >> shift_));
  }
  [[nodiscard]] Val<u32> merit(const Val<u32>& label, const Val<u32>& sum) const {
    const Val<Strength> total = totals_.load_wide(label);
    return merit_among(out_of(total), in_of(total), sum);
  }
  [[nodiscard]] Val<u32> merit_of_staying(const Val<u32>& sum) const {
    const Val<Strength> total = totals_.load_wide(voter_.label);
    return merit_among(out_of(total) - out_of(own_), in_of(total) - in_of(own_), sum);
  }

 private:
  // The float's bits, changed so that they compare as it does.
  [[nodiscard]] Val<u32> merit_among(const Val<u64>& out, const Val<u64>& in, const Val<u32>& sum) const {
    constexpr u32 kSign = 1U << 31U;
    const Val<u32> bits = bit_cast<u32>(cast<f32>(sum) - (out_pull_ * cast<f32>(in) + in_pull_ * cast<f32>(out)));
    return select(bits < kSign, bits | kSign, ~bits);
  }

  Voter voter_;
  Span<const f32> weights_;
  Val<UnitScale> scale_;
  Span<const Strength> totals_;
  Val<Strength> own_;
  Val<u32> shift_;
  Val<f32> out_pull_;
  Val<f32> in_pull_;
};

using GainBallot =
    Ballot<GainRule, Span<const f32>, Val<UnitScale>, Span<const Strength>, Span<const Strength>, Val<f32>>;

// `class_count` is a power of two. Each run of that many nodes has one of each class, so a small graph's move one by
// one.
void deal(Val<u64> seed, Val<u32> class_count, Span<const Course> course, Span<u32> is_active, Span<u32> has_moved,
          Span<u32> classes) {
  const Val<u32> node = global_id();
  const Val<u32> salt =
      scramble(wrapping_cast<u32>(seed) ^ scramble(cast<u32>(seed >> 32) ^ scramble(course[0].get(&Course::sweeps))));
  const Val<u32> random = scramble(salt ^ (node / kMostClasses));
  const Val<u32> own_class =
      wrapping_add(wrapping_multiply(node ^ (random >> 16), (random >> 8) | 1), random) & (class_count - 1);
  classes[node] = select(is_active[node] != 0, own_class, kNone);
  is_active[node] = 0;
  has_moved[node] = 0;
}

void move(Span<const Step> step, Span<const u32> order, Span<const u32> choices, Span<const Strength> strengths,
          Span<u32> labels, Span<Strength> totals, Span<u32> has_moved) {
  const Val<u32> place = step[0].get(&Step::first) + global_id();
  const Val<u32> node = order[place];
  const Val<u32> from = labels[node];
  const Val<u32> to = choices[place];
  if_(to != from, [&] {
    const Val<Strength> own = strengths.load_wide(node);
    add_strength(totals, from, wrapping_negate(out_of(own)), wrapping_negate(in_of(own)));
    add_strength(totals, to, out_of(own), in_of(own));
    labels[node] = to;
    has_moved[node] = 1;
  });
}

void measure_cut(Span<const u32> rows, Span<const u32> neighbours, Span<const f32> weights, Val<UnitScale> scale,
                 Span<const u32> labels, Span<const u32> has_moved, Span<u32> is_active, Span<u64> cuts) {
  Var<u64> cut;
  unroll(kArcsPerLane, [&](u32 turn) {
    const Val<u32> arc = (group_id() * kArcsPerLane + constant(turn)) * kGroupSize + local_id();
    if_(arc < rows.size(), [&] {
      const Val<u32> node = rows[arc];
      const Val<u32> neighbour = neighbours[arc];
      if_(labels[node] != labels[neighbour], [&] {
        cut += units_of(weights, arc, scale);
        if_(has_moved[node] != 0, [&] { is_active[neighbour] = 1; });
      });
    });
  });
  primitives::group_reduce(
      cut.load(), [](const Val<u64>& a, const Val<u64>& b) { return a + b; },
      [&](const Val<u64>& sum) { cuts[group_id()] = sum; });
}

void multiply_totals(Span<const Strength> totals, Span<u64> products) {
  const Val<Strength> total = totals.load_wide(global_id());
  products[global_id()] = multiply_high(out_of(total) << kProductShift, in_of(total) << kProductShift);
}

void judge(Val<Judging> judging, Span<const u64> cut, Span<const u64> products, Span<const u32> has_active,
           Span<Course> course, Span<u32> goes_on) {
  const Val<Course> before = course[0];
  const Val<Score> best = before.get(&Course::best);
  const Val<Score> now = best.with(&Score::cut, cut[0].load()).with(&Score::products, products[0].load());
  const auto fall_of = [&](u64 Score::* part) {
    return cast<f32>(cast<i64>(best.get(part)) - cast<i64>(now.get(part)));
  };
  const Val<f32> gain = fall_of(&Score::cut) * judging.get(&Judging::per_cut) +
                        fall_of(&Score::products) * judging.get(&Judging::per_product);
  const Val<bool> is_first = before.get(&Course::sweeps) == 0;
  const Val<bool> is_best = is_first | (gain > 0);
  const Val<u32> without_gain =
      select(is_first | (gain > judging.get(&Judging::threshold)), 0U, before.get(&Course::sweeps_without_gain) + 1);
  if_(is_first, [&] { course[0].get(&Course::first) = now; });
  if_(is_best, [&] { course[0].get(&Course::best) = now; });
  course[0].get(&Course::sweeps) += 1;
  course[0].get(&Course::sweeps_without_gain) = without_gain;
  course[0].get(&Course::is_best) = cast<u32>(is_best);
  goes_on[0] = cast<u32>((has_active[0] != 0) & (without_gain < kMostSweepsWithoutGain));
}

void keep_if_best(Span<const Course> course, Span<const u32> labels, Span<u32> best_labels) {
  if_(course[0].get(&Course::is_best) != 0, [&] { best_labels[global_id()] = labels[global_id()]; });
}

}  // namespace

Moves move_nodes(const Run& run, const Level& level, const Buffer<u32>& labels, const LouvainOptions& options) {
  const Stream& stream = run.stream();
  const u64 node_count = labels.size();
  const auto total_weight = static_cast<f64>(level.total_weight);
  const f64 per_cut = 0.5 / total_weight;
  const f64 per_product = options.resolution * std::ldexp(1.0, 64 - 2 * kProductShift) / total_weight / total_weight;
  const Judging judging{static_cast<f32>(per_cut), static_cast<f32>(per_product), static_cast<f32>(options.threshold)};

  const RowSteps steps(run, level.offsets, static_cast<u32>(std::bit_ceil(std::min<u64>(node_count, kMostClasses))));
  const Buffer<u32> current = stream.alloc<u32>(node_count);
  const Buffer<u32> is_active = stream.alloc<u32>(node_count);
  const Buffer<u32> has_moved = stream.alloc<u32>(node_count);
  const Buffer<Strength> totals = stream.alloc<Strength>(node_count);
  const Buffer<Course> course = stream.alloc<Course>(1);
  const Buffer<u32> goes_on = stream.alloc<u32>(1);

  const auto measure = [&](const Stream& s) {
    static const Kernel kJudge{"louvain_judge", judge, {.math = Math::strict}};
    const Buffer<u64> cuts = s.alloc<u64>((level.rows.size() - 1) / (kGroupSize * kArcsPerLane) + 1);
    const Buffer<u64> products = s.alloc<u64>(node_count);
    s.launch(kernel_for<measure_cut>("louvain_measure_cut"), groups(cuts.size()), level.rows, level.neighbours,
             level.weights, level.scale, current, has_moved, is_active, cuts);
    s.launch(kernel_for<multiply_totals>("louvain_multiply_totals"), threads(node_count), totals, products);
    s.launch(kJudge, threads(1), judging, reduce(s, cuts), reduce(s, products), reduce(s, is_active, Combine::max),
             course, goes_on);
  };
  const auto begin = [&](const Stream& s) {
    s.copy(labels, current);
    s.fill(is_active, 1U);
    s.fill(has_moved, 0U);
    s.fill(course, Course{});
    sum_strengths(s, level, current, totals);
    measure(s);
  };
  const auto sweep = [&](const Stream& s) {
    const Buffer<u32> classes = s.alloc<u32>(node_count);
    const Buffer<u32> choices = s.alloc<u32>(node_count);
    s.launch(kernel_for<deal>("louvain_deal"), threads(node_count), options.seed, steps.class_count, course, is_active,
             has_moved, classes);
    steps.arrange(s, classes);
    steps.for_each(s, [&] {
      GainBallot::hold(s, steps, level.neighbours, current, choices, level.weights, level.scale, level.strengths,
                       totals, static_cast<f32>(options.resolution / total_weight));
      s.launch(kernel_for<move>("louvain_move"), steps.thread_for_each_row(), steps.step, steps.order, choices,
               level.strengths, current, totals, has_moved);
    });
    measure(s);
    s.launch(kernel_for<keep_if_best>("louvain_keep_if_best"), threads(node_count), course, current, labels);
  };
  DeviceLoop(run, {.max_turns = kMostSweeps, .flag = goes_on}, begin, sweep).run();

  const Course last = stream.read_value(course);
  const auto fall_of = [&](u64 Score::* part) {
    return static_cast<f64>(static_cast<i64>(last.first.*part - last.best.*part));
  };
  return {
      .modularity = 1 - static_cast<f64>(last.best.cut) * per_cut - static_cast<f64>(last.best.products) * per_product,
      .gain = fall_of(&Score::cut) * per_cut + fall_of(&Score::products) * per_product,
      .sweeps = last.sweeps - 1};
}

}  // namespace reprise::graph
