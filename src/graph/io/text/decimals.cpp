#include "graph/io/text/decimals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

namespace reprise::graph {
namespace {

constexpr Text kMarkAdvice = "say which is the decimal mark, with --decimal-mark point or --decimal-mark comma";

// As in `-12,345,678`.
bool is_grouped(Text text, char mark) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.size() < 5 || text.size() % 4 == 0 || text.front() == '0') return false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if ((text.size() - at) % 4 == 0 ? text[at] != mark : !is_digit(text[at])) return false;
  }
  return true;
}

std::optional<f64> parse_with(char decimal, char thousands, Text text) {
  std::string plain(text);
  if (text.find(thousands) != Text::npos) {
    const std::size_t whole = std::min(text.find(decimal), text.size());
    if (!is_grouped(text.substr(0, whole), thousands) || text.find(thousands, whole) != Text::npos) return std::nullopt;
    std::erase(plain, thousands);
  }
  std::ranges::replace(plain, decimal, '.');
  return to_real(plain);
}

}  // namespace

std::optional<f64> Decimals::parse(Text text, u64 line) {
  if (mark_) return *mark_ == DecimalMark::point ? parse_with('.', ',', text) : parse_with(',', '.', text);
  std::optional<f64> value = to_real(text);
  const char mark = value ? '.' : ',';
  if (text.find(mark) == Text::npos) return value;
  if (!value && text.find('.') == Text::npos) value = parse_with(',', '.', text);
  Evidence& evidence = mark == '.' ? point_ : comma_;
  if (!value || evidence.is_decimal) return value;
  if (evidence.line == 0) evidence = {line, std::string(text)};
  evidence.is_decimal = !is_grouped(text, mark);
  return value;
}

f32 Decimals::parse_weight(Text text, u64 line, const FileErrors& errors, Text place) {
  const std::optional<f64> value = parse(text, line);
  if (value && is_past_range(*value) && past_range_.line == 0) past_range_ = {line, std::string(text)};
  if (value && !std::isnan(*value)) return to_weight(*value);
  const bool has_groups = !mark_ && (parse_with('.', ',', text) || parse_with(',', '.', text)) && !value;
  throw errors.at(line, fmt::format("a number in {}", place), excerpt(text), has_groups ? kMarkAdvice : "");
}

void Decimals::merge(const Decimals& later, u64 lines_before) {
  const auto add = [&](Evidence& own, const Evidence& other) {
    if (own.line == 0 && other.line != 0) own = {other.line + lines_before, other.text};
    own.is_decimal |= other.is_decimal;
  };
  add(point_, later.point_);
  add(comma_, later.comma_);
  add(past_range_, later.past_range_);
}

bool Decimals::is_settled() const noexcept {
  if (comma_.line != 0) return point_.line == 0 && comma_.is_decimal;
  return point_.line == 0 || point_.is_decimal || !points_may_group_;
}

void Decimals::require_settled(const FileErrors& errors) const {
  if (is_settled()) return;
  if (point_.line != 0 && comma_.line != 0) {
    const auto& [first, second] = point_.line < comma_.line ? std::tie(point_, comma_) : std::tie(comma_, point_);
    throw errors.at(second.line, fmt::format("numbers written like {} on line {}", excerpt(first.text), first.line),
                    excerpt(second.text), kMarkAdvice);
  }
  const Evidence& doubt = comma_.line != 0 ? comma_ : point_;
  throw errors.at(doubt.line, "a number with one meaning",
                  excerpt(doubt.text) + ", whose mark may stand before decimals or between thousands", kMarkAdvice);
}

void Decimals::warn_of_range(const FileErrors& errors, const ReadOptions& options) const {
  if (past_range_.line == 0 || !options.on_warning) return;
  options.on_warning(warning_of_range(errors, past_range_.line, past_range_.text));
}

f32 to_weight(f64 value) {
  constexpr f32 kInfinity = std::numeric_limits<f32>::infinity();
  // The greatest f32 is often printed a little above itself.
  constexpr f64 kRoundsToInfinity = 0x1.ffffffp127;
  if (std::abs(value) >= kRoundsToInfinity) return value > 0 ? kInfinity : -kInfinity;
  return static_cast<f32>(value);
}

bool is_past_range(f64 value) {
  const f32 weight = to_weight(value);
  return (weight == 0 || std::isinf(weight)) && weight != value;
}

std::string warning_of_range(const FileErrors& errors, u64 line, Text weight) {
  return errors.warning(line, fmt::format("the weight {} is past the range of f32, so it and any like it are read as 0 "
                                          "or infinite; scale the weights, or take their logarithms",
                                          excerpt(weight)));
}

}  // namespace reprise::graph
