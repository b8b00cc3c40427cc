#pragma once

#include <reprise/types.hpp>

#include <string>

#pragma GCC visibility push(default)

namespace reprise {

/// A `warning` is a finding of checked mode with `OnOverflow::warn`, or says how many messages a full buffer dropped.
enum class MessageKind : u8 { print, warning };

/// What a kernel sends to its stream's sink.
struct Message {
  MessageKind kind = MessageKind::print;
  /// No newline is added.
  std::string text;

  friend bool operator==(const Message&, const Message&) = default;
};

}  // namespace reprise

#pragma GCC visibility pop
