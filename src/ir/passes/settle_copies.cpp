#include "ir/passes/settle_copies.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/definitions.hpp"
#include "ir/op_classes.hpp"
#include "ir/tiles.hpp"

namespace reprise::ir {
namespace {

bool is_late_store(const Instruction& instruction) {
  return instruction.op == Op::store && instruction.immediate == kMayBeLate;
}

bool ends_stretch(const Instruction& instruction) {
  return instruction.op == Op::await_copies || is_jump(instruction.op) || is_late_store(instruction);
}

void settle(Block& block) {
  Block delayed;
  const auto release = [&] {
    std::ranges::move(delayed, std::back_inserter(block));
    delayed.clear();
  };
  for (Instruction& instruction : std::exchange(block, {})) {
    if (is_late_store(instruction)) {
      delayed.push_back(std::move(instruction));
      delayed.back().immediate = 0;
      continue;
    }
    if (ends_stretch(instruction) || contains(instruction, ends_stretch)) release();
    std::ranges::for_each(instruction.blocks, settle);
    if (instruction.op != Op::await_copies) block.push_back(std::move(instruction));
  }
  release();
}

}  // namespace

void settle_copies(Kernel& kernel) {
  if (contains(kernel.body, [](const Instruction& it) { return it.op == Op::await_copies || is_late_store(it); })) {
    settle(kernel.body);
  }
}

}  // namespace reprise::ir
