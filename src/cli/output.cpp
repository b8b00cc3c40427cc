#include "cli/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <reprise/error.hpp>

#include <charconv>
#include <span>
#include <stdexcept>

#include "base/numbers.hpp"

namespace reprise::cli {
namespace {

constexpr u64 kMostUnwrittenBytes = detail::kibibytes(64);

std::string cannot_write(const std::string& name) {
  return fmt::format("{}: cannot write: {}", name, detail::system_reason());
}

// Opening such a name anew would empty or replace a file to which the shell is appending.
std::optional<int> descriptor_named(std::string_view path) {
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    int descriptor = 0;
    const char* const end = path.data() + path.size();
    const auto [last, error] = std::from_chars(path.data() + folder.size(), end, descriptor);
    if (error == std::errc() && last == end) return descriptor;
  }
  return std::nullopt;
}

// Once the path has been accepted, a failure is no longer a mistake in the arguments, which `bad_file` would say.
template <class Step>
void after_opening(const Step& step) {
  try {
    step();
  } catch (const Error& error) {
    throw std::runtime_error(error.what());
  }
}

}  // namespace

Output::Output(const std::string& path) : name_(path) {
  if (path.empty() || path == "-") {
    name_ = "standard output";
    return;
  }
  if (const std::optional<int> descriptor = descriptor_named(path)) {
    file_ = fdopen(fcntl(*descriptor, F_DUPFD_CLOEXEC, 0), "w");
    if (file_ == nullptr) throw Error(ErrorCode::bad_file, cannot_write(path));
    return;
  }
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    // A pipe or a device cannot be replaced, only written.
    file_ = std::fopen(path.c_str(), "w");
    if (file_ == nullptr) throw Error(ErrorCode::bad_file, cannot_write(path));
    return;
  }
  if (exists && access(path.c_str(), W_OK) != 0) throw Error(ErrorCode::bad_file, cannot_write(path));
  file_ = nullptr;
  // Find out now whether the folder can be written, but leave nothing there while the work can be interrupted.
  const detail::AtomicFile trial(path);
}

Output::~Output() {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
}

void Output::fail() const { throw std::runtime_error(cannot_write(name_)); }

bool Output::is_terminal() const { return file_ != nullptr && isatty(fileno(file_)) != 0; }

void Output::write(std::string_view text) {
  if (replaces_a_file()) {
    unwritten_ += text;
    if (unwritten_.size() >= kMostUnwrittenBytes) flush();
  } else if (std::fwrite(text.data(), 1, text.size(), file_) != text.size()) {
    fail();
  }
}

void Output::flush() {
  if (!replaces_a_file()) {
    if (std::fflush(file_) != 0) fail();
    return;
  }
  after_opening([&] {
    if (!replacement_) replacement_.emplace(name_);
    replacement_->write(std::as_bytes(std::span(unwritten_)));
  });
  unwritten_.clear();
}

void Output::finish() {
  flush();
  if (replaces_a_file()) after_opening([&] { replacement_->commit(); });
}

}  // namespace reprise::cli
