#include "base/json_string.hpp"

#include <fmt/core.h>
#include <reprise/types.hpp>

#include "base/utf8.hpp"

namespace reprise::detail {

std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char letter : as_utf8(text)) {
    if (letter == '"' || letter == '\\') json += '\\';
    if (static_cast<u8>(letter) < ' ') {
      json += fmt::format("\\u{:04x}", static_cast<u32>(letter));
    } else {
      json += letter;
    }
  }
  return json + '"';
}

}  // namespace reprise::detail
