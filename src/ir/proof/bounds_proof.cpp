#include "ir/proof/bounds_proof.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "ir/op_classes.hpp"
#include "ir/proof/interval.hpp"

namespace reprise::ir {
namespace {

using detail::GridUnit;
using Kind = Obligation::Kind;

// No access is wider.
constexpr u64 kAlignmentBytes = 16;
// A proof that takes more steps is given up. One for a kernel of the library takes a few hundred.
constexpr u32 kMostSteps = 20'000;
// How far a condition is taken apart.
constexpr u32 kMostAssumingDepth = 6;

template <class List, class Visit>
void for_each_subject(List& list, const Visit& visit) {
  for (auto& obligation : list) {
    visit(obligation.subject);
    for_each_subject(obligation.inner, visit);
  }
}

}  // namespace

/// Works out a term's interval when it is first asked for. What was found under an assumption is forgotten with it.
class BoundsProof::Attempt {
 public:
  Attempt(const BoundsProof& proof, std::span<const u64> values, GridUnit unit)
      : proof_(proof), terms_(proof.obligations_->terms), values_(values), unit_(unit), latest_(terms_.size(), kNone) {
    findings_.reserve(terms_.size());
  }

  bool meets(std::span<const Obligation> list) {
    return std::ranges::all_of(list, [&](const Obligation& each) { return meets(each) && steps_ < kMostSteps; });
  }

 private:
  static constexpr u32 kNone = ~u32{0};

  struct Finding {
    Interval interval;
    TermId term;
    /// The term's finding before this one.
    u32 earlier;
    /// How many assumptions had been made when it was last worked out from its operands.
    u32 assumptions;
  };

  bool meets(const Obligation& obligation) {
    const TermId subject = obligation.subject;
    // Most hold without a second look at what was found before the assumptions in force.
    if (obligation.kind == Kind::holds) return is_true(find(subject)) || is_true(find(subject, true));
    if (obligation.kind == Kind::given) {
      assume(subject, true, 0);
      return true;
    }
    if (obligation.kind == Kind::supposing ? is_false(find(subject)) : has_no_turn(terms_[subject])) return true;
    const std::size_t kept = findings_.size();
    if (obligation.kind == Kind::supposing) assume(subject, true, 0);
    const bool is_met = meets(obligation.inner);
    for (; findings_.size() > kept; findings_.pop_back()) latest_[findings_.back().term] = findings_.back().earlier;
    return is_met;
  }

  static bool is_true(const Interval& truth) { return truth.is_exact() && truth.low % 2 != 0; }
  static bool is_false(const Interval& truth) { return truth.is_exact() && truth.low % 2 == 0; }

  Interval find(TermId id, bool afresh = false) {
    if (latest_[id] != kNone) {
      const Finding& known = findings_[latest_[id]];
      if (!afresh || known.interval.is_exact() || known.assumptions == assumptions_) return known.interval;
    }
    const Term& term = terms_[id];
    if (++steps_ >= kMostSteps) return anything(term.type);
    if (!is_arithmetic(term.op)) return keep(id, term.op == Op::for_ ? of_counter(term) : of_source(term), true);
    const auto [a, b, c] = term.operands;
    const Operation operation{term.op, term.type, terms_[a].type};
    return keep(id, interval_of(operation, {find(a, afresh), find(b, afresh), find(c, afresh)}), afresh);
  }

  Interval keep(TermId id, Interval interval, bool is_fresh) {
    if (latest_[id] != kNone) interval = intersect(findings_[latest_[id]].interval, interval, terms_[id].type);
    findings_.push_back({interval, id, latest_[id], is_fresh ? assumptions_ : kNone});
    latest_[id] = static_cast<u32>(findings_.size() - 1);
    return interval;
  }

  Interval numbers(TermId id) { return as_numbers(find(id), terms_[id].type); }

  [[nodiscard]] Interval of_source(const Term& term) const {
    const auto [x, y, z] = proof_.group_size_;
    const auto size = [&, sizes = std::array<u64, 3>{x, y, z}] { return sizes.at(term.immediate); };
    const auto count = [&] { return Wide{values_.last(3)[term.immediate]}; };
    const auto groups = [&] { return unit_ == GridUnit::groups ? count() : (count() + size() - 1) / size(); };
    u64 bits = 0;
    switch (term.op) {
      case Op::constant: return exactly(term.immediate, term.type);
      case Op::argument:
        std::memcpy(&bits, &std::as_bytes(values_)[term.immediate], size_bytes(term.type));
        return exactly(bits, term.type);
      case Op::memory_address:
        bits = values_[term.immediate / sizeof(u64)] | kAlignmentBytes;
        return {0, ~u64{0}, static_cast<u32>(std::countr_zero(bits))};
      case Op::global_id: return {0, (unit_ == GridUnit::groups ? count() * size() : count()) - 1};
      case Op::group_id: return {0, groups() - 1};
      case Op::group_count: return {1, groups()};
      case Op::local_id: return {0, size() - 1};
      case Op::subgroup_lane: return {0, std::min(proof_.subgroup_size_, x * y * z) - 1};
      case Op::subgroup_id: return {0, (x * y * z - 1) / proof_.subgroup_size_};
      case Op::subgroup_size: return exactly(proof_.subgroup_size_, term.type);
      default: return anything(term.type);
    }
  }

