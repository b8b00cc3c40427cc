#pragma once

#include <string>

#include "ir/kernel.hpp"

namespace reprise::ir {

std::string print(const Kernel& kernel);

/// As in `blur.cpp:41`.
std::string describe(const Kernel& kernel, Location location);

}  // namespace reprise::ir
