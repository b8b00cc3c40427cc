#pragma once

// Where the lanes of an access go.

#include "backends/cpu/codegen/llvm/lanes.hpp"

namespace reprise::cpu::codegen {

class Addresses {
 public:
  Addresses(Lanes& lanes, const ir::Instruction& access);

  /// From one lane's address to the next, if the index is linear or guessed to be.
  [[nodiscard]] std::optional<i64> stride_bytes() const;
  /// A bool: whether that stride holds in this vector.
  Value stride_holds();
  /// The first lane's address where the stride holds, in range or not. `part` counts the values of a wide access.
  Value first(u32 part = 0);
  /// The same, or the array's start unless the bool `is_used`.
  Value first_or_start(const Value& is_used, u32 part);

  /// A vector of unsigned indices for `at`, `at_each` and `start`. Zero is in range if any other is.
  Value indices();
  /// For `at` only: the same, in the 8 or 16 bits from which they were widened, if they were.
  Value narrow_indices();
  Value start(u32 part);
  Value at(const Value& start, const Value& index);
  /// A vector of pointers, in the form that makes one gather or scatter.
  Value at_each(const Value& indices, u32 part);

  [[nodiscard]] bool is_local() const { return memory_.space == ir::Space::local; }
  /// Whether all lanes are at one place in local arrays whose words alternate.
  [[nodiscard]] bool is_own_vector() const { return place_.spread > 1 && shape_.is_uniform(); }
  [[nodiscard]] u32 element_bytes() const { return memory_.element.size_bytes; }

  /// Of one value in memory.
  const Type type;
  const Tag tag;

 private:
  [[nodiscard]] bool is_small() const { return memory_.space != ir::Space::buffer || lanes_.has_small_buffers; }
  [[nodiscard]] u64 scale_bytes() const { return u64{element_bytes()} * place_.spread; }
  [[nodiscard]] u64 unit_bytes() const { return is_local() ? type.size_bytes() : element_bytes(); }
  Value first_index();

  Lanes& lanes_;
  Writer& w_;
  const ir::Instruction& access_;
  const ir::Memory& memory_;
  const ArrayPlace& place_;
  ir::ValueId index_;
  Shape shape_;
};

}  // namespace reprise::cpu::codegen
