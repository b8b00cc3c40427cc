#include "graph/io/text/words.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace reprise::graph {
namespace {

char to_lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

Text without_plus(Text text) { return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text; }

template <class Integer>
std::optional<Integer> parse_integer(Text text) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace

u64 count_line_ends(Text text) {
  u64 count = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    count += u64{text[at] == '\r' || (text[at] == '\n' && (at == 0 || text[at - 1] != '\r'))};
  }
  return count;
}

void split_words(Text line, std::vector<Text>& words) {
  words.clear();
  for (std::size_t at = 0;;) {
    while (at < line.size() && is_blank(line[at])) ++at;
    if (at == line.size()) return;
    const std::size_t begin = at;
    while (at < line.size() && !is_blank(line[at])) ++at;
    words.emplace_back(line.data() + begin, at - begin);
  }
}

Text trimmed(Text text) {
  const auto is_space = [](char letter) { return is_blank(letter) || is_line_end(letter); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(Text text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), to_lower);
  return lower;
}

bool is_one_of(Text word, std::initializer_list<Text> lower_case_words) {
  return std::ranges::any_of(lower_case_words,
                             [&](Text other) { return std::ranges::equal(word, other, {}, to_lower); });
}

std::optional<u64> to_count(Text text) { return parse_integer<u64>(text); }
std::optional<i64> to_integer(Text text) { return parse_integer<i64>(without_plus(text)); }

std::optional<f64> to_real(Text text) {
  text = without_plus(text);
  f64 value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc()) return value;
  const std::size_t exponent = text.find_first_of("eE");
  const bool is_tiny =
      exponent != Text::npos ? text[exponent + 1] == '-' : text.find_first_not_of("-0") == text.find('.');
  return std::copysign(is_tiny ? 0.0 : HUGE_VAL, text.starts_with('-') ? -1.0 : 1.0);
}

bool looks_numeric(Text text) {
  if (text.find_first_not_of("0123456789+-.,eE") != Text::npos) return false;
  if (to_real(text)) return true;
  std::string digits(text);
  std::erase_if(digits, [](char letter) { return letter == ',' || letter == '.'; });
  return !text.starts_with(',') && !text.ends_with(',') && to_real(digits);
}

}  // namespace reprise::graph
