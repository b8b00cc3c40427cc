// An input is a graph's file, and then one byte that chooses the options.

#include <cmath>

#include "fuzz/targets.hpp"
#include "graph/io/formats.hpp"
#include "graph/io/samples.hpp"

namespace reprise::fuzz {
namespace {

using namespace graph;
using namespace std::string_view_literals;

constexpr std::array kMoreSamples{
    SampleFile{Format::edge_list, "", "3 4\na \"b c\" {'weight': 2}\r\nd a 1,5 # e\ra d\nd d\n"},
    SampleFile{Format::edge_list, "", "% bip unweighted\n1\t1\n2\t1\n"},
    SampleFile{Format::edge_list, "", "\xFF\xFE\x31\0 \0\x32\0\n\0"sv},
    SampleFile{Format::edge_list, "", "\x28\xB5\x2F\xFD\x20\x04\x21\0\0\x31 2\n"sv},
    SampleFile{Format::csv, "", "sep=;\n# x\nto;from;cost;year\n\"a\nb\";#c;0,5;7\n;;;\nA;a;2;\n"},
    SampleFile{Format::adjacency_list, "", "# g\na b c # d\nb\ne a\n"},
    SampleFile{Format::matrix_market, "",
               "%%MatrixMarket matrix coordinate integer skew-symmetric\n"
               "% Entries from both triangles, of which none is stored twice\n3 3 2\n2 1 5\n1 3 -7\n"},
    SampleFile{Format::metis, "", "3 3 100\n2 3\n\n1\n"},
    SampleFile{Format::dimacs, "", "c a longer note\np max 3 2\nn 1 s\na 1 2 7\na 3 3 1\n"},
    SampleFile{
        Format::graphml, "",
        "<!-- Attributes that are not declared, a drawing, and a graph within a node -->\n"
        "<graphml><graph edgedefault='directed'><node id='a'><data key='x'><y:z/></data><graph><node id='b'/>"
        "</graph></node><edge source='a' target='b' directed='1'><data key='value'>3</data></edge></graph></graphml>"},
};

constexpr bool is_table(Format format) {
  return format == Format::edge_list || format == Format::csv || format == Format::tsv;
}

ReadOptions options_from(u32 bits, Format format) {
  const auto has = [&](u32 bit) { return (bits >> bit & 1U) != 0; };
  ReadOptions options{.with_weights = !has(0), .with_columns = !has(0), .on_warning = [](const std::string&) {}};
  if (has(1)) options.direction = has(2) ? Direction::directed : Direction::undirected;
  if (has(3)) options.decimal_mark = has(2) ? DecimalMark::comma : DecimalMark::point;
  if (has(4)) options.has_header = has(2);
  if (has(5)) options.weight_column = has(2) ? "3" : "year";
  if (has(6) && is_table(format)) options.source_column = has(2) ? "2" : "to";
  // Tables go through the search for the format too.
  if (!is_table(format)) options.format = format;
  if (is_table(format) && has(7)) options.format = has(2) ? Format::csv : Format::edge_list;
  return options;
}

void check(const Graph& graph) {
  const EdgeSet& set = edges_of(graph);
  if (!set.weights.empty() && set.weights.size() != set.edges.size()) report_finding("weights of the wrong length");
  for (u64 index = 0; index < graph.edge_count(); ++index) {
    for (const u32 node : {graph.edge(index).source, graph.edge(index).target}) {
      if (node >= graph.node_count() || graph.find(graph.id(node)) != node) report_finding("an edge without its node");
    }
    if (std::isnan(graph.weight(index))) report_finding("a weight that is no number");
  }
  // It checks their lengths.
  static_cast<void>(graph.with_columns(graph.columns()));
}

template <Format Chosen>
bool run(Bytes input) {
  if (input.empty()) return false;
  const ReadOptions options = options_from(static_cast<u32>(input.back()), Chosen);
  std::optional<Graph> graph;
  try {
    TextFile file(open_memory({reinterpret_cast<const char*>(input.data()), input.size() - 1}), {"input"});
    graph = read_from(file, options);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::bad_file) report_finding(error.what());
    return false;
  }
  check(*graph);
  return true;
}

template <Format Chosen>
std::vector<Input> seeds() {
  std::vector<Input> inputs;
  for (const std::span<const SampleFile> samples : {std::span<const SampleFile>(kSampleFiles), {kMoreSamples}}) {
    for (const SampleFile& sample : samples) {
      if (sample.format != Chosen && !(is_table(sample.format) && is_table(Chosen))) continue;
      const Bytes bytes = std::as_bytes(std::span(sample.text));
      inputs.emplace_back(bytes.begin(), bytes.end()).push_back({});
    }
  }
  return inputs;
}

template <Format Chosen>
constexpr Target target(std::string_view name) {
  return {name, run<Chosen>, seeds<Chosen>};
}

constexpr std::array kTargets{target<Format::edge_list>("tables"),
                              target<Format::adjacency_list>("adjacency-lists"),
                              target<Format::matrix_market>("matrix-market"),
                              target<Format::metis>("metis"),
                              target<Format::dimacs>("dimacs"),
                              target<Format::gml>("gml"),
                              target<Format::graphml>("graphml")};

}  // namespace

std::span<const Target> graph_targets() { return kTargets; }

}  // namespace reprise::fuzz
