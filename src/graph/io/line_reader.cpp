#include "graph/io/line_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace reprise::graph {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kChunkBytes = std::size_t{1} << 18U;
constexpr std::size_t kMaxLineBytes = std::size_t{1} << 24U;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Signature {
  std::string_view start;
  std::string_view format;
  std::string_view advice;
};

constexpr std::array kSignatures{
    Signature{"\x1F\x8B", "gzip data", "unpack it first, or pipe it from zcat"},
    Signature{"\x28\xB5\x2F\xFD", "zstd data", "unpack it first, or pipe it from zstdcat"},
    Signature{"\xFD\x37zXZ", "xz data", "unpack it first, or pipe it from xzcat"},
    Signature{"BZh91AY&SY", "bzip2 data", "unpack it first, or pipe it from bzcat"},
    Signature{"PK\x03\x04", "a zip archive or a workbook", "unpack it, or save it as text"},
    Signature{"\xFF\xFE", "UTF-16", "save it as UTF-8"},
    Signature{"\xFE\xFF", "UTF-16", "save it as UTF-8"},
};

Error unreadable(const std::string& name) {
  return {ErrorCode::bad_file, fmt::format("{}: cannot read: {}", name, std::generic_category().message(errno))};
}

int leave_open(std::FILE* /*file*/) { return 0; }

}  // namespace

LineReader::LineReader(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), path == "-" ? leave_open : std::fclose) {
  if (!file_) throw unreadable(name_);
  refill();
  require_text();
}

void LineReader::require_text() const {
  for (const Signature& signature : kSignatures) {
    if (buffer_.starts_with(signature.start)) throw bad_line(0, "plain text", signature.format, signature.advice);
  }
}

void LineReader::refill() {
  buffer_.erase(0, position_);
  position_ = 0;
  const std::size_t kept = buffer_.size();
  if (kept >= kMaxLineBytes) throw bad_line(line_number_ + 1, "a line of under 16 MiB", "a longer one");
  // Doubling keeps the search for the end of a long line linear.
  const std::size_t wanted = std::max(kChunkBytes, kept);
  buffer_.resize(kept + wanted);
  const std::size_t got = std::fread(buffer_.data() + kept, 1, wanted, file_.get());
  if (std::ferror(file_.get()) != 0) throw unreadable(name_);
  buffer_.resize(kept + got);
  has_ended_ = got < wanted;
}

std::optional<std::string_view> LineReader::next() {
  for (;; refill()) {
    const std::string_view rest = std::string_view(buffer_).substr(position_);
    std::size_t length = 0;
    while (length < rest.size() && rest[length] != '\n' && rest[length] != '\r' && rest[length] != '\0') ++length;
    // The LF of a CRLF may be in the next chunk.
    if (length + 1 >= rest.size() && !has_ended_) continue;
    if (rest.empty()) return std::nullopt;
    ++line_number_;
    const std::string_view end = rest.substr(length, 2);
    if (end.starts_with('\0')) {
      throw bad_line(line_number_, "plain text", "a zero byte", "the file is binary, damaged or UTF-16");
    }
    position_ += length + (end == "\r\n"sv ? 2 : std::min<std::size_t>(end.size(), 1));
    std::string_view line = rest.substr(0, length);
    // Files that were joined have a mark at the start of each part.
    while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    return line;
  }
}

Error LineReader::bad_line(u64 line, std::string_view expected, std::string_view found, std::string_view advice) const {
  const std::string place = line == 0 ? name_ : fmt::format("{}:{}", name_, line);
  return {ErrorCode::bad_file,
          fmt::format("{}: expected {}, found {}{}{}", place, expected, found, advice.empty() ? "" : "; ", advice),
          {},
          std::string(expected),
          std::string(found)};
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShownBytes = 60;
  std::string shown(text.substr(0, kShownBytes));
  std::ranges::replace(shown, '\t', ' ');
  return fmt::format("\"{}{}\"", shown, text.size() > kShownBytes ? "..." : "");
}

}  // namespace reprise::graph
