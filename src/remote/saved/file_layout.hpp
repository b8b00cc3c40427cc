#pragma once

// A saved recording:
//
//   FileHeader | FileIndex of schema/recording.fbs | SHA-256 of those two | the runs' bytes | SHA-256 of those
//
// The index has a checksum of its own, so that nothing is allocated or compiled on a damaged one's word.

#include <reprise/types.hpp>

#include <array>

namespace reprise::detail::remote {

/// As in PNG, the high bit and the line ends show a transfer that took the file for text.
inline constexpr std::array<char, 12> kFileMagic{'\x89', 'R', 'e', 'p', 'r', 'i', 's', 'e', '\r', '\n', '\x1a', '\n'};
inline constexpr u32 kFileVersion = 1;
inline constexpr u64 kMaxIndexBytes = u64{1} << 30U;
/// Fixed buffers pass through the host in pieces of this size.
inline constexpr u64 kPieceBytes = u64{16} << 20U;

struct FileHeader {
  std::array<char, 12> magic = kFileMagic;
  u32 version = kFileVersion;
  u64 index_bytes = 0;
};

}  // namespace reprise::detail::remote
