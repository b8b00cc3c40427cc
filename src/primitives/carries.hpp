#pragma once

// How a tile of a scan learns its carry: the fold of all that comes before it in its row.

#include <optional>

#include "primitives/call_checks.hpp"
#include "primitives/fold.hpp"
#include "primitives/method.hpp"

namespace reprise::primitives {

struct Tiling {
  TileShape shape;
  bool is_one_pass = false;
  bool has_rows = false;

  friend bool operator==(const Tiling&, const Tiling&) = default;
};

/// What a kernel that uses `own_run` or `for_own_tiles` is launched with.
struct Carries {
  Tiling tiling;
  Scalar<u64> groups;
  AnyBuffer buffer;
};

/// Queues whatever must run before that kernel.
Carries prepare_carries(const Stream& stream, const Method& method, const TileShape& shape, Combine combine,
                        const AnyBuffer& values, const Extent& extent);

/// The elements of a group that waits for no other.
struct Run {
  AnyVal begin;
  AnyVal end;
  AnyVal carry;
};
Run own_run(const Tiling& tiling, const Fold& fold, const Elements& carries, const AnyVal& size,
            const AnyVal& row_length);

struct OwnTile {
  AnyVal first;
  /// At least 1.
  AnyVal length;
  /// Gives the carry for the tile's total, which is the fold of its last row. It is a barrier, to be called once.
  detail::FunctionRef<AnyVal(const AnyVal& total)> exchange;
};
/// Calls `body` for each tile of this group.
void for_own_tiles(const Tiling& tiling, const Fold& fold, const Elements& carries, const AnyVal& size,
                   const AnyVal& row_length, detail::FunctionRef<void(const OwnTile&)> body);

/// How many groups called this with `counters`, which starts as zero, before this one. Unlike `group_id`, that lets a
/// group wait for all with a lower number, since they have started. This is a barrier.
AnyVal take_ticket(const Elements& counters);

}  // namespace reprise::primitives
