#include "base/disk_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <string>

#include "base/environment.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace reprise::detail {
namespace {

namespace fs = std::filesystem;

constexpr u64 kDefaultLimitMebibytes = 512;
constexpr std::string_view kEntrySuffix = ".entry";
constexpr std::string_view kTemporaryMark = ".entry.partial-";
constexpr std::size_t kHashDigits = 32;
/// No writer takes this long, so an older temporary file is that of a process that died.
constexpr std::chrono::minutes kAbandonedAfter{10};

// The ledger is a file whose length counts what was stored since the folder was last trimmed, in parts of the limit.
// Appending needs no lock, so a stopped process can hold up no other.
constexpr const char* kLedgerName = "ledger";
constexpr u64 kPartsInLimit = 4096;
constexpr u64 kPartsBetweenTrims = kPartsInLimit / 4;

struct Header {
  /// "Reprise", and the version of this layout in the last byte.
  u64 format = 0x02'65'73'69'72'70'65'52;
  /// The whole key follows. A server's clients choose keys, and could make the hashes of two collide.
  u64 key_bytes = 0;
  u64 size_bytes = 0;
  u64 checksum = 0;

  friend bool operator==(const Header&, const Header&) = default;
};

class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] std::optional<u64> size_bytes() const {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    return static_cast<u64>(status.st_size);
  }
  // A regular file gives a short count only at its end or on a full disk, and both are failures here.
  [[nodiscard]] bool read(void* to, u64 size) const { return ::read(descriptor_, to, size) == ssize_t(size); }
  [[nodiscard]] bool write(const void* from, u64 size) const {
    return ::write(descriptor_, from, size) == ssize_t(size);
  }
  [[nodiscard]] bool clear() const { return ftruncate(descriptor_, 0) == 0; }
  /// Access times are often not kept, so the time of modification stands for the last use.
  void mark_used() const { futimens(descriptor_, nullptr); }

 private:
  int descriptor_;
};

Header header_for(std::string_view key, std::span<const std::byte> bytes) {
  return {.key_bytes = key.size(), .size_bytes = bytes.size(), .checksum = XXH3_64bits(bytes.data(), bytes.size())};
}

std::string stem_of(const fs::path& folder, XXH128_hash_t key) {
  return (folder / fmt::format("{:016x}{:016x}", key.high64, key.low64)).string();
}

/// Notes a new entry, and says whether so much has come since the last trim that the caller must do another.
bool is_trim_due(const fs::path& folder, u64 size_bytes, u64 limit_bytes) {
  const File ledger(open((folder / kLedgerName).c_str(),
                         O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW, S_IRUSR | S_IWUSR));
  const u64 part_bytes = std::max<u64>(limit_bytes / kPartsInLimit, 1);
  const std::string marks(std::min(size_bytes / part_bytes + 1, kPartsBetweenTrims), '.');
  if (!ledger.write(marks.data(), marks.size())) return true;
  if (ledger.size_bytes().value_or(kPartsBetweenTrims) * part_bytes < limit_bytes / 4) return false;
  static_cast<void>(ledger.clear());
  return true;
}

/// Removes abandoned temporary files, and the oldest entries past `keep_bytes`. Files that are not ours stay.
void trim(const fs::path& folder, u64 keep_bytes) {
  struct Entry {
    fs::file_time_type used;
    u64 size_bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code failed;
  for (fs::directory_iterator file(folder, failed); !failed && file != fs::directory_iterator();
       file.increment(failed)) {
    const std::string name = file->path().filename().string();
    if (name.find_first_not_of("0123456789abcdef") != kHashDigits) continue;
    const std::string_view suffix = std::string_view(name).substr(kHashDigits);
    // Another process may have removed the file by now.
    std::error_code gone;
    const fs::file_time_type used = file->last_write_time(gone);
    const u64 size_bytes = gone ? 0 : file->file_size(gone);
    if (gone) continue;
    if (suffix == kEntrySuffix) {
      entries.push_back({used, size_bytes, file->path()});
    } else if (suffix.starts_with(kTemporaryMark) && used + kAbandonedAfter < fs::file_time_type::clock::now()) {
      unlink(file->path().c_str());
    }
  }
  std::ranges::sort(entries, std::ranges::greater(), &Entry::used);
  u64 total_bytes = 0;
  for (const Entry& entry : entries) {
    total_bytes += entry.size_bytes;
    if (total_bytes > keep_bytes) unlink(entry.path.c_str());
  }
}

u64 limit_from_environment() {
  constexpr const char* kName = "REPRISE_CACHE_LIMIT_MIB";
  const std::string text = environment_variable(kName);
  if (text.empty()) return kDefaultLimitMebibytes << 20U;
  u32 mebibytes = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), mebibytes);
  if (error != std::errc() || stop != text.data() + text.size()) {
    throw bad_argument("kernel cache", kName, "a whole number of MiB under 2^32", fmt::format("\"{}\"", text));
  }
  return u64{mebibytes} << 20U;
}

}  // namespace

DiskCache::DiskCache(fs::path folder, u64 limit_bytes) : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

DiskCache DiskCache::of_user(std::string_view name) {
  const auto variable = [](const char* key) { return fs::path(environment_variable(key)); };
  fs::path root = variable("REPRISE_CACHE_DIR");
  if (root.empty() && variable("XDG_CACHE_HOME").is_absolute()) root = variable("XDG_CACHE_HOME") / "reprise";
  if (root.empty() && !variable("HOME").empty()) root = variable("HOME") / ".cache" / "reprise";
  // The program may change its working folder later.
  std::error_code failed;
  return {root.empty() ? root : fs::absolute(root / name, failed), limit_from_environment()};
}

std::optional<std::vector<std::byte>> DiskCache::load(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  const File file(open(stem_of(folder_, hash).append(kEntrySuffix).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const u64 file_bytes = file.size_bytes().value_or(0);
  Header header;
  const u64 front_bytes = sizeof header + key.size();
  if (file_bytes < front_bytes || file_bytes > limit_bytes_ || !file.read(&header, sizeof header)) return {};
  if (std::string stored(key.size(), '\0'); !file.read(stored.data(), stored.size()) || stored != key) return {};
  std::vector<std::byte> bytes(file_bytes - front_bytes);
  if (!file.read(bytes.data(), bytes.size()) || header != header_for(key, bytes)) return std::nullopt;
  file.mark_used();
  return bytes;
}

void DiskCache::store(std::string_view key, std::span<const std::byte> bytes) const {
  // Trimming leaves room for all that may come before the next trim.
  const u64 keep_bytes = limit_bytes_ - limit_bytes_ / 4;
  const u64 file_bytes = sizeof(Header) + key.size() + bytes.size();
  if (folder_.empty() || file_bytes > keep_bytes) return;
  std::error_code failed;
  fs::create_directories(folder_, failed);

  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  const Header header = header_for(key, bytes);
  std::string temporary = stem_of(folder_, hash).append(kTemporaryMark).append("XXXXXX");
  const File file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file.is_open()) return;
  // No fsync: what a power cut leaves half written fails its checksum.
  if (!file.write(&header, sizeof header) || !file.write(key.data(), key.size()) ||
      !file.write(bytes.data(), bytes.size()) ||
      rename(temporary.c_str(), stem_of(folder_, hash).append(kEntrySuffix).c_str()) != 0) {
    unlink(temporary.c_str());
    return;
  }
  if (is_trim_due(folder_, file_bytes, limit_bytes_)) trim(folder_, keep_bytes);
}

}  // namespace reprise::detail
