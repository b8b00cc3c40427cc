#include <vector>

#include "cli/bench/benchmark.hpp"

namespace reprise::cli {

std::span<const Benchmark> benchmarks() {
  static const std::vector<Benchmark> kBenchmarks{};
  return kBenchmarks;
}

}  // namespace reprise::cli
