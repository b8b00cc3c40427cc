#include "base/whole_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <reprise/error.hpp>

#include <cstdio>
#include <filesystem>

namespace reprise::detail {
namespace {

[[noreturn]] void fail(const std::string& path, const char* action, const std::string& reason = system_reason()) {
  throw Error(ErrorCode::bad_file, fmt::format("{}: cannot {} it: {}", path, action, reason));
}

}  // namespace

InputFile::InputFile(std::string path) : path_(std::move(path)), file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) fail(path_, "read");
}

std::size_t InputFile::read(std::span<std::byte> into) {
  std::size_t filled = 0;
  while (filled < into.size()) {
    const ssize_t count = ::read(file_.get(), into.data() + filled, into.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail(path_, "read");
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  return filled;
}

AtomicFile::AtomicFile(std::string path, mode_t mode) : path_(std::move(path)), target_(path_) {
  if (path_.empty()) fail("\"\"", "write", "the name is empty");
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (exists) {
    // Renaming over a device or a pipe would remove it.
    if (!S_ISREG(old.st_mode)) fail(path_, "write", "it is not a regular file");
    // What was private stays so.
    mode &= old.st_mode;
    std::error_code failed;
    target_ = std::filesystem::canonical(path_, failed);
    if (failed) fail(path_, "write", failed.message());
  }
  const std::filesystem::path folder = std::filesystem::path(target_).parent_path();
  for (unsigned attempt = 0; !file_; ++attempt) {
    temporary_ = folder / fmt::format(".reprise-partial-{}-{}", getpid(), attempt);
    file_ = Descriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file_ && errno != EEXIST) fail(path_, "write");
  }
  // What was shared stays so, whatever the umask. Some file systems have no modes, which is no reason to fail.
  if (exists) fchmod(file_.get(), mode);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail(path_, "write");
    if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

void AtomicFile::commit() {
  if (fsync(file_.get()) != 0 || std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(path_, "write");
  temporary_.clear();
}

}  // namespace reprise::detail
