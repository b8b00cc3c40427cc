#pragma once

#include <reprise/error.hpp>
#include <reprise/types.hpp>

#include <string>
#include <string_view>

namespace reprise::graph {

/// Words the refusals of one file.
struct FileErrors {
  /// A `bad_file`, as in `roads.txt:118: expected two node ids, found "7"`. Line 0 stands for the whole file.
  [[nodiscard]] Error at(u64 line, std::string_view expected, std::string_view found,
                         std::string_view advice = {}) const;
  /// A text for `on_warning`, as in `roads.txt:118: ...`.
  [[nodiscard]] std::string warning(u64 line, std::string_view text) const;

  std::string name;
};

/// The start of `text` between quotes, for a message.
std::string excerpt(std::string_view text);

}  // namespace reprise::graph
