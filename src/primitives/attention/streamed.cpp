// Attention for decoding. Each team of lanes keeps a running softmax over its own keys, and the teams, the subgroups
// and the groups that share a query are then joined in turn.

#include <algorithm>

#include "ir/types.hpp"
#include "lang/prefetch.hpp"
#include "primitives/attention/attention_call.hpp"
#include "primitives/attention/kernels.hpp"
#include "primitives/matmul/lanes.hpp"
#include "primitives/matmul/matmul.hpp"

namespace reprise::primitives {
namespace {

using lang::AnySpan;
using lang::AnyVal;
using lang::AnyVals;
using lang::AnyVar;

constexpr u32 kJoinGroupSize = 64;

/// A softmax over some of the keys, for one feature.
struct Part {
  AnyVal greatest;
  AnyVal total;
  AnyVal sum;
};

/// In memory, a part is its greatest score, its total, and then the sum for each feature.
constexpr u32 kPartHead = 2;

Part join_parts(const AnySpan& parts, const AnyVal& first, const AnyVal& count, u32 features, const AnyVal& feature) {
  const u32 pitch = kPartHead + features;
  const AnyVal end = first + count * pitch;
  const AnyVar greatest(minus_infinity(parts.type()));
  for_range(first, end, pitch, [&](const AnyVal& at) { greatest.store(max(greatest.load(), parts.load(at))); });
  const AnyVal reference = reference_for(greatest.load());
  const AnyVar total(AnyVal(0).to(parts.type()));
  const AnyVar sum(AnyVal(0).to(parts.type()));
  for_range(first, end, pitch, [&](const AnyVal& at) {
    const AnyVal weight = weight_of(parts.load(at), reference);
    total.store(total.load() + weight * parts.load(at + 1));
    sum.store(sum.load() + weight * parts.load(at + kPartHead + feature.to(at.type())));
  });
  return {greatest.load(), total.load(), sum.load()};
}

void store_result(const AttentionCall& call, const Query& query, const AnyVal& feature, const Part& whole) {
  lang::StridedMatrix out = call.out_matrix(query.head).matrix;
  out.rows.is_checked = out.columns.is_checked = false;
  out.store_run(query.position, feature, AnyVals{whole.sum * normaliser_of(whole.total)});
}

void prefetch_row(const lang::StridedMatrix& matrix, const AnyVal& row, u32 columns) {
  // Memory is fetched in pairs of sectors.
  constexpr u32 kFetchedBytes = 64;
  for (u32 column = 0; column < columns; column += kFetchedBytes / ir::size_bytes(matrix.span.type())) {
    lang::prefetch(matrix.span,
                   matrix.start + row.to<i64>() * matrix.rows.stride + matrix.columns.stride.to<i64>() * column);
  }
}

/// The parts of a split launch lie as `(batch, head, query, split)`.
struct SplitParts {
  u32 buffer = 0;
  NumberParameter heads, splits;

  SplitParts(AttentionCall& call, u32 position, const Scalar<i64>& split_count)
      : buffer(position), heads(call.add_size(call.problem().query_heads.value)), splits(call.add_size(split_count)) {}

  [[nodiscard]] AnyVal first_of(const AttentionCall& call, const Query& query) const {
    const AnyVal head = AnyVal(group_id<u64>(2)) * heads().to<u64>() + query.head.to<u64>();
    return (head * call.queries().to<u64>() + query.position.to<u64>()) * splits().to<u64>() *
           (kPartHead + call.problem().value_features);
  }
};

class StreamedKernel {
 public:
  StreamedKernel(const AttentionCall& call, const StreamedAttention& shape, u32 subgroup_size,
                 const std::optional<SplitParts>& split)
      : call_(call), shape_(shape), subgroup_size_(subgroup_size), split_(split), type_(call.sum_type()) {
    rows_ = call.sharing() * call.queries();
    const AnyVal tiles = ceil_div(rows_, shape.queries);
    key_head_ = AnyVal(group_id()) / tiles;
    first_row_ = AnyVal(group_id()) % tiles * shape.queries;
    member_ = shape.teams == 1 ? local_id() : AnyVal(local_id()) & (shape.team_size - 1);
    team_ = shape.teams == 1 ? AnyVal(0).to<u32>() : AnyVal(local_id()) / shape.team_size;
  }

