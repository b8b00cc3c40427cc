#include <fmt/core.h>
#include <reprise/graph.hpp>
#include <reprise/stream.hpp>

#include <algorithm>
#include <numeric>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/text.hpp"

namespace reprise::cli {
namespace {

constexpr u32 kRowsOnATerminal = 10;

// Ties keep the file's order.
std::vector<u32> highest(const std::vector<f32>& values, u32 count) {
  std::vector<u32> nodes(values.size());
  std::iota(nodes.begin(), nodes.end(), 0U);
  const auto is_before = [&](u32 a, u32 b) { return values[a] != values[b] ? values[a] > values[b] : a < b; };
  if (count < nodes.size()) {
    std::ranges::nth_element(nodes, nodes.begin() + count, is_before);
    nodes.resize(count);
  }
  std::ranges::sort(nodes, is_before);
  return nodes;
}

std::string counted(u64 count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void write_csv(Output& output, const graph::Graph& graph, const std::vector<f32>& ranks, u32 count) {
  output.write("node,pagerank\n");
  for (const u32 node : highest(ranks, count))
    output.write(fmt::format("{},{}\n", csv_field(graph.id(node)), ranks[node]));
}

void write_table(Output& output, const graph::Graph& graph, const std::vector<f32>& ranks, u32 count) {
  const std::vector<u32> nodes = highest(ranks, count);
  const std::size_t place_width = std::to_string(nodes.size()).size();
  std::size_t id_width = width_of("node");
  for (const u32 node : nodes) id_width = std::max(id_width, width_of(printable(graph.id(node))));
  const auto write_row = [&](std::string_view place, std::string_view id, std::string_view rank) {
    output.write(fmt::format("{:>{}}  {}{:{}}  {}\n", place, place_width, id, "", id_width - width_of(id), rank));
  };
  write_row("#", "node", "pagerank");
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    const u32 node = nodes[place];
    write_row(std::to_string(place + 1), printable(graph.id(node)), fmt::format("{:#.6g}", ranks[node]));
  }
}

}  // namespace

void run_pagerank(const PageRankArguments& arguments) {
  // Reading may take long, so what can be refused at once goes first.
  Output output(arguments.output);
  const Device device = Device::open(arguments.device.name, arguments.device.options);
  graph::ReadOptions read_options;
  if (arguments.undirected) read_options.direction = graph::Direction::undirected;
  const graph::Graph graph = graph::read(arguments.file, read_options);
  const graph::PageRank result = graph::pagerank(device.stream(), graph, arguments.options);

  if (output.is_terminal()) {
    output.write(fmt::format("{}, {}; {} on {} ({})\n\n", counted(graph.node_count(), "node"),
                             counted(graph.edge_count(), graph.is_directed() ? "directed edge" : "undirected edge"),
                             counted(result.iterations, "iteration"), device.info().name, device.info().description));
    write_table(output, graph, result.ranks, arguments.top.value_or(kRowsOnATerminal));
  } else {
    write_csv(output, graph, result.ranks, arguments.top.value_or(graph.node_count()));
  }
  output.finish();
}

}  // namespace reprise::cli
