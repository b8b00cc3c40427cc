#include "cli/graph/picture/svg.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "cli/text.hpp"

namespace reprise::cli {
namespace {

constexpr Colour kEdgeColour = 0x858B94;
constexpr f32 kLegendLine = 18;
// A path does not darken where it crosses itself, so short ones show density, and they keep the file small enough.
constexpr std::size_t kEdgesInAPath = 16;

class Drawing {
 public:
  Drawing(const graph::Graph& graph, const Picture& picture)
      : graph_(graph), picture_(picture), edge_count_(std::min(graph.edge_count(), picture.most_edges)) {}

  std::string draw() && {
    const std::vector<LegendLine> legend = legend_lines();
    f32 width = picture_.canvas.width;
    for (const LegendLine& line : legend) {
      width = std::max(width, std::ceil(picture_.canvas.width + width_on_page(line.text) + 2 * kLegendLine));
    }
    const f32 height = std::max(picture_.canvas.height, kLegendLine * static_cast<f32>(legend.size() + 3));
    write(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
          R"(font-family="sans-serif" font-size="{2}">)"
          "\n",
          width, height, Canvas::kFontSize);
    write("<rect width=\"{}\" height=\"{}\" fill=\"#fff\"/>\n", width, height);
    draw_edges();
    draw_nodes();
    draw_labels();
    draw_legend(legend);
    write("</svg>\n");
    return std::move(text_);
  }

 private:
  struct LegendLine {
    std::string text;
    std::optional<Colour> colour = {};
  };

  template <class... Arguments>
  void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
  }

  // An edge within a group has its colour.
  [[nodiscard]] std::map<Colour, std::vector<graph::Edge>> edges_by_colour() const {
    const Palette& palette = picture_.palette;
    std::map<Colour, std::vector<graph::Edge>> edges;
    for (u64 drawn = 0; drawn < edge_count_; ++drawn) {
      const graph::Edge edge = graph_.edge(drawn * graph_.edge_count() / edge_count_);
      if (edge.source == edge.target) continue;
      const Colour colour = palette.by_node[edge.source];
      edges[palette.has_groups && colour == palette.by_node[edge.target] ? colour : kEdgeColour].push_back(edge);
    }
    return edges;
  }

  // The longer all lines are together, the fainter each is.
  void draw_edges() {
    const std::vector<Disc>& discs = picture_.canvas.discs;
    const std::map<Colour, std::vector<graph::Edge>> edges = edges_by_colour();
    f64 length = 1;
    for (const auto& [colour, alike] : edges) {
      for (const auto [from, to] : alike)
        length += std::hypot(discs[to].x - discs[from].x, discs[to].y - discs[from].y);
    }
    const f64 ink = std::sqrt(40'000 / length);
    write("<g fill=\"none\" stroke-width=\"{:.2f}\" stroke-opacity=\"{:.2f}\">\n", std::clamp(1.5 * ink, 0.4, 1.5),
          std::clamp(ink, 0.03, 0.7));
    for (const auto& [colour, alike] : edges) {
      write("<g stroke=\"#{:06x}\">\n<path d=\"", colour);
      for (std::size_t index = 0; index < alike.size(); ++index) {
        if (index > 0 && index % kEdgesInAPath == 0) write("\"/>\n<path d=\"");
        const Disc& from = discs[alike[index].source];
        const Disc& to = discs[alike[index].target];
        write("M{:.1f} {:.1f} {:.1f} {:.1f}", from.x, from.y, to.x, to.y);
      }
      write("\"/>\n</g>\n");
    }
    write("</g>\n");
  }

  void draw_nodes() {
    const std::vector<Disc>& discs = picture_.canvas.discs;
    const f32 least = discs.empty() ? 0 : std::ranges::min(discs, {}, &Disc::radius).radius;
    write("<g stroke=\"#fff\" stroke-width=\"{:.2f}\">\n", least / 5);
    for (const u32 node : picture_.canvas.drawing_order) {
      write("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{:.1f}\" fill=\"#{:06x}\"><title>{}</title></circle>\n",
            discs[node].x, discs[node].y, discs[node].radius, picture_.palette.by_node[node],
            xml_text(graph_.id(node)));
    }
    write("</g>\n");
  }

  void draw_labels() {
    if (picture_.labels.empty()) return;
    write(R"(<g text-anchor="middle" fill="#1c1f24" stroke="#fff" stroke-width="3" stroke-linejoin="round" )"
          "paint-order=\"stroke\">\n");
    for (const Label& label : picture_.labels) {
      write("<text x=\"{:.1f}\" y=\"{:.1f}\">{}</text>\n", label.x, label.y, xml_text(label.text));
    }
    write("</g>\n");
  }

  [[nodiscard]] std::vector<LegendLine> legend_lines() const {
    std::vector<LegendLine> lines;
    if (edge_count_ < graph_.edge_count() && edge_count_ > 0) {
      lines.push_back({fmt::format("{} of {} edges", edge_count_, graph_.edge_count())});
    }
    if (!picture_.size_title.empty()) lines.push_back({"size: " + shortened(picture_.size_title)});
    if (!picture_.palette.title.empty()) lines.push_back({"colour: " + shortened(picture_.palette.title)});
    for (const auto& [colour, meaning] : picture_.palette.legend) lines.push_back({meaning, colour});
    return lines;
  }

  void draw_legend(const std::vector<LegendLine>& lines) {
    const f32 x = picture_.canvas.width;
    f32 y = kLegendLine;
    for (const auto& [text, colour] : lines) {
      y += kLegendLine;
      if (colour)
        write("<rect x=\"{}\" y=\"{}\" width=\"11\" height=\"11\" rx=\"3\" fill=\"#{:06x}\"/>", x, y - 10, *colour);
      write("<text x=\"{}\" y=\"{}\" fill=\"#1c1f24\">{}</text>\n", x + (colour ? kLegendLine : 0), y, xml_text(text));
    }
  }

  const graph::Graph& graph_;
  const Picture& picture_;
  u64 edge_count_;
  std::string text_;
};

}  // namespace

std::string draw_svg(const graph::Graph& graph, const Picture& picture) { return Drawing(graph, picture).draw(); }

}  // namespace reprise::cli