  void trace() {
    AnyVal begin = AnyVal(0).to<u32>();
    AnyVal end = call_.visible_keys(query_at(first_row_ + (shape_.queries - 1)).position);
    if (split_) {
      const AnyVal share = ceil_div(end, split_->splits());
      begin = min(AnyVal(group_id(1)) * share, end);
      end = min(begin + share, end);
    }
    RunMatrix keys = call_.key_matrix(key_head_, end);
    RunMatrix values = call_.value_matrix(key_head_, end);
    if (shape_.prefetched_keys > 0) {
      const AnyVal last = min(end, begin + shape_.prefetched_keys);
      for_range(begin + local_id(), last, shape_.teams * shape_.team_size, [&](const AnyVal& key) {
        prefetch_row(keys.matrix, key, call_.problem().key_features);
        prefetch_row(values.matrix, key, call_.problem().value_features);
      });
    }
    for (u32 index = 0; index < shape_.queries; ++index) {
      const Query query = query_at(first_row_ + index);
      lang::StridedMatrix matrix = call_.query_matrix(query.head).matrix;
      matrix.rows.is_checked = false;
      states_.push_back({query, min(call_.visible_keys(query.position), end),
                         load_features(matrix, query.position, call_.problem().key_features),
                         AnyVar(minus_infinity(type_)), AnyVar(AnyVal(0).to(type_)),
                         lang::make_variables(held(call_.problem().value_features), AnyVal(0).to(type_))});
    }
    for (RunMatrix* runs : {&keys, &values}) runs->matrix.span = runs->matrix.span.eager();
    lang::with_run_widths({&keys, &values}, [&] {
      for_range(begin, end, shape_.teams * shape_.unroll,
                [&](const AnyVal& first) { take_keys(keys.matrix, values.matrix, first + team_); });
    });
    finish();
  }

 private:
  struct State {
    Query query;
    AnyVal end;
    AnyVals features;
    AnyVar greatest;
    AnyVar total;
    lang::AnyVars sums;
  };

  /// The queries of one key head go by position, and then by head. A row past the last repeats it.
  [[nodiscard]] Query query_at(const AnyVal& row) const {
    const AnyVal clamped = min(row, rows_ - 1);
    if (call_.problem().queries.is(1)) return {key_head_ * call_.sharing() + clamped, AnyVal(0).to<u32>()};
    return {key_head_ * call_.sharing() + clamped % call_.sharing(), clamped / call_.sharing()};
  }
  [[nodiscard]] u32 span() const { return shape_.team_size * shape_.run; }
  [[nodiscard]] u32 held(u32 features) const { return (features + span() - 1) / span() * shape_.run; }
  [[nodiscard]] AnyVal own_feature(const AnyVal& index) const {
    return member_ * shape_.run + (index / shape_.run * span() + index % shape_.run);
  }

  [[nodiscard]] AnyVals load_features(lang::StridedMatrix matrix, const AnyVal& position, u32 features) const {
    matrix.columns.is_checked = features % span() != 0;
    AnyVals all;
    for (u32 index = 0; index < held(features); index += shape_.run) {
      const AnyVals run = matrix.load_run(position, own_feature(AnyVal(index).to<u32>()), shape_.run, type_);
      all.insert(all.end(), run.begin(), run.end());
    }
    return all;
  }

