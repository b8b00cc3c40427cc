// Runs a kernel and PageRank, and catches an error, through whichever library it was linked with.

#include <reprise/graph/pagerank.hpp>
#include <reprise/reprise.hpp>

#include <cmath>
#include <cstdio>
#include <vector>

namespace rp = reprise;

int main() {
  const rp::Kernel twice{"twice", [](rp::Span<rp::u32> x) { x[rp::global_id()] *= 2; }};
  const rp::Stream stream = rp::Device::open("reference").stream();
  const rp::Buffer<rp::u32> x = stream.upload({1U, 2U, 3U});
  stream.launch(twice, rp::threads(3), x);
  if (stream.read(x) != std::vector<rp::u32>{2, 4, 6}) return 1;

  const auto ring = rp::graph::Graph::from_edges(2, {{0, 1}, {1, 0}});
  if (std::abs(rp::graph::pagerank(stream, ring).ranks[0] - 0.5) > 1e-6) return 2;

  try {
    stream.launch(twice, rp::threads(4), x);
    stream.sync();
  } catch (const rp::Error& error) {
    std::puts("a kernel, PageRank and an error are as expected");
    return error.code() == rp::ErrorCode::kernel_fault ? 0 : 3;
  }
  return 4;
}
