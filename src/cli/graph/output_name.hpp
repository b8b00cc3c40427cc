#pragma once

// What the name after `--output` says about the result.

#include "cli/graph/flags.hpp"

namespace reprise::cli {

/// `ending` is in lower case, and the name may be in any.
bool output_ends_with(const Flags& flags, std::string_view ending);

/// By `--json`, or by the output's name.
bool asks_for_json(const Flags& flags);

/// Throws `invalid_argument` for a name that promises another format than the result's, or that is the input's.
void check_output_name(const Flags& flags, bool is_picture, const std::string& input);

}  // namespace reprise::cli
