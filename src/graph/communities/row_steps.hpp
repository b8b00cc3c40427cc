#pragma once

// A sweep over a graph's nodes in steps, each of which takes one class of nodes at once.

#include "graph/run/run.hpp"

namespace reprise::graph {

/// A short row gets one invocation, and a medium one a group. A longer one, a hub, gets a group for each piece.
inline constexpr u32 kLongestShortRow = 32;
inline constexpr u32 kArcsPerPiece = 1024;
/// The size of a piece's table of labels, which is then at most two thirds full.
inline constexpr u32 kSlotsPerPiece = kArcsPerPiece + kArcsPerPiece / 2;

/// The places in `RowSteps::order` of one class.
struct Step {
  u32 first;
  u32 first_medium;
  u32 first_hub;
  u32 end;
};

/// Make it before recording: it waits for the device.
struct RowSteps {
  RowSteps(const Run& run, const Buffer<const u32>& row_offsets, u32 classes);

  /// Sorts the nodes by their `classes`. Those with `kNone` are left out.
  void arrange(const Stream& stream, const Buffer<const u32>& classes) const;
  /// A loop on the device, in which `body` finds each class in turn in `step` and the grids.
  void for_each(const Stream& stream, detail::FunctionRef<void()> body) const;

  [[nodiscard]] Grid thread_for_each_row() const;
  [[nodiscard]] Grid thread_for_each_short_row() const;
  [[nodiscard]] Grid group_for_each_medium_row() const;
  [[nodiscard]] Grid group_for_each_hub() const;
  [[nodiscard]] Grid group_for_each_piece() const;

  Buffer<const u32> offsets;
  u32 class_count;
  /// Over all classes.
  u32 medium_count = 0;
  u32 hub_count = 0;
  u32 piece_count = 0;

  Buffer<u32> order;
  Buffer<Step> step;
  /// For each place and the end, the pieces before it. Only if there are hubs.
  Buffer<u32> first_pieces;
  /// The hubs' tables, which are all zeros between steps.
  Buffer<u32> table_keys;
  Buffer<u32> table_votes;

 private:
  Buffer<u32> starts_;
  Buffer<u32> counts_;
};

}  // namespace reprise::graph
