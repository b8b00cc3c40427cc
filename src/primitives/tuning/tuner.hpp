#pragma once

// Picks the fastest of several kernels that do the same work, and remembers it.

#include <reprise/stream.hpp>

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/disk_cache.hpp"

namespace reprise::primitives {

/// A problem, and the names of the candidates for it. A winner is only ever offered to an equal contest on an equal
/// device.
struct Contest {
  std::string problem;
  std::vector<std::string> candidates;
};

/// How the candidates are run. Several threads may do so at once.
struct Trial {
  Stream stream;
  /// Where each leaves its result, which is exact and so has the same bits from all.
  AnyBuffer result;
  /// Queues a way to the result that is too plain to be wrong.
  detail::FunctionRef<void()> run_plainly;
  detail::FunctionRef<void(std::size_t candidate)> run;
  /// Once this has passed, no further candidate is compiled, or tried.
  std::chrono::nanoseconds budget;
};

/// The device's time for each candidate that was tried, in their order. Throws `kernel_fault` if one gives another
/// result than the plain way does.
std::vector<std::chrono::nanoseconds> time_candidates(const Contest& contest, const Trial& trial);

/// The first of the candidates that are level with the fastest.
std::size_t winner_of(std::span<const std::chrono::nanoseconds> times);

/// Winners, in memory and on disk. Any number of threads and processes may share them.
class Winners {
 public:
  explicit Winners(detail::DiskCache disk) : disk_(std::move(disk)) {}
  /// In the user's cache folder.
  static Winners& of_user();

  /// The winner's position among the candidates.
  std::optional<std::size_t> find(const DeviceInfo& device, const Contest& contest);
  void keep(const DeviceInfo& device, const Contest& contest, std::size_t winner);

 private:
  detail::DiskCache disk_;
  std::mutex mutex_;
  std::map<std::string, std::optional<std::size_t>> known_;
};

/// False if `REPRISE_TUNE` is `0`. Nothing is then tuned, and no winner is used.
bool is_tuning_on();

}  // namespace reprise::primitives
