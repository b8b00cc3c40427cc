#pragma once

// What people call the columns of an edge table.

#include <span>

#include "graph/io/text/words.hpp"

namespace reprise::graph {

enum class Role : u8 { source, target, weight };

/// The columns whose names say that they have this role. The plainest names hide the others: `source` hides `start`.
std::vector<std::size_t> columns_for(Role role, std::span<const std::string> names);

/// The columns with this name, in any letter case.
std::vector<std::size_t> columns_named(Text name, std::span<const std::string> names);

}  // namespace reprise::graph
