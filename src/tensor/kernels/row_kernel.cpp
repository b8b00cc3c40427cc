#include "tensor/kernels/row_kernel.hpp"

#include <reprise/lang/group.hpp>

#include <algorithm>

#include "ir/types.hpp"
#include "tensor/kernels/op_code.hpp"

namespace reprise::lazy {

using lang::AnySpan;
using lang::AnyVal;
using lang::AnyVals;

RowKernel::RowKernel(const SpecArguments& arguments)
    : arguments_(arguments),
      spec_(arguments.spec),
      team_(spec_.team),
      row_axes_(spec_.sizes.size() - spec_.column_axes) {
  const AnyVal self = invocation_id("local_id", ScalarType::u32);
  member_ = team_.is_across ? self / team_.rows_in_group : self % team_.members;
  const AnyVal group = invocation_id("group_id", spec_.index_type);
  const AnyVal parts = arguments.number(spec_.parts);
  part_ = group % parts;
  const AnyVal row_in_group = team_.is_across ? self % team_.rows_in_group : self / team_.members;
  const AnyVal row = group / parts * team_.rows_in_group + row_in_group.to(spec_.index_type);
  const AnyVal rows = arguments.count(0, row_axes_);
  has_row_ = row < rows;
  coordinates_ = arguments.unravel(team_.rows_in_group == 1 ? row : min(row, rows - 1), 0, row_axes_);
  chunk_count_ = arguments.count(row_axes_, spec_.sizes.size()) / spec_.lanes;
  row_.emplace(arguments, coordinates_, 1);
  if (team_.holds_row) held_ = chunks_from(member_.to(spec_.index_type));
}

void RowKernel::trace(Stores waiting) {
  const auto take_ready = [&](u32 end, bool per_column) {
    Stores ready;
    std::erase_if(waiting, [&](const KernelSpec::Store& store) {
      const bool is_ready = store.is_per_column == per_column && std::max(store.term, store.indices) < end;
      if (is_ready) ready.push_back(store);
      return is_ready;
    });
    return ready;
  };
  const auto count = static_cast<u32>(spec_.terms.size());
  for (u32 term = 0; term < count; ++term) {
    if (spec_.terms[term].kind == TermKind::reduction) {
      // Stores among a held row's loads would keep the later ones from starting.
      row_->set(term, reduce(spec_.terms[term], team_.holds_row ? Stores() : take_ready(term, true)));
    } else if (!spec_.terms[term].is_per_column) {
      row_->value(term);
    }
  }
  if (const Stores stores = take_ready(count, true); !stores.empty()) {
    for_each_turn([&](std::vector<Chunk>& chunks) { store(chunks, stores); });
  }
  row_->store_all(waiting, has_row_ & (member_ == 0), part_);
}

std::vector<RowKernel::Chunk> RowKernel::chunks_from(const AnyVal& first) {
  std::vector<Chunk> chunks;
  for (u32 turn = 0; turn < team_.turns; ++turn) {
    const AnyVal chunk = first + turn * team_.members;
    AnyVals coordinates = coordinates_;
    const AnyVal column = min(chunk, chunk_count_ - 1) * spec_.lanes;
    for (const AnyVal& each : arguments_.unravel(column, row_axes_, spec_.sizes.size())) coordinates.push_back(each);
    chunks.push_back(
        {Evaluator(arguments_, std::move(coordinates), spec_.lanes, &*row_), column, chunk < chunk_count_});
  }
  return chunks;
}

void RowKernel::for_each_turn(detail::FunctionRef<void(std::vector<Chunk>&)> body) {
  if (team_.holds_row) return body(held_);
  const u32 stride = team_.members * team_.turns;
  lang::for_range(part_ * stride + member_.to(spec_.index_type), chunk_count_, arguments_.number(spec_.parts) * stride,
                  [&](const AnyVal& first) {
                    std::vector<Chunk> chunks = chunks_from(first);
                    body(chunks);
                  });
}

void RowKernel::store(std::vector<Chunk>& chunks, const Stores& stores) const {
  for (Chunk& chunk : chunks) {
    for (const KernelSpec::Store& each : stores) chunk.evaluator.value(each.term);
  }
  for (Chunk& chunk : chunks) chunk.evaluator.store_all(stores, has_row_ & chunk.exists);
}

AnyVal RowKernel::reduce(const KernelSpec::Term& reduction, const Stores& stores) {
  const Fold fold = row_of(reduction.code).fold;
  const ScalarType type = accumulator_for(reduction.type);
  const AnyVal identity = identity_of(fold, type);
  const lang::AnyVar total(identity);
  for_each_turn([&](std::vector<Chunk>& chunks) {
    AnyVals shares;
    for (Chunk& chunk : chunks) {
      AnyVals lanes = chunk.evaluator.value(reduction.inputs[0]);
      lanes.resize(spec_.lanes, lanes.front());
      for (AnyVal& lane : lanes) lane = lane.to(reduction.type).to(type);
      const AnyVal share = fold_all(fold, lanes);
      // A repeat changes no least or greatest.
      shares.push_back(fold == Fold::min || fold == Fold::max ? share : select(chunk.exists, share, identity));
    }
    total.store(trace_fold(fold, total.load(), fold_all(fold, shares)));
    store(chunks, stores);
  });
  if (team_.members == 1) return total.load();
  return team_.rows_in_group == 1 ? fold_group(fold, total.load()) : fold_team(fold, total.load());
}

AnyVal RowKernel::fold_group(Fold fold, const AnyVal& value) const {
  const AnySpan totals = AnySpan::shared(value.type(), team_.members);
  const AnyVal lane = subgroup_lane();
  const AnyVal width = subgroup_size();
  const AnyVal own = fold_subgroup(fold, value);
  lang::when(lane == 0, [&] { totals.store(subgroup_id(), own); });
  barrier();
  const lang::AnyVar share(identity_of(fold, value.type()));
  lang::for_range(lane, ceil_div(team_.members, width), width,
                  [&](const AnyVal& at) { share.store(trace_fold(fold, share.load(), totals.load(at))); });
  return fold_subgroup(fold, share.load());
}

// A subgroup may hold several teams, or parts of several, so these meet in shared memory.
AnyVal RowKernel::fold_team(Fold fold, const AnyVal& value) const {
  const AnySpan values = AnySpan::shared(value.type(), team_.members * team_.rows_in_group);
  const AnyVal self = invocation_id("local_id", ScalarType::u32);
  const u32 apart = team_.is_across ? team_.rows_in_group : 1;
  const auto fold_from = [&](const AnyVal& first, u32 count, u32 step) {
    AnyVals loaded;
    for (u32 each = 0; each < count; ++each) loaded.push_back(values.load(first + each * step * apart));
    return fold_all(fold, loaded);
  };
  values.store(self, value);
  barrier();
  u32 left = team_.members;
  while (left > 8) {
    left /= 4;
    lang::when(member_ < left, [&] { values.store(self, fold_from(self, 4, left)); });
    barrier();
  }
  return fold_from(self - member_ * apart, left, 1);
}

}  // namespace reprise::lazy
