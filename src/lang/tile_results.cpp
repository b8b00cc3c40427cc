// Tracing of the way that sums take out of a group's registers, through the memory of its tiles.

#include <algorithm>
#include <bit>
#include <vector>

#include "base/numbers.hpp"
#include "lang/tile_places.hpp"

namespace reprise::lang {
namespace {

namespace trace = detail::trace;

/// Each band costs two barriers. Through Vulkan, an H100 multiplies matrices of side 4,096 2% slower with eight.
constexpr u32 kMostBands = 4;

/// With this padding, the eight rows that matrix units give a subgroup fall in different banks.
u32 pitch_of(u32 columns) { return columns + 8; }

/// The memory of all tiles of one type, as an array of their sums.
class SumsInTiles {
 public:
  explicit SumsInTiles(ScalarType type)
      : span_(Tracer::at({}).add({.kind = Node::Kind::memory, .target = Tracer::at({}).tile_memory(type)}), type),
        parts_(ir::is_half(type) ? 2 : 1) {}

  [[nodiscard]] u32 size() const {
    Tracer& tracer = Tracer::at({});
    return tracer.kernel().memories[tracer.tile_memory(span_.type())].count / parts_;
  }

  void store_if(const AnyVal& guard, const AnyVal& index, const AnyVal& sum) const {
    if (parts_ == 1) return span_.store_if(guard, index, sum);
    const ElementType half = ir::element_type(span_.type());
    const auto part = [&](u32 offset) { return AnyVal(Input{trace::extract(sum.input(), offset, half), half, {}}); };
    span_.store_wide_if(guard, index * 2, AnyVals{part(0), part(2)});
  }

  [[nodiscard]] AnyVals load(const AnyVal& index, u32 count) const {
    AnyVals parts = span_.load_wide(index * parts_, count * parts_);
    if (parts_ == 1) return parts;
    AnyVals sums;
    for (std::size_t at = 0; at < parts.size(); at += 2) {
      const Input pair{trace::gather({parts[at].input(), parts[at + 1].input()}), {span_.type(), 2, 2, 4}, {}};
      sums.emplace_back(Input{trace::extract(pair, 0, element_type_of<f32>()), element_type_of<f32>(), {}});
    }
    return sums;
  }

 private:
  AnySpan span_;
  u32 parts_;
};

/// An invocation's sums, which go to memory one band of rows at a time. Those that are held next to each other are
/// mostly in the same band, so one branch skips many.
class BandedSums {
 public:
  BandedSums(const TileSums& sums, u32 rows_in_band) : rows_(rows_in_band), is_one_band_(rows_in_band == sums.rows) {
    for_each_sum(sums, [&](const AnyVal& sum, const AnyVal& row, const AnyVal& column) {
      if (batches_.empty() || batches_.back().sums.size() == kSumsInBatch) batches_.emplace_back();
      Batch& batch = batches_.back();
      batch.sums.push_back({sum, row, column});
      if (!is_one_band_) batch.bands = batch.bands | bit_of(row);
    });
  }

  void store(const SumsInTiles& staged, const AnyVal& first_row, u32 pitch) const {
    for (const Batch& batch : batches_) {
      const auto store_each = [&] {
        for (const auto& [sum, row, column] : batch.sums) {
          is_one_band_ ? staged.store_if(constant(true), row * pitch + column, sum)
                       : staged.store_if((row & ~(rows_ - 1)) == first_row, (row & (rows_ - 1)) * pitch + column, sum);
        }
      };
      is_one_band_ ? store_each() : when((batch.bands & bit_of(first_row)) != 0, store_each);
    }
  }

 private:
  static constexpr std::size_t kSumsInBatch = 32;

  struct Sum {
    AnyVal value, row, column;
  };
  struct Batch {
    std::vector<Sum> sums;
    AnyVal bands = AnyVal(0).to<u32>();
  };

  /// Bands share one only if there are more than 32.
  [[nodiscard]] AnyVal bit_of(const AnyVal& row) const { return AnyVal(1).to<u32>() << (row / rows_ % 32); }

  u32 rows_;
  bool is_one_band_;
  std::vector<Batch> batches_;
};

}  // namespace

u64 bytes_for_runs_of_sums(ScalarType type, u32 rows, u32 columns) {
  const u32 sum_bytes = ir::size_bytes(ir::TileShape{type}.sum_type());
  return detail::round_up(u64{rows / kMostBands} * pitch_of(columns) * sum_bytes, ir::kTileAlignmentBytes);
}

void make_room_for_runs_of_sums(ScalarType type, u32 rows, u32 columns) {
  Tracer& tracer = Tracer::at({});
  const u32 memory = tracer.tile_memory(type);
  u32& count = tracer.kernel().memories[memory].count;
  count = std::max(count, static_cast<u32>(bytes_for_runs_of_sums(type, rows, columns) / ir::size_bytes(type)));
}

void for_each_run_of_sums(const TileSums& sums, u32 run,
                          detail::FunctionRef<void(AnyVals sums, const AnyVal& row, const AnyVal& column)> finish) {
  const SumsInTiles staged(sums.type);
  const u32 pitch = pitch_of(sums.columns);
  const u32 rows = std::min(std::bit_floor(staged.size() / pitch), sums.rows);
  const u32 runs_in_row = sums.columns / run;
  const u32 runs = rows * runs_in_row;
  end_all_loads();
  const BandedSums banded(sums, rows);
  for_range(0, sums.rows, rows, [&](const AnyVal& first_row) {
    barrier();
    banded.store(staged, first_row, pitch);
    barrier();
    // With a known number of turns, compilers unroll the loop and overlap them.
    const bool is_even = runs >= group_size_now();
    for_range(is_even ? AnyVal(0) : AnyVal(local_id()), runs, group_size_now(), [&](const AnyVal& turn) {
      const AnyVal index = is_even ? turn + local_id() : turn;
      const AnyVal row = index / runs_in_row;
      const AnyVal column = index % runs_in_row * run;
      finish(staged.load(row * pitch + column, run), first_row + row, column);
    });
  });
}

}  // namespace reprise::lang
