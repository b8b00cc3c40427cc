#pragma once

// What every algorithm takes and gives.

#include <reprise/graph/residency.hpp>

#include <functional>
#include <stop_token>

#pragma GCC visibility push(default)

namespace reprise::detail {
[[noreturn]] void refuse_values(bool are_on_device);
}

namespace reprise::graph {

/// How far a call has come.
struct Progress {
  /// The algorithm, as in `pagerank`, or `read`.
  std::string_view stage;
  /// Iterations, sources or bytes.
  u64 done = 0;
  /// Zero if it is not known.
  u64 total = 0;
};

/// The last argument of every algorithm. Its callback and token change no result.
struct RunOptions {
  /// Called on the caller's thread, several times a second while steps are short. What it throws ends the call.
  std::function<void(const Progress&)> progress = {};
  /// Looked at as often. A request makes the call throw `cancelled`.
  std::stop_token stop = {};
  /// Gives `Values` as buffers, and copies none to the host.
  bool leave_on_device = false;
  MemoryLimits limits = {};
};

/// A result for each node or each edge. It is on the host, or with `leave_on_device` in a buffer; asking for it in the
/// other place is `invalid_state`.
template <class T>
class Values {
 public:
  using value_type = T;
  using const_iterator = typename std::vector<T>::const_iterator;

  Values() = default;
  Values(std::vector<T> values) : host_(std::move(values)) {}
  Values(const Buffer<T>& buffer) : buffer_(buffer) {}

  /// Which of `buffer` and `vector` may be called.
  [[nodiscard]] bool is_on_device() const noexcept { return static_cast<bool>(buffer_); }
  [[nodiscard]] std::size_t size() const { return is_on_device() ? buffer_.size() : host_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  /// The values of a call with `leave_on_device`.
  [[nodiscard]] const Buffer<T>& buffer() const {
    if (!is_on_device()) detail::refuse_values(false);
    return buffer_;
  }
  /// The values of any other call. The members below go through it.
  [[nodiscard]] const std::vector<T>& vector() const& {
    if (is_on_device()) detail::refuse_values(true);
    return host_;
  }
  [[nodiscard]] std::vector<T> vector() && {
    if (is_on_device()) detail::refuse_values(true);
    return std::move(host_);
  }

  operator const std::vector<T>&() const { return vector(); }
  const T& operator[](std::size_t index) const { return vector()[index]; }
  [[nodiscard]] const_iterator begin() const { return vector().begin(); }
  [[nodiscard]] const_iterator end() const { return vector().end(); }
  friend bool operator==(const Values& a, const Values& b) { return a.vector() == b.vector(); }
  friend bool operator==(const Values& a, const std::vector<T>& b) { return a.vector() == b; }

 private:
  std::vector<T> host_;
  Buffer<T> buffer_;
};

}  // namespace reprise::graph

#pragma GCC visibility pop
