#pragma once

#include <string>
#include <string_view>

namespace reprise::detail {

/// `text` with U+FFFD for each NUL and each byte that is no part of a well-formed character. Names and paths may hold
/// any bytes, and JSON and SPIR-V may not.
std::string as_utf8(std::string_view text);

}  // namespace reprise::detail
