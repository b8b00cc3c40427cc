#pragma once

#include <reprise/graph/read.hpp>

#include "graph/io/text/file_errors.hpp"
#include "graph/io/text/words.hpp"

namespace reprise::graph {

/// Reads the numbers of one column, which may have decimal points or decimal commas. One number alone may not say
/// which: `1,234` could be a thousand times more or less. So it keeps the evidence, to be judged at the column's end.
class Decimals {
 public:
  /// With `points_may_group`, as in a table between semicolons, `1.234` is in doubt too.
  explicit Decimals(std::optional<DecimalMark> mark = {}, bool points_may_group = false)
      : mark_(mark), points_may_group_(points_may_group) {}

  /// Nothing if it is not a number.
  std::optional<f64> parse(Text text, u64 line);
  /// Throws `bad_file` unless it is a number other than NaN. `place` is as in `column "cost"`.
  f32 parse_weight(Text text, u64 line, const FileErrors& errors, Text place);

  /// Adds the evidence of a later part of the column, whose line numbers are too small by `lines_before`.
  void merge(const Decimals& later, u64 lines_before);
  /// Whether the numbers that `parse` gave are what was meant.
  [[nodiscard]] bool is_settled() const noexcept;
  /// Throws `bad_file` if not.
  void require_settled(const FileErrors& errors) const;
  /// Tells `on_warning` of the first weight that was past the range of `f32`.
  void warn_of_range(const FileErrors& errors, const ReadOptions& options) const;

 private:
  struct Evidence {
    /// The first number with this mark.
    u64 line = 0;
    std::string text;
    /// Whether any of them could not have had it between thousands.
    bool is_decimal = false;
  };

  std::optional<DecimalMark> mark_;
  bool points_may_group_;
  Evidence point_;
  Evidence comma_;
  Evidence past_range_;
};

/// Past the range of `f32`, infinite.
f32 to_weight(f64 value);
/// Whether that makes it 0 or infinite, which it was not.
bool is_past_range(f64 value);
/// For such a weight, as the file spells it.
std::string warning_of_range(const FileErrors& errors, u64 line, Text weight);

}  // namespace reprise::graph
