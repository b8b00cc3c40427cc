#include "cli/graph/picture/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/text.hpp"

namespace reprise::cli {
namespace {

constexpr f32 kSide = 1000;
constexpr f32 kLeastSide = 300;
constexpr f32 kMargin = 50;
constexpr std::size_t kMostLetters = 24;
// Of the font's size. The viewer chooses the font, so this is a guess on the wide side.
constexpr f32 kLetterWidth = 0.62F;

graph::Point turned(const graph::Point& at) {
  constexpr f32 kYaw = 0.5F;
  constexpr f32 kPitch = 0.35F;
  const f32 depth = at[2] * std::cos(kYaw) + at[0] * std::sin(kYaw);
  return {at[0] * std::cos(kYaw) - at[2] * std::sin(kYaw), at[1] * std::cos(kPitch) - depth * std::sin(kPitch),
          depth * std::cos(kPitch) + at[1] * std::sin(kPitch)};
}

struct Extent {
  f32 middle = 0;
  f32 length = 0;
};

Extent extent_of(const std::vector<graph::Point>& points, u32 axis) {
  if (points.empty()) return {};
  const auto [low, high] = std::ranges::minmax(points, {}, [&](const graph::Point& at) { return at[axis]; });
  return {(low[axis] + high[axis]) / 2, high[axis] - low[axis]};
}

// A node's area grows with its share, but less where many shares are high and their discs would crowd the page.
std::vector<f32> radii_for(std::size_t node_count, std::span<const f32> shares) {
  constexpr f64 kMostAddedSquares = 14'000;
  const f32 plain = std::clamp(140 / std::sqrt(static_cast<f32>(std::max<std::size_t>(node_count, 1))), 0.4F, 9.0F);
  std::vector<f32> radii(node_count, plain);
  const f64 least_square = 0.5 * plain * plain;
  const f64 most = std::clamp(4.5 * plain, 8.0, 24.0);
  const f64 added =
      std::min(most * most - least_square, kMostAddedSquares / std::reduce(shares.begin(), shares.end(), 1.0));
  for (std::size_t node = 0; node < shares.size(); ++node) {
    radii[node] = static_cast<f32>(std::sqrt(least_square + added * shares[node]));
  }
  return radii;
}

}  // namespace

f32 width_on_page(std::string_view text) { return static_cast<f32>(width_of(text)) * kLetterWidth * Canvas::kFontSize; }

Canvas fit_to_page(std::span<const graph::Point> positions, std::span<const f32> shares) {
  std::vector<graph::Point> seen(positions.begin(), positions.end());
  if (extent_of(seen, 2).length > 0) std::ranges::transform(seen, seen.begin(), turned);
  const Extent across = extent_of(seen, 0);
  const Extent up = extent_of(seen, 1);
  const f32 scale = (kSide - 2 * kMargin) / std::max({across.length, up.length, 1e-20F});
  const auto side_for = [&](const Extent& extent) {
    return std::max(std::round(extent.length * scale + 2 * kMargin), kLeastSide);
  };
  const std::vector<f32> radii = radii_for(seen.size(), shares);
  Canvas canvas{.width = side_for(across), .height = side_for(up), .drawing_order = std::vector<u32>(seen.size())};
  for (std::size_t node = 0; node < seen.size(); ++node) {
    canvas.discs.push_back({canvas.width / 2 + (seen[node][0] - across.middle) * scale,
                            canvas.height / 2 - (seen[node][1] - up.middle) * scale, radii[node]});
  }
  std::iota(canvas.drawing_order.begin(), canvas.drawing_order.end(), 0U);
  std::ranges::stable_sort(canvas.drawing_order, {},
                           [&](u32 node) { return std::pair(seen[node][2], canvas.discs[node].radius); });
  return canvas;
}

std::vector<Label> place_labels(const Canvas& canvas, u32 count, detail::FunctionRef<std::string(u32)> name_of) {
  std::vector<u32> nodes(count == 0 ? 0 : canvas.discs.size());
  std::iota(nodes.begin(), nodes.end(), 0U);
  std::ranges::stable_sort(nodes, std::greater(), [&](u32 node) { return canvas.discs[node].radius; });
  nodes.resize(std::min<std::size_t>(nodes.size(), count));
  std::vector<Label> labels;
  for (const u32 node : nodes) {
    const Disc& disc = canvas.discs[node];
    const std::string text = shortened(name_of(node));
    const f32 half = width_on_page(text) / 2;
    const f32 x = std::clamp(disc.x, half, canvas.width - half);
    for (const f32 y : {disc.y - disc.radius - 3, disc.y + disc.radius + Canvas::kFontSize}) {
      const auto is_in_the_way = [&](const Label& other) {
        return std::abs(other.y - y) < Canvas::kFontSize &&
               std::abs(other.x - x) < half + width_on_page(other.text) / 2;
      };
      if (std::ranges::any_of(labels, is_in_the_way)) continue;
      labels.push_back({text, x, y});
      break;
    }
  }
  return labels;
}

std::string shortened(std::string_view text) {
  std::string whole = printable(text);
  if (width_of(whole) <= kMostLetters) return whole;
  std::size_t length = 0;
  while (width_of(std::string_view(whole).substr(0, length + 1)) < kMostLetters) ++length;
  return whole.substr(0, length) + "…";
}

}  // namespace reprise::cli
