#pragma once

#include <reprise/types.hpp>

#include <filesystem>
#include <optional>

namespace reprise::cpu {

inline constexpr u32 kMaxThreads = 1024;

/// `REPRISE_CPU_THREADS`, else the cores that this thread may run on, within the CPU quota. Throws `invalid_argument`
/// for a value that is not from 1 to `kMaxThreads`.
u32 thread_count();

/// The tightest CPU quota, rounded up to whole cores, of this process's control groups and their ancestors, in
/// cgroup v1 or v2. `root` is where `proc` and `sys` are found.
std::optional<u32> quota_in_cores(const std::filesystem::path& root);

}  // namespace reprise::cpu
