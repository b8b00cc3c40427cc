#pragma once

#include <algorithm>
#include <span>

#include "lang/strided_matrix.hpp"
#include "primitives/matmul/size.hpp"

namespace reprise::primitives {

using lang::RunMatrix;
using lang::RunWidth;

/// For runs of `count` elements along an axis of stride `stride`. `multiples` are the matrix's offset, its other
/// strides, and its extent on that axis.
inline RunWidth run_width(u32 count, const Size& stride, std::span<const Size> multiples, bool starts_aligned) {
  const auto is_odd = [&](const Size& size) { return size.typical % count != 0; };
  if (count == 1 || !stride.is(1) || std::ranges::any_of(multiples, is_odd)) return RunWidth::narrow;
  const auto is_promised = [&](const Size& size) { return size.multiple_of % count == 0; };
  return starts_aligned && std::ranges::all_of(multiples, is_promised) ? RunWidth::wide : RunWidth::wide_if_aligned;
}

}  // namespace reprise::primitives
