#pragma once

#include "graph/io/text/byte_source.hpp"
#include "graph/io/text/words.hpp"

namespace reprise::graph {

inline constexpr std::size_t kMostLineBytes = std::size_t{1} << 28U;

/// A file's text, a line or a block of lines at a time. Lines end in LF, CRLF or CR. What a call gives is valid until
/// the next. A line of over `kMostLineBytes` is `bad_file`.
class TextFile {
 public:
  TextFile(std::unique_ptr<ByteSource> source, FileErrors errors);

  [[nodiscard]] const FileErrors& errors() const noexcept { return errors_; }
  [[nodiscard]] bool was_converted() const noexcept { return text_.was_converted; }
  /// Zero for a pipe, and for text that is packed or converted.
  [[nodiscard]] u64 size_bytes() const noexcept { return text_.bytes.size_bytes(); }

  /// The next `size` bytes, or all that are left. They stay unread.
  Text peek_bytes(std::size_t size) { return text_.bytes.peek(size).substr(0, size); }
  /// The whole lines within the next `size` bytes, or else the next line. They stay unread.
  Text peek_lines(std::size_t size);
  /// Whether `lines`, from `peek_lines`, reach the end of the file.
  [[nodiscard]] bool is_all_that_is_left(Text lines);
  /// As `peek_lines`, but reads them. `line_number` does not count them.
  Text next_lines(std::size_t size);
  /// For a parser that finds its own lines: any bytes, of which there are none only at the end.
  Text next_bytes();

  /// The next line, without its end. A zero byte is `bad_file`.
  std::optional<Text> next_line();
  /// The words of the next line that has any, and does not start with one of `comment_marks`. False at the end.
  bool next_words(std::vector<Text>& words, Text comment_marks);
  /// Of the line that was last given, from 1.
  [[nodiscard]] u64 line_number() const noexcept { return line_number_; }
  /// Refuses that line.
  [[noreturn]] void refuse_line(Text expected, Text advice = {}) const;

 private:
  FileErrors errors_;
  DecodedText text_;
  // Whole lines at the start of what is unread.
  Text lines_;
  Text line_;
  u64 line_number_ = 0;
};

/// Throws if `lines`, which start on `first_line`, have a zero byte.
void refuse_zero_bytes(Text lines, u64 first_line, const FileErrors& errors);

}  // namespace reprise::graph
