#pragma once

#include "primitives/matmul/variants.hpp"
#include "primitives/tuning/tuner.hpp"

namespace reprise::primitives {

/// `time_candidates` on dense scratch operands with the typical sizes and the orientations of `product`.
std::vector<std::chrono::nanoseconds> time_variants(const Device& device, const Matmul& product,
                                                    const std::vector<Variant>& variants,
                                                    std::chrono::nanoseconds budget);

}  // namespace reprise::primitives
