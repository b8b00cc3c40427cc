// Heat spreads over a plate that is cut into strips, one for each rank. While a rank's inner rows are computed on one
// stream, its two outer rows go to its neighbours on another.
//
//   mpirun -n 4 halo

#include <reprise/collective.hpp>
#include <reprise/reprise.hpp>

#include <cstdio>
#include <utility>
#include <vector>

namespace rp = reprise;
using rp::f32, rp::u32, rp::Buffer, rp::Span, rp::Val;

constexpr u32 kWidth = 64;
constexpr u32 kRowsPerRank = 16;
constexpr u32 kSteps = 10;

/// Rows from `first_row` on of `strip`, one step later. The plate's sides are cold.
const rp::Kernel spread{
    "spread",
    [](Span<const f32> above, Span<const f32> strip, Span<const f32> below, Val<u32> first_row, Span<f32> out) {
      const Val<u32> width = above.size();
      const Val<u32> at = first_row * width + rp::global_id();
      const Val<u32> column = at % width;
      const Val<f32> north =
          rp::select(at < width, [&] { return above[column].load(); }, [&] { return strip[at - width].load(); });
      const Val<f32> south = strip.load_or(at + width, below[column].load());
      const Val<f32> west = rp::select(column > 0, [&] { return strip[at - 1].load(); }, 0.0F);
      const Val<f32> east = rp::select(column + 1 < width, [&] { return strip[at + 1].load(); }, 0.0F);
      out[rp::global_id()] = ((north + south) + (west + east)) * 0.25F;
    }};

std::vector<f32> first_heat(u32 first_row, u32 row_count) {
  std::vector<f32> heat;
  for (u32 cell = first_row * kWidth; cell < (first_row + row_count) * kWidth; ++cell)
    heat.push_back(static_cast<f32>(cell % 11));
  return heat;
}

Buffer<f32> cold_row(const rp::Stream& stream) { return stream.upload(std::vector<f32>(kWidth)); }

Buffer<f32> run_strip(const rp::Communicator& ranks) {
  const rp::Stream compute = ranks.device().new_stream();
  const rp::Stream transfer = ranks.device().new_stream();
  Buffer<f32> now = compute.upload(first_heat(ranks.rank() * kRowsPerRank, kRowsPerRank));
  Buffer<f32> next = compute.alloc<f32>(now.size());
  const auto rows = [](const Buffer<f32>& strip, u32 first, u32 count) {
    return strip.slice(first * kWidth, count * kWidth);
  };

  // Streams are ordered by allocation, so the halos are not part of the strip, and the inner rows do not name them.
  const Buffer<f32> above = cold_row(transfer);
  const Buffer<f32> below = cold_row(transfer);
  const Buffer<f32> unused = cold_row(compute);
  for (u32 step = 0; step < kSteps; ++step) {
    std::vector<rp::Parcel> sends;
    std::vector<rp::Parcel> receives;
    if (ranks.rank() > 0) {
      sends.push_back({rows(now, 0, 1), ranks.rank() - 1});
      receives.push_back({above, ranks.rank() - 1});
    }
    if (ranks.rank() + 1 < ranks.size()) {
      sends.push_back({rows(now, kRowsPerRank - 1, 1), ranks.rank() + 1});
      receives.push_back({below, ranks.rank() + 1});
    }

    // The exchange waits for the last step. This flush lets it do so without waiting for the inner rows as well.
    compute.flush();
    const Buffer<f32> inner = rows(next, 1, kRowsPerRank - 2);
    compute.launch(spread, rp::threads(inner.size()), unused, now, unused, 1, inner);
    compute.flush();
    ranks.exchange(transfer, sends, receives);
    for (const u32 row : {0U, kRowsPerRank - 1}) {
      compute.launch(spread, rp::threads(kWidth), above, now, below, row, rows(next, row, 1));
    }
    std::swap(now, next);
  }
  return now;
}

std::vector<f32> run_whole_plate(const rp::Stream& stream, u32 row_count) {
  Buffer<f32> now = stream.upload(first_heat(0, row_count));
  Buffer<f32> next = stream.alloc<f32>(now.size());
  const Buffer<f32> cold = cold_row(stream);
  for (u32 step = 0; step < kSteps; ++step) {
    stream.launch(spread, rp::threads(now.size()), cold, now, cold, 0, next);
    std::swap(now, next);
  }
  return stream.read(now);
}

int main() {
  const rp::Communicator ranks;
  const rp::Stream stream = ranks.device().stream();
  const Buffer<f32> strip = run_strip(ranks);
  const rp::u64 halo_bytes = ranks.traffic().bytes_sent;

  const Buffer<f32> plate = stream.alloc<f32>(strip.size() * ranks.size());
  ranks.all_gather(stream, strip, plate);
  if (ranks.rank() != 0) return 0;
  if (stream.read(plate) != run_whole_plate(stream, kRowsPerRank * ranks.size())) return 1;
  std::printf("%u ranks on %s agree with one; rank 0 sent %u bytes a step\n", ranks.size(),
              ranks.device().info().name.c_str(), static_cast<u32>(halo_bytes / kSteps));
}
