#pragma once

#include <string>

#include "graph/io/text/text_file.hpp"

namespace reprise::distributed {

/// The whole lines that start within one of `part_count` equal ranges of a plain file's bytes.
class FilePart {
 public:
  /// Throws `bad_file`.
  FilePart(std::string path, u64 file_bytes, u32 part, u32 part_count);

  /// Any part but the first starts with the end of the line before it, which keeps its first bytes from passing for an
  /// archive's.
  [[nodiscard]] graph::TextFile open() const;
  /// Reads the part, and gives the ends of its own lines.
  [[nodiscard]] u64 count_line_ends() const;
  [[nodiscard]] bool ends_the_file() const noexcept { return end_ == file_bytes_; }

 private:
  [[nodiscard]] u64 line_start_after(u64 offset) const;
  [[nodiscard]] u64 lead_bytes() const noexcept { return begin_ > 0 && begin_ < end_ ? 1 : 0; }

  std::string path_;
  u64 file_bytes_;
  u64 begin_;
  u64 end_;
};

}  // namespace reprise::distributed
