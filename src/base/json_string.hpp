#pragma once

#include <string>
#include <string_view>

namespace reprise::detail {

/// `text` as a JSON string, quotes included. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

}  // namespace reprise::detail
