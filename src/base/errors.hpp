#pragma once

#include <reprise/error.hpp>

#include <string>
#include <string_view>

namespace reprise::detail {

/// As in `copy: expected `to` to be 10 elements long, received 12`.
Error bad_argument(std::string_view call, std::string argument, std::string expected, std::string received,
                   ErrorCode code = ErrorCode::invalid_argument);

/// The exception that is being handled, as an `Error`, whatever its type.
Error current_error(std::string_view call);

/// `error` with another message, keeping its code and data.
Error reworded(const Error& error, std::string message);

}  // namespace reprise::detail
