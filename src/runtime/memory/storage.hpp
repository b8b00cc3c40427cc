#pragma once

// What lies behind an `AnyBuffer`.

#include <reprise/buffer.hpp>

#include "runtime/failures/access.hpp"
#include "runtime/memory/reservation.hpp"
#include "runtime/symbolic_scalar.hpp"

namespace reprise::detail {

class DeviceState;

/// An allocation, or a recording's stand-in for one.
class Storage {
 public:
  /// Unwritten memory.
  Storage(std::shared_ptr<DeviceState> owner, MemoryPool::Lease block, u64 bytes);
  /// Bytes of `whole`, which a recording takes for an allocation of their own. Only where nothing is marked.
  Storage(std::shared_ptr<const Storage> whole, ByteRange range);
  /// A recording's parameter, or with no `index` its temporary.
  Storage(std::shared_ptr<DeviceState> owner, std::shared_ptr<const Scope> recording, std::optional<u32> index);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  [[nodiscard]] bool is_real() const { return !scope; }

  const std::shared_ptr<DeviceState> device;

  MemoryPool::Lease lease;
  const u64 size_bytes = 0;
  const std::shared_ptr<Contents> contents;
  /// Set before the storage is shared, if a capture allocated it.
  std::weak_ptr<Reservation> reservation;
  Reservation::Phase phase = Reservation::Phase::warm_up;

  const std::shared_ptr<const Scope> scope;
  const std::optional<u32> parameter;

 private:
  std::shared_ptr<const Storage> whole_;
};

AnyBuffer make_buffer(std::shared_ptr<Storage> storage, ElementType type, const Scalar<u64>& count);

inline Storage& storage_of(const AnyBuffer& buffer) { return *Handles::storage(buffer); }
inline Scalar<u64> offset_bytes_of(const AnyBuffer& buffer) { return Scalar<u64>(Handles::offset_bytes(buffer)); }
inline Scalar<u64> size_bytes_of(const AnyBuffer& buffer) { return buffer.extent() * u64{buffer.type().size_bytes}; }

/// Whether `buffer` names bytes of real memory that are known now. The functions after this take only such buffers.
inline bool is_concrete(const AnyBuffer& buffer) {
  return buffer && storage_of(buffer).is_real() && scope_of(Handles::offset_bytes(buffer)) == nullptr &&
         scope_of(Handles::count(buffer)) == nullptr;
}

inline u64 count_of(const AnyBuffer& buffer) { return bits_of(Handles::count(buffer)); }

inline ByteRange range_of(const AnyBuffer& buffer) {
  const u64 begin = bits_of(Handles::offset_bytes(buffer));
  return {begin, begin + count_of(buffer) * buffer.type().size_bytes};
}

inline Address address_of(const AnyBuffer& buffer) {
  return storage_of(buffer).lease.address() + range_of(buffer).begin;
}

/// A write that stores all of `range`.
inline Access whole_write(const Storage& storage, ByteRange range) {
  return {storage.contents, range, AccessMode::write, range.size()};
}

}  // namespace reprise::detail
