#pragma once

#include <optional>
#include <vector>

#include "backends/reference/checks/access.hpp"
#include "backends/reference/checks/shadow_memory.hpp"

namespace reprise::reference {

struct UnwrittenRead {
  Deed read;
  u64 offset_bytes = 0;
};

/// Follows unwritten bits from memory through a launch's values, and finds the first that matter: those that decide a
/// branch, an index or an atomic, or from which a stored value was computed. Bits that are only moved, as a struct's
/// padding is, stay unwritten where they are stored.
class UnwrittenFinder {
 public:
  UnwrittenFinder(const ir::Kernel& kernel, std::span<const u64> arguments, GroupValues values,
                  const ShadowMemory& shadow);

  void begin_group(u64 group);
  /// Before `instruction` runs.
  void step(const ir::Instruction& instruction, std::span<const u32> active);
  void access(const LaneAccess& access);

  [[nodiscard]] const std::optional<UnwrittenRead>& finding() const { return finding_; }

 private:
  struct Taint {
    /// The bits of a value that are not known.
    u64 bits = 0;
    bool is_computed = false;
    UnwrittenRead source = {};
  };
  struct Flags {
    /// Null if all count as written.
    u8* start = nullptr;
    /// From one invocation's to the next, for a local array.
    u64 stride = 0;
    std::vector<u8> storage;
  };

  [[nodiscard]] Taint operand(const ir::Instruction& instruction, std::size_t position, u32 invocation) const;
  void define(ir::ValueId value, u32 invocation, const Taint& taint);
  void use(const Taint& taint);
  void step(const ir::Instruction& instruction, u32 invocation);
  [[nodiscard]] Taint after_arithmetic(const ir::Instruction& instruction, u32 invocation) const;
  [[nodiscard]] Taint load(const LaneAccess& access, const u8* flags) const;

  const ir::Kernel& kernel_;
  const GroupValues values_;
  u64 group_ = 0;
  std::vector<Flags> flags_;
  /// Both are empty until the launch first loads an unwritten byte, which most never do.
  std::vector<Taint> taints_;
  std::vector<Taint> variables_;
  std::optional<UnwrittenRead> finding_;
};

}  // namespace reprise::reference
