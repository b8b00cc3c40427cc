// Attention for many queries, whose scores never leave registers: each is a sum of one product, and then a factor of
// the next. Scores are kept times log2(e), so that a weight is one `exp2`.

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>
#include <variant>

#include "ir/tiles.hpp"
#include "lang/tiles.hpp"
#include "primitives/attention/attention_call.hpp"
#include "primitives/attention/kernels.hpp"
#include "primitives/matmul/lanes.hpp"

namespace reprise::primitives {
namespace {

using ir::RowLayout;
using lang::AnyVal;
using lang::AnyVals;
using lang::Tile;
using lang::TileSums;
namespace trace = detail::trace;

constexpr u32 kStages = 2;
/// An invocation's sums are adjacent in pairs.
constexpr u32 kOutRun = 2;
/// Scores, results and any queries together, which leaves an invocation about 60 registers.
constexpr u32 kMostSums = 160;

u32 padded(u32 features) { return std::max(std::bit_ceil(features), ir::kLeastTileSide); }

class HeldKernel {
 public:
  HeldKernel(const AttentionCall& call, const HeldAttention& shape, u32 subgroup_size)
      : call_(call),
        shape_(shape),
        subgroup_size_(subgroup_size),
        keys_(trace::shared_tile(call.type(), shape.keys, padded(call.problem().key_features), kStages, {})),
        values_(trace::shared_tile(call.type(), shape.keys, padded(call.problem().value_features), kStages, {})),
        sums_(trace::tile_sums(call.type(), shape.queries, values_.columns, {})),
        greatest_(lang::make_variables(2, minus_infinity(ScalarType::f32))),
        totals_(lang::make_variables(2, AnyVal(0).to<f32>())),
        head_(group_id(0)),
        // The last queries see the most keys, so those of every head start first.
        first_query_((AnyVal(group_count(1)) - 1 - group_id(1)) * shape.queries) {}

  void trace() const {
    const AnyVal end = call_.visible_keys(min(first_query_ + shape_.queries, call_.queries()) - 1);
    RunMatrix keys = call_.key_matrix(head_ / call_.sharing(), end);
    RunMatrix values = call_.value_matrix(head_ / call_.sharing(), end);
    const auto load = [&](const AnyVal& stage, const AnyVal& first_key) {
      lang::with_run_widths({&keys, &values}, [&] {
        lang::load_tile(lang::stage_of(keys_, stage), keys.matrix, first_key, 0);
        lang::load_tile(lang::stage_of(values_, stage), values.matrix, first_key, 0);
      });
    };
    const std::variant<Tile, AnyVals> queries = load_queries();
    load(0, 0);
    const AnyVal seen_by_all = call_.visible_keys(first_query_);
    lang::for_range(0, end, shape_.keys, [&](const AnyVal& first_key) {
      const AnyVal stage = first_key / shape_.keys % kStages;
      await_tiles();
      load(stage ^ 1, first_key + shape_.keys);
      const TileSums scores = trace::tile_sums(call_.type(), shape_.queries, shape_.keys, {});
      const Tile across = lang::transposed(lang::stage_of(keys_, stage));
      shape_.holds_queries ? lang::multiply_held(scores, std::get<AnyVals>(queries), across)
                           : lang::multiply_tiles(scores, std::get<Tile>(queries), across, {.is_by_rows = true});
      const AnyVal factor = hide_keys(scores, first_key, first_key + shape_.keys <= seen_by_all);
      lang::multiply_held(sums_, weigh(lang::load_sums(scores), factor), lang::stage_of(values_, stage));
    });
    store_results();
  }

 private:
  [[nodiscard]] AnyVal query_at(u32 side) const {
    return first_query_ + RowLayout::first_row(AnyVal(local_id())) + side * RowLayout::kRowsApart;
  }
  static AnyVal column_at(u32 held) { return RowLayout::first_column(AnyVal(local_id())) + RowLayout::column_of(held); }
  [[nodiscard]] AnyVal over_team(const AnyVal& value, Combine combine) const {
    return combine_lanes(value, combine, 1, RowLayout::kTeamSize, subgroup_size_);
  }

  [[nodiscard]] std::variant<Tile, AnyVals> load_queries() const {
    RunMatrix queries = call_.query_matrix(head_);
    if (!shape_.holds_queries) {
      const Tile tile = trace::shared_tile(call_.type(), shape_.queries, keys_.columns, 1, {});
      lang::with_run_widths({&queries}, [&] { lang::load_tile(tile, queries.matrix, first_query_, 0); });
      return tile;
    }
    queries.matrix.is_wide = queries.width == RunWidth::wide;
    AnyVals elements;
    for (u32 held = 0; held < keys_.columns / 2; held += kOutRun) {
      const AnyVals pair =
          queries.matrix.load_run(query_at(RowLayout::side_of(held)), column_at(held), kOutRun, ScalarType::f32);
      elements.insert(elements.end(), pair.begin(), pair.end());
    }
    return elements;
  }

