#pragma once

// Splits a table's text into records and fields.

#include <deque>

#include "graph/io/text/words.hpp"

namespace reprise::graph {

/// The separator of an edge list: any run of spaces and tabs.
inline constexpr char kBlanks = ' ';

struct Dialect {
  char separator = kBlanks;
  /// Whether `#` and `%` at the start of a line always make a comment. If not, they may start a name, as in
  /// `#news,#sport`, and make a comment only before a blank or another mark.
  bool marks_are_comments = true;
  /// Whether a dictionary after two fields is NetworkX's attributes. Between blanks it always is.
  bool has_attributes = false;
};

struct Record {
  /// Without the blanks around them, and without quotes. There are none in a comment or a blank line.
  std::vector<Text> fields;
  /// Its first line.
  Text text;
  u64 line = 0;
  /// What was expected, if the quotes are wrong.
  Text fault;
  /// The attributes that NetworkX writes, from their `{`.
  Text attributes;
  /// These two are for `kBlanks`. Whether tabs separate some of the fields, and only spaces one of the first three.
  bool mixes_blanks = false;
  u32 tabs_before_target = 0;

  [[nodiscard]] bool is_empty() const;
  /// Whether it starts with an unquoted `#` or `%`.
  [[nodiscard]] bool is_marked() const;
};

/// The fields that it gives are valid while it and the text are.
class RecordScanner {
 public:
  /// `lines` are whole. Unless they are the file's last, a quoted field may go on after them.
  RecordScanner(Text lines, Dialect dialect, u64 first_line, bool is_last)
      : rest_(lines), dialect_(dialect), line_(first_line), is_last_(is_last) {}

  /// False at the end, and at a record that goes on after the end. Not for a temporary, which the fields would outlive.
  bool next(Record& record) &;
  /// What is unread, and the number of its first line.
  [[nodiscard]] Text rest() const noexcept { return rest_; }
  [[nodiscard]] u64 line() const noexcept { return line_; }

 private:
  void split_at_blanks(Record& record);
  /// False if a quote is still open at the end.
  bool split_at_separators(Record& record);
  /// Removes a quoted field from the start of `text`. Nothing if it has no closing quote.
  std::optional<Text> take_quoted(Text& text);

  Text rest_;
  Dialect dialect_;
  u64 line_;
  bool is_last_;
  // Fields in which a doubled quote was made single.
  std::deque<std::string> rewritten_;
};

}  // namespace reprise::graph