  void take_keys(const lang::StridedMatrix& key_matrix, const lang::StridedMatrix& value_matrix,
                 const AnyVal& first) const {
    std::vector<AnyVals> keys;
    std::vector<AnyVals> values;
    for (u32 turn = 0; turn < shape_.unroll; ++turn) {
      keys.push_back(load_features(key_matrix, first + turn * shape_.teams, call_.problem().key_features));
      values.push_back(load_features(value_matrix, first + turn * shape_.teams, call_.problem().value_features));
    }
    for (const State& state : states_) {
      const AnyVal before = state.greatest.load();
      AnyVal greatest = before;
      AnyVals scores;
      for (u32 turn = 0; turn < shape_.unroll; ++turn) {
        AnyVal product = state.features[0] * keys[turn][0];
        for (u32 at = 1; at < keys[turn].size(); ++at) product = product + state.features[at] * keys[turn][at];
        product = combine_lanes(product, Combine::add, 1, shape_.team_size, subgroup_size_);
        scores.push_back(call_.score(product, state.query, first + turn * shape_.teams, state.end));
        greatest = max(greatest, scores.back());
      }
      const AnyVal reference = reference_for(greatest);
      const AnyVal fading = weight_of(before, reference);
      AnyVal total = state.total.load() * fading;
      AnyVals sums = load_all(state.sums);
      for (AnyVal& sum : sums) sum = sum * fading;
      for (u32 turn = 0; turn < shape_.unroll; ++turn) {
        const AnyVal weight = weight_of(scores[turn], reference);
        total = total + weight;
        for (u32 at = 0; at < sums.size(); ++at) sums[at] = sums[at] + weight * values[turn][at];
      }
      state.greatest.store(greatest);
      state.total.store(total);
      store_all(state.sums, sums);
    }
  }

  [[nodiscard]] u32 subgroups() const { return shape_.teams * shape_.team_size / subgroup_size_; }
  [[nodiscard]] AnyVal over_teams(const AnyVal& value, Combine combine) const {
    return combine_lanes(value, combine, shape_.team_size, subgroup_size_, subgroup_size_);
  }
  /// One value of the parts of all subgroups, of which the first is at `at`.
  [[nodiscard]] AnyVal over_subgroups(const AnySpan& parts, const AnyVal& at, Combine combine) const {
    AnyVals values;
    for (u32 subgroup = 0; subgroup < subgroups(); ++subgroup) values.push_back(parts.load(at + subgroup * pitch()));
    for (std::size_t next = 0; next + 1 < values.size(); next += 2) {
      values.push_back(combine == Combine::max ? max(values[next], values[next + 1]) : values[next] + values[next + 1]);
    }
    return values.back();
  }
  [[nodiscard]] u32 pitch() const { return kPartHead + call_.problem().value_features; }

  /// All but its greatest score, which is there already.
  void store_part_of_subgroup(const State& state, const AnyVal& greatest, const AnySpan& parts,
                              const AnyVal& at) const {
    const AnyVal weight = weight_of(state.greatest.load(), reference_for(greatest));
    parts.store_if(AnyVal(subgroup_lane()) == 0, at + 1, over_teams(state.total.load() * weight, Combine::add));
    AnyVals sums = load_all(state.sums);
    for (AnyVal& sum : sums) sum = sum * weight;
    const DealtSums dealt = deal_sums(std::move(sums), shape_.team_size, subgroup_size_);
    for (u32 index = 0; index < dealt.sums.size(); ++index) {
      const AnyVal feature = own_feature(dealt.first + index);
      parts.store_if(dealt.is_owner & (feature < call_.problem().value_features), at + kPartHead + feature,
                     dealt.sums[index]);
    }
  }

