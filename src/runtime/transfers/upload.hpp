#pragma once

#include <memory>

#include "runtime/stream_state.hpp"

namespace reprise::detail {

/// Writes `range` of `target` from ordinary host memory, which is free again when this returns.
void write_chunks(StreamState& stream, std::string_view call, const Storage& target, ByteRange range,
                  const std::byte* from);

/// Queues the copy of `range` of `target` from host memory, which stays leased until the copy has finished.
Moment issue_upload(StreamState& stream, const Storage& target, ByteRange range,
                    const std::shared_ptr<const MemoryPool::Lease>& source, u64 source_offset_bytes);

/// Deals with a host write to a stream that `recorder` has, since no replay could repeat it. A capture window is doomed
/// and `outputs` are marked; anywhere else this throws.
void refuse_host_write(StreamState& stream, Recorder& recorder, std::string_view call, std::vector<Access> outputs);

}  // namespace reprise::detail
