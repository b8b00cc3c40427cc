// GML is a tree of keys, each followed by a number, a string in quotes or a list in brackets.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "graph/io/formats.hpp"
#include "graph/io/property_graph.hpp"

namespace reprise::graph {
namespace {

using Owner = PropertyGraph::Owner;

constexpr std::size_t kMostDepth = 64;

void append_utf8(std::string& text, u32 point) {
  const u32 trailing = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(trailing == 0 ? point : 0xFF80U >> trailing | point >> (6 * trailing));
  for (u32 left = trailing; left > 0; --left) text += static_cast<char>(0x80U | (point >> (6 * (left - 1)) & 0x3FU));
}

// What lies between `&` and `;`. Zero if it stands for no character.
u32 character_of(Text entity) {
  for (const auto& [name, letter] : {std::pair{"amp", '&'}, {"quot", '"'}, {"apos", '\''}, {"lt", '<'}, {"gt", '>'}}) {
    if (entity == name) return static_cast<u32>(letter);
  }
  if (!entity.starts_with('#')) return 0;
  const bool is_hex = entity.starts_with("#x") || entity.starts_with("#X");
  u32 point = 0;
  const char* const end = entity.data() + entity.size();
  if (std::from_chars(entity.data() + (is_hex ? 2 : 1), end, point, is_hex ? 16 : 10).ptr != end) return 0;
  return point > 0x10FFFF || (point >= 0xD800 && point < 0xE000) ? 0 : point;
}

std::string unescaped(Text text) {
  constexpr std::size_t kLongestEntity = 12;
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t end = text[at] == '&' ? text.substr(at, kLongestEntity).find(';') : Text::npos;
    if (const u32 point = end == Text::npos ? 0 : character_of(text.substr(at + 1, end - 1)); point != 0) {
      append_utf8(plain, point);
      at += end;
    } else {
      plain += text[at];
    }
  }
  return plain;
}

struct Token {
  enum class Kind : u8 { end, open, close, word, string };
  Kind kind = Kind::end;
  std::string text = {};
  u64 line = 0;
};
using Kind = Token::Kind;

class Tokens {
 public:
  explicit Tokens(TextFile& file) : file_(file) {}

  Token next() {
    for (rest_ = skip_blanks(rest_); rest_.empty() || rest_.starts_with('#'); rest_ = skip_blanks(rest_)) {
      const std::optional<Text> line = file_.next_line();
      rest_ = line.value_or(Text());
      if (!line) return {Kind::end, {}, file_.line_number()};
    }
    if (rest_.starts_with('"')) return next_string();
    const std::size_t length = std::clamp<std::size_t>(rest_.find_first_of(" \t\f\v[]\""), 1, rest_.size());
    const Text word = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return {word == "[" ? Kind::open : word == "]" ? Kind::close : Kind::word, std::string(word), file_.line_number()};
  }

 private:
  static Text skip_blanks(Text text) { return text.substr(std::min(text.find_first_not_of(" \t\f\v"), text.size())); }

  Token next_string() {
    const u64 first_line = file_.line_number();
    std::string text;
    rest_.remove_prefix(1);
    while (rest_.find('"') == Text::npos) {
      text.append(rest_) += '\n';
      const std::optional<Text> line = text.size() < kMostLineBytes ? file_.next_line() : std::nullopt;
      if (!line) throw file_.errors().at(first_line, "a closing quote", "none after " + excerpt(text));
      rest_ = *line;
    }
    text += rest_.substr(0, rest_.find('"'));
    rest_.remove_prefix(rest_.find('"') + 1);
    return {Kind::string, unescaped(text), first_line};
  }

  TextFile& file_;
  Text rest_;
};

class GmlReader {
 public:
  GmlReader(TextFile& file, const ReadOptions& options)
      : errors_(file.errors()), options_(options), tokens_(file), graph_(file.errors(), options) {}

  Graph read() && {
    bool has_graph = false;
    for_each_pair(0, [&](const Token& key, const Token& value) {
      if (!is_one_of(key.text, {"graph"}) || value.kind != Kind::open) return skip(value, 0);
      if (std::exchange(has_graph, true)) throw errors_.at(key.line, "one graph", "a second");
      for_each_pair(1, [&](const Token& inner_key, const Token& inner) { read_member(inner_key, inner); });
    });
    if (!has_graph) throw errors_.at(0, "\"graph [\"", "none", "if this is not GML, name the format with --format");
    if (const u64 line = line_of_edge_that_is_[direction_ == Direction::directed ? 0 : 1];
        line != 0 && !options_.direction) {
      throw errors_.at(line, "edges that are all directed or all undirected, as the graph says", "one that differs",
                       "say how to take them all, with --directed or --undirected");
    }
    return std::move(graph_).finish(options_.direction.value_or(direction_));
  }

