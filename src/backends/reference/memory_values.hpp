#pragma once

// Loads and atomics on the bytes of one value, which the interpreter carries as a u64.

#include <algorithm>
#include <atomic>
#include <cstring>

#include "ir/evaluate.hpp"
#include "ir/kernel.hpp"

namespace reprise::reference {

template <class Bits>
u64 load_bits(const std::byte* place) {
  Bits bits = 0;
  std::memcpy(&bits, place, sizeof(bits));
  return bits;
}

inline u64 load_value(const std::byte* place, ScalarType type) {
  switch (ir::size_bytes(type)) {
    case 1: return type == ScalarType::boolean ? std::min<u64>(load_bits<u8>(place), 1) : load_bits<u8>(place);
    case 2: return load_bits<u16>(place);
    case 4: return load_bits<u32>(place);
    default: return load_bits<u64>(place);
  }
}

inline u64 value_after_atomic(const ir::Instruction& atomic, u64 old, u64 a, u64 b) {
  switch (atomic.op) {
    case ir::Op::atomic_add: return ir::evaluate({ir::Op::add, atomic.type}, old, a);
    case ir::Op::atomic_min: return ir::evaluate({ir::Op::min, atomic.type}, old, a);
    case ir::Op::atomic_max: return ir::evaluate({ir::Op::max, atomic.type}, old, a);
    case ir::Op::atomic_and: return old & a;
    case ir::Op::atomic_or: return old | a;
    case ir::Op::atomic_xor: return old ^ a;
    case ir::Op::atomic_exchange: return a;
    default: return old == a ? b : old;
  }
}

/// Sequentially consistent, which leaves `fence` nothing to do.
template <class Bits>
u64 apply_atomic(const ir::Instruction& atomic, std::byte* place, u64 a, u64 b) {
  const std::atomic_ref<Bits> word(*reinterpret_cast<Bits*>(place));
  Bits old = word.load();
  if (atomic.op == ir::Op::atomic_load) return old;
  while (!word.compare_exchange_weak(old, static_cast<Bits>(value_after_atomic(atomic, old, a, b)))) {
  }
  return old;
}

}  // namespace reprise::reference
