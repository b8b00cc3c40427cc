#pragma once

#include "runtime/stream_state.hpp"

namespace reprise::detail {

/// Whether `stream` is not being recorded, has one of these buffers, and another device has the other.
bool is_copy_between_devices(const StreamState& stream, const AnyBuffer& from, const AnyBuffer& to);

/// Waits for the verdict on `from`, since no device can settle its marks by another's.
void copy_between_devices(StreamState& stream, const AnyBuffer& from, const AnyBuffer& to);

}  // namespace reprise::detail
