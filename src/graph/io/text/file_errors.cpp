#include "graph/io/text/file_errors.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace reprise::graph {

Error FileErrors::at(u64 line, std::string_view expected, std::string_view found, std::string_view advice) const {
  const std::string place = line == 0 ? name : fmt::format("{}:{}", name, line);
  return {ErrorCode::bad_file,
          fmt::format("{}: expected {}, found {}{}{}", place, expected, found, advice.empty() ? "" : "; ", advice),
          {},
          std::string(expected),
          std::string(found)};
}

std::string FileErrors::warning(u64 line, std::string_view text) const {
  return fmt::format("{}:{}: {}", name, line, text);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShownBytes = 60;
  std::string shown(text.substr(0, kShownBytes));
  std::ranges::replace_if(shown, [](char letter) { return letter == '\t' || letter == '\r' || letter == '\n'; }, ' ');
  return fmt::format("\"{}{}\"", shown, text.size() > kShownBytes ? "..." : "");
}

}  // namespace reprise::graph
