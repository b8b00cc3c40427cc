// Any two words are an edge, so nearly any text would pass for an edge list. Most of this file tells when it is not
// one.

#include "graph/io/edge_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace reprise::graph {
namespace {

using Text = std::string_view;

constexpr Text kCsvAdvice = "CSV is not supported: put blanks between the columns";
constexpr Text kSpacesAdvice = "an id cannot contain a space";

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\f' || letter == '\v'; }

bool is_number(Text text) {
  double value = 0;
  return !text.empty() &&
         std::from_chars(text.data(), text.data() + text.size(), value).ptr == text.data() + text.size();
}

bool is_one_of(Text word, std::initializer_list<Text> lower_case_words) {
  if (word.size() > 2 && word.starts_with('"') && word.ends_with('"')) word = word.substr(1, word.size() - 2);
  return std::ranges::any_of(lower_case_words, [&](Text other) {
    return std::ranges::equal(word, other, {}, [](unsigned char letter) { return std::tolower(letter); });
  });
}

struct Columns {
  /// The source, the target and the next column; empty where the line has none.
  std::array<Text, 3> first;
  u32 count = 0;
  /// Whether tabs separate some of the columns, and only spaces one of the first three.
  bool mixes_blanks = false;
  u32 tabs_before_target = 0;
};

Columns split(Text line) {
  Columns columns;
  bool has_tabs = false;
  bool has_spaces = false;
  for (std::size_t at = 0;;) {
    u32 tabs = 0;
    for (; at < line.size() && is_blank(line[at]); ++at) tabs += u32{line[at] == '\t'};
    const bool follows_tab = tabs > 0;
    if (columns.count < 2) columns.tabs_before_target += tabs;
    if (at == line.size() || line[at] == '#') break;
    // A `%` may start a target. A `{` starts the attributes that NetworkX writes.
    if ((line[at] == '%' && columns.count == 0) || ((line[at] == '%' || line[at] == '{') && columns.count >= 2)) break;
    const std::size_t begin = at;
    while (at < line.size() && !is_blank(line[at])) ++at;
    // Between tabs, a label after the ids is one column however many words it has.
    if (columns.count >= 3 && has_tabs && !has_spaces && !follows_tab) continue;
    if (columns.count > 0) (follows_tab ? has_tabs : has_spaces) |= follows_tab || columns.count < 3;
    if (columns.count < 3) columns.first[columns.count] = line.substr(begin, at - begin);
    ++columns.count;
  }
  columns.mixes_blanks = has_tabs && has_spaces;
  return columns;
}

bool has_csv_separator(const Columns& columns) {
  const auto has_one = [](Text text) { return text.find_first_of(",;") != Text::npos; };
  return has_one(columns.first[0]) || has_one(columns.first[1]) || has_one(columns.first[2].substr(0, 1));
}

class EdgeListParser {
 public:
  explicit EdgeListParser(LineReader& lines) : lines_(lines) {}

  EdgeSet parse() && {
    while (const std::optional<Text> line = lines_.next()) {
      line_ = *line;
      const Columns columns = split(line_);
      if (edges_.empty()) check_opening(columns);
      if (columns.count == 0) continue;
      check_columns(columns);
      edges_.push_back({node_of(columns.first[0]), node_of(columns.first[1])});
    }
    check_whole_file();
    return {.node_count = ids_.size(), .edges = std::move(edges_), .ids = std::move(ids_)};
  }

 private:
  [[noreturn]] void refuse(Text expected, Text advice = {}) const {
    throw lines_.bad_line(lines_.line_number(), expected, excerpt(line_), advice);
  }

  [[noreturn]] void refuse_first_line(Text expected, Text advice) const {
    throw lines_.bad_line(first_line_number_, expected, first_line_, advice);
  }

  [[noreturn]] void refuse_heading() const {
    refuse_first_line("an edge", "if this line is a heading, start it with #");
  }

  // Sees each line up to the first edge.
  void check_opening(const Columns& columns) {
    const auto [source, target, third] = columns.first;
    if (is_one_of(line_.substr(0, 14), {"%%matrixmarket"})) refuse("an edge list", "Matrix Market is not supported");
    if (is_one_of(source, {"<?xml", "<graphml", "<gexf", "<!--", "<!doctype"})) {
      refuse("an edge list", "XML is not supported");
    }
    if (is_one_of(source, {"*vertices", "*network"})) refuse("an edge list", "Pajek is not supported");
    if (columns.count == 0) return;
    first_line_number_ = lines_.line_number();
    first_line_ = excerpt(line_);
    first_count_ = columns.count;
    first_tabs_ = columns.tabs_before_target;
    first_third_is_text_ = columns.count > 2 && !is_number(third);
    if (is_one_of(source, {"source", "from", "src", "node1", "fromnodeid", "source_id", "id1"}) &&
        is_one_of(target, {"target", "to", "dst", "dest", "destination", "node2", "tonodeid", "target_id", "id2"})) {
      refuse_heading();
    }
  }

