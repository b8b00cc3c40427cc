#include "runtime/messages/sinks.hpp"

#include <cstdio>
#include <utility>

namespace reprise::detail {
namespace {

void write_line(const Message& message) {
  std::FILE* file = message.kind == MessageKind::print ? stdout : stderr;
  const std::string line = message.text + '\n';
  // Flushed, to keep the order between the two files and to survive a crash. A closed file is nobody's failure.
  static_cast<void>(std::fwrite(line.data(), 1, line.size(), file));
  static_cast<void>(std::fflush(file));
}

}  // namespace

void Sinks::replace(Sink sink) {
  // Declared before the lock, so that the old sink's destructor runs after it.
  std::shared_ptr<const Sink> other = sink ? std::make_shared<const Sink>(std::move(sink)) : nullptr;
  const std::lock_guard lock(mutex_);
  current_.swap(other);
}

std::shared_ptr<const Sink> Sinks::current() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void Sinks::send(const Sink* sink, const Message& message) {
  if (sink == nullptr) return write_line(message);
  try {
    (*sink)(message);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    if (!thrown_) thrown_ = std::current_exception();
  }
}

void Sinks::rethrow() {
  const std::lock_guard lock(mutex_);
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
}

}  // namespace reprise::detail
