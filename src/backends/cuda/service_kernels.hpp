#pragma once

// The back end's own kernels, and their parameters.

#include <array>

#include "backends/cuda/program.hpp"

namespace reprise::cuda {

struct CopyParameter {
  u64 from = 0;
  u64 to = 0;
  u64 size_bytes = 0;
};

/// Writes `count` of its words at `address`. The driver copies a whole parameter, so there are two sizes.
struct FillParameter {
  static constexpr u32 kFewWords = 62;
  static constexpr u32 kMostWords = 510;

  u64 address = 0;
  u64 count = 0;
  std::array<u64, kMostWords> words{};
};

class ServiceKernels {
 public:
  /// What the constructor looks up in the module.
  static constexpr std::array kEntries{"reprise_copy", "reprise_stamp", "reprise_fill_small_table",
                                       "reprise_fill_table"};
  static Source source();
  ServiceKernels(const Context& context, std::span<const std::byte> image);

  [[nodiscard]] Dispatch copy(u64 size_bytes) const;
  [[nodiscard]] Dispatch fill(u64 word_count) const;
  /// Its parameter is the address to which it writes the card's clock, in nanoseconds.
  [[nodiscard]] Dispatch stamp() const { return {stamp_, 1, 1}; }

 private:
  Module module_;
  FunctionHandle copy_;
  FunctionHandle stamp_;
  FunctionHandle fill_few_;
  FunctionHandle fill_many_;
};

}  // namespace reprise::cuda
