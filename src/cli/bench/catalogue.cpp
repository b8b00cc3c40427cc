#include <reprise/any_kernel.hpp>

#include <vector>

#include "cli/bench/benchmark.hpp"

namespace reprise::cli {

Figures run_launch(const Device& device);
Figures run_reduce(const Device& device);
Figures run_transfer(const Device& device);
Figures run_pagerank_at(const Device& device, u32 scale);
Figures run_bounds(const Device& device);

std::span<const Benchmark> benchmarks() {
  static const std::vector<Benchmark> kBenchmarks{
      {"launch", "150 dependent launches, eager and replayed, and a launch and a read", run_launch},
      {"reduce", "sums of 512 MiB", run_reduce},
      {"transfer", "1 GiB to and from ordinary host memory, and from a write view", run_transfer},
      {"pagerank-14", "a PageRank iteration on a Kronecker graph of 426 thousand arcs",
       [](const Device& device) { return run_pagerank_at(device, 14); }},
      {"pagerank-22", "the same with 128 million arcs, in 2 GiB of host memory",
       [](const Device& device) { return run_pagerank_at(device, 22); }, false},
      {"pagerank-24", "the same with 521 million arcs, in 8 GiB of host memory",
       [](const Device& device) { return run_pagerank_at(device, 24); }, false},
      {"bounds", "a streaming kernel and pagerank-22: without bounds, by default and checked", run_bounds, false},
  };
  return kBenchmarks;
}

}  // namespace reprise::cli
