#pragma once

// Where each variable of a block lives. The IR declares them all for the whole kernel, but most are far more local.

#include <map>
#include <unordered_map>

#include "ir/kernel.hpp"

namespace reprise::cpu::codegen {

struct Scope {
  /// It begins with a store, and is used only in the rest of that store's block. So its first zero is never seen.
  bool is_declared = false;
  /// The branches and loops around that block. Zero unless it is declared.
  u32 depth = 0;
  /// A position, in the order of `ir::walk` from 1. Zero if there is no load.
  u32 last_load = 0;
  bool is_stored = false;
  bool is_used_in_loop = false;
};

struct Scopes {
  /// Those that the block uses.
  std::map<u32, Scope> variables;
  /// The position of the last instruction in or before each nested block.
  std::unordered_map<const ir::Block*, u32> ends;
};

Scopes find_scopes(const ir::Block& block);

}  // namespace reprise::cpu::codegen
