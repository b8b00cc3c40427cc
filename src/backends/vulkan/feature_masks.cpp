#include "backends/vulkan/feature_masks.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/errors.hpp"

namespace reprise::vulkan {
namespace {

constexpr const char* kVariable = "REPRISE_VULKAN_WITHOUT";

struct Mask {
  std::string_view name;
  void (*apply)(Adapter&, Features&);
};

constexpr Mask kMasks[] = {
    {"f64", [](Adapter&, Features& has) { has.has_f64 = has.buffers.adds_f64 = has.arrays.adds_f64 = false; }},
    {"f16", [](Adapter&, Features& has) { has.converts_f16 = false; }},
    {"fma", [](Adapter&, Features& has) { has.fuses_fma = false; }},
    {"narrow_storage", [](Adapter&, Features& has) { has.buffers.has_8_bits = has.buffers.has_16_bits = false; }},
    {"narrow_integers", [](Adapter&, Features& has) { has.arrays.has_8_bits = has.arrays.has_16_bits = false; }},
    {"float_atomics",
     [](Adapter&, Features& has) {
       has.buffers.adds_f32 = has.buffers.adds_f64 = has.arrays.adds_f32 = has.arrays.adds_f64 = false;
     }},
    {"atomics_64",
     [](Adapter&, Features& has) { has.buffers.has_64_bit_atomics = has.arrays.has_64_bit_atomics = false; }},
    {"subgroup_arithmetic", [](Adapter&, Features& has) { has.subgroups.combines = false; }},
    {"subgroups",
     [](Adapter&, Features& has) {
       has.subgroups = {};
       has.matrix_units = {};
     }},
    {"matrix_units", [](Adapter&, Features& has) { has.matrix_units = {}; }},
    {"large_push_constants", [](Adapter&, Features& has) { has.push_bytes = kLeastPushBytes; }},
    {"large_grids", [](Adapter&, Features& has) { has.max_groups.fill(0xffff); }},
    {"mapped_tables", [](Adapter& adapter, Features&) { adapter.maps_tables = false; }},
    {"queues", [](Adapter& adapter, Features&) { adapter.native_queues = 1; }},
};

}  // namespace

void mask_features(Adapter& adapter) {
  const char* value = std::getenv(kVariable);
  for (std::string_view rest = value == nullptr ? "" : value; !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    const auto* mask = std::ranges::find(kMasks, name, &Mask::name);
    if (mask == std::end(kMasks)) {
      std::string names = "names, between commas, from";
      for (const Mask& known : kMasks) names.append(" ").append(known.name);
      throw detail::bad_argument("vulkan", kVariable, names, "\"" + std::string(name) + "\"");
    }
    mask->apply(adapter, adapter.features);
  }
}

}  // namespace reprise::vulkan