  bool has_no_turn(const Term& counter) {
    if (counter.op != Op::for_) return false;
    const auto [begin, end, step] = counter.operands;
    return numbers(step).low >= 0 && numbers(end).high <= numbers(begin).low;
  }

  Interval of_counter(const Term& counter) {
    const Interval begin = numbers(counter.operands[0]);
    const Interval end = numbers(counter.operands[1]);
    const Interval step = numbers(counter.operands[2]);
    if (step.low <= 0 || end.high <= begin.low) return anything(counter.type);
    Wide length = end.high - begin.low;
    if (const Term& sum = terms_[counter.operands[1]]; sum.op == Op::add && sum.operands[0] == counter.operands[0]) {
      const Interval added = numbers(sum.operands[1]);
      if (added.low > 0) length = std::min(length, added.high);
    }
    const Wide furthest = step.is_exact() ? (length - 1) / step.low * step.low : length - 1;
    return {begin.low, std::min(begin.high + furthest, end.high - 1),
            std::min(begin.trailing_zeros, step.trailing_zeros)};
  }

  void assume(TermId id, bool is_so, u32 depth) {
    if (depth == kMostAssumingDepth || ++steps_ >= kMostSteps) return;
    narrow(id, exactly(is_so ? 1 : 0, ScalarType::boolean), 0);
    const Term& term = terms_[id];
    const auto [a, b, unused] = term.operands;
    if (term.op == Op::bit_not) {
      assume(a, !is_so, depth + 1);
    } else if (term.op == (is_so ? Op::bit_and : Op::bit_or)) {
      for (const TermId part : {a, b}) assume(part, is_so, depth + 1);
    } else if (term.op == Op::less || term.op == Op::less_equal) {
      assume_order(is_so ? a : b, is_so ? b : a, (term.op == Op::less) == is_so ? 1 : 0);
    } else if (term.op == (is_so ? Op::equal : Op::not_equal)) {
      assume_order(a, b, 0);
      assume_order(b, a, 0);
    }
  }

  void assume_order(TermId lesser, TermId greater, Wide gap) {
    const Interval a = numbers(lesser);
    const Interval b = numbers(greater);
    // Then the code never runs, and nothing needs to be known.
    if (a.low + gap > b.high) return;
    if (a.high + gap > b.high) narrow(lesser, {a.low, b.high - gap}, 0);
    if (a.low + gap > b.low) narrow(greater, {a.low + gap, b.high}, 0);
  }

  /// An index is often worked out from what a guard has only added to or widened.
  void narrow(TermId id, const Interval& interval, u32 depth) {
    find(id);
    ++assumptions_;
    keep(id, interval, false);
    const Term& term = terms_[id];
    const auto [a, b, unused] = term.operands;
    if (depth == kMostAssumingDepth) return;
    if (term.op == Op::add && find(b).is_exact()) {
      narrow(a, interval_of({Op::subtract, term.type}, {interval, find(b)}), depth + 1);
    } else if (term.op == Op::cast && is_integer(term.type) && is_integer(terms_[a].type) &&
               size_bytes(terms_[a].type) <= size_bytes(term.type)) {
      narrow(a, interval_of({Op::cast, terms_[a].type, term.type}, {interval}), depth + 1);
    }
  }

  const BoundsProof& proof_;
  const std::vector<Term>& terms_;
  std::span<const u64> values_;
  GridUnit unit_;
  std::vector<Finding> findings_;
  std::vector<u32> latest_;
  u32 assumptions_ = 0;
  u32 steps_ = 0;
};

BoundsProof::BoundsProof(const Kernel& kernel, u32 subgroup_size)
    : group_size_(kernel.options.group_size), subgroup_size_(subgroup_size), obligations_(obligations_of(kernel)) {
  if (!obligations_) return;
  keep_needed_terms();
  std::map<u64, u64> positions;
  for (Term& term : obligations_->terms) {
    if (term.op != Op::argument && term.op != Op::memory_address) continue;
    const u64 word = term.immediate / sizeof(u64);
    const auto [entry, is_new] = positions.try_emplace(word, inputs_.size());
    if (is_new) inputs_.push_back({static_cast<u32>(word), term.op == Op::argument ? ~u64{0} : kAlignmentBytes - 1});
    term.immediate = entry->second * sizeof(u64) + term.immediate % sizeof(u64);
  }
}

void BoundsProof::keep_needed_terms() {
  auto& [terms, list] = *obligations_;
  std::vector<bool> is_needed(terms.size());
  is_needed[0] = true;
  for_each_subject(list, [&](TermId subject) { is_needed[subject] = true; });
  for (std::size_t id = terms.size(); id-- > 0;) {
    for (const TermId operand : terms[id].operands) is_needed[operand] = is_needed[operand] || is_needed[id];
  }
  std::vector<TermId> new_ids(terms.size());
  std::vector<Term> kept;
  for (std::size_t id = 0; id < terms.size(); ++id) {
    if (!is_needed[id]) continue;
    new_ids[id] = static_cast<TermId>(kept.size());
    for (TermId& operand : kept.emplace_back(terms[id]).operands) operand = new_ids[operand];
  }
  terms = std::move(kept);
  for_each_subject(list, [&](TermId& subject) { subject = new_ids[subject]; });
}

bool BoundsProof::holds(std::span<const u64> values, GridUnit unit) const {
  if (!obligations_) return false;
  return std::ranges::count(values.last(3), 0) != 0 || Attempt(*this, values, unit).meets(obligations_->list);
}

}  // namespace reprise::ir
