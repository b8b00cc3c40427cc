#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "base/whole_file.hpp"

namespace reprise::cli {

/// Where a command's result goes. Every failure to write is thrown, with the place and the system's reason.
class Output {
 public:
  /// An empty `path` or `-` is standard output. A regular file appears only at `finish`, whole or not at all.
  explicit Output(const std::string& path = {});
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  [[nodiscard]] bool is_terminal() const;
  [[nodiscard]] bool replaces_a_file() const noexcept { return file_ == nullptr; }
  void write(std::string_view text);
  void flush();
  void finish();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  /// Standard output, a pipe or a device. Null for a regular file, whose text goes through the two below.
  std::FILE* file_ = stdout;
  std::string unwritten_;
  std::optional<detail::AtomicFile> replacement_;
};

}  // namespace reprise::cli
