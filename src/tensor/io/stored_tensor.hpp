#pragma once

// What the two formats share: a header, and then plain elements.

#include <reprise/error.hpp>
#include <reprise/tensor/handle.hpp>

#include <bit>
#include <string>
#include <string_view>
#include <vector>

#include "base/whole_file.hpp"

namespace reprise::lazy {

static_assert(std::endian::native == std::endian::little);

/// A tensor as a header describes it.
struct StoredTensor {
  ScalarType type = ScalarType::f32;
  Shape shape;
  u64 size_bytes = 0;
  bool is_big_endian = false;
};

/// Reads a regular file from its start. Nothing is allocated for bytes that the file does not have.
class TensorReader {
 public:
  explicit TensorReader(const std::string& path);

  [[nodiscard]] u64 bytes_left() const { return bytes_left_; }
  /// `what` names the bytes, in case the file ends first.
  std::string text(u64 size_bytes, std::string_view what);
  u64 integer(u32 size_bytes, std::string_view what);
  Tensor tensor(const Stream& stream, const StoredTensor& stored);

  /// Checks the rank and the size. `what` names the tensor.
  [[nodiscard]] StoredTensor describe(ScalarType type, const std::vector<u64>& sizes, std::string_view what) const;
  /// Throws unless the rest of the file has this size.
  void require_rest(u64 size_bytes) const;
  /// Throws if `start`, the file's first bytes, shows another format that people mistake for `format`.
  void refuse_other_format(std::string_view start, std::string_view format) const;
  [[noreturn]] void fail(std::string_view message, ErrorCode code = ErrorCode::bad_file) const;

 private:
  void require(u64 size_bytes, std::string_view what) const;
  void read(std::span<std::byte> into);

  std::string path_;
  u64 bytes_left_;
  detail::InputFile file_;
};

/// Text from a file, cut short and escaped for a message.
std::string in_quotes(std::string_view text);

u64 size_bytes_of(const Tensor& tensor);
void write_integer(detail::AtomicFile& file, u64 value, u32 size_bytes);
void write_elements(detail::AtomicFile& file, const Tensor& tensor);

}  // namespace reprise::lazy
