#pragma once

#include <exception>
#include <span>
#include <string_view>
#include <vector>

#include "distributed/dealt_ids.hpp"

namespace reprise::distributed {

/// Numbers the ids of a file that all ranks read at once, with no rank holding them all. Each id belongs to one rank,
/// by its hash, which gives it a *tag*. Once the file has been read, the tags become the numbers that one reader gives.
class IdNumbering {
 public:
  explicit IdNumbering(const Ranks& ranks) : ranks_(ranks) {}

  /// The tags of `id_at(0)`, `id_at(1)`... Meanwhile each other rank is in `tag` or `serve`.
  std::vector<u32> tag(u32 count, detail::FunctionRef<std::string_view(u32)> id_at);
  /// Answers the others until all have come here. Throws again what the ranks met together in `tag`.
  void serve();

  /// Those that belong to this rank. An id and the same with `.0` after it belong to one.
  [[nodiscard]] const graph::NodeIds& own() const noexcept { return own_; }
  /// Turns the tags of `edges` into numbers, by first coming: rank after rank, in `listed` and then in `edges`.
  DealtIds finish(std::span<const u32> listed, std::span<graph::Edge> edges) &&;

 private:
  using Boxes = std::vector<std::vector<char>>;

  /// Gives the tags that each rank has for its box, or no boxes if no rank is asking.
  std::vector<std::vector<u32>> take_turn(Boxes questions, bool is_asking);
  std::vector<u32> answer(const std::vector<char>& question);

  const Ranks& ranks_;
  graph::NodeIds own_;
  std::exception_ptr failure_;
};

}  // namespace reprise::distributed
