#include "backends/cpu/codegen/scopes.hpp"

#include "ir/op_classes.hpp"

namespace reprise::cpu::codegen {
namespace {

class Finder {
 public:
  void visit(const ir::Block& block, bool is_in_loop) {
    open_.push_back(&block);
    for (const ir::Instruction& instruction : block) {
      ++position_;
      if (instruction.op == ir::Op::variable_load || instruction.op == ir::Op::variable_store)
        use(instruction, is_in_loop);
      for (const ir::Block& inner : instruction.blocks) visit(inner, is_in_loop || ir::is_loop(instruction.op));
    }
    scopes.ends[&block] = position_;
    open_.pop_back();
  }

  Scopes scopes;

 private:
  void use(const ir::Instruction& access, bool is_in_loop) {
    const bool is_store = access.op == ir::Op::variable_store;
    const auto [entry, is_first] = scopes.variables.try_emplace(access.target);
    Scope& scope = entry->second;
    if (is_first && is_store) {
      scope = {.is_declared = true, .depth = static_cast<u32>(open_.size() - 1)};
      homes_[access.target] = open_.back();
    }
    if (scope.is_declared && (scope.depth >= open_.size() || open_[scope.depth] != homes_[access.target])) {
      scope.is_declared = false;
      scope.depth = 0;
    }
    if (!is_store) scope.last_load = position_;
    scope.is_stored = scope.is_stored || is_store;
    scope.is_used_in_loop = scope.is_used_in_loop || is_in_loop;
  }

  std::vector<const ir::Block*> open_;
  std::unordered_map<u32, const ir::Block*> homes_;
  u32 position_ = 0;
};

}  // namespace

Scopes find_scopes(const ir::Block& block) {
  Finder finder;
  finder.visit(block, false);
  return std::move(finder.scopes);
}

}  // namespace reprise::cpu::codegen
