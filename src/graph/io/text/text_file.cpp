#include "graph/io/text/text_file.hpp"

#include <algorithm>

namespace reprise::graph {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{1} << 18U;

}  // namespace

TextFile::TextFile(std::unique_ptr<ByteSource> source, FileErrors errors)
    : errors_(std::move(errors)), text_(decode(std::move(source), errors_)) {}

Text TextFile::peek_lines(std::size_t size) {
  lines_ = {};
  // Doubling keeps the search for the end of a long line linear.
  for (; size <= kMostLineBytes; size *= 2) {
    // The byte after them shows whether a CR has its LF.
    const Text bytes = text_.bytes.peek(size + 1);
    if (bytes.size() <= size) return bytes;
    const std::size_t last = bytes.substr(0, size).find_last_of("\r\n");
    if (last != Text::npos) return bytes.substr(0, last + (bytes.substr(last).starts_with("\r\n") ? 2 : 1));
  }
  throw errors_.at(0, "lines of under 256 MiB", "a longer one");
}

bool TextFile::is_all_that_is_left(Text lines) {
  return text_.bytes.has_ended() && text_.bytes.peek(0).size() == lines.size();
}

Text TextFile::next_lines(std::size_t size) {
  const Text lines = peek_lines(size);
  text_.bytes.skip(lines.size());
  return lines;
}

Text TextFile::next_bytes() {
  lines_ = {};
  const Text bytes = text_.bytes.peek(kChunkBytes).substr(0, kChunkBytes);
  text_.bytes.skip(bytes.size());
  return bytes;
}

std::optional<Text> TextFile::next_line() {
  if (lines_.empty()) {
    lines_ = peek_lines(kChunkBytes);
    refuse_zero_bytes(lines_, line_number_ + 1, errors_);
  }
  if (lines_.empty()) return std::nullopt;
  const std::size_t size = lines_.size();
  line_ = take_line(lines_);
  text_.bytes.skip(size - lines_.size());
  ++line_number_;
  return line_;
}

bool TextFile::next_words(std::vector<Text>& words, Text comment_marks) {
  while (const std::optional<Text> line = next_line()) {
    split_words(*line, words);
    if (!words.empty() && comment_marks.find(words.front().front()) == Text::npos) return true;
  }
  line_ = {};
  return false;
}

void TextFile::refuse_line(Text expected, Text advice) const {
  throw errors_.at(line_number_, expected, line_.data() == nullptr ? "the end of the file" : excerpt(line_), advice);
}

void refuse_zero_bytes(Text lines, u64 first_line, const FileErrors& errors) {
  const std::size_t zero = lines.find('\0');
  if (zero == Text::npos) return;
  throw errors.at(first_line + count_line_ends(lines.substr(0, zero)), "text", "a zero byte",
                  "the file is binary, damaged, or UTF-16 without a byte order mark");
}

}  // namespace reprise::graph
