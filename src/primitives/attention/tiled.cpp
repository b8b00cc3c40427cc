// Attention for many queries. A group takes a tile of them through the keys, a tile at a time, with a running softmax.

#include <algorithm>
#include <bit>

#include "ir/tiles.hpp"
#include "lang/tiles.hpp"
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
using lang::Tile;
using lang::TileSums;
namespace trace = detail::trace;

constexpr u32 kOutRun = 4;
/// Keeps rows of scores aligned, and starts them in different banks.
constexpr u32 kScorePadding = 4;

u32 padded(u32 features) { return std::max(std::bit_ceil(features), ir::kLeastTileSide); }

class TiledKernel {
 public:
  TiledKernel(const AttentionCall& call, const TiledAttention& shape, u32 subgroup_size)
      : call_(call),
        shape_(shape),
        subgroup_size_(subgroup_size),
        team_size_(shape.group_size / shape.queries),
        queries_(tile(shape.queries, padded(call.problem().key_features))),
        keys_(tile(shape.keys, padded(call.problem().key_features))),
        values_(tile(shape.keys, padded(call.problem().value_features))),
        weights_(tile(shape.queries, shape.keys)),
        scores_(AnySpan::shared(call.sum_type(), u64{shape.queries} * (shape.keys + kScorePadding))),
        factors_(AnySpan::shared(call.sum_type(), shape.queries)),
        sums_(trace::tile_sums(call.type(), shape.queries, values_.columns, {})),
        greatest_(minus_infinity(call.sum_type())),
        total_(AnyVal(0).to(call.sum_type())),
        head_(group_id(1)),
        // The last queries see the most keys, so they start first.
        first_query_((AnyVal(group_count()) - 1 - group_id()) * shape.queries),
        row_(AnyVal(local_id()) / team_size_),
        member_(AnyVal(local_id()) % team_size_) {}

  void trace() const {
    const AnyVal end = call_.visible_keys(min(first_query_ + shape_.queries, call_.queries()) - 1);
    RunMatrix queries = call_.query_matrix(head_);
    RunMatrix keys = call_.key_matrix(head_ / call_.sharing(), end);
    RunMatrix values = call_.value_matrix(head_ / call_.sharing(), end);
    lang::with_run_widths({&queries}, [&] { lang::load_tile(queries_, queries.matrix, first_query_, 0); });
    const auto load = [](const Tile& tile, RunMatrix& from, const AnyVal& first_key) {
      lang::with_run_widths({&from}, [&] { lang::load_tile(tile, from.matrix, first_key, 0); });
    };

    load(keys_, keys, 0);
    lang::for_range(0, end, shape_.keys, [&](const AnyVal& first_key) {
      await_tiles();
      load(values_, values, first_key);
      store_products();
      barrier();
      lang::end_batch_of_loads();
      load(keys_, keys, first_key + shape_.keys);
      weigh(first_key);
      await_tiles(1);
      scale_sums();
      trace::multiply_tiles(sums_, weights_, values_, {});
    });

    barrier();
    factors_.store_if(member_ == 0, row_, normaliser_of(over_team(total_.load(), Combine::add)));
    barrier();
    scale_sums();
    store_sums();
  }

 private:
  [[nodiscard]] Tile tile(u32 rows, u32 columns) const {
    return trace::shared_tile(call_.type(), rows, columns, 1, {});
  }
  [[nodiscard]] AnyVal score_index(const AnyVal& row, const AnyVal& column) const {
    return row * (shape_.keys + kScorePadding) + column;
  }
  [[nodiscard]] AnyVal over_team(const AnyVal& value, Combine combine) const {
    return combine_lanes(value, combine, 1, team_size_, subgroup_size_);
  }

  /// Only the back end knows which invocation holds which product, so rows are gathered through shared memory.
  void store_products() const {
    const TileSums products = trace::tile_sums(call_.type(), shape_.queries, shape_.keys, {});
    trace::multiply_tiles(products, queries_, lang::transposed(keys_), {});
    lang::for_each_sum(products, [&](const AnyVal& product, const AnyVal& row, const AnyVal& column) {
      scores_.store(score_index(row, column), product);
    });
  }

