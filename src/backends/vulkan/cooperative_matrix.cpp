#include "backends/vulkan/cooperative_matrix.hpp"

#include <algorithm>

namespace reprise::vulkan {
namespace {

/// `VkComponentTypeKHR` and `VkScopeKHR`.
constexpr u32 kFloat16 = 0;
constexpr u32 kFloat32 = 1;
constexpr u32 kBfloat16 = 1000141000;
constexpr u32 kSubgroupScope = 3;

/// `VkCooperativeMatrixPropertiesKHR`.
struct Product {
  u32 type = 1000506001;
  void* next = nullptr;
  u32 rows = 0, columns = 0, inner = 0;
  u32 a = 0, b = 0, sums = 0, result = 0;
  VkBool32 saturates = VK_FALSE;
  u32 scope = 0;

  [[nodiscard]] bool takes(u32 operands) const {
    return a == operands && b == operands && sums == kFloat32 && result == kFloat32 && saturates == VK_FALSE &&
           scope == kSubgroupScope;
  }
};

}  // namespace

MatrixUnits find_matrix_units(VkPhysicalDevice device, u32 subgroup_size, bool has_bfloat16) {
  const auto query = reinterpret_cast<VkResult (*)(VkPhysicalDevice, u32*, Product*)>(instance().list_matrix_products);
  if (query == nullptr) return {};
  const auto products = enumerate<Product>([&](u32* count, Product* items) {
    if (query(device, count, items) < VK_SUCCESS) *count = 0;
  });
  MatrixUnits best;
  for (const Product& product : products) {
    const auto is_side = [](u32 side) { return side == 8 || side == 16; };
    if (product.takes(kFloat16) && is_side(product.rows) && is_side(product.columns) && is_side(product.inner) &&
        product.rows * product.columns >= subgroup_size &&
        product.rows * product.columns * product.inner > best.rows * best.columns * best.inner) {
      best = {product.rows, product.columns, product.inner, true};
    }
  }
  best.has_bf16 = has_bfloat16 && std::ranges::any_of(products, [&](const Product& product) {
                    return product.takes(kBfloat16) && product.rows == best.rows && product.columns == best.columns &&
                           product.inner == best.inner;
                  });
  return best;
}

}  // namespace reprise::vulkan
