#pragma once

#include <utility>

#include "ir/builder.hpp"

namespace reprise::ir {

/// Replaces each instruction of `block`, at any depth, with what `replace(builder, instruction)` emits for it. An
/// instruction's own blocks are rewritten first.
template <class Replace>
void rewrite(Kernel& kernel, Block& block, const Replace& replace) {
  Block old = std::exchange(block, {});
  block.reserve(old.size());
  Builder builder(kernel, block);
  for (Instruction& instruction : old) {
    for (Block& inner : instruction.blocks) rewrite(kernel, inner, replace);
    builder.set_location(instruction.location);
    replace(builder, std::move(instruction));
  }
}

template <class Replace>
void rewrite(Kernel& kernel, const Replace& replace) {
  rewrite(kernel, kernel.body, replace);
}

}  // namespace reprise::ir