  /// A team of neighbours turns each row of products into weights, and says how far the row's earlier sums fade.
  void weigh(const AnyVal& first_key) const {
    const u32 chunk = ir::TileShape{call_.type()}.chunk();
    const auto own_column = [&](u32 index) {
      return member_ * chunk + (index / chunk * chunk * team_size_ + index % chunk);
    };
    const Query query{head_, first_query_ + row_};
    const AnyVal end = call_.visible_keys(query.position);
    const AnyVal before = greatest_.load();
    AnyVal greatest = before;
    AnyVals scores;
    while (scores.size() < shape_.keys / team_size_) {
      for (const AnyVal& product : scores_.load_wide(score_index(row_, own_column(scores.size())), chunk)) {
        scores.push_back(call_.score(product, query, first_key + own_column(scores.size()), end));
        greatest = max(greatest, scores.back());
      }
    }
    greatest = over_team(greatest, Combine::max);
    const AnyVal reference = reference_for(greatest);
    const AnyVal fading = weight_of(before, reference);
    AnyVal total = total_.load() * fading;
    for (u32 first = 0; first < scores.size(); first += chunk) {
      AnyVals weights;
      for (const AnyVal& score : std::span(scores).subspan(first, chunk)) {
        const AnyVal weight = weight_of(score, reference);
        total = total + weight;
        weights.push_back(weight.to(call_.type()));
      }
      lang::store_chunk(weights_, row_, own_column(first), weights);
    }
    greatest_.store(greatest);
    total_.store(total);
    factors_.store_if(member_ == 0, row_, fading);
  }

  void scale_sums() const {
    lang::update_sums(sums_, [&](const AnyVal& sum, const AnyVal& row) { return sum * factors_.load(row); });
  }

  void store_sums() const {
    RunMatrix out = call_.out_matrix(head_);
    lang::for_each_run_of_sums(sums_, kOutRun, [&](const AnyVals& run, const AnyVal& row, const AnyVal& column) {
      lang::with_run_widths({&out}, [&] { out.matrix.store_run(first_query_ + row, column, run); });
    });
  }

  const AttentionCall& call_;
  TiledAttention shape_;
  u32 subgroup_size_;
  u32 team_size_;
  Tile queries_, keys_, values_, weights_;
  AnySpan scores_, factors_;
  TileSums sums_;
  AnyVar greatest_, total_;
  AnyVal head_, first_query_, row_, member_;
};

}  // namespace

bool fits(const DeviceInfo& device, const Attention& problem, const TiledAttention& shape) {
  const ScalarType type = problem.query.buffer.type().scalar;
  const u32 key_width = padded(problem.key_features);
  const u32 value_width = padded(problem.value_features);
  const u32 sum_bytes = ir::size_bytes(accumulator_of(type));
  const u64 bytes = lang::tile_bytes(type, shape.queries, key_width) + lang::tile_bytes(type, shape.keys, key_width) +
                    lang::tile_bytes(type, shape.keys, value_width) +
                    lang::tile_bytes(type, shape.queries, shape.keys) +
                    u64{shape.queries} * (shape.keys + kScorePadding + 1) * sum_bytes;
  const u32 team_size = shape.group_size / shape.queries;
  return bytes <= device.max_shared_bytes && team_size <= device.subgroup_size &&
         shape.group_size >= device.subgroup_size && value_width / team_size * sum_bytes <= ir::kMostTileSums * 4;
}

void launch(const Stream& stream, const Attention& problem, const TiledAttention& shape) {
  const u32 subgroup_size = stream.device().info().subgroup_size;
  const u32 chunk = 16 / problem.query.buffer.type().size_bytes;
  AttentionCall call("attention_tiled", problem, {chunk, chunk, kOutRun});
  call.specialise(shape.queries, shape.keys, subgroup_size);
  const Grid grid =
      groups(ceil_div(problem.queries.value, shape.queries), problem.query_heads.value, problem.batch.value);
  call.launch(stream, grid, shape.group_size, [&] { TiledKernel(call, shape, subgroup_size).trace(); });
}

}  // namespace reprise::primitives
