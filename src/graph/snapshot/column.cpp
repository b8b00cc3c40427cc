#include <reprise/graph/column.hpp>

#include <array>

#include "base/errors.hpp"
#include "graph/snapshot/graph_state.hpp"

namespace reprise {

void detail::refuse_column_type(std::size_t wanted, std::size_t held) {
  constexpr std::array kNames{"u8", "i32", "u32", "i64", "f32", "f64", "std::string"};
  static_assert(kNames.size() == std::variant_size_v<graph::Column::Data>);
  throw bad_argument("values", "the type", std::string("the column's, ") + kNames.at(held), kNames.at(wanted));
}

namespace graph {

Column::Column(Data values, std::vector<bool> is_present)
    : state_(std::make_shared<const detail::ColumnState>(
          detail::ColumnState{std::move(values), std::move(is_present), next_version()})) {
  if (const u64 flags = state_->is_present.size(); flags != 0 && flags != size()) {
    throw detail::bad_argument("Column", "the length of `is_present`", "0 or " + std::to_string(size()),
                               std::to_string(flags));
  }
}

u64 Column::size() const noexcept {
  return std::visit([](const auto& values) { return values.size(); }, data());
}

const Column::Data& Column::data() const noexcept { return state_->values; }

bool Column::has_value(u64 index) const noexcept {
  return index < size() && (state_->is_present.empty() || state_->is_present[index]);
}

u64 Column::version() const noexcept { return state_->version; }

}  // namespace graph
}  // namespace reprise
