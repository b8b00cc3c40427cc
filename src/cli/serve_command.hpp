#pragma once

#include "cli/graph/flags.hpp"

namespace reprise::cli {

std::vector<Flag> serve_flags();
void run_serve(const Flags& given);

}  // namespace reprise::cli
