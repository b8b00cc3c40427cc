#include "graph/io/text/byte_source.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>

namespace reprise::graph {
namespace {

constexpr std::size_t kLeastReadBytes = std::size_t{1} << 16U;

int leave_open(std::FILE* /*file*/) { return 0; }

class File : public ByteSource {
 public:
  File(const std::string& path, const FileErrors& errors, const ReadOptions& options)
      : name_(errors.name),
        options_(options),
        file_(path == "-" ? stdin : std::fopen(path.c_str(), "rbe"), path == "-" ? leave_open : std::fclose) {
    if (!file_) refuse();
    struct stat status{};
    if (fstat(fileno(file_.get()), &status) == 0 && S_ISREG(status.st_mode)) total_ = static_cast<u64>(status.st_size);
  }

  std::size_t read(std::span<char> to) override {
    const std::size_t size = std::fread(to.data(), 1, to.size(), file_.get());
    if (std::ferror(file_.get()) != 0) refuse();
    done_ += size;
    if (options_.progress) options_.progress({"read", done_, total_});
    if (options_.stop.stop_requested()) throw Error(ErrorCode::cancelled, "read: stopped on request");
    return size;
  }

  [[nodiscard]] u64 size_bytes() const noexcept override { return total_; }

 private:
  [[noreturn]] void refuse() const {
    throw Error(ErrorCode::bad_file, fmt::format("{}: cannot read: {}", name_, std::generic_category().message(errno)));
  }

  std::string name_;
  const ReadOptions& options_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  u64 done_ = 0;
  u64 total_ = 0;
};

class Memory : public ByteSource {
 public:
  explicit Memory(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(std::span<char> to) override {
    const std::size_t size = rest_.copy(to.data(), to.size());
    rest_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view rest_;
};

}  // namespace

std::string_view Buffered::peek(std::size_t size) {
  if (end_ - position_ < size && !has_ended_) {
    std::memmove(buffer_.data(), buffer_.data() + position_, end_ - position_);
    end_ -= std::exchange(position_, 0);
    while (end_ < size && !has_ended_) {
      // It grows with what comes, so that a small file takes little.
      if (buffer_.size() < end_ + kLeastReadBytes) buffer_.resize(2 * end_ + kLeastReadBytes);
      const std::size_t got = source_->read(std::span(buffer_).subspan(end_));
      end_ += got;
      has_ended_ = got == 0;
    }
  }
  return {buffer_.data() + position_, end_ - position_};
}

std::unique_ptr<ByteSource> open_file(const std::string& path, const FileErrors& errors, const ReadOptions& options) {
  return std::make_unique<File>(path, errors, options);
}

std::unique_ptr<ByteSource> open_memory(std::string_view bytes) { return std::make_unique<Memory>(bytes); }

}  // namespace reprise::graph
