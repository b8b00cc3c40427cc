#pragma once

// What the calls that share buffers with other code, or with another device, have in common.

#include "runtime/interop/interop.hpp"
#include "runtime/stream_state.hpp"

namespace reprise::detail {

/// Throws `unsupported` where there is none.
Interop& interop_of(const DeviceState& device, std::string_view call);

/// Why `command` could not make `read`, as far as is known without waiting.
FailurePtr known_failure(DeviceState& device, const std::string& command, const Access& read);

/// Waits for every command that uses the allocation behind `buffer`.
void wait_for_uses(DeviceState& device, std::string_view call, const AnyBuffer& buffer);

/// Marks `outputs` with a cause from elsewhere. Unless `is_thrown`, `sync` throws it.
void fail_from_outside(StreamState& stream, std::string_view call, std::vector<Access> outputs, const Error& cause,
                       bool is_thrown);

}  // namespace reprise::detail
