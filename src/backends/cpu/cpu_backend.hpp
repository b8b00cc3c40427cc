#pragma once

#include "runtime/backend.hpp"

namespace reprise::cpu {

/// Throws `invalid_argument` if a variable of this back end has a value that means nothing.
detail::Discovery discover();
/// Opens entry `index` of `discover()`.
std::unique_ptr<detail::Backend> open(u32 index);

}  // namespace reprise::cpu