  void check_columns(const Columns& columns) {
    const auto [source, target, third] = columns.first;
    if (columns.count == 1) refuse("two node ids between blanks", has_csv_separator(columns) ? kCsvAdvice : "");
    if (source == "p" && columns.count == 4 && is_number(third) && is_one_of(target, {"sp", "edge", "col", "max"})) {
      refuse("an edge list", "DIMACS is not supported");
    }
    if (columns.mixes_blanks && !(is_number(source) && is_number(target))) {
      refuse("either tabs or spaces between the columns", kSpacesAdvice);
    }
    is_csv_so_far_ = is_csv_so_far_ && has_csv_separator(columns);
    if (columns.count == first_count_) return;
    // Some edges may lack their weight. Other ragged files are adjacency lists, have spaces in their ids, or, if the
    // tabs differ, have an empty cell where an id belongs.
    const bool lacks_a_weight =
        columns.count + first_count_ == 5 && !first_third_is_text_ && (third.empty() || is_number(third));
    if (lacks_a_weight && columns.tabs_before_target == first_tabs_) return;
    if (is_csv_so_far_) refuse_first_line("an edge list", kCsvAdvice);
    if (edges_.size() == 1 && text_id_count_ > 0 && is_number(source) && is_number(target)) refuse_heading();
    refuse(fmt::format("{} columns as on line {}", first_count_, first_line_number_),
           "each line is one edge, and an id cannot be empty or contain a space");
  }

  u32 node_of(Text id) {
    const u32 known = ids_.size();
    const u32 node = ids_.intern(id);
    if (node == known) check_new_id(id);
    return node;
  }

  void check_new_id(Text id) {
    if (is_number(id)) {
      // A data frame writes a column of integers as floats once it has a gap.
      const bool is_float = id.ends_with(".0");
      has_floats_ |= is_float;
      if (!has_floats_) return;
      const std::string twin = is_float ? std::string(id.substr(0, id.size() - 2)) : std::string(id) + ".0";
      if (ids_.find(twin)) refuse("one spelling of each id", fmt::format("{} and {} would be two nodes", id, twin));
      return;
    }
    ++text_id_count_;
    if (id.starts_with('"') && id.find('"', 1) == Text::npos && std::ranges::count(line_, '"') % 2 == 0) {
      refuse("two node ids between blanks", kSpacesAdvice);
    }
    for (const Text invisible : {"\xC2\xA0", "\xE2\x80\x8B", "\xE2\x80\xAF", "\xE3\x80\x80", "\xEF\xBB\xBF"}) {
      if (id.starts_with(invisible) || id.ends_with(invisible)) {
        refuse("spaces or tabs around the ids", "the line has a no-break or zero-width space");
      }
    }
  }

  void check_whole_file() const {
    if (edges_.empty()) {
      throw lines_.bad_line(0, "at least one edge", lines_.line_number() == 0 ? "an empty file" : "none");
    }
    if (is_csv_so_far_) refuse_first_line("an edge list", kCsvAdvice);
    // Words that only the first line has, above nothing but numbers, are a heading.
    const auto is_word = [&](u32 node) { return node < 2 && !is_number(ids_[node]); };
    const auto has_word = [&](const Edge& edge) { return is_word(edge.source) || is_word(edge.target); };
    if (text_id_count_ == 2 && edges_.size() > 2 && is_word(0) && is_word(1) && edges_.front().target == 1 &&
        std::none_of(edges_.begin() + 1, edges_.end(), has_word)) {
      refuse_heading();
    }
  }

  LineReader& lines_;
  Text line_;
  NodeIds ids_;
  std::vector<Edge> edges_;

  u64 first_line_number_ = 0;
  std::string first_line_;
  u32 first_count_ = 0;
  u32 first_tabs_ = 0;
  bool first_third_is_text_ = false;
  u32 text_id_count_ = 0;
  bool has_floats_ = false;
  bool is_csv_so_far_ = true;
};

}  // namespace

EdgeSet read_edge_list(LineReader& lines) { return EdgeListParser(lines).parse(); }

}  // namespace reprise::graph
