#include "cli/output.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <reprise/error.hpp>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <utility>

namespace reprise::cli {
namespace {

[[noreturn]] void refuse(const std::string& path) {
  throw Error(ErrorCode::bad_file, fmt::format("{}: cannot write: {}", path, std::strerror(errno)));
}

// Renaming over a symbolic link would replace the link, not the file that it names.
std::string resolved(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : path;
}

mode_t mode_of_new_files() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

Output::Output(const std::string& path) : name_(path) {
  if (path.empty() || path == "-") {
    name_ = "standard output";
    return;
  }
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    // A pipe or a device cannot be replaced, only written.
    file_ = std::fopen(path.c_str(), "w");
    if (file_ == nullptr) refuse(path);
    return;
  }
  if (exists && access(path.c_str(), W_OK) != 0) refuse(path);
  target_ = resolved(path);
  mode_ = exists ? status.st_mode & 0777 : mode_of_new_files();
  // Find out now whether the folder can be written, but leave nothing there while the work can be interrupted.
  open_beside_target();
  discard();
}

Output::~Output() { discard(); }

void Output::open_beside_target() {
  std::string name = target_.substr(0, target_.rfind('/') + 1) + ".reprise-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) refuse(name_);
  temporary_ = std::move(name);
  // Some file systems have no modes, which is no reason to lose the result.
  fchmod(descriptor, mode_);
  file_ = fdopen(descriptor, "w");
  if (file_ == nullptr) {
    close(descriptor);
    fail();
  }
}

void Output::discard() noexcept {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
  file_ = nullptr;
  if (!temporary_.empty()) unlink(temporary_.c_str());
  temporary_.clear();
}

void Output::fail() const {
  throw std::runtime_error(fmt::format("{}: cannot write: {}", name_, std::strerror(errno)));
}

bool Output::is_terminal() const { return file_ != nullptr && isatty(fileno(file_)) != 0; }

void Output::write(std::string_view text) {
  if (file_ == nullptr) open_beside_target();
  if (std::fwrite(text.data(), 1, text.size(), file_) != text.size()) fail();
}

void Output::flush() {
  if (file_ == nullptr) open_beside_target();
  if (std::fflush(file_) != 0) fail();
}

void Output::finish() {
  flush();
  if (file_ == stdout) return;
  if (!temporary_.empty() && fsync(fileno(file_)) != 0) fail();
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

}  // namespace reprise::cli
