#pragma once

// What a call does about its own arguments, and about its outputs when it does not run.

#include <reprise/error.hpp>
#include <reprise/stream.hpp>

#include <string>

namespace reprise::collective {

/// As in "expected `root` to be less than 4, received 7". The call and the rank are added when it is thrown.
Error bad(std::string argument, std::string expected, std::string received);

/// Throws unless a call on `stream`, of a communicator with `device`, can use `buffer`.
void check_buffer(const Device& device, const Stream& stream, const char* name, const AnyBuffer& buffer,
                  bool is_written);

/// For a call that is about to throw `cause`. `output` may be any handle, and is marked if it can be.
void mark_refused(const Stream& stream, const AnyBuffer& output, const Error& cause);

}  // namespace reprise::collective
