#pragma once

// The `#line` directives that let NVIDIA's profilers show a kernel's machine code against the user's own lines.

#include <span>
#include <string>
#include <string_view>

#include "ir/kernel.hpp"

namespace reprise::cuda {

class LineDirectives {
 public:
  explicit LineDirectives(std::span<const std::string> files) : files_(files) {}

  /// What to put before one line of code that stands for `location`. It may be empty.
  std::string before(ir::Location location);

 private:
  std::span<const std::string> files_;
  ir::Location last_;
};

/// `code`, to be put after a line that stands for `location`, with each of its lines standing for the same.
std::string held_at(ir::Location location, std::string_view code);

/// For people: `source` without the directives that only hold the count of lines still.
std::string without_repeated_lines(std::string_view source);

}  // namespace reprise::cuda
