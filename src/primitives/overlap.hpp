#pragma once

// Whether two buffers share bytes, as far as a call can tell: only a replay knows where a recording's parameters lie.

#include <reprise/buffer.hpp>

namespace reprise::primitives {

enum class Overlap : u8 {
  unseen,   ///< They are apart, or may be.
  aligned,  ///< They start at one byte, and their elements have one size.
  shifted,
};

/// Either may be no buffer.
Overlap overlap_of(const AnyBuffer& first, const AnyBuffer& second);

}  // namespace reprise::primitives
