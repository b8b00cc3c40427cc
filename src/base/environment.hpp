#pragma once

// Environment variables. One that is empty counts as not set, and a value that means nothing is refused.

#include <cstdlib>
#include <string>
#include <string_view>

#include "base/errors.hpp"

namespace reprise::detail {

/// Empty if it is not set.
inline std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// A variable that is `0` or `1`. Throws `invalid_argument`, as of `call`, for anything else.
inline bool environment_switch(std::string_view call, const char* name, bool by_default) {
  const std::string value = environment_variable(name);
  if (value.empty()) return by_default;
  if (value != "0" && value != "1") throw bad_argument(call, name, "0 or 1", "\"" + value + "\"");
  return value == "1";
}

}  // namespace reprise::detail
