#pragma once

// For reprise::collective, which is a library of its own and so sees only what is exported.

#include <reprise/stream.hpp>

#pragma GCC visibility push(default)

namespace reprise::detail {

/// Issues the stream's pending ops, and gives whether a command in flight on its device can fault.
bool may_yet_fault(const Stream& stream);

}  // namespace reprise::detail

#pragma GCC visibility pop
