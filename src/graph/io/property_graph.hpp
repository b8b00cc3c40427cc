#pragma once

#include <map>

#include "graph/io/column_builder.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise::graph {

/// Gathers a graph whose file declares its nodes and gives attributes to nodes and edges, as GML and GraphML do. An
/// edge may come before its nodes.
class PropertyGraph {
 public:
  enum class Owner : u8 { node, edge };

  struct Attribute {
    std::string name;
    CellType type = CellType::inferred;
    ColumnBuilder column;
    /// Only for an attribute of edges that may turn out to be their weight.
    bool may_be_weight = false;
    std::vector<std::pair<u64, f32>> weights = {};
    f32 default_weight = 1;
    std::optional<Error> first_bad_weight = {};
    std::string warning = {};
  };

  PropertyGraph(const FileErrors& errors, const ReadOptions& options) : errors_(errors), options_(options) {}

  /// These two give the row for the attributes.
  u64 add_node(Text id, u64 line);
  u64 add_edge(Text source, Text target, u64 line);

  /// The attribute with this key, which is added under `name` if it is new. It stays valid.
  Attribute& attribute(Owner owner, const std::string& key, Text name, CellType type, u64 line);
  /// Null if there is none.
  [[nodiscard]] Attribute* find(Owner owner, const std::string& key);
  /// With no `row`, this is the default.
  void set(Attribute& attribute, std::optional<u64> row, Text value, u64 line) const;

  [[nodiscard]] u64 edge_count() const noexcept { return set_.edges.size(); }
  [[nodiscard]] Graph finish(Direction direction) &&;

 private:
  struct Attributes {
    std::map<std::string, Attribute> by_key;
    std::vector<Attribute*> in_order;
  };

  u32 mention(Text id, u64 line);
  void take_weights();
  static std::vector<NamedColumn> columns_of(Attributes& all, u64 row_count);

  const FileErrors& errors_;
  const ReadOptions& options_;
  EdgeSet set_{.ids = NodeIds()};
  // For each node, the line of the first edge that has it. Zero once it is declared.
  std::vector<u64> wanted_at_;
  Attributes of_nodes_;
  Attributes of_edges_;
};

}  // namespace reprise::graph
