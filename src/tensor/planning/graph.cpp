#include "tensor/planning/graph.hpp"

#include <bit>

namespace reprise::lazy {
namespace {

class Decoder {
 public:
  Decoder(const RelativeForm& form, Symbols& symbols, SizeTape& tape) : form_(form), symbols_(symbols), tape_(tape) {}

  Graph decode() && {
    graph_.arrays.resize(form_.slot_count);
    for (u32 op = 0; op < form_.op_count; ++op) graph_.nodes.emplace_back(next_node()).op = op;
    for (ArrayInfo& array : graph_.arrays) array.flags = next_record<SlotRecord>();
    for (Node& node : graph_.nodes) {
      for (Use& use : node.operands) {
        if (use.source == Source::extra) use.position += static_cast<u32>(symbols_.list().size());
      }
    }
    return std::move(graph_);
  }

 private:
  template <class Record>
  Record next_record() {
    return std::bit_cast<Record>(form_.key[records_++]);
  }

  Size next_size() {
    const u32 symbol = symbols_.next(role_++, ScalarType::i64);
    return tape_.symbol(symbol, symbols_.list()[symbol].first_word, symbols_.value_of(symbol));
  }

  Sizes next_sizes(u32 rank) {
    Sizes sizes;
    for (u32 axis = 0; axis < rank; ++axis) sizes.push_back(simplified(next_size()));
    return sizes;
  }

  Node next_node() {
    const auto record = next_record<OpRecord>();
    // A word's role is its place among those of such an op.
    role_ = u64{static_cast<u8>(record.code)} << 32U;
    Node node{record.code, record.type, record.detail, next_sizes(record.rank)};
    for (u32 operand = 0; operand < record.operand_count; ++operand) node.operands.push_back(next_use(node));
    return node;
  }

  Use next_use(const Node& node) {
    const auto record = next_record<OperandRecord>();
    Use use{.source = record.source, .type = record.type, .position = record.id};
    if (use.source == Source::scalar) use.position = symbols_.next(role_++, use.type);
    if (use.source > Source::position) return use;

    use.sizes =
        record.has_own_sizes ? next_sizes(record.rank) : Sizes(node.sizes.begin(), node.sizes.begin() + record.rank);
    use.index = record.form == Layout::Form::whole ? dense_index(use.sizes) : Index{next_sizes(record.rank)};
    use.region = {.slot = record.id, .is_part = record.form == Layout::Form::sliced};
    find_reach(use, record.form);
    if (!use.is_array()) return use;
    ArrayInfo& array = graph_.arrays[record.id];
    array.type = use.type;
    if (use.source == Source::result) {
      array.is_input = false;
      array.count = use.region.count;
    }
    return use;
  }

  void find_reach(Use& use, Layout::Form form) {
    Region& region = use.region;
    region.count = 1;
    for (std::size_t axis = 0; axis < use.sizes.size(); ++axis) {
      const Size& stride = use.index.strides[axis];
      if (!region.is_part) {
        if (form == Layout::Form::whole || !stride.is_always(0)) region.count = region.count * use.sizes[axis];
      } else if (const Size span = (use.sizes[axis] - 1) * stride; stride < 0) {
        use.index.offset = use.index.offset - span;
        region.count = region.count - span;
      } else {
        region.count = region.count + span;
      }
    }
    if (region.is_part) region.first = next_size() - use.index.offset;
  }

  const RelativeForm& form_;
  Symbols& symbols_;
  SizeTape& tape_;
  Graph graph_;
  std::size_t records_ = 0;
  u64 role_ = 0;
};

}  // namespace

Index dense_index(std::span<const Size> sizes) {
  Index index{Sizes(sizes.size())};
  Size stride = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    if (!sizes[axis].is_always(1)) index.strides[axis] = stride;
    if (axis > 0) stride = stride * sizes[axis];
  }
  return index;
}

Use Graph::add_array(ScalarType type, const Sizes& sizes) {
  const Size count = product(sizes);
  arrays.push_back({.type = type, .is_input = false, .count = count});
  return {
      Source::result, type, sizes, dense_index(sizes), {.slot = static_cast<u32>(arrays.size() - 1), .count = count}};
}

Graph decode(const RelativeForm& form, Symbols& symbols, SizeTape& tape) {
  return Decoder(form, symbols, tape).decode();
}

}  // namespace reprise::lazy
