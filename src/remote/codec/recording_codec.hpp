#pragma once

// A recording's commands as bytes that mean the same on every device: `Recording` in schema/recording.fbs. They name
// kernels and fixed buffers by position, so that the wire can send ids for those and a file can hold them whole.

#include <reprise/device.hpp>
#include <reprise/recording.hpp>

#include <span>
#include <vector>

#include "runtime/recording/command.hpp"

namespace reprise::detail::remote {

/// The most that one encoded recording takes, without its kernels and fixed buffers.
inline constexpr u64 kMaxRecordingBytes = u64{64} << 20U;

inline constexpr u32 kRecordingVersion = 1;

struct EncodedRecording {
  /// Equal for recordings of one structure.
  std::vector<std::byte> bytes;
  /// Each once, in the order of first use.
  std::vector<AnyKernel> kernels;
  /// Each a whole allocation, as u8.
  std::vector<AnyBuffer> fixed;
  /// For each of `fixed`, the bytes outside which no replay goes.
  std::vector<ByteRange> reach;
};

/// Throws `too_large`.
EncodedRecording encode_recording(std::span<const Parameter> parameters, std::span<const Command> commands);

/// Takes any bytes, at any alignment, and records them again on `device` under every check that `record` makes. Each
/// range is checked against its allocation, now or at replay. `fixed` are whole allocations of any element type, and
/// may be marked or unwritten. Throws `invalid_argument` for bytes that are no recording, `unsupported` for one from a
/// later release, `too_large`, or what planning and compiling find.
AnyRecording decode_recording(const Device& device, std::span<const std::byte> bytes,
                              std::span<const AnyKernel> kernels, std::span<const AnyBuffer> fixed);

}  // namespace reprise::detail::remote
