#pragma once

// Checks a message's format, and makes its text on the host from the bits that a kernel sent.

#include <span>
#include <string>

#include "ir/builder.hpp"

namespace reprise::ir {

/// The most lanes that one message may have.
inline constexpr u32 kMaxMessageValues = 64;
/// The longest that a message may be when all its values are zero. A few bytes of format can ask for thousands.
inline constexpr u32 kMaxMessageBytes = 1U << 16U;

u32 value_count(const MessageFormat& format);

/// Why `format` cannot be used, or nothing. Its arguments are well-formed types, and no structs.
std::string mistake_in(const MessageFormat& format);

/// Emits the bits of `value` as a u32 or a u64, which is how `format_message` takes them.
ValueId message_bits(Builder& builder, ValueId value);

/// `format` has no mistake, and `values` has the bits of each of its lanes.
std::string format_message(const MessageFormat& format, std::span<const u64> values);

}  // namespace reprise::ir
