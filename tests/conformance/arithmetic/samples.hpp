#pragma once

#include "calculation.hpp"

namespace reprise::test {

/// `count` seeded inputs for a float operation: any bits, moderate numbers, and those where it is hard to get right.
std::vector<Operands> sample_inputs(ir::Operation operation, u32 count, u64 seed);

}  // namespace reprise::test