  /// Gives the positive factor that the products still lack. Most tiles are wholly seen, and are left as they are.
  [[nodiscard]] AnyVal hide_keys(const TileSums& products, const AnyVal& first_key, const AnyVal& is_all_seen) const {
    const AnyVal scale = call_.scale() * std::numbers::log2e;
    const AnyVal is_left_alone = is_all_seen & (scale > 0);
    when(!is_left_alone, [&] {
      const AnyVal first = first_key + RowLayout::first_column(AnyVal(local_id()));
      const auto seen_by = [&](u32 side) { return max(call_.visible_keys(query_at(side)), first) - first; };
      const std::array seen{seen_by(0), seen_by(1)};
      AnyVals scores = lang::load_sums(products);
      for (u32 held = 0; held < scores.size(); ++held) {
        scores[held] = select(seen.at(RowLayout::side_of(held)) > RowLayout::column_of(held), scores[held] * scale,
                              minus_infinity(ScalarType::f32));
      }
      lang::store_sums(products, scores);
    });
    return select(is_left_alone, scale, 1);
  }

  /// Also fades what earlier keys gave.
  [[nodiscard]] AnyVals weigh(AnyVals scores, const AnyVal& factor) const {
    AnyVals sums = lang::load_sums(sums_);
    for (u32 side = 0; side < 2; ++side) {
      const auto for_each_of = [&](AnyVals& values, const auto& visit) {
        for (u32 held = 0; held < values.size(); ++held) {
          if (RowLayout::side_of(held) == side) visit(values[held]);
        }
      };
      AnyVal greatest = minus_infinity(ScalarType::f32);
      for_each_of(scores, [&](const AnyVal& score) { greatest = max(greatest, score); });
      const AnyVal before = greatest_[side].load();
      greatest = max(before, over_team(greatest, Combine::max) * factor);
      const AnyVal reference = reference_for(greatest);
      const AnyVal fading = power_of(before - reference);
      AnyVal total = totals_[side].load() * fading;
      for_each_of(scores, [&](AnyVal& score) {
        score = power_of(score * factor - reference);
        total = total + score;
      });
      for_each_of(sums, [&](AnyVal& sum) { sum = sum * fading; });
      greatest_[side].store(greatest);
      totals_[side].store(total);
    }
    lang::store_sums(sums_, sums);
    return scores;
  }

  void store_results() const {
    const auto normaliser = [&](u32 side) { return normaliser_of(over_team(totals_[side].load(), Combine::add)); };
    const std::array factors{normaliser(0), normaliser(1)};
    const AnyVals sums = lang::load_sums(sums_);
    RunMatrix out = call_.out_matrix(head_);
    lang::with_run_widths({&out}, [&] {
      for (u32 held = 0; held < sums.size(); held += kOutRun) {
        const u32 side = RowLayout::side_of(held);
        out.matrix.store_run(query_at(side), column_at(held),
                             AnyVals{sums[held] * factors.at(side), sums[held + 1] * factors.at(side)});
      }
    });
  }

  const AttentionCall& call_;
  HeldAttention shape_;
  u32 subgroup_size_;
  Tile keys_, values_;
  TileSums sums_;
  /// For each of the invocation's two rows. A total has only its own columns.
  lang::AnyVars greatest_, totals_;
  AnyVal head_, first_query_;
};

}  // namespace

bool fits(const DeviceInfo& device, const Attention& problem, const HeldAttention& shape) {
  const ScalarType type = problem.query.buffer.type().scalar;
  const u32 key_width = padded(problem.key_features);
  const u32 value_width = padded(problem.value_features);
  const u64 bytes =
      (shape.holds_queries ? 0 : lang::tile_bytes(type, shape.queries, key_width)) +
      kStages * (lang::tile_bytes(type, shape.keys, key_width) + lang::tile_bytes(type, shape.keys, value_width));
  if (shape.holds_queries && key_width > RowLayout::kMostHeldColumns) return false;
  const u32 registers = (shape.keys + value_width) / 2 + (shape.holds_queries ? key_width / 4 : 0);
  return bytes <= device.max_shared_bytes && registers <= kMostSums;
}

void launch(const Stream& stream, const Attention& problem, const HeldAttention& shape) {
  const u32 subgroup_size = stream.device().info().subgroup_size;
  const u32 chunk = 16 / problem.query.buffer.type().size_bytes;
  AttentionCall call("attention_held", problem, {chunk, chunk, kOutRun});
  call.specialise(shape.keys, shape.holds_queries, subgroup_size);
  const Grid grid =
      groups(problem.query_heads.value, ceil_div(problem.queries.value, shape.queries), problem.batch.value);
  call.launch(stream, grid, 2 * shape.queries, [&] { HeldKernel(call, shape, subgroup_size).trace(); });
}

}  // namespace reprise::primitives
