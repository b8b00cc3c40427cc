#pragma once

#include "tensor/segments/segment.hpp"

namespace reprise::lazy {

/// Issues the segment's commands, as one replay or, where the stream is being captured or recorded, one by one. Each
/// array that it makes gets either memory or a failure.
void run_segment(const Stream& stream, Segment& segment, const TensorOptions& options, TensorStats& stats) noexcept;

}  // namespace reprise::lazy
