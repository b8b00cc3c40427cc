#pragma once

#include <reprise/error.hpp>
#include <reprise/types.hpp>

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace reprise::graph {

/// The lines of a text file, whether they end in LF, CRLF or CR.
class LineReader {
 public:
  /// `-` is standard input. Throws `bad_file` if the file cannot be read, or is compressed or UTF-16.
  explicit LineReader(const std::string& path);

  /// The next line, without its end or a byte order mark. It is valid until the next call.
  std::optional<std::string_view> next();
  /// Of the line that `next` last gave, from 1.
  [[nodiscard]] u64 line_number() const noexcept { return line_number_; }

  /// A `bad_file`, as in `roads.txt:118: expected two node ids, found "7"`. Line 0 stands for the whole file.
  [[nodiscard]] Error bad_line(u64 line, std::string_view expected, std::string_view found,
                               std::string_view advice = {}) const;

 private:
  void refill();
  void require_text() const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::string buffer_;
  std::size_t position_ = 0;
  bool has_ended_ = false;
  u64 line_number_ = 0;
};

/// The start of `text` between quotes, for a message.
std::string excerpt(std::string_view text);

}  // namespace reprise::graph
