#pragma once

#include "runtime/recording/command.hpp"

namespace reprise::detail {

/// A recording's commands for use inside the recording `scope`: with checked `arguments` for its parameters, and
/// temporaries of their own. Throws if that breaks a requirement whose values are now known.
std::vector<Command> with_arguments(std::vector<Command> commands, std::span<const Argument> arguments,
                                    const std::shared_ptr<const Scope>& scope);

}  // namespace reprise::detail
