#include "backends/cpu/codegen/llvm/variables.hpp"

namespace reprise::cpu::codegen {

Variables::Variables(Lanes& lanes) : lanes_(lanes), w_(lanes.writer) {
  for (const auto& [variable, scope] : lanes.shapes.scopes.variables) {
    const Home home = home_of(variable);
    if (home == Home::group) {
      slots_[variable] = lanes.module.group_variable(variable);
    } else if (home == Home::region) {
      const Type type = type_in_register(variable);
      slots_[variable] = scope.is_declared ? w_.slot(type) : w_.slot(w_.constant(type, 0));
    } else if (scope.is_used_in_loop) {
      slots_[variable] = w_.slot(read_scratch(variable));
    }
  }
}

void Variables::finish() {
  for (const auto& [variable, slot] : slots_) {
    if (home_of(variable) == Home::invocation && lanes_.shapes.scopes.variables.at(variable).is_stored)
      write_scratch(variable, w_.get(slot));
  }
}

Type Variables::type_in_register(u32 variable) const {
  const Type type = type_of(lanes_.module.plan.kernel.variables[variable]);
  return lanes_.shapes.variables.at(variable).is_linear() ? type : type.times(lanes_.width);
}

Value Variables::address_of(u32 variable) {
  return lanes_.module.scratch(lanes_.module.plan.storage.variables.at(variable), lanes_.position.vector);
}

Value Variables::read_scratch(u32 variable) {
  const Type type = type_in_register(variable);
  const Value held =
      w_.load(type.bits == 1 ? kI8.times(type.lanes) : type, address_of(variable), Module::tag_of_variables());
  return type.bits == 1 ? w_.compare("ne", held, 0) : held;
}

void Variables::write_scratch(u32 variable, const Value& value) {
  const Value address = address_of(variable);
  w_.store(value.type.bits == 1 ? w_.resize(value, 8) : value, address, Module::tag_of_variables());
}

Value Variables::read(u32 variable) {
  return slots_.contains(variable) ? w_.get(slots_[variable]) : read_scratch(variable);
}

void Variables::load(const ir::Instruction& load) { lanes_.define(load.result, read(load.target)); }

void Variables::store(const ir::Instruction& store) {
  const u32 variable = store.target;
  const ir::ValueId given = store.operands[0];
  Value value = home_of(variable) == Home::group                   ? lanes_.last_of(given, lanes_.mask)
                : lanes_.shapes.variables.at(variable).is_linear() ? lanes_.first(given)
                                                                   : lanes_.vector(given);
  if (lanes_.shapes.divergent.contains(&store)) value = w_.blend(lanes_.mask, value, read(variable));
  if (slots_.contains(variable)) return w_.set(slots_[variable], value);
  write_scratch(variable, value);
}

}  // namespace reprise::cpu::codegen
