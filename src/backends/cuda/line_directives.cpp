#include "backends/cuda/line_directives.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace reprise::cuda {
namespace {

constexpr std::size_t kMaxPathBytes = 4096;

/// NVRTC 13 passes a name's escapes on to ptxas, which fails on a quote's and garbles the others. So a byte that would
/// need one is replaced.
std::string printable(std::string_view path) {
  std::string text(path.substr(0, kMaxPathBytes));
  std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; }, '_');
  return text;
}

/// Removes the first line from `text`, with its end.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

bool has_line(ir::Location location) { return location.line > 0 && location.line <= std::numeric_limits<i32>::max(); }

}  // namespace

std::string LineDirectives::before(ir::Location location) {
  if (location.file >= files_.size() || !has_line(location)) location = {};
  const ir::Location last = std::exchange(last_, location);
  if (location.line == 0) return last.line == 0 ? "" : "#line 1 \"reprise_generated\"\n";
  if (location.line == last.line && location.file == last.file) return fmt::format("#line {}\n", location.line);
  return fmt::format("#line {} \"{}\"\n", location.line, printable(files_[location.file]));
}

std::string held_at(ir::Location location, std::string_view code) {
  if (!has_line(location)) return std::string(code);
  std::string text;
  while (!code.empty()) text += fmt::format("#line {}\n{}", location.line, take_line(code));
  return text;
}

std::string without_repeated_lines(std::string_view source) {
  std::string text;
  while (!source.empty()) {
    const std::string_view line = take_line(source);
    if (!line.starts_with("#line ") || line.ends_with("\"\n")) text += line;
  }
  return text;
}

}  // namespace reprise::cuda
