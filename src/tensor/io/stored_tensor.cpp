#include "tensor/io/stored_tensor.hpp"

#include <fmt/format.h>
#include <reprise/tensor/creation.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <limits>

#include "ir/types.hpp"

namespace reprise::lazy {
namespace {

constexpr std::size_t kMostQuotedBytes = 100;

struct OtherFormat {
  std::string_view start;
  std::string_view description;
};

constexpr std::array kOtherFormats{
    OtherFormat{"version ", "a Git LFS pointer; fetch the file with `git lfs pull`"},
    OtherFormat{"PK\x03\x04", "a zip archive, as .npz files and PyTorch's checkpoints are; unpack or convert it"},
    OtherFormat{"\x1F\x8B\x08", "gzip data; unpack it first"},
    OtherFormat{"GGUF", "a GGUF model; convert it"},
    OtherFormat{"\x93NUMPY", "an .npy file; use load_npy"},
    OtherFormat{"<!", "a web page, as a failed download leaves"},
};

// Asked before the file is opened, since opening a pipe would wait for its writer.
u64 size_of_file(const std::string& path) {
  std::error_code failed;
  const u64 size_bytes = std::filesystem::file_size(path, failed);
  if (!failed) return size_bytes;
  const std::string reason = failed == std::errc::not_supported ? "it is not a regular file" : failed.message();
  throw Error(ErrorCode::bad_file, fmt::format("{}: cannot read it: {}", path, reason));
}

}  // namespace

TensorReader::TensorReader(const std::string& path) : path_(path), bytes_left_(size_of_file(path)), file_(path) {}

void TensorReader::fail(std::string_view message, ErrorCode code) const {
  throw Error(code, fmt::format("{}: {}", path_, message));
}

void TensorReader::require(u64 size_bytes, std::string_view what) const {
  if (size_bytes <= bytes_left_) return;
  fail(fmt::format("expected {} bytes of {}, found {}: the file is cut short", size_bytes, what, bytes_left_));
}

void TensorReader::require_rest(u64 size_bytes) const {
  require(size_bytes, "elements");
  if (size_bytes != bytes_left_) fail(fmt::format("expected {} bytes of elements, found {}", size_bytes, bytes_left_));
}

void TensorReader::read(std::span<std::byte> into) {
  if (file_.read(into) != into.size()) fail("the file became shorter while it was read");
  bytes_left_ -= into.size();
}

std::string TensorReader::text(u64 size_bytes, std::string_view what) {
  require(size_bytes, what);
  std::string text(size_bytes, '\0');
  read(std::as_writable_bytes(std::span(text)));
  return text;
}

u64 TensorReader::integer(u32 size_bytes, std::string_view what) {
  u64 value = 0;
  std::memcpy(&value, text(size_bytes, what).data(), size_bytes);
  return value;
}

void TensorReader::refuse_other_format(std::string_view start, std::string_view format) const {
  for (const OtherFormat& other : kOtherFormats) {
    if (start.starts_with(other.start)) fail(fmt::format("expected {}, found {}", format, other.description));
  }
}

StoredTensor TensorReader::describe(ScalarType type, const std::vector<u64>& sizes, std::string_view what) const {
  if (sizes.size() > Shape::kMaxRank) {
    fail(fmt::format("expected {} to have at most {} axes, found {}", what, Shape::kMaxRank, sizes.size()),
         ErrorCode::unsupported);
  }
  // Also for an empty tensor, whose strides must fit.
  u64 size_bytes = ir::size_bytes(type);
  for (const u64 size : sizes) {
    if (__builtin_mul_overflow(size_bytes, std::max<u64>(size, 1), &size_bytes) ||
        size_bytes > u64{std::numeric_limits<i64>::max()}) {
      fail(fmt::format("expected {} to have under 2^63 bytes, found the shape ({})", what, fmt::join(sizes, ", ")));
    }
  }
  return {type, Shape(sizes), std::ranges::count(sizes, 0U) == 0 ? size_bytes : 0};
}

Tensor TensorReader::tensor(const Stream& stream, const StoredTensor& stored) {
  require(stored.size_bytes, "elements");
  const u64 most_bytes = stream.device().info().max_buffer_bytes;
  if (stored.size_bytes > most_bytes) {
    fail(fmt::format("expected tensors of at most {} bytes on this device, found one of {}", most_bytes,
                     stored.size_bytes),
         ErrorCode::too_large);
  }
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(stored.size_bytes);
  const std::span bytes(memory.get(), stored.size_bytes);
  read(bytes);
  const u32 element_bytes = ir::size_bytes(stored.type);
  for (u64 at = 0; stored.is_big_endian && at < bytes.size(); at += element_bytes) {
    std::ranges::reverse(bytes.subspan(at, element_bytes));
  }
  if (stored.type == ScalarType::boolean) {
    for (std::byte& flag : bytes) flag = std::min(flag, std::byte{1});
  }
  return reprise::tensor(stream, stored.type, bytes, stored.shape);
}

std::string in_quotes(std::string_view text) {
  return fmt::format("{:?}{}", text.substr(0, kMostQuotedBytes), text.size() > kMostQuotedBytes ? "..." : "");
}

u64 size_bytes_of(const Tensor& tensor) { return tensor.size() * ir::size_bytes(tensor.type()); }

void write_integer(detail::AtomicFile& file, u64 value, u32 size_bytes) {
  file.write(std::as_bytes(std::span(&value, 1)).first(size_bytes));
}

void write_elements(detail::AtomicFile& file, const Tensor& tensor) {
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(size_bytes_of(tensor));
  const std::span bytes(memory.get(), size_bytes_of(tensor));
  tensor.read_bytes(bytes);
  file.write(bytes);
}

}  // namespace reprise::lazy
