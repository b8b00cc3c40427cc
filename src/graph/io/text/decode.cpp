#define ZLIB_CONST
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <new>

#include "graph/io/text/byte_source.hpp"

namespace reprise::graph {
namespace {

using namespace std::string_view_literals;

// What zlib's counters hold with room to spare.
constexpr std::size_t kMostStepBytes = std::size_t{1} << 24U;
constexpr std::size_t kSignatureBytes = 16;

struct Signature {
  std::string_view start;
  std::string_view format;
  std::string_view advice;
  std::size_t offset = 0;
};

constexpr std::array kRefused{
    Signature{"\xFD\x37zXZ", "xz data", "unpack it first, or pipe it from xzcat"},
    // After "BZh" and the level.
    Signature{"1AY&SY", "bzip2 data", "unpack it first, or pipe it from bzcat", 4},
    Signature{"PK\x03\x04", "a zip archive or a workbook", "unpack it, or save it as CSV"},
    Signature{"\xD0\xCF\x11\xE0", "a workbook", "save it as CSV"},
    Signature{"PAR1\x15", "Parquet", "save it as CSV"},
    Signature{"\xFF\xFE\0\0"sv, "UTF-32", "save it as UTF-8"},
    Signature{"\0\0\xFE\xFF"sv, "UTF-32", "save it as UTF-8"},
};

// Turns one stream of bytes into another, a step at a time.
class Filter : public ByteSource {
 public:
  Filter(Buffered input, FileErrors errors, std::string_view format)
      : input_(std::move(input)), errors_(std::move(errors)), format_(format) {}

  std::size_t read(std::span<char> to) final {
    for (;;) {
      const std::string_view from = input_.peek(kSignatureBytes).substr(0, kMostStepBytes);
      if (from.empty() && is_complete_) return 0;
      const Step done = step(from, to.first(std::min(to.size(), kMostStepBytes)));
      input_.skip(done.used);
      is_complete_ = done.is_complete;
      if (done.made > 0) return done.made;
      if (done.used == 0 && !(from.empty() && is_complete_)) refuse("a file that is cut short");
    }
  }

 protected:
  struct Step {
    std::size_t used;
    std::size_t made;
    // Whether the input may end here.
    bool is_complete;
  };

  virtual Step step(std::string_view from, std::span<char> to) = 0;

  [[noreturn]] void refuse(std::string_view found) const {
    throw errors_.at(0, "whole and undamaged " + std::string(format_), found);
  }

 private:
  Buffered input_;
  FileErrors errors_;
  std::string_view format_;
  bool is_complete_ = false;
};

class Gzip : public Filter {
 public:
  Gzip(Buffered input, const FileErrors& errors) : Filter(std::move(input), errors, "gzip data") {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() override { inflateEnd(&stream_); }

 private:
  Step step(std::string_view from, std::span<char> to) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(from.data());
    stream_.avail_in = static_cast<uInt>(from.size());
    stream_.next_out = reinterpret_cast<Bytef*>(to.data());
    stream_.avail_out = static_cast<uInt>(to.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      refuse(excerpt(stream_.msg != nullptr ? stream_.msg : zError(status)));
    }
    const Step done{from.size() - stream_.avail_in, to.size() - stream_.avail_out, status == Z_STREAM_END};
    // Files that were joined have one member each.
    if (done.is_complete) inflateReset(&stream_);
    return done;
  }

  z_stream stream_{};
};

class Zstd : public Filter {
 public:
  Zstd(Buffered input, const FileErrors& errors) : Filter(std::move(input), errors, "zstd data") {
    if (!stream_) throw std::bad_alloc();
  }

 private:
  Step step(std::string_view from, std::span<char> to) override {
    ZSTD_inBuffer in{from.data(), from.size(), 0};
    ZSTD_outBuffer out{to.data(), to.size(), 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &out, &in);
    if (ZSTD_isError(status) != 0) refuse(excerpt(ZSTD_getErrorName(status)));
    return {in.pos, out.pos, status == 0};
  }

  std::unique_ptr<ZSTD_DStream, std::size_t (*)(ZSTD_DStream*)> stream_{ZSTD_createDStream(), ZSTD_freeDStream};
};

class Utf16 : public Filter {
 public:
  Utf16(Buffered input, const FileErrors& errors, const char* encoding)
      : Filter(std::move(input), errors, "UTF-16"), converter_(iconv_open("UTF-8", encoding)) {
    if (converter_ == reinterpret_cast<iconv_t>(-1)) {
      throw errors.at(0, "UTF-8", "UTF-16, which this system cannot convert", "save it as UTF-8");
    }
  }
  Utf16(const Utf16&) = delete;
  Utf16& operator=(const Utf16&) = delete;
  ~Utf16() override { iconv_close(converter_); }

 private:
  Step step(std::string_view from, std::span<char> to) override {
    char* in = const_cast<char*>(from.data());
    char* out = to.data();
    std::size_t in_left = from.size();
    std::size_t out_left = to.size();
    if (iconv(converter_, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) && errno == EILSEQ) {
      refuse("half of a surrogate pair");
    }
    return {from.size() - in_left, to.size() - out_left, true};
  }

  iconv_t converter_;
};

bool is_zstd(std::string_view start) {
  // pzstd starts with a frame to skip.
  return start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18");
}

}  // namespace

DecodedText decode(std::unique_ptr<ByteSource> source, const FileErrors& errors) {
  Buffered bytes(std::move(source));
  if (bytes.peek(kSignatureBytes).starts_with("\x1F\x8B")) {
    bytes = Buffered(std::make_unique<Gzip>(std::move(bytes), errors));
  } else if (is_zstd(bytes.peek(kSignatureBytes))) {
    bytes = Buffered(std::make_unique<Zstd>(std::move(bytes), errors));
  }
  constexpr std::size_t kTarMarkAt = 257;
  const std::string_view start = bytes.peek(kTarMarkAt + kSignatureBytes);
  for (const Signature& signature : kRefused) {
    if (start.substr(std::min(signature.offset, start.size())).starts_with(signature.start)) {
      throw errors.at(0, "text", signature.format, signature.advice);
    }
  }
  if (start.size() > kTarMarkAt && start[kTarMarkAt - 1] == '\0' && start.substr(kTarMarkAt).starts_with("ustar")) {
    throw errors.at(0, "text", "a tar archive", "unpack it, and name the file that has the edges");
  }
  const char* encoding = start.starts_with("\xFF\xFE")   ? "UTF-16LE"
                         : start.starts_with("\xFE\xFF") ? "UTF-16BE"
                                                         : nullptr;
  if (encoding == nullptr) return {std::move(bytes)};
  return {Buffered(std::make_unique<Utf16>(std::move(bytes), errors, encoding)), true};
}

}  // namespace reprise::graph
