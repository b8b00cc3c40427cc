#pragma once

// What both ends know of schema/commands.fbs, beyond its tables.

#include <reprise/device.hpp>

#include <stdexcept>

#include "base/numbers.hpp"
#include "remote/schema/commands_generated.h"
#include "remote/transport/connection.hpp"

namespace reprise::detail::remote {

using Builder = flatbuffers::FlatBufferBuilder;

inline constexpr u32 kOffsetBits = 40;
inline constexpr u64 kMaxAllocationBytes = (u64{1} << kOffsetBits) - 256;
/// Handles run from 1 to this.
inline constexpr u32 kMaxAllocations = 1U << 16U;
/// Of one `Write` or `Read`.
inline constexpr u64 kMaxChunkBytes = mebibytes(4);
/// Of one kernel or recording. With these, a message stays under a mebibyte.
inline constexpr u32 kMaxWords = 1U << 16U;
inline constexpr u32 kMaxReferences = 1U << 15U;

constexpr u64 place_of(u32 handle) { return u64{handle} << kOffsetBits; }
constexpr u64 handle_of(u64 place) { return place >> kOffsetBits; }
constexpr u64 offset_of(u64 place) { return place & ((u64{1} << kOffsetBits) - 1); }

/// The words of a launch that come before its arguments'. A replay's are `ForwardedWord`.
enum LaunchWord : u8 { kUnitWord, kCountWords, kCountPlaceWord = kCountWords + 3, kFirstKernelWord };

/// What a definition counts against the cache. `references` are a recording's kernels and fixed buffers.
constexpr u64 cache_charge(u64 size_bytes, u64 word_count, u64 references) {
  return kibibytes(1) + size_bytes + word_count * sizeof(u64) + references * sizeof(protocol::Range);
}

/// The other end said what no correct one would. Unlike a command's `Error`, it ends the connection.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void demand(bool holds, const char* problem) {
  if (!holds) throw Violation(problem);
}

/// Each throws `Violation` unless the message is well formed.
const protocol::Batch& verified_batch(Bytes message);
const protocol::Reply& verified_reply(Bytes message);

inline Bytes bytes_of(const Builder& finished) {
  return std::as_bytes(std::span(finished.GetBufferPointer(), finished.GetSize()));
}

flatbuffers::Offset<protocol::Refusal> write_error(Builder& builder, const Error& error);
Error read_error(const protocol::Refusal& refusal);

/// What a worker says of its device.
struct Grant {
  DeviceInfo info;
  bool checks_memory = false;
  u64 cache_bytes = 0;
};

flatbuffers::Offset<protocol::Opened> write_grant(Builder& builder, const Grant& grant);
Grant read_grant(const protocol::Opened& opened);

}  // namespace reprise::detail::remote
