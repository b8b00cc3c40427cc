#include "graph/io/lookalikes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "graph/io/text/words.hpp"

namespace reprise::graph {
namespace {

using Twins = std::optional<std::pair<u32, u32>>;

// Calls `visit(code_point, its_bytes)`. A file's text is UTF-8 by now, and a broken character is taken for some other.
template <class Visit>
void for_each_character(Text text, Visit visit) {
  while (!text.empty()) {
    const auto lead = static_cast<u8>(text.front());
    const Text bytes = text.substr(0, lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 1);
    char32_t point = bytes.size() == 1 ? lead : lead & (0x7FU >> bytes.size());
    for (const char byte : bytes.substr(1)) point = point << 6U | (static_cast<u8>(byte) & 0x3FU);
    visit(point, bytes);
    text.remove_prefix(bytes.size());
  }
}

std::string folded(Text id) {
  std::string plain;
  for_each_character(id, [&](char32_t point, Text bytes) {
    if (point == U'\u00A0' || point == U'\u3000' || is_blank(bytes.front())) {
      if (!plain.ends_with(' ')) plain += ' ';
    } else if (point >= U'\uFF01' && point <= U'\uFF5E') {
      plain += static_cast<char>(point - U'\uFF01' + '!');
    } else {
      plain += bytes;
    }
  });
  if (plain.ends_with('.')) plain.pop_back();
  return lower_case(plain);
}

Twins find_folded_twins(const NodeIds& ids) {
  // An id that folding leaves alone is found among the ids themselves, so most files need no second table.
  NodeIds changed;
  std::vector<u32> node_of_changed;
  for (u32 node = 0; node < ids.size(); ++node) {
    if (std::ranges::all_of(ids[node], is_digit)) continue;
    const std::string plain = folded(ids[node]);
    if (plain == ids[node]) continue;
    if (const std::optional<u32> other = ids.find(plain)) return std::pair(*other, node);
    if (const u32 place = changed.intern(plain); place < node_of_changed.size())
      return std::pair(node_of_changed[place], node);
    node_of_changed.push_back(node);
  }
  return std::nullopt;
}

// Of the combining accents, U+0300 to U+036F.
bool may_have_separate_accent(Text id) { return id.find_first_of("\xCC\xCD") != Text::npos; }

// With a zero byte, which no id has, for each accented Latin letter, be it one character or several.
std::string without_accented_letters(Text id) {
  std::string rest;
  for_each_character(id, [&](char32_t point, Text bytes) {
    if (point >= U'\u0300' && point <= U'\u036F' && !rest.empty()) {
      rest.back() = '\0';
    } else if ((point >= U'\u00C0' && point <= U'\u024F') || (point >= U'\u1E00' && point <= U'\u1EFF')) {
      rest += '\0';
    } else {
      rest += bytes;
    }
  });
  return rest;
}

// macOS writes an accent as a character of its own, so a table that was joined from two systems has both forms.
Twins find_accent_twins(const NodeIds& ids) {
  std::unordered_map<std::string, u32> with_separate_accents;
  for (u32 node = 0; node < ids.size(); ++node) {
    if (may_have_separate_accent(ids[node])) with_separate_accents.emplace(without_accented_letters(ids[node]), node);
  }
  for (u32 node = 0; node < ids.size() && !with_separate_accents.empty(); ++node) {
    if (may_have_separate_accent(ids[node])) continue;
    const auto found = with_separate_accents.find(without_accented_letters(ids[node]));
    if (found != with_separate_accents.end()) return std::pair(found->second, node);
  }
  return std::nullopt;
}

}  // namespace

void warn_of_lookalikes(const NodeIds& ids, const FileErrors& errors, const ReadOptions& options) {
  if (!options.on_warning) return;
  Twins twins = find_folded_twins(ids);
  if (!twins) twins = find_accent_twins(ids);
  if (!twins) return;
  const auto [first, second] = std::minmax(twins->first, twins->second);
  options.on_warning(fmt::format("{}: {} and {} look alike, and are two nodes", errors.name, excerpt(ids[first]),
                                 excerpt(ids[second])));
}

}  // namespace reprise::graph
