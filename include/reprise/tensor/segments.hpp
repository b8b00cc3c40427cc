#pragma once

// How a stream's pending tensor ops are cut into segments, and what became of them.

#include <reprise/stream.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// How a stream's ops are cut, fused and cached.
struct TensorOptions {
  /// Without it, each op is a kernel of its own and has memory of its own.
  bool fuse = true;
  /// A segment with this many ops closes.
  u32 max_segment_ops = 16384;
  /// So does one whose score has not reached a new best for this many ops.
  u32 patience_ops = 8192;
  /// When this stream adds a recording to its device's cache, those used longest ago leave until this many are left.
  u32 max_cached_recordings = 256;
  /// Lets a GPU start on a long step that repeats and ends in a read, while the rest of its ops are still being called.
  /// Such a step is then up to three segments.
  bool start_early = true;
};

/// Runs the pending ops, and sets the options for those to come. Throws `invalid_argument` for a zero.
void set_tensor_options(const Stream& stream, const TensorOptions& options);
/// Those that were last set, or the defaults.
TensorOptions tensor_options(const Stream& stream);

/// The segment that is still open.
struct PendingSegment {
  u64 ops = 0;
  /// Arrays that it uses and did not make.
  u64 inputs = 0;
  /// Arrays that it makes and that a tensor still views.
  u64 outputs = 0;
  /// The share of bytes that replaying it by id saves over sending its ops again.
  f64 score = 0;
};

/// Counts for one stream, since it was made.
struct TensorStats {
  u64 ops = 0;
  /// Segments that had work to do. Each is one replay, except inside a capture or `record`.
  u64 segments = 0;
  /// Segments whose recording was in the cache, and those that had to be planned.
  u64 hits = 0;
  u64 misses = 0;
  /// Kernels that were new to the device: fused ones, and the forms of a product or of attention.
  u64 compiles = 0;
  /// Kernels that ran. A product, attention, a sort and a scan each count as one.
  u64 launches = 0;
  /// Results that took over the memory of an input that nothing could see any more.
  u64 reused_buffers = 0;
  /// In the device's cache now.
  u64 cached_recordings = 0;
  PendingSegment pending;
};

/// As they are now. It runs no pending op.
TensorStats tensor_stats(const Stream& stream);

}  // namespace reprise

#pragma GCC visibility pop
