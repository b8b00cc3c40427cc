#pragma once

#include <cstdio>
#include <string>
#include <string_view>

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
  [[nodiscard]] bool replaces_a_file() const noexcept { return !target_.empty(); }
  void write(std::string_view text);
  void flush();
  void finish();

 private:
  void open_beside_target();
  void discard() noexcept;
  [[noreturn]] void fail() const;

  std::string name_;
  std::string target_;
  std::string temporary_;
  unsigned mode_ = 0;
  std::FILE* file_ = stdout;
};

}  // namespace reprise::cli
