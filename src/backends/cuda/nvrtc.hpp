#pragma once

// Finds NVRTC and compiles CUDA C++ with it.

#include <reprise/types.hpp>

#include <span>
#include <string>
#include <vector>

#include "base/disk_cache.hpp"
#include "base/shared_library.hpp"

namespace reprise::cuda {

/// A compute capability, as in 90 for 9.0.
using Architecture = int;

struct Source {
  std::string text;
  /// The function to launch.
  std::string entry;
  bool may_contract = true;
  /// It uses instructions that only this one architecture has.
  bool is_card_specific = false;
};

class Nvrtc {
 public:
  /// The libraries to try, best first: `REPRISE_NVRTC` alone if it is set, or else those on the loader's path, in a
  /// CUDA toolkit and in NVIDIA's Python wheels.
  static std::vector<std::string> candidates();
  /// The first of `libraries` that makes code for `card` which a driver of `driver_version` can run. Throws
  /// `unsupported`, with what to install as the error's `expected()`.
  static Nvrtc find(std::span<const std::string> libraries, int driver_version, Architecture card);

  /// As in 12040 for 12.4.
  [[nodiscard]] int version() const { return version_; }
  /// What the code is compiled for: the card, or the nearest before it that this compiler knows.
  [[nodiscard]] Architecture target() const { return target_; }
  [[nodiscard]] bool knows_card() const { return !gives_ptx_; }
  /// A cubin, or PTX if the target is not the card itself. Throws `compile_failed`.
  [[nodiscard]] std::vector<std::byte> compile(const Source& source) const;
  /// The same, from `cache` if it is there.
  [[nodiscard]] std::vector<std::byte> compile(const Source& source, const detail::DiskCache& cache) const;

 private:
  explicit Nvrtc(detail::SharedLibrary library) : library_(library) {}
  [[nodiscard]] std::vector<std::string> options(const Source& source) const;

  detail::SharedLibrary library_;
  int version_ = 0;
  Architecture target_ = 0;
  bool gives_ptx_ = false;
  /// Tells releases apart that have one version, which has no patch number.
  u64 file_bytes_ = 0;
};

}  // namespace reprise::cuda