 private:
  struct Pair {
    std::string key;
    Token value;
  };

  [[noreturn]] void refuse(const Token& token, Text expected) const {
    throw errors_.at(token.line, expected, token.kind == Kind::end ? "the end of the file" : excerpt(token.text));
  }

  // To the end of a list, or at depth 0 of the file. Of a value that opens a list, `visit` reads the rest.
  void for_each_pair(std::size_t depth, detail::FunctionRef<void(const Token&, const Token&)> visit) {
    for (Token key = tokens_.next(); key.kind != (depth == 0 ? Kind::end : Kind::close); key = tokens_.next()) {
      if (depth > kMostDepth) refuse(key, "at most 64 lists within each other");
      if (key.kind != Kind::word || looks_numeric(key.text)) refuse(key, depth == 0 ? "a key" : "a key or \"]\"");
      const Token value = tokens_.next();
      if (value.kind == Kind::end || value.kind == Kind::close) refuse(value, "a value for " + excerpt(key.text));
      visit(key, value);
    }
  }

  void skip(const Token& value, std::size_t depth) {
    if (value.kind != Kind::open) return;
    for_each_pair(depth + 1, [&](const Token& /*key*/, const Token& inner) { skip(inner, depth + 1); });
  }

  // A list within the list gives keys such as `graphics.x`.
  void gather(const std::string& prefix, std::size_t depth) {
    for_each_pair(depth, [&](const Token& key, const Token& value) {
      if (value.kind != Kind::open) return pairs_.push_back({prefix + key.text, value});
      if (!prefix.empty()) return skip(value, depth);
      gather(key.text + ".", depth + 1);
    });
  }

  // Removes the pair.
  std::string take(Text key, u64 line) {
    const auto has_key = [&](const Pair& pair) { return is_one_of(pair.key, {key}); };
    const auto found = std::ranges::find_if(pairs_, has_key);
    if (const auto count = std::ranges::count_if(pairs_, has_key); count != 1) {
      throw errors_.at(line, "one " + excerpt(key) + " in this list", count == 0 ? "none" : "several");
    }
    std::string value = std::move(found->value.text);
    pairs_.erase(found);
    return value;
  }

  // NetworkX writes a node's name as its label and its position as its id, and one number passes for the other.
  void check_label(Text id, const Token& label) {
    if (label.text == id || !to_integer(label.text) || !options_.on_warning || std::exchange(has_warned_, true)) return;
    options_.on_warning(errors_.warning(
        label.line, fmt::format("nodes go by their ids, so the one with the label {} is {}; NetworkX keeps their names "
                                "as ids in GraphML",
                                excerpt(label.text), excerpt(id))));
  }

  void read_member(const Token& key, const Token& value) {
    if (is_one_of(key.text, {"directed"})) {
      if (!is_one_of(value.text, {"0", "1", "true", "false"})) refuse(value, "0 or 1 after \"directed\"");
      direction_ = is_one_of(value.text, {"1", "true"}) ? Direction::directed : Direction::undirected;
    }
    if (!is_one_of(key.text, {"node", "edge"})) return skip(value, 1);
    if (value.kind != Kind::open) refuse(value, "\"[\" after " + excerpt(key.text));
    pairs_.clear();
    gather("", 2);
    const Owner owner = is_one_of(key.text, {"node"}) ? Owner::node : Owner::edge;
    const std::string first = take(owner == Owner::node ? "id" : "source", key.line);
    const u64 row = owner == Owner::node ? graph_.add_node(first, key.line)
                                         : graph_.add_edge(first, take("target", key.line), key.line);
    for (const auto& [name, given] : pairs_) {
      if (owner == Owner::node && name == "label") check_label(first, given);
      if (owner == Owner::edge && name == "directed" && is_one_of(given.text, {"0", "1"})) {
        u64& line = line_of_edge_that_is_[given.text == "1" ? 1 : 0];
        if (line == 0) line = given.line;
      }
      PropertyGraph::Attribute& attribute = graph_.attribute(owner, name, name, CellType::inferred, given.line);
      if (given.kind == Kind::string) attribute.column.keep_as_text();
      graph_.set(attribute, row, given.text, given.line);
    }
  }

  const FileErrors& errors_;
  const ReadOptions& options_;
  Tokens tokens_;
  PropertyGraph graph_;
  Direction direction_ = Direction::undirected;
  // Undirected, and directed: Gephi says which on each edge of a graph that has both.
  std::array<u64, 2> line_of_edge_that_is_{};
  bool has_warned_ = false;
  std::vector<Pair> pairs_;
};

}  // namespace

Graph read_gml(TextFile& file, const ReadOptions& options) { return GmlReader(file, options).read(); }

}  // namespace reprise::graph
