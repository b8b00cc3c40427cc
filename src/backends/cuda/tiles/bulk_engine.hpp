#pragma once

// The device code behind bulk copies: tensor maps, and the barriers that count a batch's bytes as they arrive.

#include <reprise/types.hpp>

#include <string>

namespace reprise::cuda {

inline constexpr u32 kMostSourceMaps = 4;

/// Text for a kernel's source, which is empty if it has no maps.
struct BulkEngine {
  std::string definitions;
  /// Declares `bulk`, once for all of a block's groups.
  std::string start;
  std::string after_group;
  /// With the kernel's own.
  u32 shared_bytes = 0;
};

/// `shared_bytes` is what the kernel's own arrays take.
bool has_room_for_bulk_engine(u64 shared_bytes);
BulkEngine bulk_engine(u32 maps, u32 shared_bytes, u32 group_size);

}  // namespace reprise::cuda
