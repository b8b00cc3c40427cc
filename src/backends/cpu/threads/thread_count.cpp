#include "backends/cpu/threads/thread_count.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>
#include <thread>

#include "base/cores.hpp"
#include "base/environment.hpp"
#include "base/errors.hpp"

namespace reprise::cpu {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVariable = "REPRISE_CPU_THREADS";

enum class Version : u8 { v1, v2 };

bool lists_cpu(const std::string& names) { return ("," + names + ",").find(",cpu,") != std::string::npos; }

// Lines are `id:controllers:path`, and the one of version 2 has no controllers.
std::optional<fs::path> own_group(const fs::path& root, Version version) {
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
    if (version == Version::v2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return std::nullopt;
}

// No limit is `max` in version 2, which reads as no number, and -1 in version 1.
u32 cores_allowed_by(const fs::path& group, Version version) {
  i64 quota_us = 0;
  i64 period_us = 0;
  if (version == Version::v2) {
    std::ifstream(group / "cpu.max") >> quota_us >> period_us;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota_us;
    std::ifstream(group / "cpu.cfs_period_us") >> period_us;
  }
  if (quota_us <= 0 || period_us <= 0) return kMaxThreads;
  return static_cast<u32>(std::min<i64>((quota_us - 1) / period_us + 1, kMaxThreads));
}

// A line is `id parent device mounted_group mount_point options [tags...] - type source super_options`.
u32 cores_allowed_under(const fs::path& root, const std::string& mount) {
  const std::size_t dash = mount.find(" - ");
  if (dash == std::string::npos) return kMaxThreads;
  std::string unused;
  std::string mounted_group;
  std::string mount_point;
  std::string type;
  std::string options;
  std::istringstream(mount) >> unused >> unused >> unused >> mounted_group >> mount_point;
  std::istringstream(mount.substr(dash + 3)) >> type >> unused >> options;
  if (type != "cgroup2" && (type != "cgroup" || !lists_cpu(options))) return kMaxThreads;
  const Version version = type == "cgroup2" ? Version::v2 : Version::v1;
  const std::optional<fs::path> own = own_group(root, version);
  if (!own) return kMaxThreads;

  // A container often has only its own group mounted, so the path that is left may be empty.
  const fs::path below_mount = own->lexically_relative(mounted_group);
  if (below_mount.empty() || *below_mount.begin() == "..") return kMaxThreads;
  fs::path group = root / fs::path(mount_point).relative_path();
  u32 cores = cores_allowed_by(group, version);
  for (const fs::path& part : below_mount) cores = std::min(cores, cores_allowed_by(group /= part, version));
  return cores;
}

}  // namespace

std::optional<u32> quota_in_cores(const fs::path& root) {
  u32 cores = kMaxThreads;
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string mount; std::getline(mounts, mount);) cores = std::min(cores, cores_allowed_under(root, mount));
  return cores < kMaxThreads ? std::optional(cores) : std::nullopt;
}

u32 thread_count() {
  const std::string text = detail::environment_variable(kVariable);
  if (text.empty()) return std::clamp(detail::allowed_cores(), 1U, quota_in_cores("/").value_or(kMaxThreads));
  u32 count = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), count);
  if (parsed.ptr != text.data() + text.size() || count == 0 || count > kMaxThreads) {
    throw detail::bad_argument("cpu", kVariable, fmt::format("from 1 to {}", kMaxThreads), fmt::format("\"{}\"", text));
  }
  return count;
}

}  // namespace reprise::cpu
