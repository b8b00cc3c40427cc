#include <expat.h>

#include <exception>
#include <set>
#include <utility>

#include "graph/io/formats.hpp"
#include "graph/io/property_graph.hpp"

namespace reprise::graph {
namespace {

using Owner = PropertyGraph::Owner;
using Attribute = PropertyGraph::Attribute;

constexpr Text kDirectionAdvice = "say how to take them all, with --directed or --undirected";

std::optional<Text> value_of(const XML_Char** attributes, Text name) {
  for (; *attributes != nullptr; attributes += 2) {
    if (is_one_of(attributes[0], {name})) return attributes[1];
  }
  return std::nullopt;
}

CellType cell_type_of(Text name) {
  if (is_one_of(name, {"boolean"})) return CellType::boolean;
  if (is_one_of(name, {"int", "long", "integer"})) return CellType::integer;
  return is_one_of(name, {"float", "double"}) ? CellType::real : CellType::text;
}

class GraphMlReader {
 public:
  GraphMlReader(TextFile& file, const ReadOptions& options)
      : file_(file),
        options_(options),
        graph_(file.errors(), options),
        parser_(XML_ParserCreate(file.was_converted() ? "UTF-8" : nullptr), XML_ParserFree) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), guarded<&GraphMlReader::start>, guarded<&GraphMlReader::end>);
    XML_SetCharacterDataHandler(parser_.get(), guarded<&GraphMlReader::characters>);
    XML_SetEntityDeclHandler(parser_.get(), guarded<&GraphMlReader::refuse_entity>);
  }

  Graph read() && {
    for (bool is_last = false; !is_last;) {
      const Text bytes = file_.next_bytes();
      is_last = bytes.empty();
      const XML_Status status = XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), is_last ? 1 : 0);
      if (failure_) std::rethrow_exception(failure_);
      if (status != XML_STATUS_OK) refuse("well-formed XML", excerpt(XML_ErrorString(XML_GetErrorCode(parser_.get()))));
    }
    if (!has_graph_) throw file_.errors().at(0, "a <graph>", "none");
    return std::move(graph_).finish(
        options_.direction.value_or(direction_.value_or(declared_.value_or(Direction::directed))));
  }

 private:
  struct Element {
    enum class Kind : u8 { root, key, graph, node, edge, value, ignored };
    Kind kind = Kind::ignored;
    u64 row = 0;
    // Of a graph.
    std::optional<Direction> direction = {};
  };
  using Kind = Element::Kind;

  // An exception may not pass through the frames of a C library.
  template <auto Handler, class... Arguments>
  static void guarded(void* data, Arguments... arguments) {
    auto& self = *static_cast<GraphMlReader*>(data);
    if (self.failure_) return;
    try {
      (self.*Handler)(arguments...);
    } catch (...) {
      self.failure_ = std::current_exception();
      XML_StopParser(self.parser_.get(), XML_FALSE);
    }
  }

  [[nodiscard]] u64 line() const { return XML_GetCurrentLineNumber(parser_.get()); }

  [[noreturn]] void refuse(Text expected, Text found, Text advice = {}) const {
    throw file_.errors().at(line(), expected, found, advice);
  }

  // An entity could name another file, or grow without limit.
  void refuse_entity(const XML_Char* name, int /*is_parameter*/, const XML_Char* /*value*/, int /*length*/,
                     const XML_Char* /*base*/, const XML_Char* /*system*/, const XML_Char* /*public_id*/,
                     const XML_Char* /*notation*/) const {
    refuse("no declarations of entities", excerpt(name));
  }

  Text required(const XML_Char** attributes, Text name) const {
    if (const std::optional<Text> value = value_of(attributes, name)) return *value;
    refuse("the attribute " + excerpt(name), "none");
  }

  void start(const XML_Char* qualified_name, const XML_Char** attributes) {
    const Text whole = qualified_name;
    const std::string name = lower_case(whole.substr(whole.find(':') + 1));
    if (open_.empty() && name != "graphml") refuse("<graphml>", excerpt(whole), "export it as CSV, GML or GraphML");
    open_.push_back(open_.empty() ? Element{Kind::root} : child_of(open_.back(), name, attributes));
  }

  Element child_of(Element parent, const std::string& name, const XML_Char** attributes) {
    // A value made of elements is a drawing, as yEd saves them.
    if (parent.kind == Kind::value) targets_.clear();
    if (parent.kind == Kind::value || parent.kind == Kind::ignored) return {};
    if (parent.kind == Kind::root && name == "key") return start_key(attributes);
    if (parent.kind == Kind::key) return name == "default" ? start_value(std::nullopt) : Element();
    if (name == "graph") return start_graph(parent, attributes);
    if (name == "data" && (parent.kind == Kind::node || parent.kind == Kind::edge))
      return start_data(parent, attributes);
    if (name == "hyperedge") refuse("edges with two ends", "a <hyperedge>");
    if (name != "node" && name != "edge") return {};
    if (parent.kind != Kind::graph) refuse("a <graph> around each node and edge", "none");
    return name == "node" ? Element{Kind::node, graph_.add_node(required(attributes, "id"), line())}
                          : start_edge(parent, attributes);
  }

  Element start_key(const XML_Char** attributes) {
    const std::string key(required(attributes, "id"));
    const Text domain = value_of(attributes, "for").value_or("all");
    const std::optional<Text> name = value_of(attributes, "attr.name");
    const CellType type = cell_type_of(value_of(attributes, "attr.type").value_or("string"));
    keys_.insert(key);
    targets_.clear();
    if (!name && value_of(attributes, "yfiles.type")) return {};
    for (const auto& [owner, word] : {std::pair{Owner::node, "node"}, {Owner::edge, "edge"}}) {
      if (is_one_of(domain, {word, "all"}))
        targets_.push_back(&graph_.attribute(owner, key, name.value_or(key), type, line()));
    }
    return {Kind::key};
  }

  Element start_data(Element parent, const XML_Char** attributes) {
    const std::string key(required(attributes, "key"));
    const Owner owner = parent.kind == Kind::node ? Owner::node : Owner::edge;
    // Gephi and TinkerPop use keys that they do not declare.
    Attribute* attribute =
        keys_.contains(key) ? graph_.find(owner, key) : &graph_.attribute(owner, key, key, CellType::inferred, line());
    if (attribute == nullptr) return {};
    targets_ = {attribute};
    return start_value(parent.row);
  }

  Element start_value(std::optional<u64> row) {
    row_ = row;
    text_.clear();
    return {Kind::value};
  }

  // The nodes of a graph within a node join the others.
  Element start_graph(Element parent, const XML_Char** attributes) {
    if (parent.kind == Kind::root && std::exchange(has_graph_, true)) refuse("one graph", "a second");
    Element graph{Kind::graph};
    if (const std::optional<Text> word = value_of(attributes, "edgedefault")) {
      if (!is_one_of(*word, {"directed", "undirected"})) refuse("directed or undirected", excerpt(*word));
      graph.direction = is_one_of(*word, {"directed"}) ? Direction::directed : Direction::undirected;
    }
    if (parent.kind == Kind::root) declared_ = graph.direction;
    return graph;
  }

  Element start_edge(Element graph, const XML_Char** attributes) {
    std::optional<Direction> direction = graph.direction ? graph.direction : declared_;
    if (const std::optional<Text> word = value_of(attributes, "directed")) {
      if (!fits(CellType::boolean, *word)) refuse("true or false as \"directed\"", excerpt(*word));
      direction = is_one_of(*word, {"true", "1"}) ? Direction::directed : Direction::undirected;
    }
    if (!options_.direction) {
      if (!direction) refuse("edgedefault in <graph>, to say whether edges are directed", "none", kDirectionAdvice);
      if (direction_ && direction != direction_)
        refuse("edges that are all directed or all undirected", "both kinds", kDirectionAdvice);
    }
    direction_ = direction;
    const Text source = required(attributes, "source");
    return {Kind::edge, graph_.add_edge(source, required(attributes, "target"), line())};
  }

  void characters(const XML_Char* text, int length) {
    if (!open_.empty() && open_.back().kind == Kind::value) text_.append(text, static_cast<std::size_t>(length));
  }

  void end(const XML_Char* /*name*/) {
    const Kind kind = open_.back().kind;
    open_.pop_back();
    if (kind != Kind::value) return;
    for (Attribute* attribute : targets_) {
      const Text value = attribute->type == CellType::text ? Text(text_) : trimmed(text_);
      if (!value.empty() || attribute->type == CellType::text) graph_.set(*attribute, row_, value, line());
    }
  }

  TextFile& file_;
  const ReadOptions& options_;
  PropertyGraph graph_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_;
  std::exception_ptr failure_;

  std::vector<Element> open_;
  std::set<std::string> keys_;
  bool has_graph_ = false;
  std::optional<Direction> declared_;
  // Of the edges so far.
  std::optional<Direction> direction_;

  // The value that is being read, and where it goes.
  std::vector<Attribute*> targets_;
  std::optional<u64> row_;
  std::string text_;
};

}  // namespace

Graph read_graphml(TextFile& file, const ReadOptions& options) { return GraphMlReader(file, options).read(); }

}  // namespace reprise::graph
