#pragma once

#include <reprise/stream.hpp>

#include <initializer_list>
#include <string_view>

namespace reprise::detail {

/// For a public call that checks its own arguments and is made of commands. If `body` throws, the call has failed as a
/// refused command does: `outputs` are marked, and a recording that is being made is doomed.
void compound_call(const Stream& stream, std::string_view call, std::initializer_list<AnyBuffer> outputs,
                   FunctionRef<void()> body);

}  // namespace reprise::detail
