#include "cli/graph/picture/node_style.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <unordered_map>

#include "cli/graph/picture/canvas.hpp"

namespace reprise::cli {
namespace {

constexpr Colour kPlain = 0x3B6FB6;
constexpr Colour kNeutral = 0xB4B8BE;
constexpr Colour kGroupColours[] = {0x2F6FC4, 0xEE8A1E, 0x2E9E5B, 0xD8434A, 0x8A5CC9, 0x17AEBF,
                                    0xD9B310, 0xE070B4, 0x8C5A3C, 0x8DBB2E, 0x27386E, 0x8E1F4F};
// From light to dark, so that it reads in grey too.
constexpr Colour kScale[] = {0xF2CF5B, 0x7FBF6A, 0x2A9597, 0x35559B, 0x3A1259};
// More hues than this cannot be told apart.
constexpr std::size_t kMostColouredGroups = 48;
constexpr std::size_t kMostGroupsInAFilesNumbers = 24;

template <class Channel>
Colour mix(Channel channel) {
  Colour colour = 0;
  for (u32 index = 0; index < 3; ++index) colour |= static_cast<u32>(std::lround(channel(index))) << (8 * index);
  return colour;
}

Colour group_colour(std::size_t rank) {
  if (rank < std::size(kGroupColours)) return kGroupColours[rank];
  if (rank >= kMostColouredGroups) return kNeutral;
  // Steps of the golden ratio leave no two hues close for as long as can be.
  const f64 hue = static_cast<f64>(rank) * std::numbers::phi;
  return mix([&](u32 index) { return 160 + 65 * std::cos(2 * std::numbers::pi * (hue + index / 3.0)); });
}

Colour scale_colour(f64 share) {
  const f64 place = share * (std::size(kScale) - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(place), std::size(kScale) - 2);
  return mix([&](u32 index) {
    const auto channel = [&](Colour colour) { return static_cast<f64>(colour >> (8 * index) & 0xFFU); };
    return std::lerp(channel(kScale[stop]), channel(kScale[stop + 1]), place - static_cast<f64>(stop));
  });
}

bool holds_text(const ResultColumn& column) {
  return column.holds_nodes || std::holds_alternative<std::vector<std::string>>(column.values.data());
}

// NaN for one that is missing or not finite.
std::vector<f64> numbers_of(std::string_view flag, const ResultColumn& column) {
  if (holds_text(column)) refuse_flag(flag, "numbers, not names or text", column.name);
  std::vector<f64> numbers(column.values.size(), std::numeric_limits<f64>::quiet_NaN());
  std::visit(
      [&]<class T>(const std::vector<T>& values) {
        if constexpr (std::is_arithmetic_v<T>) {
          for (std::size_t node = 0; node < values.size(); ++node) {
            const auto number = static_cast<f64>(values[node]);
            if (column.values.has_value(node) && std::isfinite(number)) numbers[node] = number;
          }
        }
      },
      column.values.data());
  return numbers;
}

std::vector<f64> distinct(std::vector<f64> numbers) {
  std::erase_if(numbers, [](f64 number) { return std::isnan(number); });
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

bool are_groups(const NodeValues& values) {
  const graph::Column::Data& data = values.column.values.data();
  if (holds_text(values.column)) return true;
  if (std::holds_alternative<std::vector<f32>>(data) || std::holds_alternative<std::vector<f64>>(data)) return false;
  if (values.order) return *values.order == Order::as_given;
  return distinct(numbers_of("--colour", values.column)).size() <= kMostGroupsInAFilesNumbers;
}

// The largest group comes first, and among equals the one whose first node does.
Palette group_palette(const graph::Graph& graph, const ResultColumn& column) {
  std::unordered_map<std::string, std::size_t> places;
  std::vector<std::vector<u32>> groups;
  for (u32 node = 0; node < graph.node_count(); ++node) {
    const std::string text = text_of(graph, column, node);
    if (text.empty()) continue;
    const auto [found, is_new] = places.try_emplace(text, groups.size());
    if (is_new) groups.emplace_back();
    groups[found->second].push_back(node);
  }
  std::ranges::stable_sort(groups, std::greater(), &std::vector<u32>::size);
  Palette palette{.by_node = std::vector(graph.node_count(), kNeutral), .has_groups = true, .title = column.name};
  for (std::size_t rank = 0; rank < groups.size(); ++rank) {
    const Colour colour = group_colour(rank);
    for (const u32 node : groups[rank]) palette.by_node[node] = colour;
    if (rank >= std::size(kGroupColours)) continue;
    const std::string name = shortened(text_of(graph, column, groups[rank].front()));
    palette.legend.push_back({colour, fmt::format("{} ({})", name, groups[rank].size())});
  }
  if (groups.size() > palette.legend.size()) {
    palette.legend.push_back({kNeutral, fmt::format("and {} more", groups.size() - palette.legend.size())});
  }
  return palette;
}

// By rank among the different values: on a linear scale, a few hubs would leave all other nodes one colour.
Palette scale_palette(const ResultColumn& column) {
  const std::vector<f64> numbers = numbers_of("--colour", column);
  const std::vector<f64> levels = distinct(numbers);
  const auto colour_of = [&](f64 number) {
    const auto rank = static_cast<f64>(std::ranges::lower_bound(levels, number) - levels.begin());
    return levels.size() == 1 ? kPlain : scale_colour(rank / static_cast<f64>(levels.size() - 1));
  };
  Palette palette{.title = column.name};
  for (const f64 number : numbers) palette.by_node.push_back(std::isnan(number) ? kNeutral : colour_of(number));
  const std::size_t shown = std::min(levels.size(), std::size(kScale));
  for (std::size_t entry = shown; entry-- > 0;) {
    const f64 level = levels[entry * (levels.size() - 1) / std::max<std::size_t>(shown - 1, 1)];
    palette.legend.push_back({colour_of(level), fmt::format("{:.6g}", level)});
  }
  return palette;
}

}  // namespace

Palette plain_palette(u32 node_count) { return {.by_node = std::vector(node_count, kPlain)}; }

Palette palette_for(const graph::Graph& graph, const NodeValues& values, std::optional<bool> as_groups) {
  return (as_groups ? *as_groups : are_groups(values)) ? group_palette(graph, values.column)
                                                       : scale_palette(values.column);
}

std::vector<f32> shares_of(const NodeValues& values) {
  const std::vector<f64> numbers = numbers_of("--size", values.column);
  const std::vector<f64> levels = distinct(numbers);
  std::vector<f32> shares(numbers.size());
  if (levels.size() < 2) return shares;
  // Halved, so that no difference overflows.
  const f64 range = std::max(levels.back() / 2 - levels.front() / 2, std::numeric_limits<f64>::min());
  for (std::size_t node = 0; node < numbers.size(); ++node) {
    if (!std::isnan(numbers[node])) shares[node] = static_cast<f32>((numbers[node] / 2 - levels.front() / 2) / range);
  }
  return shares;
}

std::string text_of(const graph::Graph& graph, const ResultColumn& column, u32 node) {
  if (!column.values.has_value(node)) return "";
  if (column.holds_nodes) {
    const u32 other = column.values.values<u32>()[node];
    return other == graph::kNone ? "" : graph.id(other);
  }
  return std::visit([&](const auto& values) { return fmt::format("{}", values[node]); }, column.values.data());
}

}  // namespace reprise::cli
