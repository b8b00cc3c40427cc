#pragma once

#include <reprise/message.hpp>

#include <exception>
#include <functional>
#include <memory>
#include <mutex>

namespace reprise::detail {

using Sink = std::function<void(const Message&)>;

/// One stream's sink, and what its sinks have thrown.
class Sinks {
 public:
  /// An empty `sink` restores the default.
  void replace(Sink sink);
  /// Null for the default.
  [[nodiscard]] std::shared_ptr<const Sink> current() const;

  /// Keeps the first exception for `rethrow`, since the thread that delivers may be waiting for another stream.
  void send(const Sink* sink, const Message& message);
  void rethrow();

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Sink> current_;
  std::exception_ptr thrown_;
};

}  // namespace reprise::detail
