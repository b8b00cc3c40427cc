#include <reprise/any_kernel.hpp>

#include <vector>

#include "cli/bench/benchmark.hpp"

namespace reprise::cli {

Figures run_launch(const Device& device);
Figures run_first_result(const Device& device);
Figures run_reduce(const Device& device);
Figures run_scan(const Device& device);
Figures run_sort(const Device& device);
Figures run_matmul(const Device& device);
Figures run_matvec(const Device& device);
Figures run_attention(const Device& device);
Figures run_matmul_variants(const Device& device);
Figures run_transfer(const Device& device);
Figures run_remote(const Device& device);
Figures run_pagerank_at(const Device& device, u32 scale);
Figures run_layout(const Device& device, u32 node_count, u32 dimensions);
Figures run_converged_pagerank_at(const Device& device, u32 scale);
Figures run_components_at(const Device& device, u32 scale);
Figures run_triangles_at(const Device& device, u32 scale);
Figures run_kcore_at(const Device& device, u32 scale);
Figures run_mst_at(const Device& device, u32 scale);
Figures write_gap_files_at(u32 scale);
Figures run_bounds(const Device& device);
Figures run_bfs_at(const Device& device, u32 scale);
Figures run_bfs_grid(const Device& device);
Figures run_sssp_at(const Device& device, u32 scale);
Figures run_betweenness_at(const Device& device, u32 scale);
Figures run_tensor(const Device& device);
Figures run_tensor_host(const Device& device);
Figures run_decode_135m(const Device& device);
Figures run_decode_1b(const Device& device);
Figures run_saxpy(const Device& device);
Figures run_stencil(const Device& device);
Figures run_sum(const Device& device);
Figures run_centralities_at(const Device& device, u32 scale);
Figures run_communities_at(const Device& device, u32 scale);
Figures run_histogram(const Device& device);
Figures run_exp_tanh(const Device& device);
Figures run_mandelbrot(const Device& device);

std::span<const Benchmark> benchmarks() {
  static const std::vector<Benchmark> kBenchmarks{
      {"launch", "150 dependent launches, eager and replayed, and a launch and a read", run_launch},
      {"first-result", "an upload, a launch and a read on a device that was just opened", run_first_result, false},
      {"reduce", "sums of 512 MiB", run_reduce},
      {"scan", "the running sums of 2^26 integers, and a copy of them", run_scan},
      {"sort", "2^26 integers, with their indices and alone", run_sort},
      {"matmul", "products of square matrices, of side 4,096 on a GPU", run_matmul},
      {"matvec", "products of a vector and 512 MiB of weights, and a chain of small ones", run_matvec},
      {"attention", "causal attention over 4,096 positions, and decoding with a short and a long cache", run_attention},
      {"matmul-variants", "each kernel that the tuner could choose for a product", run_matmul_variants, false},
      {"transfer", "1 GiB to and from ordinary host memory, and from a write view", run_transfer},
      {"remote", "for a server on loopback: 256 MiB each way and small round trips, beside a bare socket", run_remote,
       false},
      {"pagerank-14", "a PageRank iteration on a Kronecker graph of 426 thousand arcs",
       [](const Device& device) { return run_pagerank_at(device, 14); }},
      {"pagerank-22", "the same with 128 million arcs, in 2 GiB of host memory",
       [](const Device& device) { return run_pagerank_at(device, 22); }, false},
      {"pagerank-24", "the same with 521 million arcs, in 8 GiB of host memory",
       [](const Device& device) { return run_pagerank_at(device, 24); }, false},
      {"layout", "a ForceAtlas2 step on a million nodes and ten million edges, fresh and settled",
       [](const Device& device) { return run_layout(device, 1'000'000, 2); }, false},
      {"layout-3d", "the same in three dimensions",
       [](const Device& device) { return run_layout(device, 1'000'000, 3); }, false},
      {"layout-small", "the same in two, on a hundredth of the nodes and edges",
       [](const Device& device) { return run_layout(device, 10'000, 2); }, false},
      {"pagerank-converged-18", "PageRank to a change of 1e-4, on a Kronecker graph of 7.6 million arcs",
       [](const Device& device) { return run_converged_pagerank_at(device, 18); }, false},
      {"pagerank-converged-22", "the same with 128 million arcs",
       [](const Device& device) { return run_converged_pagerank_at(device, 22); }, false},
      {"components-18", "weak components, on a Kronecker graph of 7.6 million arcs",
       [](const Device& device) { return run_components_at(device, 18); }, false},
      {"components-22", "the same with 128 million arcs",
       [](const Device& device) { return run_components_at(device, 22); }, false},
      {"triangles-18", "the triangles, in all and at each node, on a Kronecker graph of 7.6 million arcs",
       [](const Device& device) { return run_triangles_at(device, 18); }, false},
      {"triangles-22", "the same with 128 million arcs",
       [](const Device& device) { return run_triangles_at(device, 22); }, false},
      {"kcore-18", "core numbers, on a Kronecker graph of 7.6 million arcs",
       [](const Device& device) { return run_kcore_at(device, 18); }, false},
      {"kcore-22", "the same with 128 million arcs", [](const Device& device) { return run_kcore_at(device, 22); },
       false},
      {"mst-18", "the minimum spanning forest, on a Kronecker graph of 7.6 million arcs",
       [](const Device& device) { return run_mst_at(device, 18); }, false},
      {"mst-22", "the same with 128 million arcs", [](const Device& device) { return run_mst_at(device, 22); }, false},
      {"gap-files-18", "writes that graph and the grid for GAP, into REPRISE_BENCH_FOLDER",
       [](const Device&) { return write_gap_files_at(18); }, false},
      {"gap-files-22", "the same with 128 million arcs, in 1.7 GB",
       [](const Device&) { return write_gap_files_at(22); }, false},
      {"bounds", "a streaming kernel and pagerank-22: without bounds, by default and checked", run_bounds, false},
      {"bfs-18", "a breadth-first search of a Kronecker graph of 7.6 million arcs",
       [](const Device& device) { return run_bfs_at(device, 18); }, false},
      {"bfs-22", "the same with 128 million arcs", [](const Device& device) { return run_bfs_at(device, 22); }, false},
      {"sssp-18", "shortest paths in that graph, with weights from 1 to 255",
       [](const Device& device) { return run_sssp_at(device, 18); }, false},
      {"sssp-22", "the same with 128 million arcs", [](const Device& device) { return run_sssp_at(device, 22); },
       false},
      {"betweenness-18", "betweenness in that graph, from four sources",
       [](const Device& device) { return run_betweenness_at(device, 18); }, false},
      {"betweenness-22", "the same with 128 million arcs",
       [](const Device& device) { return run_betweenness_at(device, 22); }, false},
      {"bfs-grid", "a breadth-first search of a grid of 16,384 by 64 nodes", run_bfs_grid, false},
      {"centralities-16", "eigenvector, Katz and HITS on a Kronecker graph of 1.8 million arcs",
       [](const Device& device) { return run_centralities_at(device, 16); }, false},
      {"centralities-22", "the same with 128 million arcs",
       [](const Device& device) { return run_centralities_at(device, 22); }, false},
      {"communities-16", "label propagation and Louvain on a Kronecker graph of 1.8 million arcs",
       [](const Device& device) { return run_communities_at(device, 16); }, false},
      {"communities-22", "the same with 128 million arcs",
       [](const Device& device) { return run_communities_at(device, 22); }, false},
      {"tensor", "an elementwise chain, softmax, RMS norm and a sum, on tensors of 512 MiB", run_tensor},
      {"tensor-host", "the host's time for the tensor ops of one step of a language model", run_tensor_host},
      {"decode-135m", "a greedy token of the Llama example, with the shapes of SmolLM2-135M", run_decode_135m, false},
      {"decode-1b", "the same with those of Llama-3.2-1B, in 2.5 GB", run_decode_1b, false},
      {"saxpy", "y += a * x over 16 million floats", run_saxpy},
      {"stencil", "a five-point stencil on a grid of 4096 by 4096", run_stencil},
      {"sum", "16 million floats, by a plain kernel and by reduce", run_sum},
      {"histogram", "16 million bytes into 256 bins, by a plain kernel and by the library", run_histogram},
      {"exp-tanh", "four each of exp and tanh on 2 million floats", run_exp_tanh},
      {"mandelbrot", "2048 by 2048 points, with up to 256 turns each", run_mandelbrot},
  };
  return kBenchmarks;
}

}  // namespace reprise::cli
