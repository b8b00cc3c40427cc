#pragma once

#include <string>

namespace reprise {
class Stream;
}

namespace reprise::detail {

/// Sends a warning of the library's own to the stream's sink. The caller holds no lock. The runtime defines this.
void warn(const Stream& stream, std::string text);

}  // namespace reprise::detail
