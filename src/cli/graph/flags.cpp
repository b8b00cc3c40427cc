#include "cli/graph/flags.hpp"

#include <fmt/format.h>
#include <reprise/error.hpp>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace reprise::cli {
namespace {

// CLI11's own conversions take "010" for eight, and let "nan" through a range.
template <class Number>
std::optional<Number> parse(std::string_view text, Number least, Number most) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_valid = error == std::errc() && end == text.data() + text.size() && value >= least && value <= most;
  return is_valid ? std::optional(value) : std::nullopt;
}

}  // namespace

void refuse_flag(std::string_view name, std::string_view expected, std::string_view received) {
  throw Error(ErrorCode::invalid_argument, fmt::format("{}: expected {}, received \"{}\"", name, expected, received));
}

std::vector<std::string> Flags::names() const {
  std::vector<std::string> names;
  names.reserve(given_.size());
  for (const auto& [name, values] : given_) names.push_back(name);
  return names;
}

std::vector<std::string> Flags::texts(const std::string& name) const {
  return has(name) ? given_.at(name) : std::vector<std::string>();
}

std::optional<std::string> Flags::text(const std::string& name) const {
  const std::vector<std::string> values = texts(name);
  if (values.empty()) return std::nullopt;
  if (values.back().empty()) refuse_flag(name, "a value", "");
  return values.back();
}

std::string Flags::required_text(const std::string& name) const {
  if (const std::optional<std::string> value = text(name)) return *value;
  throw Error(ErrorCode::invalid_argument, name + " is required\nRun with --help for more.");
}

std::optional<u32> Flags::whole(const std::string& name, u32 least, u32 most) const {
  const std::optional<std::string> given = text(name);
  if (!given) return std::nullopt;
  if (const std::optional<u32> value = parse(*given, least, most)) return value;
  refuse_flag(name, fmt::format("a whole number from {} to {}", least, most), *given);
}

std::optional<f64> Flags::number(const std::string& name, f64 least, f64 most, std::string_view expected) const {
  const std::optional<std::string> given = text(name);
  if (!given) return std::nullopt;
  if (const std::optional<f64> value = parse(*given, least, most)) return value;
  refuse_flag(name, expected, *given);
}

std::optional<f64> Flags::positive(const std::string& name) const {
  return number(name, std::numeric_limits<f64>::min(), std::numeric_limits<f64>::max(), "a number above 0");
}

std::optional<u64> Flags::bytes(const std::string& name) const {
  const std::optional<std::string> given = text(name);
  if (!given) return std::nullopt;
  const auto last = static_cast<char>(std::toupper(static_cast<unsigned char>(given->back())));
  const std::size_t unit = std::string_view("KMGT").find(last);
  const std::size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  const std::string_view digits = std::string_view(*given).substr(0, given->size() - (shift == 0 ? 0 : 1));
  if (const std::optional<u64> value = parse<u64>(digits, 1, ~u64{0} >> shift)) return *value << shift;
  refuse_flag(name, "a size above 0, as in 4096, 512M or 8G", *given);
}

std::optional<std::size_t> Flags::choice(const std::string& name, const std::vector<std::string_view>& choices) const {
  const std::optional<std::string> given = text(name);
  if (!given) return std::nullopt;
  const auto found = std::ranges::find(choices, *given);
  if (found == choices.end()) refuse_flag(name, fmt::format("one of {}", fmt::join(choices, ", ")), *given);
  return found - choices.begin();
}

std::optional<bool> Flags::either(const std::string& yes, const std::string& no) const {
  if (has(yes) && has(no)) {
    throw Error(ErrorCode::invalid_argument, fmt::format("expected {} or {}, received both", yes, no));
  }
  return has(yes) || has(no) ? std::optional(has(yes)) : std::nullopt;
}

}  // namespace reprise::cli
