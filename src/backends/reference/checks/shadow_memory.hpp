#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "runtime/backend.hpp"

namespace reprise::reference {

/// A flag beside each byte of a device's memory: whether it has been written. The host's memory has none, and counts
/// as written. Commands that may touch the same flags are ordered, as they are for the bytes themselves.
class ShadowMemory {
 public:
  /// `memory`, with `flags` for as long as it lasts. They are of its size, and fresh from the system, so all zero.
  std::unique_ptr<detail::Memory> attach(std::unique_ptr<detail::Memory> memory, std::unique_ptr<detail::Memory> flags);
  /// Null where there are none.
  [[nodiscard]] u8* flags_at(detail::Address address) const;

  void forget(detail::Address address, u64 size_bytes) const;
  void copy(detail::Address from, detail::Address to, u64 size_bytes) const;
  /// A struct counts only if none of it is written, since its padding never is.
  [[nodiscard]] std::optional<u64> first_unwritten(detail::Address address, ElementType type, u64 count) const;

 private:
  class Attached;

  mutable std::mutex mutex_;
  /// By the address of the memory that they stand for.
  std::map<detail::Address, const detail::Memory*> flags_;
};

}  // namespace reprise::reference
