#include <reprise/graph/layout.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "cli/graph/output_name.hpp"
#include "cli/graph/picture/svg.hpp"
#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

constexpr u32 kMostLabels = 1000;
// Up to this many nodes, all have labels.
constexpr u32 kFewNodes = 60;
constexpr u32 kLabelsOfTheLargest = 12;
constexpr u32 kEdgesDrawn = 200'000;

struct NamedPin {
  std::string id;
  graph::Point position;
};

struct PictureFlags {
  std::optional<bool> as_groups;
  std::optional<u32> labels;
  u32 most_edges;
};

// An id may hold a `=` itself, and a number cannot.
NamedPin parse_pin(const std::string& text, u32 dimensions) {
  const auto refuse = [&] { refuse_flag("--pin", dimensions == 2 ? "ID=X,Y" : "ID=X,Y,Z", text); };
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos) refuse();
  NamedPin pin{text.substr(0, equals), {}};
  const char* const end = text.data() + text.size();
  const char* at = text.data() + equals;
  for (u32 axis = 0; axis < dimensions; ++axis) {
    if (at == end || *at != (axis == 0 ? '=' : ',')) refuse();
    const auto [after, error] = std::from_chars(at + 1, end, pin.position[axis]);
    if (error != std::errc() || !std::isfinite(pin.position[axis])) refuse();
    at = after;
  }
  if (at != end) refuse();
  return pin;
}

graph::LayoutOptions options_from(const Flags& flags) {
  graph::LayoutOptions options;
  const auto model = flags.choice("--model", {"forceatlas2", "fruchterman-reingold", "spring-electrical"});
  options.model = static_cast<graph::LayoutModel>(model.value_or(0));
  options.dimensions = flags.whole("--dimensions", 2, 3).value_or(options.dimensions);
  options.steps = flags.whole("--steps").value_or(options.steps);
  options.seed = flags.whole("--seed").value_or(options.seed);
  options.repulsion = flags.number("--repulsion", 1e-6, 1e6, "a number from 1e-6 to 1e6");
  options.gravity = flags.number("--gravity", 0, 1e6, "a number from 0 to 1e6");
  options.random_start = flags.has("--random-start");
  options.lin_log = flags.has("--lin-log");
  if (options.lin_log && options.model != graph::LayoutModel::force_atlas2) {
    refuse_flag("--model", "forceatlas2, to go with --lin-log", flags.required_text("--model"));
  }
  options.theta = flags.number("--theta", 0, 0.95, "a number from 0 to 0.95").value_or(options.theta);
  if (const std::optional<bool> is_exact = flags.either("--exact", "--theta")) {
    options.exact_up_to = *is_exact ? graph::kNone : 0;
  }
  return options;
}

bool asks_for_a_picture(const Flags& flags) {
  for (const char* flag : {"--svg", "--size", "--colour", "--colour-as", "--label", "--labels", "--max-edges"}) {
    if (flags.has(flag)) return true;
  }
  return output_ends_with(flags, ".svg");
}

std::optional<PictureFlags> picture_flags_from(const Flags& flags) {
  if (!asks_for_a_picture(flags)) return std::nullopt;
  const std::optional<std::size_t> kind = flags.choice("--colour-as", {"groups", "scale"});
  if (kind) static_cast<void>(flags.required_text("--colour"));
  return PictureFlags{.as_groups = kind ? std::optional(*kind == 0) : std::nullopt,
                      .labels = flags.whole("--labels", 0, kMostLabels),
                      .most_edges = flags.whole("--max-edges").value_or(kEdgesDrawn)};
}

Result coordinates(const std::vector<graph::Point>& positions, const graph::LayoutOptions& options) {
  Result result{.facts = {{"steps", u64{options.steps}}}};
  for (u32 axis = 0; axis < options.dimensions; ++axis) {
    std::vector<f32> values(positions.size());
    std::ranges::transform(positions, values.begin(), [&](const graph::Point& at) { return at[axis]; });
    result.columns.push_back({std::string(1, "xyz"[axis]), graph::Column(std::move(values))});
  }
  return result;
}

