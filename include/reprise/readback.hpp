#pragma once

// Reads that do not wait when they are made.

#include <reprise/detail/durations.hpp>
#include <reprise/types.hpp>

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)

namespace reprise {

class Stream;

namespace detail {

/// A copy into a borrowed staging slot. The slot returns when the last handle has gone and the copy has settled.
class Readback {
 public:
  explicit Readback(std::shared_ptr<PendingRead> read) noexcept : read_(std::move(read)) {}

  [[nodiscard]] std::span<const std::byte> get() const;
  [[nodiscard]] bool wait_for(std::chrono::nanoseconds timeout) const;
  void on_complete(std::function<void()> callback) const;

 private:
  std::shared_ptr<PendingRead> read_;
};

/// Calls `read(bytes)` to fill a new vector. `std::vector<bool>` has no bytes of its own to fill.
template <class T, class Read>
std::vector<T> read_vector(std::size_t count, const Read& read) {
  std::vector<std::conditional_t<std::is_same_v<T, bool>, u8, T>> values(count);
  read(std::as_writable_bytes(std::span(values)));
  if constexpr (std::is_same_v<T, bool>) {
    return {values.begin(), values.end()};
  } else {
    return values;
  }
}

}  // namespace detail

/// The result of `Stream::read_async`: the buffer's elements as they were at that call.
template <class T>
class Future {
 public:
  /// Waits, and throws what `Stream::read` would.
  [[nodiscard]] std::vector<T> get() const {
    const std::span<const std::byte> bytes = readback_.get();
    return detail::read_vector<T>(bytes.size() / sizeof(T), [&](std::span<std::byte> to) {
      if (!to.empty()) __builtin_memcpy(to.data(), bytes.data(), to.size());
    });
  }
  /// True once `get` would not wait.
  [[nodiscard]] bool wait_for(std::chrono::nanoseconds timeout) const { return readback_.wait_for(timeout); }
  /// Calls `callback(future)` once `get` would not wait, on a thread of the device's. What it throws is dropped.
  void on_complete(std::function<void(const Future&)> callback) const {
    readback_.on_complete([future = *this, callback = std::move(callback)] { callback(future); });
  }

 private:
  friend Stream;
  explicit Future(detail::Readback readback) noexcept : readback_(std::move(readback)) {}

  detail::Readback readback_;
};

/// The result of `Stream::read_view`: a staging slot to look at in place, returned when the view goes.
template <class T>
class ReadView {
 public:
  ReadView(ReadView&&) noexcept = default;
  ReadView& operator=(ReadView&&) noexcept = default;
  ReadView(const ReadView&) = delete;
  ReadView& operator=(const ReadView&) = delete;
  ~ReadView() = default;

  /// Waits, and throws what `Stream::read` would. The span is valid while this view lives.
  [[nodiscard]] std::span<const T> get() const& {
    const std::span<const std::byte> bytes = readback_.get();
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  void get() const&& = delete;
  /// True once `get` would not wait.
  [[nodiscard]] bool wait_for(std::chrono::nanoseconds timeout) const { return readback_.wait_for(timeout); }

 private:
  friend Stream;
  explicit ReadView(detail::Readback readback) noexcept : readback_(std::move(readback)) {}

  detail::Readback readback_;
};

}  // namespace reprise

#pragma GCC visibility pop
