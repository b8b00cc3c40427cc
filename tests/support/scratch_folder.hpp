#pragma once

#include <string>
#include <string_view>

namespace reprise::test {

/// A new folder, removed with all that it holds when this goes.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  /// Gives the file's path.
  std::string write(const std::string& name, std::string_view contents) const;
  [[nodiscard]] std::string read(const std::string& name) const;

 private:
  std::string path_;
};

}  // namespace reprise::test
