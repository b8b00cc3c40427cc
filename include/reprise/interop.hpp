#pragma once

// Sharing memory and order with code that is not Reprise's, on `cuda`, `cpu` and `reference` devices. On others, all
// but `native_device` and `mark_failed` are `unsupported`.

#include <reprise/detail/function_ref.hpp>
#include <reprise/error.hpp>
#include <reprise/stream.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)

namespace reprise {

/// Whose addresses a pointer holds.
enum class MemorySpace : u8 { host, cuda };

/// Where a device's pointers are valid.
struct NativeDevice {
  MemorySpace space = MemorySpace::host;
  /// For `cuda`, what `cudaSetDevice` takes.
  int ordinal = 0;

  friend bool operator==(const NativeDevice&, const NativeDevice&) = default;
};

/// Nothing for a device whose memory has no pointers: Vulkan's, or a remote one.
[[nodiscard]] std::optional<NativeDevice> native_device(const Device& device);

/// A buffer over `count` elements of other code's memory, which count as written. `keep_alive` is dropped, perhaps on a
/// thread of the device's, when the buffer's last handle and last command have gone.
///
/// Memory that lies within a live buffer that was wrapped or exported gives a slice of that buffer, with its order and
/// its marks. Throws `invalid_argument` for memory that overlaps one only in part, is not aligned for `type`, or is
/// out of a CUDA card's reach. Through a pointer to const the buffer is read-only.
[[nodiscard]] AnyBuffer wrap(const Device& device, ElementType type, void* pointer, std::size_t count,
                             std::shared_ptr<const void> keep_alive);
[[nodiscard]] AnyBuffer wrap(const Device& device, ElementType type, const void* pointer, std::size_t count,
                             std::shared_ptr<const void> keep_alive);
template <class T>
[[nodiscard]] Buffer<T> wrap(const Device& device, T* pointer, std::size_t count,
                             std::shared_ptr<const void> keep_alive) {
  return Buffer<T>(wrap(device, element_type_of<std::remove_const_t<T>>(), pointer, count, std::move(keep_alive)));
}

/// What `native_handle` takes.
struct ExportOptions {
  /// Without it, only failures that are known by now are thrown, and `order_before` must make the reader wait.
  bool wait = true;
  /// The other code only writes, so the bytes may be unwritten or marked. Tell `order_after` that it has written them.
  bool is_output = false;
};

/// The address of the first element, valid while a handle to `buffer` lives. It waits for the commands that write the
/// buffer, and unless the buffer is read-only for those that read it. Throws the first cause if any element was never
/// computed, as a read does.
[[nodiscard]] void* native_handle(const Stream& stream, const AnyBuffer& buffer, const ExportOptions& options = {});

/// A `cudaStream_t` or `CUstream` of the device's card. Null is the legacy default stream.
struct CudaStream {
  void* handle = nullptr;
};

/// The buffers that other code uses.
struct ForeignWork {
  /// For messages.
  std::string name = "foreign work";
  std::vector<AnyBuffer> reads = {};
  /// All their elements are stored. One that is updated in place is in both lists.
  std::vector<AnyBuffer> writes = {};
};

/// Later work on `foreign` follows this stream's commands, and any stream's that conflict with `work`. The host does
/// not wait.
void order_before(const Stream& stream, CudaStream foreign, const ForeignWork& work = {});

/// This stream's later commands, and any stream's that conflict with `work`, follow what `foreign` has been given so
/// far. The marks of `work.reads` pass to `work.writes`, which otherwise count as written. The host does not wait.
void order_after(const Stream& stream, CudaStream foreign, const ForeignWork& work = {});

/// What the body of `run_foreign` gets: the address of each buffer, and on CUDA the stream to queue its work on.
struct ForeignCall {
  std::vector<const void*> reads;
  std::vector<void*> writes;
  CudaStream stream;
};

/// Runs other code as one command of `stream`. On CUDA, `body` is called at once with the card's context current, and
/// only queues work. On the host it is called once the buffers are ready. It is not called if an input is known to be
/// marked. What it throws marks `work.writes`, and is thrown on. It cannot be recorded.
void run_foreign(const Stream& stream, const ForeignWork& work, detail::FunctionRef<void(const ForeignCall&)> body);

/// What `mark_failed` takes.
struct MarkOptions {
  /// The caller throws the cause itself, so `sync` need not.
  bool is_thrown = false;
};

/// Marks `buffer`, unless it is an empty handle, as a failed command of `stream` would: a read throws `cause`, or else
/// `sync` does.
void mark_failed(const Stream& stream, const AnyBuffer& buffer, const Error& cause, const MarkOptions& options = {});

}  // namespace reprise

#pragma GCC visibility pop
