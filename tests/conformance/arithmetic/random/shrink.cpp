#include "conformance/arithmetic/random/shrink.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/remove_dead_code.hpp"

namespace reprise::test {
namespace {

using ir::Instruction;
using ir::Op;

/// Numbers the statements that can go, and removes those from `first` up to `end`.
struct Remover {
  [[nodiscard]] bool reads_array(detail::FunctionRef<bool(u32)> is_wanted) const {
    return ir::contains(whole.body, [&](const Instruction& at) {
      return ir::is_access(at.op) && at.op != Op::store && is_wanted(at.target);
    });
  }

  [[nodiscard]] bool is_needed(const Instruction& at) const {
    if (at.op == Op::barrier) {
      return reads_array([&](u32 memory) { return whole.memories[memory].space == ir::Space::shared; });
    }
    return at.op == Op::store && whole.memories[at.target].space != ir::Space::buffer &&
           reads_array([&](u32 memory) { return memory == at.target; });
  }

  [[nodiscard]] bool can_go(const Instruction& at, bool is_in_open_loop) const {
    if (is_needed(at) || ir::contains(at, [&](const Instruction& inner) { return is_needed(inner); })) return false;
    const auto steers = [](const Instruction& it) { return it.op == Op::break_ || it.op == Op::variable_store; };
    if (is_in_open_loop && (steers(at) || ir::contains(at, steers))) return false;
    return at.result == ir::kNoValue || !at.blocks.empty();
  }

  void remove_from(ir::Block& block, bool is_in_open_loop) {
    ir::Block old = std::exchange(block, {});
    for (Instruction& at : old) {
      if (can_go(at, is_in_open_loop)) {
        const std::size_t number = count++;
        if (number >= first && number < end) continue;
      }
      for (ir::Block& inner : at.blocks) remove_from(inner, is_in_open_loop || at.op == Op::loop);
      block.push_back(std::move(at));
    }
  }

  const ir::Kernel& whole;
  std::size_t first;
  std::size_t end;
  std::size_t count = 0;
};

}  // namespace

ir::Kernel shrink(ir::Kernel kernel, detail::FunctionRef<bool(const ir::Kernel&)> still_fails) {
  // Twice one by one, since a store can go only after the loads that followed it.
  for (const std::size_t length : {64, 16, 4, 1, 1}) {
    for (std::size_t first = 0;;) {
      ir::Kernel smaller = kernel;
      Remover remover{kernel, first, first + length};
      remover.remove_from(smaller.body, false);
      if (remover.count <= first) break;
      ir::remove_dead_code(smaller);
      if (still_fails(smaller)) {
        kernel = std::move(smaller);
      } else {
        first += length;
      }
    }
  }
  return kernel;
}

}  // namespace reprise::test
