#pragma once

#include "backends/cpu/codegen/llvm/lanes.hpp"

namespace reprise::cpu::codegen {

/// The variables of one run of a region.
class Variables {
 public:
  /// Writes the code that gives each its first value.
  explicit Variables(Lanes& lanes);

  void load(const ir::Instruction& load);
  void store(const ir::Instruction& store);
  /// Writes back those that outlast the region.
  void finish();

 private:
  [[nodiscard]] Home home_of(u32 variable) const { return lanes_.module.plan.split.homes[variable]; }
  [[nodiscard]] Type type_in_register(u32 variable) const;
  Value address_of(u32 variable);
  Value read_scratch(u32 variable);
  void write_scratch(u32 variable, const Value& value);
  Value read(u32 variable);

  Lanes& lanes_;
  Writer& w_;
  /// One that outlasts the region has a slot only if a loop uses it. Most are words of a fault, and rarely touched.
  std::map<u32, Slot> slots_;
};

}  // namespace reprise::cpu::codegen
