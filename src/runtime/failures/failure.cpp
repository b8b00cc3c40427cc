#include "runtime/failures/failure.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace reprise::detail {
namespace {

constexpr std::size_t kMaxNamedCommands = 8;
constexpr std::size_t kMaxLoggedCauses = 64;

std::string indented(std::string_view text) {
  std::string result;
  for (const char letter : text) result += letter == '\n' ? std::string("\n         ") : std::string(1, letter);
  return result;
}

}  // namespace

Failure::Failure(Error cause) : cause_(std::make_shared<Cause>(std::move(cause))) {}

FailurePtr Failure::passed_through(std::string command) const {
  auto next = std::make_shared<Failure>(*this);
  if (next->commands_.size() == kMaxNamedCommands) {
    next->commands_.pop_back();
    ++next->omitted_;
  }
  next->commands_.push_back(std::move(command));
  return next;
}

Error Failure::report(std::string_view headline) const {
  std::string message = std::string(headline) + "\n  cause: " + indented(cause().what());
  for (const std::string& command : commands_) {
    if (omitted_ > 0 && &command == &commands_.back()) {
      message += "\n  then:  " + std::to_string(omitted_) + " more commands passed it on";
    }
    message += "\n  then:  " + command + " used its output";
  }
  return reworded(cause(), std::move(message));
}

void FailureLog::add(const FailurePtr& failure, u64 serial) {
  std::erase_if(entries_, [](const Entry& entry) { return entry.failure->was_thrown_since(entry.last_serial); });
  for (Entry& entry : entries_) {
    if (!entry.failure->shares_cause_with(*failure)) continue;
    entry.last_serial = serial;
    return;
  }
  // The newest takes the last place, so a `sync` stays silent only if the latest failure was thrown as well.
  if (entries_.size() == kMaxLoggedCauses) entries_.pop_back();
  entries_.push_back({failure, serial, serial});
}

void FailureLog::add_watch(const std::shared_ptr<FailureWatch>& watch) {
  std::erase_if(watches_, [](const auto& old) { return old.expired(); });
  watches_.push_back(watch);
}

void FailureLog::tell_watches(const FailurePtr& failure, u64 serial) const {
  for (const auto& weak : watches_) {
    const std::shared_ptr<FailureWatch> watch = weak.lock();
    if (watch && !watch->first && serial > watch->serial) watch->first = failure;
  }
}

FailurePtr FailureLog::take_through(u64 serial) {
  FailurePtr first;
  for (const Entry& entry : entries_) {
    if (entry.first_serial > serial || entry.failure->was_thrown_since(entry.last_serial)) continue;
    first = entry.failure;
    break;
  }
  std::erase_if(entries_, [&](const Entry& entry) { return entry.last_serial <= serial; });
  return first;
}

}  // namespace reprise::detail
