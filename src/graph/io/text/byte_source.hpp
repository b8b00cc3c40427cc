#pragma once

// A file's bytes, unpacked and as UTF-8.

#include <reprise/graph/read.hpp>

#include <memory>
#include <span>

#include "graph/io/text/file_errors.hpp"

namespace reprise::graph {

class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// Fills some of `to`, which has room for a character, and gives how much. Zero means the end.
  virtual std::size_t read(std::span<char> to) = 0;
  /// Of all its bytes, or zero if that is not known.
  [[nodiscard]] virtual u64 size_bytes() const noexcept { return 0; }
};

/// A source, and the bytes of it that were read but not yet used.
class Buffered {
 public:
  explicit Buffered(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  /// At least `size` bytes, or all that are left. They are valid until the next `peek`.
  std::string_view peek(std::size_t size);
  void skip(std::size_t size) noexcept { position_ += size; }
  /// Whether the last `peek` gave all that is left.
  [[nodiscard]] bool has_ended() const noexcept { return has_ended_; }
  [[nodiscard]] u64 size_bytes() const noexcept { return source_->size_bytes(); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string buffer_;
  std::size_t position_ = 0;
  std::size_t end_ = 0;
  bool has_ended_ = false;
};

/// `-` is standard input. Reading reports to the options' callback and looks at their token.
std::unique_ptr<ByteSource> open_file(const std::string& path, const FileErrors& errors, const ReadOptions& options);
std::unique_ptr<ByteSource> open_memory(std::string_view bytes);

struct DecodedText {
  Buffered bytes;
  /// Whether the file was UTF-16, whatever it may say of itself.
  bool was_converted = false;
};

/// Unpacks gzip and zstd, converts UTF-16, and refuses other archives by name.
DecodedText decode(std::unique_ptr<ByteSource> source, const FileErrors& errors);

}  // namespace reprise::graph
