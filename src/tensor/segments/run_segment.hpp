#pragma once

#include "tensor/segments/segment.hpp"

namespace reprise::lazy {

class Plan;

/// Issues the segment's commands, as one replay or, where the stream is being captured or recorded, one by one. Each
/// array that it makes gets either memory or a failure.
/// Gives the plan if it was in the cache and was replayed.
std::shared_ptr<const Plan> run_segment(const Stream& stream, Segment& segment, const TensorOptions& options,
                                        TensorStats& stats) noexcept;

/// Whether a segment's commands would be issued one by one.
bool is_issued_inline(const Stream& stream);

}  // namespace reprise::lazy