Result picture(const JobInput& input, const graph::LayoutOptions& options, const PictureFlags& flags) {
  const auto values_of = [&](const std::string& flag) {
    return input.values.contains(flag) ? &input.values.at(flag) : nullptr;
  };
  const NodeValues* size = values_of("--size");
  const NodeValues* colour = values_of("--colour");
  const NodeValues* label = values_of("--label");
  const graph::Graph& graph = input.graph;
  // These may refuse their values, so they come before the steps.
  const std::vector<f32> shares = size != nullptr ? shares_of(*size) : std::vector<f32>();
  Picture drawn{
      .palette = colour != nullptr ? palette_for(graph, *colour, flags.as_groups) : plain_palette(graph.node_count()),
      .size_title = size != nullptr ? size->column.name : "",
      .most_edges = flags.most_edges};
  drawn.canvas = fit_to_page(layout(input.stream(), graph, options, input.run).vector(), shares);
  const u32 usual_labels = graph.node_count() <= kFewNodes ? kFewNodes
                           : size != nullptr               ? kLabelsOfTheLargest
                           : label != nullptr              ? kMostLabels
                                                           : 0;
  drawn.labels = place_labels(drawn.canvas, flags.labels.value_or(usual_labels), [&](u32 node) {
    return label != nullptr ? text_of(graph, label->column, node) : graph.id(node);
  });
  return {.document = draw_svg(graph, drawn)};
}

Job prepare(const Flags& flags) {
  const graph::LayoutOptions given = options_from(flags);
  std::vector<NamedPin> pins;
  for (const std::string& text : flags.texts("--pin")) pins.push_back(parse_pin(text, given.dimensions));
  return [given, pins, picture_flags = picture_flags_from(flags)](const JobInput& input) {
    graph::LayoutOptions options = given;
    options.weighted = input.is_weighted;
    for (const auto& [id, position] : pins) options.pins.push_back({input.node("--pin", id), position});
    if (picture_flags) return picture(input, options, *picture_flags);
    return coordinates(layout(input.stream(), input.graph, options, input.run).vector(), options);
  };
}

}  // namespace

Algorithm layout_row() {
  return {.name = "layout",
          .summary = "Place the nodes, and write their coordinates or draw an SVG",
          .flags = {{"--model", "M", "forceatlas2 (the default), fruchterman-reingold or spring-electrical"},
                    {"--dimensions", "N", "2 (the default) or 3"},
                    {"--steps", "N", "How many steps to take (default: 500)"},
                    {"--seed", "N", "Chooses the random numbers (default: 0)"},
                    {"--random-start", "", "Start from random positions, not from the distances in hops"},
                    {"--repulsion", "X", "How hard nodes push each other apart"},
                    {"--gravity", "X", "How hard they are drawn to the middle"},
                    {"--lin-log", "", "ForceAtlas2's mode for tighter clusters"},
                    {"--exact", "", "Sum the push of every pair, even with more than 2,048 nodes"},
                    {"--theta", "X", "How coarsely to approximate that push (default: 0.6)"},
                    {"--pin", "ID=X,Y", "Hold this node there; repeat it for several", true},
                    {"--svg", "", "Draw a picture, as an --output that ends in .svg and the next six flags do too"},
                    {"--size", "VALUES", "Size nodes by an algorithm, as in pagerank, or by a column of the file"},
                    {"--colour", "VALUES", "Colour nodes by an algorithm or a column"},
                    {"--colour-as", "KIND", "Take those values as groups, or as a scale"},
                    {"--label", "VALUES", "Label nodes with these values, not their ids"},
                    {"--labels", "N", "Label the N largest nodes, where there is room"},
                    {"--max-edges", "N", "Draw an even sample of at most N edges (default: 200000)"}},
          .weights = WeightUse::on_request,
          .value_flags = {"--size", "--colour", "--label"},
          .gives_document = asks_for_a_picture,
          .prepare = prepare};
}

}  // namespace reprise::cli
