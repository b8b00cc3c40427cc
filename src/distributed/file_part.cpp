#include "distributed/file_part.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/descriptor.hpp"

namespace reprise::distributed {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{1} << 18U;

class ByteRange final : public graph::ByteSource {
 public:
  ByteRange(const std::string& path, u64 begin, u64 end)
      : path_(path),
        file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)),
        size_bytes_(end - begin),
        next_(begin),
        end_(end) {
    if (!file_) refuse(detail::system_reason());
  }

  std::size_t read(std::span<char> to) override {
    if (next_ == end_) return 0;
    const ssize_t size =
        ::pread(file_.get(), to.data(), std::min<u64>(to.size(), end_ - next_), static_cast<off_t>(next_));
    if (size <= 0) refuse(size < 0 ? detail::system_reason() : "it is shorter here than on rank 0");
    next_ += size;
    return size;
  }
  [[nodiscard]] u64 size_bytes() const noexcept override { return size_bytes_; }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    throw Error(ErrorCode::bad_file, fmt::format("{}: cannot read: {}", path_, reason));
  }

  std::string path_;
  detail::Descriptor file_;
  u64 size_bytes_;
  u64 next_;
  u64 end_;
};

}  // namespace

FilePart::FilePart(std::string path, u64 file_bytes, u32 part, u32 part_count)
    : path_(std::move(path)),
      file_bytes_(file_bytes),
      begin_(part == 0 ? 0 : line_start_after(file_bytes / part_count * part)),
      end_(part + 1 == part_count ? file_bytes : line_start_after(file_bytes / part_count * (part + 1))) {}

u64 FilePart::line_start_after(u64 offset) const {
  graph::Buffered bytes(std::make_unique<ByteRange>(path_, offset, file_bytes_));
  for (graph::Text next = bytes.peek(2); !next.empty(); next = bytes.peek(2)) {
    if (graph::is_line_end(next.front())) return offset + (next.starts_with("\r\n") ? 2 : 1);
    bytes.skip(1);
    ++offset;
  }
  return offset;
}

graph::TextFile FilePart::open() const {
  return {std::make_unique<ByteRange>(path_, begin_ - lead_bytes(), end_), {path_}};
}

u64 FilePart::count_line_ends() const {
  graph::TextFile file = open();
  u64 count = 0;
  for (graph::Text lines = file.next_lines(kChunkBytes); !lines.empty(); lines = file.next_lines(kChunkBytes)) {
    count += graph::count_line_ends(lines);
  }
  return count - lead_bytes();
}

}  // namespace reprise::distributed
