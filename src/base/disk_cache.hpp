#pragma once

#include <reprise/types.hpp>

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace reprise::detail {

/// Compiled code on disk, shared by any number of threads and processes. Entries are versioned, checksummed and
/// written atomically. Nothing here throws: a damaged entry or a folder that cannot be written is only a miss.
class DiskCache {
 public:
  /// Past `limit_bytes`, the entries that were used longest ago are removed. An empty path turns the cache off.
  DiskCache(std::filesystem::path folder, u64 limit_bytes);
  /// Folder `name` under `REPRISE_CACHE_DIR`, else `$XDG_CACHE_HOME/reprise`, else `~/.cache/reprise`, with a
  /// limit of `REPRISE_CACHE_LIMIT_MIB`, else 512 MiB.
  static DiskCache of_user(std::string_view name);

  /// `key` is all that the entry depends on, of any length.
  [[nodiscard]] std::optional<std::vector<std::byte>> load(std::string_view key) const;
  void store(std::string_view key, std::span<const std::byte> bytes) const;

 private:
  std::filesystem::path folder_;
  u64 limit_bytes_;
};

}  // namespace reprise::detail
