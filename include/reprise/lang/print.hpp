#pragma once

// Printing and assertions. A format is that of `std::format`, and a mistake in it is a tracing error.

#include <reprise/lang/value.hpp>

#pragma GCC visibility push(default)

namespace reprise {

namespace detail::inline language {

/// A format with the line of its call, which cannot be a default argument after a pack.
struct Format {
  template <std::convertible_to<std::string_view> Text>
  Format(const Text& format, Line where = Line::here()) : text(format), line(where) {}

  std::string_view text;
  Line line;
};

}  // namespace detail::inline language

/// Sends one message to the sink of the stream that runs the launch. Takes numbers, bools and `Vec`s: 64 lanes in all.
void print(detail::Format format, detail::TracedLanes auto&&... values) {
  detail::trace::print(format.text, {detail::Internals::read(values, format.line)...}, format.line);
}

/// Where `condition` is false, ends this invocation's loops and fails the launch with `kernel_fault` and the message.
void assert_(detail::Operand<bool> condition, detail::Format format, detail::TracedLanes auto&&... values) {
  detail::trace::assertion(condition.input, format.text, {detail::Internals::read(values, format.line)...});
}
inline void assert_(detail::Operand<bool> condition) { detail::trace::assertion(condition.input, "", {}); }

}  // namespace reprise

#pragma GCC visibility pop
