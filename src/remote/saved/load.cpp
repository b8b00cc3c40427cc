#include <fmt/core.h>
#include <reprise/load_recording.hpp>

#include "base/errors.hpp"
#include "base/whole_file.hpp"
#include "remote/codec/flat.hpp"
#include "remote/codec/kernel_codec.hpp"
#include "remote/codec/recording_codec.hpp"
#include "remote/saved/file_layout.hpp"
#include "remote/schema/recording_generated.h"
#include "remote/transport/crypto.hpp"

namespace reprise {
namespace detail::remote {
namespace {

constexpr u32 kMaxFixedBuffers = 1U << 20U;

class Loader : Reader {
 public:
  Loader(const Device& device, const std::string& path)
      : Reader("the file's index"), device_(device), path_(path), file_(path) {}

  AnyRecording load(Trust trust) && {
    const Verified<wire::FileIndex> index(read_index());
    try {
      require(static_cast<bool>(index), "it does not follow the schema");
      std::vector<AnyKernel> kernels;
      for (List list(index->kernels(), *this); !list.is_done();)
        kernels.push_back(kernel(bytes_of(list.next()), trust));
      const std::vector<AnyBuffer> fixed = read_fixed_buffers(*index);
      return decode_recording(device_, bytes_of(index->recording()), kernels, fixed);
    } catch (const Error& error) {
      // No recording that could be saved gives these. The other codes are this device's limits.
      if (error.code() == ErrorCode::invalid_argument || error.code() == ErrorCode::not_computed) fail(error.what());
      if (error.code() == ErrorCode::bad_file) throw;
      throw reworded(error, fmt::format("{}: {}", path_, error.what()));
    }
  }

 private:
  [[noreturn]] void fail(std::string_view reason) const {
    throw Error(ErrorCode::bad_file, fmt::format("{}: {}", path_, reason));
  }

  void read_unsummed(std::span<std::byte> into) {
    if (file_.read(into) < into.size()) fail("the file is cut short");
  }

  void read(std::span<std::byte> into) {
    read_unsummed(into);
    checksum_.add(into);
  }

  void check_sum(const char* part) {
    Digest stored{};
    read_unsummed(stored);
    if (stored != std::exchange(checksum_, {}).finish()) {
      fail(fmt::format("the file is damaged: the checksum of its {} does not match", part));
    }
  }

  FileHeader read_header() {
    FileHeader header{.magic = {}};
    const auto bytes = std::as_writable_bytes(std::span(&header, 1));
    const std::size_t count = file_.read(bytes);
    if (count == 0) fail("expected a saved recording, found an empty file");
    if (header.magic != kFileMagic) {
      const bool has_name =
          std::string_view(header.magic.data(), header.magic.size()).find("Reprise") != std::string_view::npos;
      fail(has_name ? "the file is damaged at its start, as by a transfer or an editor that took it for text"
                    : "expected a saved recording, found another kind of file");
    }
    if (count < bytes.size()) fail("the file is cut short");
    if (header.version == 0 || header.version > kFileVersion) {
      fail(fmt::format("expected a file of version {}, found version {}, which needs a later release", kFileVersion,
                       header.version));
    }
    if (header.index_bytes > kMaxIndexBytes) fail("the file is damaged: its index is larger than any can be");
    checksum_.add(bytes);
    return header;
  }

  std::vector<std::byte> read_index() {
    unread_index_bytes_ = read_header().index_bytes;
    // It grows as it is read, so that a short file cannot ask for much memory.
    std::vector<std::byte> index;
    while (index.size() < unread_index_bytes_) {
      const u64 count = std::min({kPieceBytes, index.size() + 65536, unread_index_bytes_ - index.size()});
      index.resize(index.size() + count);
      read(std::span(index).last(count));
    }
    check_sum("index");
    return index;
  }

  std::span<const std::byte> bytes_of(const wire::Encoded* encoded) {
    require(encoded != nullptr && encoded->bytes() != nullptr, "a part is missing");
    const std::span bytes(encoded->bytes()->data(), encoded->bytes()->size());
    require(bytes.size() <= unread_index_bytes_, "its parts overlap");
    unread_index_bytes_ -= bytes.size();
    return std::as_bytes(bytes);
  }

  [[nodiscard]] AnyKernel kernel(std::span<const std::byte> bytes, Trust trust) const {
    try {
      return decode_kernel(bytes, trust);
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  std::vector<AnyBuffer> read_fixed_buffers(const wire::FileIndex& index) {
    const Stream stream = device_.new_stream();
    std::vector<AnyBuffer> fixed;
    List sizes(index.fixed_sizes_bytes(), *this);
    limit(sizes.size(), kMaxFixedBuffers, "fixed buffers");
    while (!sizes.is_done()) fixed.push_back(stream.alloc<u8>(sizes.next()));

    std::vector<std::byte> piece;
    for (List runs(index.runs(), *this); !runs.is_done();) {
      const wire::Run run = runs.next();
      require(run.buffer() < fixed.size(), "a fixed buffer is missing");
      const AnyBuffer part = fixed[run.buffer()].slice(run.offset_bytes(), run.size_bytes());
      for (u64 done = 0; done < part.size(); done += piece.size()) {
        piece.resize(std::min(kPieceBytes, part.size() - done));
        read(piece);
        stream.write_bytes(part.slice(done, piece.size()), piece);
      }
    }
    check_sum("buffers");
    if (std::array<std::byte, 1> more{}; file_.read(more) > 0) fail("the file is damaged: it goes on after its end");
    return fixed;
  }

  const Device& device_;
  const std::string& path_;
  InputFile file_;
  Sha256 checksum_;
  u64 unread_index_bytes_ = 0;
};

}  // namespace
}  // namespace detail::remote

AnyRecording load_any_recording(const Device& device, const std::string& path, const LoadOptions& options) {
  using detail::remote::Trust;
  return detail::remote::Loader(device, path).load(options.trusted ? Trust::its_bounds : Trust::none);
}

}  // namespace reprise
