#pragma once

// Lines, words and plain numbers, whatever the locale.

#include <reprise/types.hpp>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace reprise::graph {

using Text = std::string_view;

inline constexpr Text kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\f' || letter == '\v'; }
constexpr bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Removes the first line from `text`, and gives it without its LF, CRLF or CR, or a byte order mark.
inline Text take_line(Text& text) {
  // Files that were joined have a mark at the start of each part.
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::size_t length = 0;
  while (length < text.size() && !is_line_end(text[length])) ++length;
  const Text line = text.substr(0, length);
  text.remove_prefix(length);
  text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return line;
}

u64 count_line_ends(Text text);
/// Replaces `words` with those of `line`.
void split_words(Text line, std::vector<Text>& words);
/// Without blanks and line ends at either end.
Text trimmed(Text text);
std::string lower_case(Text text);
/// In any letter case.
bool is_one_of(Text word, std::initializer_list<Text> lower_case_words);

/// Only digits.
std::optional<u64> to_count(Text text);
std::optional<i64> to_integer(Text text);
/// With a decimal point. NaN and infinity are numbers here, and one out of range becomes infinite or zero.
std::optional<f64> to_real(Text text);
/// Whether it is made of digits, and perhaps a sign, an exponent and either decimal mark.
bool looks_numeric(Text text);

}  // namespace reprise::graph
