#include <reprise/graph.hpp>

#include "cli/bench/benchmark.hpp"
#include "cli/bench/graph_inputs.hpp"

namespace reprise::cli {
namespace {

// Adds the time of a second call, for which the graph is resident and the kernels are compiled, and gives its result.
template <class Call, class Result, class Value>
Result time_again(Figures& figures, const std::string& name, graph::Values<Value> Result::* values, Call call) {
  const Result first = call();
  Result second;
  figures.push_back({name, elapsed_us([&] { second = call(); }) / 1000, "ms"});
  require_result(first.*values == second.*values, name + " gives the same bits twice");
  return second;
}

}  // namespace

Figures run_centralities_at(const Device& device, u32 scale) {
  const graph::Graph& graph = kronecker_input(scale);
  const Stream stream = device.stream();
  Figures figures;
  const auto measure = [&](const std::string& name, auto values, auto call) {
    const u32 iterations = time_again(figures, name, values, call).iterations;
    figures.push_back({name + " iterations", static_cast<double>(iterations), ""});
  };
  measure("eigenvector", &graph::Eigenvector::centralities, [&] { return eigenvector(stream, graph); });
  // The greatest eigenvalue of these graphs is far less than 10,000.
  measure("katz", &graph::Katz::centralities, [&] { return katz(stream, graph, {.alpha = 1e-4}); });
  measure("hits", &graph::Hits::hubs, [&] { return hits(stream, graph, {.weighted = false}); });
  return figures;
}

Figures run_communities_at(const Device& device, u32 scale) {
  const graph::Graph& graph = kronecker_input(scale);
  const Stream stream = device.stream();
  Figures figures;
  constexpr auto kLabels = &graph::LabelPropagation::labels;
  time_again(figures, "10 iterations of CDLP", kLabels,
             [&] { return label_propagation(stream, graph, {.iterations = 10}); });
  const u32 iterations =
      time_again(figures, "label propagation", kLabels, [&] { return label_propagation(stream, graph); }).iterations;
  figures.push_back({"label propagation iterations", static_cast<double>(iterations), ""});
  const graph::Louvain found =
      time_again(figures, "louvain", &graph::Louvain::communities, [&] { return louvain(stream, graph); });
  figures.push_back({"louvain modularity", found.modularity * 100, "%"});
  figures.push_back({"louvain levels", static_cast<double>(found.levels), ""});
  return figures;
}

}  // namespace reprise::cli
