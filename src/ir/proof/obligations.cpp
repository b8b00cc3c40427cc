#include "ir/proof/obligations.hpp"

#include <algorithm>
#include <map>

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"

namespace reprise::ir {
namespace {

using Kind = Obligation::Kind;

constexpr ScalarType kBool = ScalarType::boolean;
constexpr ScalarType kU64 = ScalarType::u64;
constexpr TermId kTrue = 1;
// A deeper term is unknown, which bounds the recursion of whatever follows its operands.
constexpr u32 kMostDepth = 64;

class Collector {
 public:
  explicit Collector(const Kernel& kernel) : kernel_(kernel), terms_of_values_(kernel.value_types.size()) {
    constant(kBool, 0);
    constant(kBool, 1);
    u32 word = 0;
    for (const Parameter& parameter : kernel.parameters) {
      first_bytes_.push_back(u64{word} * sizeof(u64));
      word += word_count(parameter);
    }
  }

  Obligations run() && {
    std::vector<Obligation> list = collect(kernel_.body);
    return {std::move(terms_), std::move(list)};
  }

 private:
  std::vector<Obligation> collect(const Block& block) {
    std::vector<Obligation> list;
    for (const Instruction& it : block) {
      if (is_access(it.op)) require(list, it.guard, conditions_of_access(it));
      if (it.op == Op::check_axis) {
        require(list, it.guard, {compare(Op::less, widened(operand(it, 0)), widened(operand(it, 1)))});
      }
      if (it.result != kNoValue) {
        for (u32 lane = 0; lane < it.lanes; ++lane) terms_of_values_[it.result + lane] = define(it);
      }
      if (it.op == Op::if_) {
        collect_branch(it, list);
        continue;
      }
      for (const Block& inner : it.blocks) {
        if (it.op == Op::for_) {
          nest(list, {Kind::counting, terms_of_values_[it.result], collect(inner)});
        } else {
          nest(list, {Kind::supposing, kTrue, collect(inner)});
        }
      }
    }
    while (!list.empty() && list.back().kind == Kind::given) list.pop_back();
    return list;
  }

  void collect_branch(const Instruction& branch, std::vector<Obligation>& list) {
    const std::array conditions{operand(branch, 0), intern({Op::bit_not, kBool, {operand(branch, 0)}})};
    for (const u32 arm : {0U, 1U}) nest(list, {Kind::supposing, conditions[arm], collect(branch.blocks[arm])});
    for (const u32 arm : {0U, 1U}) {
      const Block& taken = branch.blocks[arm];
      if (!taken.empty() && is_jump(taken.back().op)) list.push_back({Kind::given, conditions[1 - arm]});
    }
  }

  static void nest(std::vector<Obligation>& list, Obligation outer) {
    if (!outer.inner.empty()) list.push_back(std::move(outer));
  }

  void require(std::vector<Obligation>& list, ValueId guard, const std::vector<TermId>& conditions) {
    if (guard != kNoValue) list.push_back({Kind::supposing, terms_of_values_[guard]});
    std::vector<Obligation>& to = guard != kNoValue ? list.back().inner : list;
    for (const TermId condition : conditions) to.push_back({Kind::holds, condition});
  }

  std::vector<TermId> conditions_of_access(const Instruction& access) {
    const u64 width_bytes = u64{access.lanes} * size_bytes(access.type);
    const u64 element_bytes = kernel_.memories[access.target].element.size_bytes;
    const u64 further = (access.offset_bytes + width_bytes - 1) / element_bytes;
    const TermId index = widened(operand(access, 0));
    // Taken from the size, since adding to the index could wrap.
    const TermId limit =
        binary(Op::subtract, binary(Op::max, size_of(access.target), constant(kU64, further)), constant(kU64, further));
    const TermId is_in_range = compare(Op::less, index, limit);
    if (access.lanes == 1) return {is_in_range};
    const TermId start = binary(Op::add, address_of(access.target), constant(kU64, access.offset_bytes));
    const TermId address = binary(Op::add, start, binary(Op::multiply, index, constant(kU64, element_bytes)));
    const TermId excess = binary(Op::bit_and, address, constant(kU64, width_bytes - 1));
    return {is_in_range, compare(Op::equal, excess, constant(kU64, 0))};
  }

