// The benchmarks' graphs in the binary form that GAP's programs load, so that both sides run on the very same arcs.

#include <reprise/error.hpp>

#include <cstdlib>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "cli/bench/graph_inputs.hpp"

namespace reprise::cli {
namespace {

using graph::Array;

template <class T>
void put(std::ofstream& file, std::span<const T> values) {
  file.write(reinterpret_cast<const char*>(values.data()), static_cast<std::streamsize>(values.size_bytes()));
}

// A byte for whether it is directed; the arcs, the nodes and the offsets in 64 bits; and then in 32 bits each arc's
// neighbour, with its weight after it if there is one.
void write_graph(const std::string& path, const graph::Graph& graph, std::span<const f32> weights = {}) {
  const std::span<const u32> offsets = graph.array(Array::offsets);
  const std::span<const u32> neighbours = graph.array(Array::neighbours);
  std::vector<u64> head{neighbours.size(), graph.node_count()};
  head.insert(head.end(), offsets.begin(), offsets.end());
  std::vector<u32> weighted(2 * weights.size());
  for (std::size_t arc = 0; arc < weights.size(); ++arc) {
    weighted[2 * arc] = neighbours[arc];
    weighted[2 * arc + 1] = static_cast<u32>(weights[arc]);
  }
  std::ofstream file(path, std::ios::binary);
  file.put(0);
  put<u64>(file, head);
  put<u32>(file, weights.empty() ? neighbours : weighted);
  file.close();
  if (!file) throw Error(ErrorCode::bad_file, path + ": could not be written");
}

}  // namespace

Figures write_gap_files_at(u32 scale) {
  const char* const folder = std::getenv("REPRISE_BENCH_FOLDER");
  if (folder == nullptr || *folder == '\0') {
    throw Error(ErrorCode::invalid_argument,
                "bench: expected REPRISE_BENCH_FOLDER to name a folder, but it is not set");
  }
  const double time_us = elapsed_us([&] {
    const graph::Graph& graph = kronecker_input(scale);
    write_graph(std::string(folder) + "/kronecker.sg", graph);
    write_graph(std::string(folder) + "/kronecker.wsg", graph, graph.array<f32>(Array::weights));
    write_graph(std::string(folder) + "/grid.sg", grid_input());
  });
  return {{"time", time_us, "us"}};
}

}  // namespace reprise::cli
