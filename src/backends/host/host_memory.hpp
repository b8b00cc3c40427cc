#pragma once

// The memory of a back end whose addresses are pointers.

#include <cstring>

#include "runtime/backend.hpp"

namespace reprise::host {

/// The memory that this machine has.
u64 physical_memory_bytes();

inline std::byte* pointer_to(detail::Place place) {
  return reinterpret_cast<std::byte*>(place.memory->address + place.offset_bytes);
}

inline u32 read_u32(detail::Address address) {
  u32 value = 0;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof(value));
  return value;
}

}  // namespace reprise::host
