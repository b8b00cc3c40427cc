#pragma once

// The IR has only scalars, so a `Vec` or a struct is a row of parts. These read and replace bytes in such a row.

#include <span>
#include <vector>

#include "ir/builder.hpp"

namespace reprise::lang {

/// Values of one type that lie side by side, the least significant byte first.
using Parts = std::vector<ir::ValueId>;

/// A `Vec`'s lane, or for a struct the unsigned word of its alignment.
ScalarType part_type(ElementType type);
u32 part_count(ElementType type);

/// As `Builder::cast`, for a conversion that is meant to wrap.
ir::ValueId wrapping_cast(ir::Builder& builder, ScalarType type, ir::ValueId value);
/// As `Builder::binary`, for arithmetic that is meant to wrap.
ir::ValueId wrapping(ir::Builder& builder, ir::Op op, ir::ValueId left, ir::ValueId right);

/// The parts of the `type` that starts at `offset_bytes` in `whole`.
Parts extract(ir::Builder& builder, const Parts& whole, u32 offset_bytes, ElementType type);
/// Replaces the bytes of `whole` from `offset_bytes` on by those of `parts`.
void insert(ir::Builder& builder, Parts& whole, u32 offset_bytes, const Parts& parts);

}  // namespace reprise::lang
