#pragma once

// The flags that say how to read a graph's file.

#include <reprise/graph/read.hpp>

#include "cli/graph/flags.hpp"

namespace reprise::cli {

std::vector<Flag> read_flags();
graph::ReadOptions read_options_from(const Flags& flags);

}  // namespace reprise::cli