  TermId define(const Instruction& it) {
    const auto is_float_value = [&](ValueId value) { return is_float(kernel_.value_types[value]); };
    const ScalarType type = kernel_.value_types[it.result];
    if (is_float(type)) return 0;
    if (it.op == Op::memory_size) return size_of(it.target);
    if (it.op == Op::memory_address && is_buffer(it.target)) return address_of(it.target);
    if (it.op == Op::argument && type != kBool) {
      return intern({it.op, type, {}, first_bytes_[it.target] + it.offset_bytes});
    }
    if (it.op == Op::constant || (it.op >= Op::global_id && is_source(it.op))) {
      return intern({it.op, type, {}, it.immediate});
    }
    if ((!is_arithmetic(it.op) && it.op != Op::for_) || std::ranges::any_of(it.operands, is_float_value)) {
      return add({.type = type});
    }
    Term term{it.op, type};
    for (std::size_t index = 0; index < it.operands.size(); ++index) term.operands.at(index) = operand(it, index);
    // Two loops over one range are not at the same turn.
    return it.op == Op::for_ ? add(term) : intern(as_remainder(term).value_or(term));
  }

  /// `a - a / b * b`. It differs from the remainder only where `b` is zero, of which an interval knows nothing. Its
  /// immediate keeps it apart from `a % b`, since a guard on one then says nothing of the other.
  [[nodiscard]] std::optional<Term> as_remainder(const Term& term) const {
    const Term& product = terms_[term.operands[1]];
    if (term.op != Op::subtract || product.op != Op::multiply) return std::nullopt;
    for (const u32 side : {0U, 1U}) {
      const std::array<TermId, 3> operands{term.operands[0], product.operands[1 - side], 0};
      const Term& quotient = terms_[product.operands[side]];
      if (quotient.op != Op::divide || quotient.operands != operands) continue;
      return Term{Op::remainder, term.type, operands, 1};
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_buffer(u32 memory) const { return kernel_.memories[memory].space == Space::buffer; }
  TermId size_of(u32 memory) {
    if (!is_buffer(memory)) return constant(kU64, kernel_.memories[memory].count);
    return intern({Op::argument, kU64, {}, first_bytes_[kernel_.memories[memory].parameter] + sizeof(u64)});
  }
  TermId address_of(u32 memory) {
    if (!is_buffer(memory)) return constant(kU64, 0);
    return intern({Op::memory_address, kU64, {}, first_bytes_[kernel_.memories[memory].parameter]});
  }

  [[nodiscard]] TermId operand(const Instruction& it, std::size_t index) const {
    return terms_of_values_[it.operands[index]];
  }
  TermId constant(ScalarType type, u64 bits) { return intern({Op::constant, type, {}, bits}); }
  TermId binary(Op op, TermId a, TermId b) { return intern({op, terms_[a].type, {a, b}}); }
  TermId compare(Op op, TermId a, TermId b) { return intern({op, kBool, {a, b}}); }
  TermId widened(TermId term) { return terms_[term].type == kU64 ? term : intern({Op::cast, kU64, {term}}); }

  TermId intern(const Term& term) {
    const auto found = known_.find(term);
    return found != known_.end() ? found->second : known_[term] = add(term);
  }

  TermId add(const Term& term) {
    u32 depth = 0;
    for (const TermId each : term.operands) depth = each == 0 ? depth : std::max(depth, depths_[each] + 1);
    terms_.push_back(depth <= kMostDepth ? term : Term{.type = term.type});
    depths_.push_back(depth <= kMostDepth ? depth : 0);
    return static_cast<TermId>(terms_.size() - 1);
  }

  const Kernel& kernel_;
  std::vector<u64> first_bytes_;
  std::vector<TermId> terms_of_values_;
  std::vector<Term> terms_;
  std::vector<u32> depths_;
  std::map<Term, TermId> known_;
};

}  // namespace

std::optional<Obligations> obligations_of(const Kernel& kernel) {
  const auto has_tiles = [](const Instruction& it) { return it.op >= Op::tile_index && it.op <= Op::native; };
  if (contains(kernel.body, has_tiles)) return std::nullopt;
  return Collector(kernel).run();
}

}  // namespace reprise::ir