  /// The group first agrees on each query's greatest score, so that its parts then only have to be added.
  void finish() const {
    const u32 features = call_.problem().value_features;
    const u32 query_pitch = subgroups() * pitch();
    const AnySpan parts = AnySpan::shared(type_, u64{shape_.queries} * query_pitch);
    const AnyVal own = AnyVal(subgroup_id()) * pitch();
    for (u32 index = 0; index < shape_.queries; ++index) {
      parts.store_if(AnyVal(subgroup_lane()) == 0, own + index * query_pitch,
                     over_teams(states_[index].greatest.load(), Combine::max));
    }
    barrier();
    for (u32 index = 0; index < shape_.queries; ++index) {
      store_part_of_subgroup(states_[index], over_subgroups(parts, AnyVal(index * query_pitch).to<u32>(), Combine::max),
                             parts, own + index * query_pitch);
    }
    barrier();
    lang::for_range(local_id(), min(rows_ - first_row_, shape_.queries) * features, subgroups() * subgroup_size_,
                    [&](const AnyVal& output) {
                      const AnyVal index = shape_.queries == 1 ? AnyVal(0).to<u32>() : output / features;
                      const AnyVal feature = output - index * features;
                      const Query query = query_at(first_row_ + index);
                      const AnyVal first = index * query_pitch;
                      const Part joined{over_subgroups(parts, first, Combine::max),
                                        over_subgroups(parts, first + 1, Combine::add),
                                        over_subgroups(parts, first + kPartHead + feature, Combine::add)};
                      if (!split_) return store_result(call_, query, feature, joined);
                      const AnySpan stored = AnySpan::parameter(split_->buffer);
                      const AnyVal at = split_->first_of(call_, query) + AnyVal(group_id<u64>(1)) * pitch();
                      stored.store_if(feature == 0, at, joined.greatest);
                      stored.store_if(feature == 0, at + 1, joined.total);
                      stored.store(at + kPartHead + feature.to<u64>(), joined.sum);
                    });
  }

  const AttentionCall& call_;
  StreamedAttention shape_;
  u32 subgroup_size_;
  const std::optional<SplitParts>& split_;
  ScalarType type_;
  AnyVal rows_, key_head_, first_row_, member_, team_;
  std::vector<State> states_;
};

void join_splits(const Stream& stream, const Attention& problem, const AnyBuffer& parts, const Scalar<i64>& splits) {
  AttentionCall call("attention_join", problem, {});
  const SplitParts split(call, call.add_input(parts), splits);
  const Grid grid = groups(problem.queries.value, problem.query_heads.value, problem.batch.value);
  call.launch(stream, grid, kJoinGroupSize, [&] {
    const Query query{group_id(1), group_id(0)};
    lang::for_range(local_id(), problem.value_features, kJoinGroupSize, [&](const AnyVal& feature) {
      store_result(call, query, feature,
                   join_parts(AnySpan::parameter(split.buffer), split.first_of(call, query), split.splits().to<u64>(),
                              problem.value_features, feature));
    });
  });
}

}  // namespace

bool fits(const DeviceInfo& device, const Attention& problem, const StreamedAttention& shape) {
  const u64 parts = u64{shape.queries} * shape.teams * shape.team_size / device.subgroup_size;
  const u32 sum_bytes = ir::size_bytes(accumulator_of(problem.query.buffer.type().scalar));
  return parts * (kPartHead + problem.value_features) * sum_bytes + 16 <= device.max_shared_bytes;
}

void launch(const Stream& stream, const Attention& problem, const StreamedAttention& shape) {
  const u32 subgroup_size = stream.device().info().subgroup_size;
  const bool is_split = shape.most_splits > 1;
  Attention first = problem;
  first.overwrites_out = problem.overwrites_out && !is_split;
  AttentionCall call("attention_streamed", first, {.key_and_value = shape.run});
  call.specialise(shape.queries, shape.team_size, shape.unroll, is_split, shape.prefetched_keys, subgroup_size);

  Scalar<i64> splits = 1;
  AnyBuffer parts;
  std::optional<SplitParts> split;
  if (is_split) {
    splits = max(min(ceil_div(problem.keys.value, shape.least_share), shape.most_splits), 1);
    const Scalar<i64> queries = problem.batch.value * problem.query_heads.value * problem.queries.value;
    parts = stream.alloc(ir::element_type(call.sum_type()), queries * splits * (kPartHead + problem.value_features));
    split.emplace(call, call.add(overwrite(parts)), splits);
  }
  const Scalar<i64> rows = Scalar<i32>(sharing_of(problem).value * problem.queries.value);
  const Grid grid = groups(ceil_div(rows, shape.queries) * problem.key_heads.value, splits, problem.batch.value);
  call.launch(stream, grid, shape.teams * shape.team_size,
              [&] { StreamedKernel(call, shape, subgroup_size, split).trace(); });
  if (is_split) join_splits(stream, problem, parts, splits);
}

}  // namespace reprise::primitives
