#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"

namespace reprise::python {

/// The enumerator that `given` names. `names` are in the order of the enumeration.
template <class Enumeration>
Enumeration choice(std::string_view call, const char* argument, const std::string& given,
                   const std::vector<std::string_view>& names) {
  const auto found = std::ranges::find(names, given);
  if (found != names.end()) return static_cast<Enumeration>(found - names.begin());
  std::string known;
  for (const std::string_view name : names) known.append(known.empty() ? "one of " : ", ").append(name);
  throw detail::bad_argument(call, argument, known, '"' + given + '"');
}

}  // namespace reprise::python
