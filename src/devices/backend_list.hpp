#pragma once

#include <span>
#include <string_view>

#include "runtime/backend.hpp"

namespace reprise::detail {

struct BackendEntry {
  std::string_view name;
  Discovery (*discover)();
  std::unique_ptr<Backend> (*open)(u32 index);
};

/// In the order of preference among devices of one kind.
std::span<const BackendEntry> backend_list();

}  // namespace reprise::detail
