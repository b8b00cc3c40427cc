#pragma once

// Files that are read or written from their start to their end. Every failure is a `bad_file` that names the path.

#include <sys/types.h>

#include <span>
#include <string>

#include "base/descriptor.hpp"

namespace reprise::detail {

class InputFile {
 public:
  explicit InputFile(std::string path);

  /// Fills `into`, but for the end of the file. Gives the number of bytes.
  std::size_t read(std::span<std::byte> into);

 private:
  std::string path_;
  Descriptor file_;
};

/// Readers find the old file or all of the new one, also after a crash. Without `commit`, the old one stays.
class AtomicFile {
 public:
  /// The umask applies to `mode`. If `path` is a link, what it points to is replaced.
  explicit AtomicFile(std::string path, mode_t mode = 0666);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void commit();

 private:
  std::string path_;
  std::string target_;
  std::string temporary_;
  Descriptor file_;
};

}  // namespace reprise::detail
