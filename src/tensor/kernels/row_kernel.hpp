#pragma once

#include "tensor/kernels/evaluator.hpp"
#include "tensor/op_table.hpp"

namespace reprise::lazy {

/// A team for each row, which makes a pass over the columns for each reduction and one more for what follows them.
/// Teams and chunks past the end repeat the last, and store nothing: so no load needs a guard.
class RowKernel {
 public:
  using Stores = std::vector<KernelSpec::Store>;

  struct Chunk {
    Evaluator evaluator;
    /// That of its first lane.
    lang::AnyVal column;
    lang::AnyVal exists;
  };

  /// Touches no memory.
  explicit RowKernel(const SpecArguments& arguments);

  /// Traces the reductions, and the stores that are `waiting`.
  void trace(Stores waiting);
  /// This invocation's share of a row that its team holds.
  [[nodiscard]] std::span<Chunk> held() { return held_; }

 private:
  std::vector<Chunk> chunks_from(const lang::AnyVal& first);
  void for_each_turn(detail::FunctionRef<void(std::vector<Chunk>&)> body);
  void store(std::vector<Chunk>& chunks, const Stores& stores) const;
  lang::AnyVal reduce(const KernelSpec::Term& reduction, const Stores& stores);
  [[nodiscard]] lang::AnyVal fold_group(Fold fold, const lang::AnyVal& value) const;
  [[nodiscard]] lang::AnyVal fold_team(Fold fold, const lang::AnyVal& value) const;

  const SpecArguments& arguments_;
  const KernelSpec& spec_;
  const KernelSpec::Team& team_;
  std::size_t row_axes_;
  lang::AnyVal member_;
  lang::AnyVal part_;
  lang::AnyVal has_row_;
  lang::AnyVal chunk_count_;
  lang::AnyVals coordinates_;
  std::optional<Evaluator> row_;
  std::vector<Chunk> held_;
};

}  // namespace reprise::lazy
