#include "runtime/memory/storage.hpp"

#include <reprise/device.hpp>

#include "base/errors.hpp"
#include "base/process.hpp"

namespace reprise {
namespace detail {

Storage::Storage(std::shared_ptr<DeviceState> owner, MemoryPool::Lease block, u64 bytes)
    : device(std::move(owner)), lease(std::move(block)), size_bytes(bytes), contents(std::make_shared<Contents>()) {
  contents->expected.set({0, size_bytes}, {});
  contents->settled = contents->expected;
  // Whatever uses this memory first must follow its last owner's commands.
  contents->last_write = lease.last_use;
  for (QueueIndex queue = 0; queue < kQueueCount; ++queue) contents->last_use[queue] = lease.last_use[queue];
}

Storage::Storage(std::shared_ptr<const Storage> whole, ByteRange range)
    : device(whole->device),
      lease(whole->lease.window(range.begin, range.size())),
      size_bytes(range.size()),
      contents(whole->contents),
      whole_(std::move(whole)) {}

Storage::Storage(std::shared_ptr<DeviceState> owner, std::shared_ptr<const Scope> recording, std::optional<u32> index)
    : device(std::move(owner)), scope(std::move(recording)), parameter(index) {}

Storage::~Storage() {
  if (!is_real() || is_forked()) return;
  for (QueueIndex queue = 0; queue < kQueueCount; ++queue) lease.last_use[queue] = contents->last_use[queue];
  if (const auto reserved = reservation.lock()) reserved->give_back(phase, size_bytes, std::move(lease));
}

AnyBuffer make_buffer(std::shared_ptr<Storage> storage, ElementType type, const Scalar<u64>& count) {
  AnyBuffer buffer;
  Handles::storage(buffer) = std::move(storage);
  Handles::type(buffer) = type;
  Handles::count(buffer) = count;
  return buffer;
}

}  // namespace detail

Device AnyBuffer::device() const {
  if (!storage_) throw detail::bad_argument("device", "this", "a buffer", "an empty handle");
  return detail::Handles::make<Device>(storage_->device);
}

std::size_t AnyBuffer::size() const {
  if (!count_.is_known()) {
    throw Error(ErrorCode::invalid_state,
                "size: this buffer's size is a parameter of its recording, so only a replay knows it; use extent()");
  }
  return detail::bits_of(count_);
}

Scalar<u64> AnyBuffer::extent() const { return Scalar<u64>(count_); }

AnyBuffer AnyBuffer::slice(const Count& offset, const Count& count) const {
  using detail::Requirement;
  if (!storage_) throw detail::bad_argument("slice", "this", "a buffer", "an empty handle");
  const Scalar<u64> first = detail::require(
      detail::count_argument("slice", "offset", offset), Requirement::Relation::at_most, extent(),
      [] { return Requirement{.call = "slice", .argument = "offset", .reason = "the size of the buffer"}; });
  AnyBuffer part = *this;
  part.count_ = detail::require(
      detail::count_argument("slice", "count", count), Requirement::Relation::at_most, extent() - first,
      [] { return Requirement{.call = "slice", .argument = "count", .reason = "the elements from offset on"}; });
  part.offset_bytes_ = detail::offset_bytes_of(*this) + first * u64{type_.size_bytes};
  return part;
}

AnyBuffer::AnyBuffer(const AnyBuffer&) noexcept = default;
AnyBuffer& AnyBuffer::operator=(const AnyBuffer&) noexcept = default;
AnyBuffer& AnyBuffer::operator=(AnyBuffer&&) noexcept = default;
AnyBuffer::~AnyBuffer() = default;

AnyBuffer::AnyBuffer(const AnyBuffer& buffer, ElementType type, bool read_only) : AnyBuffer(buffer) {
  if (storage_ && type != type_) {
    throw detail::bad_argument("Buffer", "buffer", "of " + to_string(type), "one of " + to_string(type_));
  }
  if (storage_ && read_only_ && !read_only) {
    throw detail::bad_argument("Buffer", "buffer", "writable", "a read-only one");
  }
  type_ = type;
  read_only_ = read_only;
}

}  // namespace reprise
