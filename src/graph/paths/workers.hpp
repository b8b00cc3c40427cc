#pragma once

// The invocations that share a step of a search: whole groups on a GPU, and plain loops on a CPU.

#include <reprise/kernel.hpp>

#include "graph/paths/search_shape.hpp"

namespace reprise::graph {

/// What an invocation gets in one round of `Workers::share_out`.
struct Share {
  Val<u32> position;
  /// False for an invocation that is left over. Its position is valid, but another's.
  Val<bool> is_own;
  /// Whether this is the group's last round.
  Val<bool> is_last;
};

class Workers {
 public:
  /// All groups of the launch.
  explicit Workers(bool is_serial) : is_serial_(is_serial), group_(group_id()), group_count_(group_count()) {}

  [[nodiscard]] bool is_serial() const noexcept { return is_serial_; }
  [[nodiscard]] Val<u32> group_size() const { return constant(is_serial_ ? 1 : kSearchGroupSize); }
  [[nodiscard]] Val<bool> is_first_of_all() const { return (group_ == 0) & (local_id() == 0); }

  /// These two are `barrier` and `group_any`, which would cut a CPU's plain loop apart.
  void sync() const {
    if (!is_serial_) barrier();
  }
  [[nodiscard]] Val<bool> any(const Val<bool>& condition) const {
    return is_serial_ ? condition : group_any(condition);
  }

  /// Whether `share_out` would give this group anything.
  [[nodiscard]] Val<bool> has_share(const Val<u32>& count, const Val<u32>& lane_bits) const {
    return group_ * run_length(lane_bits) < count;
  }

  /// Gives each position from `begin` to `end` to 2^lane_bits invocations. The whole group calls `visit(share)`
  /// together.
  template <class Visit>
  void share_out(const Val<u32>& begin, const Val<u32>& end, const Val<u32>& lane_bits, Visit visit) const {
    const Val<u32> length = run_length(lane_bits);
    const Val<u32> stride = group_count_ * length;
    for_(begin + group_ * length, end, stride, [&](Val<u32> first) {
      const Val<bool> is_last_run = end - first <= stride;
      if (is_serial_) {
        const Val<u32> run_end = min(first + length, end);
        for_(first, run_end, [&](Val<u32> position) {
          visit(Share{position, constant(true), is_last_run & (position + 1 == run_end)});
        });
      } else {
        const Val<u32> position = first + (local_id() >> lane_bits);
        visit(Share{min(position, end - 1), position < end, is_last_run});
      }
    });
  }

 private:
  [[nodiscard]] Val<u32> run_length(const Val<u32>& lane_bits) const {
    // A core takes a few cache lines of positions at a time.
    return is_serial_ ? constant(16U) : constant(kSearchGroupSize) >> lane_bits;
  }

  bool is_serial_;
  Val<u32> group_;
  Val<u32> group_count_;
};

template <class... Params>
Kernel<Params...> trace_for_workers(std::string_view name, void (*body)(const Workers&, Params...), bool is_serial) {
  return {name,
          [&](Params... arguments) { body(Workers(is_serial), arguments...); },
          {.group_size = {is_serial ? 1 : kSearchGroupSize}}};
}

/// The kernel of the function `Body`, whose first parameter is its `Workers`, traced once for each kind of them.
template <auto Body>
const auto& kernel_for(std::string_view name, const SearchShape& shape) {
  if (shape.is_serial) {
    static const auto kSerial = trace_for_workers(name, Body, true);
    return kSerial;
  }
  static const auto kInGroups = trace_for_workers(name, Body, false);
  return kInGroups;
}

}  // namespace reprise::graph
