#include "backends/vulkan/spirv/values.hpp"

#include <algorithm>

namespace reprise::vulkan {

Id Values::type(ScalarType scalar, u32 lanes) {
  if (lanes > 1) return module_.type(spv::OpTypeVector, {type(scalar), lanes});
  Id& known = types_[static_cast<std::size_t>(scalar)];
  if (known != 0) return known;
  if (scalar == ScalarType::f64) module_.require(spv::CapabilityFloat64);
  const u32 bits = std::max(ir::size_bits(scalar), 32U);
  if (scalar == ScalarType::boolean) return known = module_.type(spv::OpTypeBool);
  if (ir::is_float(scalar) && !ir::is_half(scalar)) return known = module_.type(spv::OpTypeFloat, {bits});
  return known = module_.type(spv::OpTypeInt, {bits, 0});
}

Id Values::constant(ScalarType scalar, u64 bits) {
  if (scalar == ScalarType::boolean) {
    return module_.constant(bits != 0 ? spv::OpConstantTrue : spv::OpConstantFalse, type(scalar));
  }
  Words literal{static_cast<u32>(ir::truncate(bits, scalar))};
  if (ir::size_bytes(scalar) == 8) literal.push_back(static_cast<u32>(bits >> 32U));
  return module_.constant(spv::OpConstant, type(scalar), literal);
}

}  // namespace reprise::vulkan
