#pragma once

// The device functions that generated code calls. It includes no header, since NVRTC comes with none.

#include <string>
#include <string_view>

namespace reprise::cuda {

/// The type names, and the definition of each function that `code` calls.
std::string prelude_for(std::string_view code);

}  // namespace reprise::cuda
