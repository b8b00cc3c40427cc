#pragma once

// The table of each operation at the edge values of each type.

#include "calculation.hpp"

namespace reprise::test {

inline constexpr std::array kIntegerTypes{ScalarType::i8, ScalarType::i16, ScalarType::i32, ScalarType::i64,
                                          ScalarType::u8, ScalarType::u16, ScalarType::u32, ScalarType::u64};

/// The float types that `device` has.
std::vector<ScalarType> float_types(const DeviceInfo& device);

/// Every operation on `type` but conversions and the math functions.
std::vector<ir::Operation> basic_operations(ScalarType type);
/// The math functions, and the arithmetic whose rounding is worth sampling.
std::vector<ir::Operation> math_functions(ScalarType type);
/// From each type that `device` has to each other one.
std::vector<ir::Operation> casts(const DeviceInfo& device);

/// Each on every combination of edge values, read from memory.
std::vector<Calculation> at_edges(const std::vector<ir::Operation>& operations);
/// `operation` with each operand in turn, and then all, as the constants that compilers simplify.
std::vector<Calculation> with_constants(ir::Operation operation);

}  // namespace reprise::test
