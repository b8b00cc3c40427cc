#include <fmt/core.h>

#include "backends/cpu/codegen/llvm/accesses.hpp"
#include "backends/cpu/codegen/llvm/across_lanes.hpp"
#include "backends/cpu/codegen/llvm/addresses.hpp"
#include "backends/cpu/codegen/llvm/arithmetic.hpp"
#include "backends/cpu/codegen/tallies.hpp"

namespace reprise::cpu::codegen {
namespace {

using ir::Op;
using Values = std::vector<Value>;

class Atomic {
 public:
  Atomic(Lanes& lanes, const ir::Instruction& atomic)
      : lanes_(lanes),
        w_(lanes.writer),
        atomic_(atomic),
        addresses_(lanes, atomic),
        type_(addresses_.type),
        combine_(combination_of(atomic.op)),
        mask_(lanes.guarded_mask(atomic)) {}

  Value write() {
    // A group runs on one thread, so its shared arrays need no lock.
    if (lanes_.module.plan.kernel.memories[atomic_.target].space == ir::Space::shared) return in_all_lanes(false);
    if (!combine_) return in_all_lanes(true);
    return w_.choose(
        lanes_.module.is_unshared(atomic_.target), [&] { return Values{in_all_lanes(false)}; },
        [&] { return Values{in_all_lanes(true)}; })[0];
  }

 private:
  Value in_all_lanes(bool locks) {
    Values operands;
    for (std::size_t index = 1; index < atomic_.operands.size(); ++index)
      operands.push_back(lanes_.get(atomic_.operands[index]));
    if (lanes_.width == 1) return if_any(type_, [&] { return apply(addresses_.first(), operands, locks); });

    const bool may_regroup =
        combine_ && !(ir::is_float(atomic_.type) && lanes_.module.plan.kernel.options.math == Math::strict);
    if (may_regroup && lanes_.shapes.of(atomic_.operands[0]).is_uniform()) return at_one_address(operands[0], locks);

    operands.push_back(addresses_.narrow_indices());
    const Value start = addresses_.start(0);
    const bool is_shared = lanes_.module.plan.kernel.memories[atomic_.target].space == ir::Space::shared;
    return for_each_lane(w_, {mask_, operands, type_, is_shared && combine_},
                         [&](const Values& given) { return apply(addresses_.at(start, given.back()), given, locks); });
  }

  template <class Make>
  Value if_any(Type type, const Make& make) {
    return w_.choose(
        w_.any(mask_), [&] { return Values{make()}; }, [&] { return Values{w_.constant(type, 0)}; }, Odds::likely)[0];
  }

  /// The lanes combine their values first, and each then works out what it would have found.
  Value at_one_address(const Value& operand, bool locks) {
    const ir::Operation combine{*combine_, atomic_.type};
    return if_any(type_.times(lanes_.width), [&] {
      const Value terms = with_identity(w_, combine, operand, mask_);
      const Value old = apply(addresses_.first(), {reduce_lanes(w_, combine, terms)}, locks);
      const Value found = write_arithmetic(w_, combine, {old, scan_lanes(w_, combine, terms, false)});
      return w_.select(mask_, found, w_.constant(type_, 0));
    });
  }

  Value as_bits(const Value& value) { return w_.convert("bitcast", value, type_.as_integer()); }
  Value combined(const Value& old, const Value& operand) {
    return write_arithmetic(w_, {*combine_, atomic_.type}, {old, operand});
  }

  /// One lane's operation. Gives the old value.
  Value apply(const Value& address, const Values& operands, bool locks) {
    if (locks) return w_.convert("bitcast", apply_locked(address, operands), type_);
    Value old = w_.load(type_, address, addresses_.tag);
    if (atomic_.op == Op::atomic_load) return old;
    Value fresh = combine_ ? combined(old, operands[0]) : operands[0];
    if (atomic_.op == Op::atomic_compare_exchange) {
      const Value expected = as_bits(operands[0]);
      fresh = w_.select(w_.compare("eq", as_bits(old), expected), operands[1], old);
    }
    w_.store(fresh, address, addresses_.tag);
    return old;
  }

  Value load_bits(const Value& address) {
    const Type word = type_.as_integer();
    return w_.emit(
        word, fmt::format("load atomic {}, {} monotonic, align {}", word.text(), address.typed(), word.size_bytes()));
  }

  Value compare_exchange(const Value& address, const Value& expected, const Value& desired) {
    const Value pair = w_.emit(
        {}, fmt::format("cmpxchg {}, {}, {} monotonic monotonic", address.typed(), expected.typed(), desired.typed()));
    return w_.emit(expected.type, fmt::format("extractvalue {{{}, i1}} {}, 0", expected.type.text(), pair.text));
  }

  /// Gives the old bits.
  Value apply_locked(const Value& address, const Values& operands) {
    if (atomic_.op == Op::atomic_load) return load_bits(address);
    const Value given = as_bits(operands[0]);
    if (atomic_.op == Op::atomic_compare_exchange) return compare_exchange(address, given, as_bits(operands[1]));
    if (combine_ && ir::is_float(atomic_.type)) return retry(address, operands[0]);
    const std::string_view name =
        atomic_.op == Op::atomic_exchange ? "xchg" : ir::name_of(atomic_.op).substr(sizeof("atomic"));
    const char* sign = (combine_ == Op::min || combine_ == Op::max) && !ir::is_signed(atomic_.type) ? "u" : "";
    return w_.emit(given.type,
                   fmt::format("atomicrmw {}{} {}, {} monotonic", sign, name, address.typed(), given.typed()));
  }

  Value retry(const Value& address, const Value& operand) {
    const Slot seen = w_.slot(load_bits(address));
    const Label head = w_.label();
    w_.begin(head);
    Value old = w_.get(seen);
    const Value found = compare_exchange(address, old, as_bits(combined(w_.convert("bitcast", old, type_), operand)));
    w_.set(seen, found);
    w_.leave_unless(w_.compare("eq", found, old), head, Odds::likely);
    return old;
  }

  Lanes& lanes_;
  Writer& w_;
  const ir::Instruction& atomic_;
  Addresses addresses_;
  Type type_;
  std::optional<Op> combine_;
  Value mask_;
};

}  // namespace

void write_atomic(Lanes& lanes, const ir::Instruction& atomic) {
  lanes.define(atomic.result, Atomic(lanes, atomic).write());
}

}  // namespace reprise::cpu::codegen
