#pragma once

#include <reprise/types.hpp>

#include <memory>
#include <mutex>

namespace reprise::detail {

/// Copies host memory on several threads, since one cannot keep up with the bus to a GPU. The threads start with the
/// first large copy, and sleep when idle.
class HostCopier {
 public:
  explicit HostCopier(u32 helper_threads = default_helper_threads());
  HostCopier(const HostCopier&) = delete;
  HostCopier& operator=(const HostCopier&) = delete;
  ~HostCopier();

  /// Each thread that wrote has fenced its stores by the time this returns.
  void copy(std::byte* to, const std::byte* from, u64 size_bytes);

 private:
  struct Crew;
  static u32 default_helper_threads();

  const u32 helper_threads_;
  std::once_flag started_;
  std::shared_ptr<Crew> crew_;
};

}  // namespace reprise::detail
